// Why a task that has not ended makes no progress.
import { GATE_EXIT, SERVICE_PREFIX } from '../../core/containers.js';
import type { LabelKeys } from '../../core/labels.js';
import { isClaimName } from '../../core/names.js';
import { isQueued } from '../../kube/kueue.js';
import type { ContainerStatus, Event, Metadata, Pod } from '../../kube/objects.js';
import { containersOf, hasRun, hasStarted, isFinished, zonesDiffer } from '../../kube/tasks.js';
import { gateOf, servicesUsedBy } from './containers.js';
import { whyQueued } from './queue.js';
import type { TaskObjects } from './read.js';
import type { Reason } from './reason.js';

const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff', 'ErrImageNeverPull', 'InvalidImageName'];
const ON_ITS_WAY = ['ContainerCreating', 'PodInitializing', 'CrashLoopBackOff'];
const MISSING_SECRET =
  /secret "[^"]+" not found|couldn't find key \S+ in Secret \S+|references non-existent secret key: \S+/;

export const ZONES_DIFFER: Reason = { code: 'zones-differ', detail: 'no node can mount all of its claims' };

/** Undefined for a task whose steps are running. */
export function whyWaiting({ job, pods, events, workload }: TaskObjects, keys: LabelKeys): Reason | undefined {
  const pod = pods.at(-1);
  if (pod?.metadata.deletionTimestamp && !isFinished(pod)) {
    return { code: 'evicted', detail: 'its pod is being deleted, and its node has yet to confirm that it has stopped' };
  }
  const isRetrying = pod?.status?.phase === 'Failed' && Boolean(job.spec.backoffLimit);
  if (pod && hasStarted(pod) && !isRetrying) return isFinished(pod) ? undefined : stuckContainer(pod);
  const live = pod && !isFinished(pod) ? pod : undefined;
  if (live && isQueued(live)) return whyQueued(live, workload);
  const cause = live ? whyPodWaits(live, events, keys) : refusal(events, pod);
  return cause ?? downHelper(pods) ?? { code: 'starting', detail: live ? progressOf(live, keys) : 'it has no pod yet' };
}

export function whyPodWaits(pod: Pod, events: readonly Event[], keys: LabelKeys): Reason | undefined {
  // Events outlive their cause, so they count only until a container runs.
  const complaint = containersOf(pod).some(hasRun) ? undefined : lastComplaint(events, pod);
  return unscheduled(pod, keys) ?? stuckContainer(pod) ?? unhealthyService(pod) ?? complaint;
}

function progressOf(pod: Pod, keys: LabelKeys): string {
  const services = gateOf(pod)?.state?.running ? servicesUsedBy(pod, keys) : [];
  return services.length > 0 ? `its gate waits for the service ${services.join(', ')}` : 'its pod is starting';
}

/** The last thing that kept the task from starting, as the events tell it. They are gone after about an hour. */
export function lastComplaint(events: readonly Event[], pod?: Pod): Reason | undefined {
  const own = events.filter(({ involvedObject }) => !pod || involvedObject.uid === pod.metadata.uid);
  return own.map(complaintOf).findLast((reason) => reason !== undefined);
}

function complaintOf({ reason, message = '' }: Event): Reason | undefined {
  const secret = MISSING_SECRET.exec(message)?.[0];
  if (secret) return { code: 'missing-secret', detail: secret };
  if (/^Failed to pull image|^Container image .* is not present/.test(message))
    return { code: 'image-pull', detail: message };
  if (reason === 'FailedCreate') return podRefusal(message);
  const isSetUp = reason === 'FailedMount' || reason === 'FailedAttachVolume' || reason === 'FailedCreatePodSandBox';
  return isSetUp ? { code: 'cannot-start', detail: message } : undefined;
}

export function podRefusal(message: string): Reason {
  const detail = message.replace(/^.*?is forbidden: /, '');
  return { code: /^(exceeded|failed) quota/.test(detail) ? 'quota' : 'pod-refused', detail };
}

/** Why the Job could not make a pod since its last one. */
function refusal(events: readonly Event[], last: Pod | undefined): Reason | undefined {
  const since = last?.metadata.creationTimestamp ?? '';
  return lastComplaint(
    events.filter(({ reason, lastTimestamp }) => reason === 'FailedCreate' && (lastTimestamp ?? '') >= since),
  );
}

function unscheduled(pod: Pod, keys: LabelKeys): Reason | undefined {
  const { metadata, status } = pod;
  if (zonesDiffer(pod)) return ZONES_DIFFER;
  const condition = status?.conditions?.find(({ type }) => type === 'PodScheduled');
  if (condition?.status !== 'False') return undefined;
  const message = (condition.message ?? '').replace(/ (no new claims to deallocate, )?preemption: .*/, '');
  return (message.includes('anti-affinity') && heldLock(metadata, keys)) || { code: 'unschedulable', detail: message };
}

/** The scheduler does not say which term it is that keeps a pod out. */
function heldLock({ labels = {} }: Metadata, keys: LabelKeys): Reason | undefined {
  const claim = labels[keys.workspace];
  const workspace = claim !== undefined && !isClaimName(claim) ? `another run holds the claim ${claim}` : undefined;
  if (labels[keys.volumeScope] === undefined)
    return workspace ? { code: 'workspace-in-use', detail: workspace } : undefined;
  const detail = `another run of its volumeScope holds the kept volumes${workspace ? `, or ${workspace}` : ''}`;
  return { code: 'scope-in-use', detail };
}

function stuckContainer(pod: Pod): Reason | undefined {
  for (const { name, state } of containersOf(pod)) {
    const { reason, message = '' } = state?.waiting ?? {};
    if (reason === undefined || ON_ITS_WAY.includes(reason)) continue;
    if (PULL_FAILURES.includes(reason)) return { code: 'image-pull', detail: message || `${name}: ${reason}` };
    const secret = MISSING_SECRET.exec(message)?.[0];
    return secret
      ? { code: 'missing-secret', detail: secret }
      : { code: 'cannot-start', detail: `${name}: ${message || reason}` };
  }
  return undefined;
}

function unhealthyService(pod: Pod): Reason | undefined {
  const service = containersOf(pod, SERVICE_PREFIX).find((each) => hasRun(each) && !each.started);
  return service && serviceReason(service);
}

export function serviceReason({ name, lastState }: ContainerStatus): Reason {
  const exit = lastState?.terminated;
  const how = exit?.reason === 'OOMKilled' ? 'ran out of memory' : `exited with code ${exit?.exitCode}`;
  const detail = `${name.slice(SERVICE_PREFIX.length)} ${exit?.startedAt ? how : 'has not passed its health check'}`;
  return { code: 'service-unhealthy', detail };
}

/** The gate of an earlier pod has said what the present one is most likely waiting for. */
function downHelper(pods: readonly Pod[]): Reason | undefined {
  const exit = pods.map((pod) => gateOf(pod)?.state?.terminated).findLast((each) => each !== undefined);
  return exit?.exitCode === GATE_EXIT.helperNotReady
    ? { code: 'helper-not-ready', detail: exit.message ?? '' }
    : undefined;
}
