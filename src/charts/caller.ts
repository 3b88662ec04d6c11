// The charts of one caller: its namespace, what its runs share, its own objects, and each of its runs.
import type { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import type { Caller, Config, Installation, Run } from '../config/model.js';
import { sharedBy } from '../config/shared.js';
import { CALLER_PARTS } from '../constructs/caller/parts.js';
import { KeptClaim, WorkspaceClaim } from '../constructs/claims.js';
import { waitForGuard } from '../constructs/handover.js';
import { addOwnObject, ownObjectsOf } from '../constructs/own-objects.js';
import { EgressProxy } from '../constructs/shared/egress-proxy.js';
import { ScheduleCronJob } from '../constructs/shared/schedule.js';
import { ServiceDeployment } from '../constructs/shared/shared-service.js';
import { deniedAddresses } from '../constructs/shared/squid.js';
import { TaskJob } from '../constructs/task/task-job.js';
import { InputError } from '../core/errors.js';
import { FOLDERS } from '../core/folders.js';
import { cronJobName, sharedServiceName } from '../core/names.js';
import { suggest } from '../core/suggest.js';
import { FolderChart, callerFolder } from './folder-chart.js';

/** One caller's namespace and all that fences it. Its other Applications are charts inside this one. */
export class CallerChart extends FolderChart {
  readonly shared: SharedChart;
  readonly objects?: ObjectsChart;
  readonly runs: readonly RunChart[];

  constructor(scope: Construct, installation: Installation, caller: Caller, work: CallerWork) {
    super(scope, caller.name, installation, callerFolder(FOLDERS.callers, caller));
    for (const [topic, Part] of CALLER_PARTS) new Part(this, topic, { naming: installation, caller });
    waitForGuard(this, installation, caller, installation.argocd.names.application('callers', caller.namespace));
    this.shared = new SharedChart(this, installation, caller, work);
    if (caller.objects.length > 0 || caller.queue) this.objects = new ObjectsChart(this, installation, caller);
    const allRuns = new Construct(this, FOLDERS.runs.name);
    this.runs = work.runs.map((run) => new RunChart(allRuns, installation, run));
  }

  run(id: string): RunChart {
    return childNamed(this, 'run', id, new Map(this.runs.map((run) => [run.node.id, run])));
  }
}

/** Of one caller. */
type CallerWork = Pick<Config, 'runs' | 'schedules'>;

/** What outlives one caller's runs. No file names a run, so two branches that add the same one merge. */
class SharedChart extends FolderChart {
  constructor(scope: Construct, installation: Installation, caller: Caller, { runs, schedules }: CallerWork) {
    super(scope, FOLDERS.shared.name, installation, callerFolder(FOLDERS.shared, caller));
    waitForGuard(this, installation, caller, installation.argocd.names.application('shared', caller.namespace));
    const { claims, proxies } = sharedBy(caller, [...schedules, ...runs]);
    for (const kept of claims) new KeptClaim(this, kept.claim, installation, caller, kept);
    const denied = proxies.size > 0 ? deniedAddresses(caller) : '';
    for (const [name, allow] of proxies) new EgressProxy(this, name, { installation, caller, allow, denied });
    for (const service of caller.services)
      new ServiceDeployment(this, sharedServiceName(service.name), installation, caller, service);
    for (const schedule of schedules) new ScheduleCronJob(this, cronJobName(schedule.id), installation, schedule);
  }
}

/** One caller's own objects, and its queue. */
class ObjectsChart extends FolderChart {
  constructor(scope: Construct, installation: Installation, caller: Caller) {
    super(scope, FOLDERS.objects.name, installation, callerFolder(FOLDERS.objects, caller));
    waitForGuard(this, installation, caller, installation.argocd.names.application('objects', caller.namespace));
    for (const object of ownObjectsOf(caller)) addOwnObject(this, installation, caller, object);
  }
}

/** One run: a Job for each task. */
class RunChart extends FolderChart {
  private readonly byTask = new Map<string, ApiObject>();

  constructor(scope: Construct, installation: Installation, run: Run) {
    const { caller, id, ownClaim } = run;
    super(scope, id, installation, {
      ...callerFolder(FOLDERS.runs, caller, run),
      labels: { [installation.keys.run]: id },
    });
    waitForGuard(this, installation, caller, installation.argocd.names.runApplication(caller.namespace, id));
    if (ownClaim) new WorkspaceClaim(this, 'workspace', installation, run, ownClaim);
    for (const task of run.tasks) {
      // With the prefix, a task called kustomization does not turn the folder into a Kustomize source.
      const { node } = new TaskJob(this, `task-${task.name}`, { installation, run, task });
      this.byTask.set(task.name, node.findChild('job') as ApiObject);
    }
  }

  get jobs(): ApiObject[] {
    return [...this.byTask.values()];
  }

  job(task: string): ApiObject {
    return childNamed(this, 'task', task, this.byTask);
  }
}

export function childNamed<Child>(
  parent: Construct,
  what: string,
  name: string,
  children: ReadonlyMap<string, Child>,
): Child {
  const child = children.get(name);
  if (child) return child;
  throw InputError.at(
    parent.node.path,
    `has no ${what} ${name}; ${suggest(name, children.keys(), 'add it to the config')}`,
  );
}
