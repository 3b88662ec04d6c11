import { Construct } from 'constructs';
import { FOLDERS } from '../core/folders.js';
import type { Caller, Installation } from '../config/model.js';
import { CALLER_PARTS } from '../constructs/caller/parts.js';
import { FolderChart, ofCaller } from './folder-chart.js';
import { childNamed } from './lookup.js';
import { ObjectsChart } from './objects.js';
import { RunChart } from './run.js';
import { SharedChart, type CallerWork } from './shared.js';

/** One caller's namespace and all that fences it. Its other Applications are charts inside this one. */
export class CallerChart extends FolderChart {
  readonly shared: SharedChart;
  readonly objects?: ObjectsChart;
  readonly runs: readonly RunChart[];

  constructor(scope: Construct, installation: Installation, caller: Caller, work: CallerWork) {
    super(scope, caller.name, installation, ofCaller(FOLDERS.callers, caller));
    for (const [topic, Part] of CALLER_PARTS) new Part(this, topic, { naming: installation, caller });
    this.shared = new SharedChart(this, installation, caller, work);
    if (caller.objects.length > 0 || caller.queue) this.objects = new ObjectsChart(this, installation, caller);
    const allRuns = new Construct(this, FOLDERS.runs.name);
    this.runs = work.runs.map((run) => new RunChart(allRuns, installation, run));
  }

  run(id: string): RunChart {
    return childNamed(this, 'run', id, new Map(this.runs.map((run) => [run.node.id, run])));
  }
}
