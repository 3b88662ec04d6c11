// Stops a run and deletes nothing: Argo CD would make a missing Job again, and a pod holds the logs.
import { setTimeout as sleep } from 'node:timers/promises';
import { FailureError, NoAnswerError } from '../../core/errors.js';
import { JOBS, NAMESPACES, PODS } from '../../core/kinds.js';
import { managedLabels } from '../../core/labels.js';
import { jobName } from '../../core/names.js';
import { unless } from '../../kube/api-error.js';
import type { Pod } from '../../core/api-objects.js';
import { isManaged } from '../../kube/ownership.js';
import { containersOf, hasEnded, hasRun, isFinished } from '../../kube/tasks.js';
import { readJob } from '../../manifests/job.js';
import { namespaceMismatch } from '../right-cluster.js';
import type { TaskObjects } from './read.js';
import { isOver, type RunStatus } from './state.js';
import { readRunStatus, type RunTarget } from './watch.js';

const PAUSE_MS = 500;
const TIMEOUT_MS = 60_000;
/** Makes no pod, and fails a second later. Git sets neither field, so self-heal leaves them. */
const NO_MORE_PODS = { parallelism: 0, activeDeadlineSeconds: 1 };

/** Whether there is nothing left to stop. */
export function isFullyStopped({ endedAt, tasks }: RunStatus): boolean {
  return endedAt !== undefined && tasks.every(({ objects }) => !objects || hasEnded(objects.job));
}

/**
 * Loops until every task has ended, since Argo CD and the Job controller may add a Job or a pod at any moment. A
 * placeholder Job gets the definition digest of the run's other Jobs, or `declared` if there are none.
 */
export async function cancelRun(target: RunTarget, seen: RunStatus, declared: string | undefined): Promise<RunStatus> {
  await requireNamespace(target);
  const definition =
    seen.tasks.map(({ objects }) => readJob(objects?.job, target.installation.keys).definition).find(Boolean) ??
    declared;
  const deadline = Date.now() + TIMEOUT_MS;
  for (let status = seen; ; status = await readRunStatus(target)) {
    const missing = status.tasks.filter(({ objects }) => !objects);
    const open = status.tasks.flatMap(({ objects }) => (objects && !hasEnded(objects.job) ? [objects] : []));
    if (missing.length === 0 && open.length === 0 && isOver(status)) return status;

    const names = status.tasks.map(({ name }) => name).sort();
    await Promise.all([
      ...missing.map(({ name }) => createPlaceholderJob(target, name, names, definition)),
      ...open.map((task) => stop(target, task)),
    ]);
    if (Date.now() > deadline) {
      throw new NoAnswerError(`the run is marked as cancelled, but a node has not confirmed that its pod has stopped`);
    }
    await sleep(PAUSE_MS);
  }
}

/** A run can be cancelled before its caller has been synced. Argo CD adopts the namespace then, and fences it. */
async function requireNamespace({ cluster, installation, namespace: name }: RunTarget): Promise<void> {
  const { keys, names } = installation;
  const found = await cluster.get(NAMESPACES, { name });
  const mismatch = found && namespaceMismatch(found, installation);
  if (mismatch) throw new FailureError(`nothing was cancelled: ${mismatch}; check --context`);
  if (found) return;
  const system = await cluster.get(NAMESPACES, { name: names.systemNamespace });
  if (!system || !isManaged(system.metadata, keys)) {
    throw new FailureError(
      `nothing was cancelled: this cluster has no ${names.systemNamespace}; check --context, or take the run out of git`,
    );
  }
  const labels = { ...managedLabels(keys), [keys.caller]: name, [keys.installation]: installation.name };
  await cluster.create(NAMESPACES, undefined, { metadata: { name, labels } }).catch(unless(409));
}

/** Takes the name of a Job that Argo CD has not created yet. Argo CD adopts this Job, and leaves its template alone. */
async function createPlaceholderJob(
  target: RunTarget,
  task: string,
  tasks: readonly string[],
  definition?: string,
): Promise<void> {
  const { cluster, installation, namespace, id } = target;
  const { keys, images, names } = installation;
  const metadata = {
    name: jobName(id, task),
    labels: { ...managedLabels(keys), [keys.run]: id, [keys.task]: task },
    annotations: { [keys.tasks]: tasks.join(','), [keys.stopped]: 'cancelled' },
  };
  const containers = [{ name: 'cancelled', image: images.busybox, command: ['false'] }];
  const template = {
    metadata: { annotations: { [keys.definition]: definition } },
    spec: { restartPolicy: 'Never', serviceAccountName: names.taskAccount, containers },
  };
  const spec = { ...NO_MORE_PODS, completions: 1, backoffLimit: 0, template };
  await cluster.create(JOBS, namespace, { metadata, spec }).catch(unless(409));
}

/**
 * A Job that reaches its deadline deletes its unfinished pods, and their logs with them. So a pod that has logs gets a
 * deadline of its own, which fails the Job too. If the Job creates another pod instead, the next round stops it.
 */
async function stop({ cluster, installation: { keys } }: RunTarget, { job, pods }: TaskObjects): Promise<void> {
  const metadata = { annotations: { [keys.stopped]: 'cancelled' } };
  const hasLogs = (pod: Pod): boolean => !isFinished(pod) && containersOf(pod).some(hasRun);
  const live = pods.filter(hasLogs);
  const isEnding = pods.some(({ status }) => status?.phase === 'Succeeded');
  if (isEnding) return;
  // The Job controller replaces a pod that was never Ready without a pause. Self-heal ignores this field.
  const noRetries = { backoffLimit: job.status?.failed ?? 0 };
  await cluster.patch(JOBS, job.metadata, { metadata, spec: live.length > 0 ? noRetries : NO_MORE_PODS });
  for (const pod of live.filter(({ spec }) => spec.activeDeadlineSeconds !== 1)) {
    await cluster.patch(PODS, pod.metadata, { spec: { activeDeadlineSeconds: 1 } }).catch(unless(404));
  }
}
