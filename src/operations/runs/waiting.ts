// Why a task that has not ended makes no progress.
import type { ContainerStatus, Event, Pod } from '../../core/api-objects.js';
import { GATE_EXIT, SERVICE_PREFIX } from '../../core/containers.js';
import type { LabelKeys } from '../../core/labels.js';
import { isClaimName } from '../../core/names.js';
import type { TextMap } from '../../core/text.js';
import { isQueued, MANAGED_BY_KUEUE, type Workload } from '../../kube/kueue.js';
import { type PodProblem, podProblemOf, PULL_FAILURES, recordedProblem } from '../../kube/pod-problem.js';
import {
  containersOf,
  hasRun,
  hasStarted,
  isFinished,
  retriesOf,
  trueCondition,
  zonesDiffer,
} from '../../kube/tasks.js';
import { servicesUsedBy } from '../../manifests/job.js';
import { metadataMap } from '../../manifests/pod.js';
import { describeContainer, gateOf, helperGateFailure } from './containers.js';
import type { TaskObjects } from './read.js';
import { type Reason, reasonText } from './reason.js';

const MISSING_SECRET =
  /secret "[^"]+" not found|couldn't find key \S+ in Secret \S+|references non-existent secret key: \S+/;

export const ZONES_DIFFER: Reason = { code: 'zones-differ', detail: 'no node can mount all of its claims' };

/** Undefined for a task whose steps are running. */
export function whyWaiting(objects: TaskObjects, keys: LabelKeys): Reason | undefined {
  const { job, pods, recorder, events, workload } = objects;
  if (job.status?.failedIndexes) {
    const live = recorder && !isFinished(recorder) ? recorder : undefined;
    const cause = live ? whyPodWaits(live, events, keys) : refusal(events, recorder ?? pods.at(-1));
    return cause ?? { code: 'starting', detail: 'it has ended, and a further pod records how' };
  }
  const pod = pods.at(-1);
  if (pod?.metadata.deletionTimestamp && !isFinished(pod)) {
    return { code: 'evicted', detail: 'its pod is being deleted, and its node has yet to confirm that it has stopped' };
  }
  const isRetrying = pod?.status?.phase === 'Failed' && retriesOf(job) > 0;
  if (pod && hasStarted(pod) && !isRetrying) return isFinished(pod) ? undefined : whyStuck(podProblemOf(pod));
  const live = pod && !isFinished(pod) ? pod : undefined;
  if (live && isQueued(live)) return whyQueued(live, workload);
  const cause = live ? whyPodWaits(live, events, keys) : refusal(events, pod);
  return (
    cause ?? unreadyHelper(objects) ?? { code: 'starting', detail: live ? progressOf(live, keys) : 'it has no pod yet' }
  );
}

export function whyPodWaits(pod: Pod, events: readonly Event[], keys: LabelKeys): Reason | undefined {
  if (zonesDiffer(pod)) return ZONES_DIFFER;
  return whyPending(podProblemOf(pod), pod.metadata.labels, keys) ?? unhealthyService(pod) ?? lastWarning(events, pod);
}

/** What a task was waiting for when the pruner stopped it, which has deleted its pod. */
export function whyNeverStarted(objects: TaskObjects, keys: LabelKeys): Reason | undefined {
  const { job, pods, events } = objects;
  const labels = job.spec.template.metadata?.labels;
  const recorded = recordedProblem(job, keys);
  // Had that refusal lasted, it would have been the reason for the stop.
  const noted = recorded?.kind === 'refused' ? undefined : recorded;
  // An Event about a refused pod is out of date once the Job has had a pod.
  if (!noted && !job.status?.failed) return refusal(events, pods.at(-1)) ?? unreadyHelper(objects);
  const last = events.findLast(
    ({ involvedObject: { kind, name } }) => kind === 'Pod' && (!noted || name === noted.pod),
  );
  const ofEvent =
    last?.reason === 'FailedScheduling'
      ? !noted && unscheduled(last.message, labels, keys)
      : last && reasonOfEvent(last);
  return whyPending(noted, labels, keys) ?? (ofEvent || unreadyHelper(objects));
}

function whyPending(trouble: PodProblem | undefined, labels: TextMap | undefined, keys: LabelKeys): Reason | undefined {
  if (!trouble?.reason || trouble.container) return whyStuck(trouble);
  if (trouble.reason === 'SchedulingGated') return { code: 'queued', detail: 'it has not been admitted' };
  return unscheduled(trouble.message, labels, keys);
}

/** Why a pod that has a node does not go on. */
export function whyStuck(trouble: PodProblem | undefined): Reason | undefined {
  if (!trouble?.container || trouble.kind === 'exit') return undefined;
  const { kind, reason, message = '' } = trouble;
  const who = describeContainer(trouble.container);
  if (kind === 'out-of-memory') return { code: 'out-of-memory', detail: `${who} was killed` };
  if (!reason) return undefined;
  const secret = MISSING_SECRET.exec(message)?.[0];
  if (secret) return { code: 'missing-secret', detail: secret };
  return {
    code: PULL_FAILURES.includes(reason) ? 'image-pull' : 'cannot-start',
    detail: `${who}: ${message || reason}`,
  };
}

function progressOf(pod: Pod, keys: LabelKeys): string {
  const services = gateOf(pod)?.state?.running ? servicesUsedBy(metadataMap(pod, 'labels'), keys) : [];
  return services.length > 0 ? `its gate waits for the service ${services.join(', ')}` : 'its pod is starting';
}

