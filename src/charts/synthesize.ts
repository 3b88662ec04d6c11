import type { Config } from '../config/model.js';
import { App } from 'cdk8s';
import type { OutputFile } from '../output/plan.js';
import { chartsOf } from './installation.js';
import { renderCharts } from './render.js';

/** Every file of the output, as a pure function of the config. No chart leaves this function, so none is touched. */
export function synthesize(config: Config): OutputFile[] {
  return renderCharts(chartsOf(config, { common: new App(), caller: () => new App() }), (object) =>
    object.toJson(),
  );
}
