// Why a task has failed. The last pod's status is the best source. Once the pod is gone, the Job's is used.
import type { Event, Job, Pod } from '../../core/api-objects.js';
import {
  ARTIFACTS_CONTAINER,
  CHECKOUT_CONTAINER,
  DONE_CONTAINER,
  GATE_CONTAINER,
  FLOW_EXIT,
  GATE_EXIT,
  IF_CONTAINER,
  INDEX,
  NO_ARTIFACT_EXIT,
  SECRET_PREFIX,
  SERVICE_PREFIX,
  STEP_PREFIX,
} from '../../core/containers.js';
import { formatDuration } from '../../core/duration.js';
import type { LabelKeys } from '../../core/labels.js';
import { parseTime } from '../../core/time.js';
import { STOPPED_BY_KUEUE } from '../../kube/kueue.js';
import { type PodProblem, podProblemOf, recordedProblem } from '../../kube/pod-problem.js';
import { containersOf, endOf, failureRecordOf, hasStarted, outcomeIndexOf, trueCondition } from '../../kube/tasks.js';
import { describeContainer, gateFailure, gateOf } from './containers.js';
import type { TaskObjects } from './read.js';
import { type Reason, type ReasonCode, reasonText } from './reason.js';
import { lastWarning, serviceReason, whyNeverStarted, whyStuck, ZONES_DIFFER } from './waiting.js';

export function whyFailed(objects: TaskObjects, keys: LabelKeys): Reason {
  const { job, pods, events } = objects;
  const stopped = job.metadata.annotations?.[keys.stopped];
  const noted = recordedProblem(job, keys);
  const pod = pods.at(-1);
  if (stopped === 'cancelled') {
    return { code: 'cancelled', detail: pod && hasStarted(pod) ? 'stopped while it ran' : 'stopped before it started' };
  }
  if (stopped === 'zones-differ') return ZONES_DIFFER;
  if (stopped === 'image-pull') return whyStuck(noted) ?? { code: 'image-pull', detail: 'the pruner has stopped it' };
  if (stopped === 'refused') return { code: 'pod-refused', detail: noted?.message ?? 'the pruner has stopped it' };
  if (stopped !== undefined) {
    const cause = whyNeverStarted(objects, keys);
    const detail = `it did not start within maxPending${cause ? ` (${reasonText(cause)})` : ''}`;
    return { code: 'waited-too-long', detail };
  }

  if (job.spec.completionMode === 'Indexed' && !job.spec.successPolicy) {
    return {
      code: 'cannot-start',
      detail: "if and when need Kubernetes 1.31, and this cluster has dropped the Job's successPolicy",
    };
  }

  const record = failureRecordOf(job);
  const isRecorded = (name: string): boolean => record === '' || record.includes(`/${name} `);
  const gate = gateOf(pod)?.state?.terminated;
  // The pod that failed the Job is gone. Any pod that is left is an earlier one.
  if (!pod || gate?.exitCode === GATE_EXIT.helperNotReady || !isRecorded(pod.metadata.name)) {
    return (
      recordedEviction(record) ??
      (noted && isRecorded(noted.pod) ? ending(noted, job) : undefined) ??
      recordedOutcome(job) ??
      recordedExit(record)
    );
  }
  const trouble = podProblemOf(pod);
  const cause = trouble && ending(trouble, job, pod, events);
  if (cause?.code === 'out-of-memory') return cause;
  const unknown: Reason = { code: 'unknown', detail: pod.status?.message ?? 'its pod gives no reason' };
  return eviction(pod, job) ?? gateFailure(gate) ?? cause ?? unknown;
}

/** `record` is what the Job controller wrote when a rule of the Job's podFailurePolicy matched. */
function recordedEviction(record: string): Reason | undefined {
  if (record.includes('DisruptionTarget'))
    return { code: 'evicted', detail: 'its pod was evicted, preempted, or lost with its node' };
  return record.includes(STOPPED_BY_KUEUE)
    ? { code: 'evicted', detail: 'Kueue has preempted or stopped its pod' }
    : undefined;
}