/**
 * The latest Warning Event that explains why the pod is stuck. Events outlive their cause by about an hour, so an Event
 * counts only while its container has not run.
 */
export function lastWarning(events: readonly Event[], pod: Pod): Reason | undefined {
  const ran = containersOf(pod).filter(hasRun);
  const stands = (event: Event): boolean =>
    event.involvedObject.uid === pod.metadata.uid && !ran.some(({ name }) => name === (containerOf(event) ?? name));
  return events.filter(stands).map(reasonOfEvent).findLast(Boolean);
}

function containerOf({ involvedObject }: Event): string | undefined {
  return /\{(.*)\}/.exec(involvedObject.fieldPath ?? '')?.[1];
}

function reasonOfEvent(event: Event): Reason | undefined {
  const { reason, message = '' } = event;
  const secret = MISSING_SECRET.exec(message)?.[0];
  if (secret) return { code: 'missing-secret', detail: secret };
  const container = containerOf(event);
  if (container && /^Failed to pull image|^Container image .* is not present/.test(message))
    return { code: 'image-pull', detail: `${describeContainer(container)}: ${message}` };
  const isSetUp = reason === 'FailedMount' || reason === 'FailedAttachVolume' || reason === 'FailedCreatePodSandBox';
  return isSetUp ? { code: 'cannot-start', detail: message } : undefined;
}

export function podRefusal(message: string): Reason {
  const detail = message.replace(/^.*?is forbidden: (ValidatingAdmissionPolicy .*? denied request: )?/, '');
  return { code: /^(exceeded|failed) quota/.test(detail) ? 'quota' : 'pod-refused', detail };
}

/** Why the Job could not make a pod since its last one. */
function refusal(events: readonly Event[], last: Pod | undefined): Reason | undefined {
  const since = last?.metadata.creationTimestamp ?? '';
  const event = events.findLast(
    ({ reason, lastTimestamp }) => reason === 'FailedCreate' && (lastTimestamp ?? '') >= since,
  );
  return event && podRefusal(event.message ?? '');
}

function unscheduled(said: string | undefined, labels: TextMap | undefined, keys: LabelKeys): Reason {
  const detail = (said ?? '').replace(/ (no new claims to deallocate, )?preemption: .*/, '');
  return (detail.includes('anti-affinity') && heldLock(labels ?? {}, keys)) || { code: 'unschedulable', detail };
}

/** The scheduler does not say which term it is that keeps a pod out. */
function heldLock(labels: TextMap, keys: LabelKeys): Reason | undefined {
  const claim = labels[keys.workspace];
  const workspace = claim !== undefined && !isClaimName(claim) ? `another run holds the claim ${claim}` : undefined;
  if (labels[keys.volumeScope] === undefined)
    return workspace ? { code: 'workspace-in-use', detail: workspace } : undefined;
  const detail = `another run of its volumeScope holds the kept volumes${workspace ? `, or ${workspace}` : ''}`;
  return { code: 'scope-in-use', detail };
}

function unhealthyService(pod: Pod): Reason | undefined {
  const service = containersOf(pod, SERVICE_PREFIX).find((each) => hasRun(each) && !each.started);
  return service && serviceReason(service);
}

export function serviceReason({ name, lastState }: Pick<ContainerStatus, 'name' | 'lastState'>): Reason {
  const exit = lastState?.terminated;
  const how = exit?.reason === 'OOMKilled' ? 'ran out of memory' : `exited with code ${exit?.exitCode}`;
  const detail = `${name.slice(SERVICE_PREFIX.length)} ${exit?.startedAt ? how : 'has not passed its health check'}`;
  return { code: 'service-unhealthy', detail };
}

/** The proxy or shared service that an earlier pod waited for in vain. The present pod most likely waits for it too. */
function unreadyHelper({ pods, helpers = [] }: TaskObjects): Reason | undefined {
  const exit = pods.map((pod) => gateOf(pod)?.state?.terminated).findLast((each) => each !== undefined);
  if (exit?.exitCode !== GATE_EXIT.helperNotReady) return undefined;
  const cause = helpers.map((pod) => helperGateFailure(pod) ?? whyStuck(podProblemOf(pod))).find(Boolean);
  return {
    code: 'helper-not-ready',
    detail: `${(exit.message ?? '').trim()}${cause ? ` (${reasonText(cause)})` : ''}`,
  };
}

/** The pod's Workload says what it waits for in Kueue. */
function whyQueued({ metadata }: Pod, workload: Workload | undefined): Reason {
  if (!metadata.labels?.[MANAGED_BY_KUEUE]) {
    return { code: 'queue-missing', detail: 'Kueue does not manage its pod; see paddock doctor' };
  }
  if (!workload) return { code: 'queued', detail: 'its pod has no Kueue Workload yet, or you may not read Workloads' };
  if (trueCondition(workload, 'Admitted')) return { code: 'starting', detail: 'Kueue has admitted it' };
  const { conditions = [], admissionChecks = [] } = workload.status ?? {};
  const checks = admissionChecks.filter(({ state }) => state !== 'Ready').map(({ name }) => name);
  // Kueue gives no reason for a Workload that it skips because an equal one did not fit.
  const detail = trueCondition(workload, 'QuotaReserved')
    ? `it has its quota, and waits for the admission checks ${checks.join(', ')}`
    : (conditions.find(({ type }) => type === 'QuotaReserved')?.message ?? 'it waits behind other tasks in Kueue');
  return { code: 'queued', detail };
}
