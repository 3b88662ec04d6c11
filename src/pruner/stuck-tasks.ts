// Tasks that will never start or go on, and would hold their place in the quota.
import { GATE_CONTAINER, GATE_EXIT } from '../core/containers.js';
import { formatDuration } from '../core/duration.js';
import { groupBy } from '../core/collections.js';
import { formatTime, parseTime } from '../core/time.js';
import { type PodProblem, PULL_FAILURES } from '../kube/pod-problem.js';
import type { Cancel, Mark, PlanInput } from './decision.js';
import type { JobItem, PodItem } from './snapshot.js';

/** Long enough for an autoscaler to bring a node into an empty zone. */
const ZONE_SECONDS = 10 * 60;
/** How long a pull may keep failing, or a pod being refused. This is a little less than the time between two passes. */
const PATIENCE_SECONDS = 270;
/** While the kubelet pulls again, the pod still shows the last failure. Only a report this much later is a new one. */
const NEW_FAILURE_SECONDS = 120;

/** By the uids of their Jobs. */
export function stuckTasks(input: PlanInput): Map<string, Cancel | Mark> {
  const { snapshot, declared, now } = input;
  const podsOf = groupBy(
    snapshot.pods.toSorted((a, b) => a.created - b.created),
    ({ job }) => job,
  );
  const decide = (item: JobItem): Cancel | Mark | undefined => {
    const pods = podsOf.get(item.uid) ?? [];
    if (item.pinned || item.terminating || pods.some(({ pinned }) => pinned)) return undefined;
    const last = pods.findLast(({ recordsOutcome }) => item.open || !recordsOutcome);
    // A server handles the failures of its own pods.
    const own = item.ofPaddock && !last?.terminating ? last : undefined;
    if (!item.open) return own && noteEnd(item, own);
    const stall = own && !own.finished ? stalled(item, own, now) : refused(item, now);
    return stall?.action === 'cancel' ? stall : (neverStarted(item, pods, input) ?? stall);
  };
  const decisions = declared.doubt ? [] : snapshot.jobs.flatMap((job) => decide(job) ?? []);
  return new Map(decisions.map((decision) => [decision.item.uid, decision]));
}

function neverStarted(item: JobItem, pods: readonly PodItem[], { snapshot, now }: PlanInput): Cancel | undefined {
  const { maxPending, maxTaskDuration } = snapshot.caller;
  if (pods.some(({ started, finished }) => started && !(finished && item.failedAttempts > 0))) return undefined;
  const cancel = { action: 'cancel', item, trouble: pods.findLast(({ finished }) => !finished)?.trouble } as const;
  if (pods.some(({ zonesDiffer, created }) => zonesDiffer && now - created > ZONE_SECONDS)) {
    return { ...cancel, why: 'zones-differ', reason: 'no node can mount all of its claims' };
  }
  // An evicted pod is gone, so each earlier attempt is taken to have used all of its time.
  const earlier = item.failedAttempts > 0 ? item.failedAttempts * (maxPending + maxTaskDuration) : 0;
  if (now - item.created <= earlier + maxPending) return undefined;
  return { ...cancel, why: 'waited-too-long', reason: `it has not started within ${formatDuration(maxPending)}` };
}

function stalled(item: JobItem, pod: PodItem, now: number): Cancel | Mark | undefined {
  const { trouble, reportedAt = now } = pod;
  if (trouble?.kind === 'out-of-memory') {
    return { action: 'cancel', item, pod, reason: `${trouble.container} was killed for lack of memory` };
  }
  if (!trouble || !PULL_FAILURES.includes(trouble.reason ?? '')) return undefined;

  const reason = `the image of ${trouble.container} cannot be pulled`;
  const cancel = { action: 'cancel', item, pod, trouble, why: 'image-pull', reason } as const;
  if (trouble.reason === 'InvalidImageName') return cancel;
  return onceItLasts(cancel, reportedAt, now);
}

/** A run may arrive a moment before the higher ceiling that it needs, so the first refusal fails nothing. */
function refused(item: JobItem, now: number): Cancel | Mark | undefined {
  if (!item.refusal) return undefined;
  const { message, at } = item.refusal;
  const trouble = { kind: 'refused', pod: item.name, message } as const;
  const reason = `the cluster refuses its pod: ${message}`;
  return onceItLasts({ action: 'cancel', item, trouble, why: 'refused', reason }, at, now);
}

/** Notes a trouble when it is first seen, and cancels at a later pass. */
function onceItLasts(
  cancel: Cancel & { readonly trouble: PodProblem },
  seenAt: number,
  now: number,
): Cancel | Mark | undefined {
  const { item, trouble, reason } = cancel;
  const isSame = item.noted?.pod === trouble.pod && item.noted.container === trouble.container;
  const since = isSame ? parseTime(item.noted.since ?? '') : undefined;
  if (since === undefined) {
    const marks = { trouble: { ...trouble, since: formatTime(seenAt) } };
    return { action: 'mark', item, marks, reason: `${reason}; the pruner fails the task if that lasts` };
  }
  const hasFailedAgain = trouble.reason === 'ErrImageNeverPull' || seenAt - since >= NEW_FAILURE_SECONDS;
  return hasFailedAgain && now - since >= PATIENCE_SECONDS ? cancel : undefined;
}

/** Copies the cause of a failure to the Job. The pod is deleted with its node, which an autoscaler soon removes. */
function noteEnd(item: JobItem, { trouble, finished }: PodItem): Mark | undefined {
  if (!item.failed || !finished || !trouble || item.noted?.kind === trouble.kind) return undefined;
  // This pod ended only so that the Job would create another.
  if (trouble.container === GATE_CONTAINER && trouble.exitCode === GATE_EXIT.helperNotReady) return undefined;
  return {
    action: 'mark',
    item,
    marks: { trouble },
    reason: 'the cause of its failure is recorded on the Job, in case its pod is deleted',
  };
}
