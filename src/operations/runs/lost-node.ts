// A pod whose node has stopped answering. Only the node can report the pod's end, so its Job waits without limit.
import { formatDuration } from '../../core/duration.js';
import { parseTime } from '../../core/time.js';
import { containersOf, trueCondition, isFinished } from '../../kube/tasks.js';
import type { TaskObjects } from './read.js';
import type { Reason } from './reason.js';

/** How long Kubernetes itself waits for a node before it evicts the pods. */
const TOLERATION_SECONDS = 300;
/** How late a node may be with stopping a pod. A kubelet that is pulling an image ends the pull first. */
const SLACK_SECONDS = { evicted: 30, running: 120, pulling: 15 * 60 };

export interface LostNode {
  readonly name: string;
  /** The evidence, as the rest of a sentence that starts with the node's name. */
  readonly sign: string;
  /** When the outage stops counting as brief. */
  readonly overdueAt: number;
}

export function lostNodeOf({ job, pods, recorder, unreadyNode }: TaskObjects, now: number): LostNode | undefined {
  const pod = [...pods, ...(recorder ? [recorder] : [])].findLast((each) => !isFinished(each));
  const name = pod?.spec.nodeName;
  if (!pod || !name) return undefined;

  const isRunning = containersOf(pod).some(({ state }) => state?.running);
  const slack = isRunning ? SLACK_SECONDS.running : SLACK_SECONDS.pulling;
  const isTainted = trueCondition(pod, 'DisruptionTarget')?.reason === 'DeletionByTaintManager';
  // A cancel shortens the pod's own deadline to a time that is long past.
  const timeout = job.spec.template.spec.activeDeadlineSeconds ?? Infinity;
  const time = (text = ''): number => parseTime(text) ?? Infinity;

  const deleted = time(pod.metadata.deletionTimestamp) + (isTainted ? SLACK_SECONDS.evicted : slack);
  const timedOut = time(pod.status?.startTime) + timeout + slack;
  const overdueAt = Math.min(deleted, timedOut, time(unreadyNode?.lastTransitionTime) + TOLERATION_SECONDS);
  const sign =
    (unreadyNode && `has not been ready since ${unreadyNode.lastTransitionTime}`) ||
    (now > deleted && 'has not confirmed the deletion of the pod') ||
    (now > timedOut && `has not stopped the pod at its timeout of ${formatDuration(timeout)}`);
  return sign ? { name, sign, overdueAt } : undefined;
}

/** A node that is only cut off may still be running the step, so only a person may declare it gone. */
export function lostNodeAdvice(name: string): string {
  return `bring the node back, or make sure that its machine is off and run kubectl delete node ${name}`;
}

export function lostNodeReason({ name, sign }: LostNode): Reason {
  return { code: 'node-unreachable', detail: `${name} ${sign}; ${lostNodeAdvice(name)}` };
}
