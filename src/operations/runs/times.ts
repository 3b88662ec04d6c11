// How long a task waited, and how long it ran. Only its pods know when it began, so nothing is guessed once they are gone.
import type { LabelKeys } from '../../core/labels.js';
import { parseTime } from '../../core/time.js';
import { containersOf } from '../../kube/tasks.js';
import { isWork } from './containers.js';
import type { TaskStatus } from './state.js';

export interface Times {
  /** Of its Job. */
  readonly createdAt?: number;
  /** When its checkout, a secret's provider or its first step began, in the first attempt that still has a pod. */
  readonly startedAt?: number;
  /** Seconds, so far. */
  readonly waited?: number;
  readonly ran?: number;
}

export function timesOf({ objects, state, reason, endedAt }: TaskStatus, keys: LabelKeys, now: number): Times {
  if (!objects) return {};
  const { job, pods } = objects;
  const createdAt = parseTime(job.metadata.creationTimestamp);
  const [startedAt] = pods
    .flatMap((pod) => containersOf(pod).filter(isWork))
    .flatMap((each) => parseTime((each.state?.running ?? each.state?.terminated)?.startedAt ?? '') ?? []);
  const end = endedAt ?? now;
  // A node's clock may differ from the API server's.
  const between = (from = 0, to = end): number => Math.max(Math.floor(to - from), 0);
  if (startedAt !== undefined) {
    return { createdAt, startedAt, waited: between(createdAt, startedAt), ran: between(startedAt) };
  }
  const hasOnlyWaited =
    state === 'waiting' ||
    reason?.code === 'past-start-by' ||
    (job.metadata.annotations?.[keys.stopped] !== undefined && reason?.code !== 'image-pull') ||
    (pods.length > 0 && reason?.code !== 'evicted');
  return { createdAt, waited: hasOnlyWaited ? between(createdAt) : undefined };
}