function recordedOutcome(job: Job): Reason | undefined {
  const index = outcomeIndexOf(job);
  if (index === INDEX.stepFailed)
    return { code: 'step-failed', detail: 'a step or the upload has failed, and its pod is gone' };
  const detail =
    'its pod is gone; it was evicted or deleted, had reached its timeout or memory limit, or had failed before its steps';
  return index === INDEX.otherFailure ? { code: 'evicted', detail } : undefined;
}

function recordedExit(record: string): Reason {
  const [, name, code] = /^Container (\S+) .* exit code (\d+)/.exec(record) ?? [];
  if (name === undefined) {
    const detail =
      'its pod is gone, and its Job does not record why; the pod was deleted or lost with its node, or had reached its timeout or memory limit';
    return { code: 'evicted', detail };
  }
  if (code !== '255') return exitReason({ container: name, exitCode: Number(code) });
  const detail = `its pod is gone; either its node had restarted, or ${describeContainer(name)} had exited with code 255`;
  return { code: 'unknown', detail };
}

function eviction(pod: Pod, job: Job): Reason | undefined {
  const { metadata, status } = pod;
  const deletedAt =
    (parseTime(metadata.deletionTimestamp ?? '') ?? -Infinity) - (metadata.deletionGracePeriodSeconds ?? 0);
  if (deletedAt > (endOf(job) ?? Infinity)) return undefined;
  const disruption = trueCondition(pod, 'DisruptionTarget', STOPPED_BY_KUEUE);
  if (status?.reason !== 'Evicted' && !disruption && !metadata.deletionTimestamp) return undefined;
  return { code: 'evicted', detail: status?.message ?? disruption?.message ?? 'its pod was deleted' };
}

/** The pod and its Events give more detail, as long as they exist. */
function ending(trouble: PodProblem, job: Job, pod?: Pod, events: readonly Event[] = []): Reason | undefined {
  const { kind, container = '', ran } = trouble;
  const who = describeContainer(container);
  if (kind === 'exit') return exitReason(trouble);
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
  const cause = whyStuck(trouble) ?? (pod && lastWarning(events, pod)) ?? (ran && serviceReason(service));
  return cause
    ? { ...cause, detail: `${cause.detail}, until the timeout of ${limit}` }
    : { code: 'timeout', detail: `${container ? `${who} had not` : 'nothing had'} started after ${limit}` };
}

function exitReason({ container = '', exitCode = 0, reason, message }: Omit<PodProblem, 'kind' | 'pod'>): Reason {
  const exited = (code: ReasonCode, who = describeContainer(container)): Reason => ({
    code,
    detail: message || `${who} exited with code ${exitCode}`,
  });
  if (reason === 'StartError') return { code: 'cannot-start', detail: `${describeContainer(container)}: ${message}` };
  if (container === GATE_CONTAINER) return gateFailure({ exitCode, message }) ?? exited('unknown');
  if (container.startsWith(STEP_PREFIX) || container === IF_CONTAINER) return exited('step-failed');
  if (container.startsWith(SECRET_PREFIX)) return exited('secret-failed', container);
  if (container.startsWith(SERVICE_PREFIX)) return exited('unknown');
  if (container === CHECKOUT_CONTAINER) return exited('checkout-failed', 'git');
  if (container === ARTIFACTS_CONTAINER && exitCode === NO_ARTIFACT_EXIT) {
    return { code: 'upload-failed', detail: 'a path of its artifacts matches no file' };
  }
  if (container === ARTIFACTS_CONTAINER) return exited('upload-failed', 'rclone');
  if (container === DONE_CONTAINER) return message ? exited('handover-failed') : exited('step-failed', 'a step');
  if (exitCode === FLOW_EXIT.nextIndex)
    return { code: 'handover-failed', detail: 'it was skipped, and no later pod could record that' };
  return exited('cannot-start');
}
