// Why a task has failed. Its last pod knows best; its Job keeps a part of that for when the pod is gone.
import {
  ARTIFACTS_CONTAINER,
  CHECKOUT_CONTAINER,
  DONE_CONTAINER,
  GATE_CONTAINER,
  GATE_EXIT,
  SECRET_PREFIX,
  SERVICE_PREFIX,
  STEP_PREFIX,
} from '../../core/containers.js';
import { formatDuration } from '../../core/duration.js';
import type { LabelKeys } from '../../core/labels.js';
import { parseTime } from '../../core/time.js';
import { STOPPED_BY_KUEUE } from '../../kube/kueue.js';
import type { ContainerState, ContainerStatus, Event, Job, Pod } from '../../kube/objects.js';
import { containersOf, endOf, hasRun, hasStarted, holding } from '../../kube/tasks.js';
import { gateOf, stepName } from './containers.js';
import type { TaskObjects } from './read.js';
import { type Reason, type ReasonCode, reasonText } from './reason.js';
import { lastComplaint, serviceReason, ZONES_DIFFER } from './waiting.js';

export function whyFailed({ job, pods, events }: TaskObjects, keys: LabelKeys): Reason {
  const stopped = job.metadata.annotations?.[keys.stopped];
  const pod = pods.at(-1);
  if (stopped === 'cancelled') {
    return { code: 'cancelled', detail: pod && hasStarted(pod) ? 'stopped while it ran' : 'stopped before it started' };
  }
  if (stopped === 'zones-differ') return ZONES_DIFFER;
  if (stopped !== undefined) {
    const cause = lastComplaint(events);
    const detail = `it did not start within maxPending${cause ? ` (${reasonText(cause)})` : ''}`;
    return { code: 'waited-too-long', detail };
  }
  const gate = gateOf(pod)?.state?.terminated;
  // A pod whose gate gave up did not fail the Job: the one that replaced it did, and has gone.
  if (!pod || gate?.exitCode === GATE_EXIT.helperNotReady) return recordedCause(job);
  return eviction(pod, job) ?? closedGate(gate) ?? timeout(pod, events) ?? failedStep(pod) ?? unknown(pod);
}

/** What the Job controller wrote when a rule of the Job's podFailurePolicy matched. */
function recordedCause({ status }: Job): Reason {
  const message = status?.conditions?.find(({ reason }) => reason === 'PodFailurePolicy')?.message ?? '';
  if (message.includes('DisruptionTarget'))
    return { code: 'evicted', detail: 'its pod was evicted, preempted, or lost with its node' };
  if (message.includes(STOPPED_BY_KUEUE)) return { code: 'evicted', detail: 'Kueue has preempted or stopped its pod' };
  const [, name, code] = /^Container (\S+) .* exit code (\d+)/.exec(message) ?? [];
  if (name === undefined) {
    const detail = 'its pod is gone: deleted or lost, unless its timeout or memory limit had ended it before';
    return { code: 'evicted', detail };
  }
  const gate = name === GATE_CONTAINER ? closedGate({ exitCode: Number(code) }) : undefined;
  return (
    gate ??
    exitReason(name, Number(code)) ?? {
      code: 'unknown',
      detail: `its pod is gone; ${name} had exited with code ${code}`,
    }
  );
}

function eviction(pod: Pod, job: Job): Reason | undefined {
  const { metadata, status } = pod;
  const deletedAt =
    (parseTime(metadata.deletionTimestamp ?? '') ?? -Infinity) - (metadata.deletionGracePeriodSeconds ?? 0);
  if (deletedAt > (endOf(job) ?? Infinity)) return undefined;
  const disruption = holding(pod, 'DisruptionTarget', STOPPED_BY_KUEUE);
  if (status?.reason !== 'Evicted' && !disruption && !metadata.deletionTimestamp) return undefined;
  return { code: 'evicted', detail: status?.message ?? disruption?.message ?? 'its pod was deleted' };
}

export function closedGate(exit: ContainerState['terminated']): Reason | undefined {
  const { exitCode, message = '' } = exit ?? {};
  if (exitCode === GATE_EXIT.pastStartBy) {
    return { code: 'past-start-by', detail: `its turn came after ${/\((.*?)\)/.exec(message)?.[1] ?? 'that time'}` };
  }
  if (exitCode !== GATE_EXIT.policiesNotEnforced) return undefined;
  const detail = message.replace(/^network policies are not enforced: /, '') || 'a forbidden connection still worked';
  return { code: 'policies-not-enforced', detail };
}

function timeout(pod: Pod, events: readonly Event[]): Reason | undefined {
  if (pod.status?.reason !== 'DeadlineExceeded') return undefined;
  const limit = formatDuration(pod.spec.activeDeadlineSeconds ?? 0);
  const step = containersOf(pod, STEP_PREFIX).findLast(hasRun);
  if (step) return { code: 'timeout', detail: `stopped in ${stepName(step)} after ${limit}` };

  // The time ran out before the first step. Services start one by one, each once the one before is healthy.
  const service = containersOf(pod, SERVICE_PREFIX).findLast(hasRun);
  const complaint = lastComplaint(events, pod);
  const isSettled = complaint?.code === 'cannot-start' && containersOf(pod).some(hasRun);
  const cause = (isSettled ? undefined : complaint) ?? (service && serviceReason(service));
  return cause
    ? { ...cause, detail: `${cause.detail}, until the timeout of ${limit}` }
    : { code: 'timeout', detail: `no step had started after ${limit}` };
}

function failedStep(pod: Pod): Reason | undefined {
  const hasFailed = ({ name, state }: ContainerStatus): boolean =>
    name !== GATE_CONTAINER &&
    !name.startsWith(SERVICE_PREFIX) &&
    Boolean(state?.terminated?.exitCode && state.terminated.containerID);
  const { name, state } = containersOf(pod).find(hasFailed) ?? {};
  const exit = state?.terminated;
  if (name === undefined || !exit) return undefined;
  const who = name.startsWith(STEP_PREFIX) ? stepName({ name }) : name;
  if (exit.reason === 'OOMKilled') return { code: 'out-of-memory', detail: `${who} was killed` };
  if (exit.reason === 'StartError') return { code: 'cannot-start', detail: `${who}: ${exit.message}` };
  // Where the task went on after a failure, `done` names the container that it came from.
  const origin = (name === DONE_CONTAINER && exit.message?.trim()) || name;
  return (
    exitReason(origin, exit.exitCode) ?? { code: 'cannot-start', detail: `${who} exited with code ${exit.exitCode}` }
  );
}

function exitReason(name: string, exitCode: number): Reason | undefined {
  const exited = (code: ReasonCode, who: string): Reason => ({ code, detail: `${who} exited with code ${exitCode}` });
  if (name.startsWith(STEP_PREFIX)) return exited('step-failed', stepName({ name }));
  if (name.startsWith(SECRET_PREFIX)) return exited('secret-failed', name);
  if (name === CHECKOUT_CONTAINER) return exited('checkout-failed', 'git');
  if (name === ARTIFACTS_CONTAINER) return exited('upload-failed', 'rclone');
  return name === DONE_CONTAINER ? exited('step-failed', 'a step') : undefined;
}

function unknown(pod: Pod): Reason {
  const gateExit = gateOf(pod)?.state?.terminated?.exitCode;
  const detail =
    pod.status?.message ?? (gateExit ? `the gate exited with code ${gateExit}` : 'its pod gives no reason');
  return { code: 'unknown', detail };
}
