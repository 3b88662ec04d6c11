// Why a task has failed. Its last pod knows best; its Job keeps a part of that for when the pod is gone.
import {
  ARTIFACTS_CONTAINER,
  CHECKOUT_CONTAINER,
  DONE_CONTAINER,
  GATE_CONTAINER,
  GATE_EXIT,
  MESSAGES,
  SECRET_PREFIX,
  SERVICE_PREFIX,
  STEP_PREFIX,
} from '../../core/containers.js';
import { formatDuration } from '../../core/duration.js';
import type { LabelKeys } from '../../core/labels.js';
import { parseTime } from '../../core/time.js';
import { STOPPED_BY_KUEUE } from '../../kube/kueue.js';
import type { ContainerState, ContainerStatus, Event, Job, Pod } from '../../kube/objects.js';
import { containersOf, endOf, hasStarted, holding } from '../../kube/tasks.js';
import { notedTrouble, type Trouble, troubleOf } from '../../kube/trouble.js';
import { gateOf, inWords } from './containers.js';
import type { TaskObjects } from './read.js';
import { type Reason, type ReasonCode, reasonText } from './reason.js';
import { lastComplaint, serviceReason, whyNeverStarted, whyStuck, ZONES_DIFFER } from './waiting.js';

export function whyFailed(objects: TaskObjects, keys: LabelKeys): Reason {
  const { job, pods, events } = objects;
  const stopped = job.metadata.annotations?.[keys.stopped];
  const noted = notedTrouble(job, keys);
  const pod = pods.at(-1);
  if (stopped === 'cancelled') {
    return { code: 'cancelled', detail: pod && hasStarted(pod) ? 'stopped while it ran' : 'stopped before it started' };
  }
  if (stopped === 'zones-differ') return ZONES_DIFFER;
  if (stopped === 'image-pull') return whyStuck(noted) ?? { code: 'image-pull', detail: 'the pruner has stopped it' };
  if (stopped !== undefined) {
    const cause = whyNeverStarted(objects, keys);
    const detail = `it did not start within maxPending${cause ? ` (${reasonText(cause)})` : ''}`;
    return { code: 'waited-too-long', detail };
  }

  const record = job.status?.conditions?.find(({ reason }) => reason === 'PodFailurePolicy')?.message ?? '';
  const isRecorded = (name: string): boolean => record === '' || record.includes(`/${name} `);
  const gate = gateOf(pod)?.state?.terminated;
  // This pod did not fail the Job: one that replaced it did, and has gone.
  if (!pod || gate?.exitCode === GATE_EXIT.helperNotReady || !isRecorded(pod.metadata.name)) {
    return (
      recordedEviction(record) ??
      (noted && isRecorded(noted.pod) ? ending(noted, job) : undefined) ??
      recordedExit(record)
    );
  }
  const trouble = troubleOf(pod, noted);
  if (trouble?.kind === 'out-of-memory') return ending(trouble, job) ?? unknown(pod);
  return (
    eviction(pod, job) ??
    closedGate(gate) ??
    (trouble && ending(trouble, job, pod, events)) ??
    failedStep(pod) ??
    unknown(pod)
  );
}

/** `record` is what the Job controller wrote when a rule of the Job's podFailurePolicy matched. */
function recordedEviction(record: string): Reason | undefined {
  if (record.includes('DisruptionTarget'))
    return { code: 'evicted', detail: 'its pod was evicted, preempted, or lost with its node' };
  return record.includes(STOPPED_BY_KUEUE)
    ? { code: 'evicted', detail: 'Kueue has preempted or stopped its pod' }
    : undefined;
}

