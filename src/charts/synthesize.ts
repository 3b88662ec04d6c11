import { App } from 'cdk8s';
import type { Construct } from 'constructs';
import type { Config } from '../config/model.js';
import { byCaller } from '../config/shared.js';
import type { FolderSyncProps } from '../constructs/argocd.js';
import { isHashedNamespace } from '../core/names.js';
import type { OutputFile } from '../output/plan.js';
import { ArgoChart, BootstrapChart } from './argocd.js';
import { CallerChart } from './caller.js';
import type { FolderChart } from './folder-chart.js';
import { PlatformChart } from './platform.js';
import { renderCharts } from './render.js';

export interface Scopes {
  readonly common: Construct;
  /** Called once for each caller. */
  readonly caller: () => Construct;
}

/** Every file of the output, where no user's code changes it. A caller is rendered when its files are asked for. */
export function synthesize(config: Config): Generator<OutputFile> {
  return renderCharts(chartsOf(config, { common: new App(), caller: () => new App() }));
}

/** Makes the charts of an installation, one caller at a time. */
export function* chartsOf(
  { installation, callers, runs, schedules }: Config,
  scopes: Scopes,
  added: FolderSyncProps['added'] = () => [],
): Generator<FolderChart> {
  yield new BootstrapChart(scopes.common, installation, added);
  yield new ArgoChart(scopes.common, installation, added, callers);
  const withRunRole = callers.some(({ server, runRole }) => server && !runRole);
  const withNamed = callers.some(({ namespace }) => !isHashedNamespace(installation.namespacePrefix, namespace));
  yield new PlatformChart(scopes.common, installation, { withRunRole, withNamed });
  const [runsOf, schedulesOf] = [byCaller(runs), byCaller(schedules)];
  for (const caller of callers) {
    const work = { runs: runsOf.get(caller.name) ?? [], schedules: schedulesOf.get(caller.name) ?? [] };
    const chart = new CallerChart(scopes.caller(), installation, caller, work);
    yield* [chart, chart.shared, ...(chart.objects ? [chart.objects] : []), ...chart.runs];
  }
}
