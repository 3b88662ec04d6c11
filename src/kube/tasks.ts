// How far a task is, read from its Job and pods.
import { DONE_CONTAINER, FLOW_EXIT, INDEX, STEP_PREFIX } from '../core/containers.js';
import { parseTime } from '../core/time.js';
import type { Condition, ContainerStatus, Job, Pod } from '../core/api-objects.js';

/** The last two are set as soon as the outcome is certain, while pods still terminate. */
const ENDINGS = ['Complete', 'Failed', 'SuccessCriteriaMet', 'FailureTarget'];

/** The first condition of one of these types that is true. */
export function trueCondition(
  object: { readonly status?: { readonly conditions?: readonly Condition[] } },
  ...types: string[]
): Condition | undefined {
  return object.status?.conditions?.find(({ type, status }) => status === 'True' && types.includes(type));
}

export function hasEnded(job: Job): boolean {
  return trueCondition(job, ...ENDINGS) !== undefined;
}

/** Goes by the conditions, since `status.succeeded` is set later. Its task may still have failed: see `outcomeOf`. */
export function hasSucceeded(job: Job): boolean {
  return trueCondition(job, 'Complete', 'SuccessCriteriaMet') !== undefined;
}

/** What the Job controller wrote when a `FailJob` rule matched. */
export function failureRecordOf({ status }: Job): string {
  return status?.conditions?.find(({ reason }) => reason === 'PodFailurePolicy')?.message ?? '';
}

const VERDICT = new RegExp(
  `^Container ${DONE_CONTAINER} for pod \\S+-(\\d)-\\w{5} failed with exit code ${FLOW_EXIT.runFailed} `,
);

/** The index that stands for the outcome of a task with `if` or `when`. Undefined if none got that far. */
export function outcomeIndexOf(job: Job): number | undefined {
  if (job.spec.completionMode !== 'Indexed') return undefined;
  const index = hasSucceeded(job) ? job.status?.completedIndexes : VERDICT.exec(failureRecordOf(job))?.[1];
  return index ? parseInt(index, 10) : undefined;
}

/** How its task has ended, by the Job's status alone. */
export function outcomeOf(job: Job): 'succeeded' | 'skipped' | 'failed' | undefined {
  if (!hasEnded(job)) return undefined;
  if (job.spec.completionMode !== 'Indexed') return hasSucceeded(job) ? 'succeeded' : 'failed';
  const index = outcomeIndexOf(job);
  // The controller can tell a Job's end before it has listed the last index.
  if (index === undefined && hasSucceeded(job)) return undefined;
  return index === INDEX.work ? 'succeeded' : index === INDEX.skipped ? 'skipped' : 'failed';
}

/** Whether the pod does none of its task's work, and only records how that has ended. */
export function recordsOutcome({ metadata }: Pod): boolean {
  return Number(metadata.annotations?.['batch.kubernetes.io/job-completion-index'] ?? INDEX.work) !== INDEX.work;
}

/** How often its task may start again. */
export function retriesOf({ spec: { backoffLimit = 0, backoffLimitPerIndex = Infinity } }: Job): number {
  return Math.min(backoffLimit, backoffLimitPerIndex);
}

/** Whether the Job may make another pod once its present one has failed. */
export function hasRetriesLeft(job: Job): boolean {
  return !hasEnded(job) && retriesOf(job) > (job.status?.failed ?? 0);
}

export function endOf({ status }: Job): number | undefined {
  return parseTime(status?.completionTime ?? status?.conditions?.at(-1)?.lastTransitionTime ?? '');
}

export function isFinished(pod: Pod): boolean {
  return pod.status?.phase === 'Succeeded' || pod.status?.phase === 'Failed';
}

/** In the order in which they start. */
export function containersOf(pod: Pod | undefined, prefix = ''): ContainerStatus[] {
  const { initContainerStatuses = [], containerStatuses = [] } = pod?.status ?? {};
  return [...initContainerStatuses, ...containerStatuses].filter(({ name }) => name.startsWith(prefix));
}

/** When a pod fails, the kubelet also reports containers that never ran as terminated, with no start time. */
export function hasRun({ state, lastState }: ContainerStatus): boolean {
  return Boolean(state?.running ?? state?.terminated?.startedAt ?? lastState?.terminated?.startedAt);
}

/** Whether a step has begun: the gate and the services do not count. In a pod without steps any container does. */
export function hasStarted(pod: Pod): boolean {
  const { initContainers = [], containers } = pod.spec;
  const hasSteps = [...initContainers, ...containers].some(({ name }) => name.startsWith(STEP_PREFIX));
  return containersOf(pod, hasSteps ? STEP_PREFIX : '').some(hasRun);
}

/** Whether the scheduler rejects every node because of the pod's claims, and for no temporary reason. */
export function zonesDiffer({ spec, status }: Pod): boolean {
  const message = status?.conditions?.find(({ type }) => type === 'PodScheduled')?.message ?? '';
  const claims = spec.volumes?.filter(({ persistentVolumeClaim }) => persistentVolumeClaim) ?? [];
  return (
    claims.length > 1 &&
    /volume node affinity conflict|PersistentVolume's node affinity|no available volume zone/.test(message) &&
    !/Insufficient|Too many pods|affinity rules|were unschedulable|max volume count/.test(message)
  );
}

/**
 * Why the pruner or `run cancel` failed a Job. They set `activeDeadlineSeconds` and keep the Job, since Argo CD would
 * create a deleted Job again. The manifest in git lacks that field, so self-heal leaves it alone.
 */
export type StopCause = 'waited-too-long' | 'zones-differ' | 'image-pull' | 'refused' | 'cancelled';