function recordedExit(record: string): Reason {
  const [, name, code] = /^Container (\S+) .* exit code (\d+)/.exec(record) ?? [];
  if (name === undefined) {
    const detail = 'its pod is gone: deleted or lost, unless its timeout or memory limit had ended it before';
    return { code: 'evicted', detail };
  }
  const exitCode = Number(code);
  const exited = `${inWords(name)} had exited with code ${code}`;
  if (exitCode === 255)
    return { code: 'unknown', detail: `its pod is gone; either its node had restarted, or ${exited}` };
  const reason = name === GATE_CONTAINER ? closedGate({ exitCode }) : exitReason(name, exitCode);
  return reason ?? { code: 'unknown', detail: `its pod is gone; ${exited}` };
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
  if (exitCode === GATE_EXIT.noDns) {
    return {
      code: 'no-dns',
      detail: message || 'no name resolves; unless DNS is down, set clusterDns in paddock.yaml',
    };
  }
  if (exitCode !== GATE_EXIT.policiesNotEnforced) return undefined;
  const detail =
    message.replace(/^network policies are not enforced: /, '') ||
    'a forbidden connection still worked; to run without a fence, set networkPolicy: unenforced';
  return { code: 'policies-not-enforced', detail };
}

/** The pod and its Events add to the trouble, while they are there. */
function ending(trouble: Trouble, job: Job, pod?: Pod, events: readonly Event[] = []): Reason | undefined {
  const { kind, container = '', ran } = trouble;
  const who = inWords(container);
  if (kind === 'out-of-memory') return whyStuck(trouble);
  if (kind === 'node-restart') {
    return { code: 'node-restarted', detail: `its node or the node's container runtime restarted during ${who}` };
  }
  if (kind !== 'timeout') return undefined;

  const limit = formatDuration(job.spec.template.spec.activeDeadlineSeconds ?? 0);
  const isService = container.startsWith(SERVICE_PREFIX);
  if (ran && !isService) return { code: 'timeout', detail: `stopped in ${who} after ${limit}` };
  // Services start one by one, each once the one before is healthy.
  const service = containersOf(pod).find(({ name }) => name === container) ?? { name: container };
  const cause = whyStuck(trouble) ?? (pod && lastComplaint(events, pod)) ?? (ran && serviceReason(service));
  return cause
    ? { ...cause, detail: `${cause.detail}, until the timeout of ${limit}` }
    : { code: 'timeout', detail: `${container ? `${who} had not` : 'nothing had'} started after ${limit}` };
}

function failedStep(pod: Pod): Reason | undefined {
  const hasFailed = ({ name, state }: ContainerStatus): boolean =>
    name !== GATE_CONTAINER &&
    !name.startsWith(SERVICE_PREFIX) &&
    Boolean(state?.terminated?.exitCode && state.terminated.containerID);
  const { name, state } = containersOf(pod).find(hasFailed) ?? {};
  if (name === undefined || !state?.terminated) return undefined;
  const { exitCode, reason, message = '' } = state.terminated;
  if (reason === 'StartError') return { code: 'cannot-start', detail: `${inWords(name)}: ${message}` };
  // Where the task went on after a failure, `done` names the container that it came from.
  const origin = name === DONE_CONTAINER ? containersOf(pod).find((each) => each.name === message.trim()) : undefined;
  const said = origin ? (origin.state?.terminated?.message ?? '') : message;
  return (
    exitReason(origin?.name ?? name, exitCode, said.startsWith(MESSAGES.failed) ? '' : said.trim()) ?? {
      code: 'cannot-start',
      detail: said.trim() || `${inWords(name)} exited with code ${exitCode}`,
    }
  );
}

/** `said` is its termination message, which counts only where Paddock's own script has written it. */
function exitReason(name: string, exitCode: number, said = ''): Reason | undefined {
  const exited = (who: string): string => `${who} exited with code ${exitCode}`;
  const own = (code: ReasonCode, who: string): Reason => ({ code, detail: said || exited(who) });
  if (name.startsWith(STEP_PREFIX)) return { code: 'step-failed', detail: exited(inWords(name)) };
  if (name.startsWith(SECRET_PREFIX)) return { code: 'secret-failed', detail: exited(name) };
  if (name === CHECKOUT_CONTAINER) return own('checkout-failed', 'git');
  if (name === ARTIFACTS_CONTAINER) return own('upload-failed', 'rclone');
  return name === DONE_CONTAINER ? own(said ? 'handover-failed' : 'step-failed', 'a step') : undefined;
}

function unknown(pod: Pod): Reason {
  const gateExit = gateOf(pod)?.state?.terminated?.exitCode;
  const detail =
    pod.status?.message ?? (gateExit ? `the gate exited with code ${gateExit}` : 'its pod gives no reason');
  return { code: 'unknown', detail };
}
