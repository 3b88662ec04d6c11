import type { ApiObject, App, Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { CallerChart, childNamed } from '../charts/caller.js';
import { FolderChart } from '../charts/folder-chart.js';
import { PlatformChart } from '../charts/platform.js';
import { renderCharts } from '../charts/render.js';
import { chartsOf } from '../charts/synthesize.js';
import { type FolderConfig, loadConfig } from '../config/load.js';
import { configFromProps } from '../config/props.js';
import { InputError } from '../core/errors.js';
import { withLinkTargets, refuseIgnored } from '../output/ignored.js';
import { refuseAnotherInstallation, refuseOverlap } from '../output/location.js';
import { lockOutput } from '../output/lock.js';
import { type OutputFile, planFiles } from '../output/plan.js';
import { MARK_FILE } from '../output/program-mark.js';
import { scanOutput } from '../output/scan.js';
import { applyPlan } from '../output/write.js';
import { addedTo, misplacedObjects } from './added-objects.js';
import type { PaddockProps } from './props.js';

/** The Application of one run. */
export interface PaddockRun extends Chart {
  /** The Jobs of all its tasks. */
  readonly jobs: readonly ApiObject[];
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

/** Props that stand for a config which is loaded already. The public constructor thus needs no other parameter. */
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
  private readonly source?: Pick<FolderConfig, 'folders' | 'files' | 'app'>;
  private readonly byName: ReadonlyMap<string, PaddockCaller>;

  /** Reads a config folder, as `paddock synth` does. It does not run the module that the key `app` names. */
  static fromConfig(scope: Construct, id: string, folder: string): Paddock {
    return paddockOf(scope, id, loadConfig(folder));
  }

  constructor(scope: Construct, id: string, props: PaddockProps) {
    super(scope, id);
    const config = loaded.get(props) ?? configFromProps(this.node.path, props);
    this.source = loaded.get(props);
    const callers = new Construct(this, 'callers');
    const charts: FolderChart[] = [
      ...chartsOf(config, { common: this, caller: () => callers }, (folder, namespace) =>
        addedTo(charts, folder, namespace),
      ),
    ];
    this.platform = charts.find((chart) => chart instanceof PlatformChart) as Chart;
    this.callers = charts.filter((chart): chart is CallerChart => chart instanceof CallerChart);
    this.byName = new Map(this.callers.map((caller) => [caller.node.id, caller]));
    this.warnings = config.warnings.map(({ place, message }) => `${place} ${message}`);
    // A validation would not do: it also fails a chart's `toJson()`, which a user's tests need.
    (this.node.root as App).synth = () => {
      throw InputError.at(
        this.node.path,
        "is in an App whose synth() would write files that Argo CD does not find; call this construct's write('dist') instead",
      );
    };
  }

  caller(name: string): PaddockCaller {
    return childNamed(this, 'caller', name, this.byName);
  }

  /**
   * Writes the output folder as `paddock synth` does, with all that was changed or added. No command will overwrite
   * that folder afterwards.
   *
   * @throws an Error that lists every failed validation of the app, or that says why the folder is refused; nothing is
   * written then
   */
  write(folder: string): void {
    if (this.source?.app !== undefined) {
      throw InputError.at(
        this.node.path,
        `is from a config whose key app names ${this.source.app}, so the commands write its output; remove the call of write()`,
      );
    }
    for (const config of this.source?.folders ?? []) refuseOverlap(config, folder, folder);
    const files = [MARK_FILE, ...renderPaddock(this)];
    const release = lockOutput(folder);
    try {
      const existing = scanOutput(folder);
      const plan = planFiles(files, existing);
      refuseAnotherInstallation(plan, existing);
      refuseIgnored([...withLinkTargets(this.source?.files ?? []), { folder, paths: plan.paths }]);
      applyPlan(plan, existing);
    } finally {
      release();
    }
  }
}

export function paddockOf(scope: Construct, id: string, config: FolderConfig): Paddock {
  const props = {} as PaddockProps;
  loaded.set(props, config);
  return new Paddock(scope, id, props);
}

/** Validates the whole app, and gives the files of the output. A problem's place is the path of its construct. */
export function renderPaddock(paddock: Paddock): OutputFile[] {
  const charts = paddock.node.findAll().filter((each) => each instanceof FolderChart);
  // cdk8s would validate the whole app again for each chart.
  const failed = paddock.node.root.node
    .findAll()
    .flatMap(({ node }) => node.validate().map((message) => ({ place: node.path, message })));
  const problems = [...failed, ...misplacedObjects(paddock, charts)];
  if (problems.length > 0) throw new InputError(problems);
  return [...renderCharts(charts)];
}
