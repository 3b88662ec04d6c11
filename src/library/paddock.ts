import type { ApiObject, Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { CallerChart } from '../charts/caller.js';
import type { FolderChart } from '../charts/folder-chart.js';
import { chartsOf } from '../charts/installation.js';
import { childNamed } from '../charts/lookup.js';
import { PlatformChart } from '../charts/platform.js';
import { renderCharts } from '../charts/render.js';
import { type FolderConfig, loadConfig } from '../config/load.js';
import { configFromProps } from '../config/props.js';
import { InputError } from '../core/errors.js';
import { behindLinks, refuseIgnored } from '../output/ignored.js';
import { refuseOverlap } from '../output/location.js';
import { lockOutput } from '../output/lock.js';
import { planFiles } from '../output/plan.js';
import { scanOutput } from '../output/scan.js';
import { applyPlan } from '../output/write.js';
import { refuseAnotherInstallation } from '../output/wrong-folder.js';
import { addedTo, manifestOf, misplacedObjects } from './added-objects.js';
import type { PaddockProps } from './props.js';

/** The Application of one run. */
export interface PaddockRun extends Chart {
  /** The Job of one of its tasks. */
  job(task: string): ApiObject;
}

/** The Application of one caller: its namespace and its fence. */
export interface PaddockCaller extends Chart {
  /** The Application of its kept claims, proxies, services and schedules. */
  readonly shared: Chart;
  readonly runs: readonly PaddockRun[];
  run(id: string): PaddockRun;
}

/** The props that `fromConfig` passes on, with the config that they stand for. */
const loaded = new WeakMap<object, FolderConfig>();

/**
 * A whole installation: the constructs that `paddock synth` renders, as a chart for each Application.
 *
 * @throws an Error that lists every problem in the props
 */
export class Paddock extends Construct {
  /** The Application of the system namespace and the ClusterRoles. */
  readonly platform: Chart;
  readonly callers: readonly PaddockCaller[];
  /** What `paddock synth` would warn of in the config. */
  readonly warnings: readonly string[];
  private readonly source?: Pick<FolderConfig, 'folders' | 'files'>;
  private readonly charts: readonly FolderChart[];
  private readonly byName: ReadonlyMap<string, PaddockCaller>;

  /** Reads a config folder, as `paddock synth` does. */
  static fromConfig(scope: Construct, id: string, folder: string): Paddock {
    const props = {} as PaddockProps;
    loaded.set(props, loadConfig(folder));
    return new Paddock(scope, id, props);
  }

  constructor(scope: Construct, id: string, props: PaddockProps) {
    super(scope, id);
    const config = loaded.get(props) ?? configFromProps(this.node.path, props);
    this.source = loaded.get(props);
    const callers = new Construct(this, 'callers');
    this.charts = [
      ...chartsOf(config, { common: this, caller: () => callers }, (folder) => addedTo(this.charts, folder)),
    ];
    this.platform = this.charts.find((chart) => chart instanceof PlatformChart) as Chart;
    this.callers = this.charts.filter((chart): chart is CallerChart => chart instanceof CallerChart);
    this.byName = new Map(this.callers.map((caller) => [caller.node.id, caller]));
    this.warnings = config.warnings.map(({ place, message }) => `${place} ${message}`);
    this.node.addValidation({ validate: () => misplacedObjects(this, this.charts) });
  }

  caller(name: string): PaddockCaller {
    return childNamed(this, 'caller', name, this.byName);
  }

  /**
   * Writes the output folder as `paddock synth` does, with all that was changed or added.
   *
   * @throws an Error that lists every failed validation of the app, or that says why the folder is refused; nothing is
   * written then
   */
  write(folder: string): void {
    for (const config of this.source?.folders ?? []) refuseOverlap(config, folder, folder);
    // As cdk8s does for each chart, but once.
    const problems = this.node.root.node
      .findAll()
      .flatMap(({ node }) => node.validate().map((message) => ({ place: node.path, message })));
    if (problems.length > 0) throw new InputError(problems);
    const files = renderCharts(this.charts, manifestOf);
    const release = lockOutput(folder);
    try {
      const existing = scanOutput(folder);
      const plan = planFiles(files, existing);
      refuseAnotherInstallation(plan, existing);
      refuseIgnored([...behindLinks(this.source?.files ?? []), { folder, paths: files.map(({ path }) => path) }]);
      applyPlan(plan, existing);
    } finally {
      release();
    }
  }
}
