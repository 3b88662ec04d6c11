// How far a task is, read from its Job and pods.
import { STEP_PREFIX } from '../core/containers.js';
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

/** Goes by the conditions, since `status.succeeded` is set later. */
export function hasSucceeded(job: Job): boolean {
  return trueCondition(job, 'Complete', 'SuccessCriteriaMet') !== undefined;
}

/** Whether the Job may make another pod once its present one has failed. */
export function hasRetriesLeft(job: Job): boolean {
  return !hasEnded(job) && (job.spec.backoffLimit ?? 0) > (job.status?.failed ?? 0);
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
