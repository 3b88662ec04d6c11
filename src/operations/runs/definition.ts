// Whether a run's Jobs are those of the definition that was asked about. An id can be used again, and a file edited.
import type { LabelKeys } from '../../core/labels.js';
import { proxyName } from '../../core/names.js';
import type { Job } from '../../core/api-objects.js';
import type { Reason } from './reason.js';
import type { DeclaredRun, TaskStatus } from './state.js';

const DIFFERS: Reason = {
  code: 'definition-differs',
  detail: "its Job was made from another version of the run's file; cancel the run, and add it under a new id",
};

/** Argo CD never updates a Job's template. Undefined for a Job of a release that wrote none. */
export function definitionOf(job: Job | undefined, keys: LabelKeys): string | undefined {
  return job?.spec.template.metadata?.annotations?.[keys.definition];
}

export function differs(job: Job, declared: DeclaredRun | undefined, keys: LabelKeys): boolean {
  const definition = definitionOf(job, keys);
  return definition !== undefined && declared?.definition !== undefined && definition !== declared.definition;
}

/**
 * A sync that is under way stays on its commit, so a run takes no later change of its caller's settings, not even in
 * the Jobs that are yet to be made. Only the Jobs that exist can show that.
 */
export function oldSettings(jobs: readonly Job[], { tasks }: DeclaredRun, keys: LabelKeys): Reason | undefined {
  for (const { metadata, spec } of jobs) {
    const { network = 'open', timeout = Infinity } =
      tasks.find(({ name }) => name === metadata.labels?.[keys.task]) ?? {};
    const { [keys.network]: limited, [keys.proxy]: proxy } = spec.template.metadata?.labels ?? {};
    const wantedProxy = typeof network === 'object' ? proxyName(network.allow) : undefined;
    const hasOldNetwork = network !== 'open' && (!limited || proxy !== wantedProxy);
    const hasOldTimeout = (spec.template.spec.activeDeadlineSeconds ?? 0) > timeout;
    if (!hasOldNetwork && !hasOldTimeout) continue;
    const detail = `its tasks keep the ${hasOldNetwork ? 'network' : 'timeout'} that they were synced with, also those that wait; to apply the caller's new one, cancel the run and add it under a new id`;
    return { code: 'old-settings', detail };
  }
  return undefined;
}

/** Why a task can give no result for the declared run, if there is a reason. */
export function whyNotAsDeclared(
  task: TaskStatus,
  jobs: readonly Job[],
  declared: DeclaredRun,
  keys: LabelKeys,
): Reason | undefined {
  if (task.objects) return differs(task.objects.job, declared, keys) ? DIFFERS : undefined;
  const { definition } = declared;
  if (definition === undefined || task.state !== 'unsynced') return undefined;
  // Argo CD does update the list of tasks, so on a Job of this very definition it tells of a later commit.
  const isDropped = jobs.some(
    (job) =>
      definitionOf(job, keys) === definition && !job.metadata.annotations?.[keys.tasks]?.split(',').includes(task.name),
  );
  return isDropped ? { code: 'left-git', detail: 'the run in git no longer has this task' } : undefined;
}
