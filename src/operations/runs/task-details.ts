// What is reported of a task beside its state: attempts, skipped steps, artifacts and times.
import type { Job, Pod } from '../../core/api-objects.js';
import { ARTIFACTS_CONTAINER, MESSAGES, NO_ARTIFACT_EXIT, UNCHANGED_CONTAINER } from '../../core/containers.js';
import type { LabelKeys } from '../../core/labels.js';
import { parseTime } from '../../core/time.js';
import { containersOf, hasEnded, hasSucceeded, outcomeIndexOf, retriesOf } from '../../kube/tasks.js';
import { readJob } from '../../manifests/job.js';
import { isWork } from './containers.js';
import type { TaskObjects } from './read.js';
import type { Reason } from './reason.js';

/** Each is left out where the task does not use that feature. */
export interface TaskNotes {
  /** So far, with the one that is under way. */
  readonly attempts?: number;
  /** Its steps were skipped by `skipIfUnchanged`. */
  readonly unchanged?: true;
  /** Where they were uploaded to. */
  readonly artifacts?: string;
}

export function notesOf({ job, pods }: TaskObjects, keys: LabelKeys): TaskNotes {
  const messageOf = (pod: Pod | undefined, name: string): string | undefined => {
    const exit = containersOf(pod, name)[0]?.state?.terminated;
    return exit?.exitCode === 0 ? (exit.message ?? '').trim() : undefined;
  };
  // A path that matches nothing fails the task after the rest has gone up.
  const hasUploaded = (pod: Pod): boolean =>
    ['', `${MESSAGES.failed}${NO_ARTIFACT_EXIT}`].some((message) => messageOf(pod, ARTIFACTS_CONTAINER) === message) ||
    containersOf(pod, ARTIFACTS_CONTAINER)[0]?.state?.terminated?.exitCode === NO_ARTIFACT_EXIT;
  const attempts = attemptsOf(job);
  const { artifactsUrl, schedule } = readJob(job, keys);
  const url = schedule ? `${artifactsUrl}${job.metadata.name}/` : artifactsUrl;
  return {
    ...(attempts !== undefined && { attempts }),
    ...(messageOf(pods.at(-1), UNCHANGED_CONTAINER) === MESSAGES.unchanged && { unchanged: true }),
    ...(pods.some(hasUploaded) && { artifacts: url }),
  };
}

/** Goes by the Job's count, since an evicted pod is gone. Undefined without retries, which a cancel also removes. */
function attemptsOf(job: Job): number | undefined {
  if (retriesOf(job) === 0) return undefined;
  // The controller tells a Job's end before it has counted the last pod.
  const { failed = 0, uncountedTerminatedPods: uncounted } = job.status ?? {};
  const hasOneMore = !hasEnded(job) || hasSucceeded(job);
  // Each index that has failed stands for one pod beside the attempts: the next one.
  const recorders = hasOneMore
    ? Number(job.status?.failedIndexes?.match(/\d+$/)?.[0] ?? -1) + 1
    : (outcomeIndexOf(job) ?? 0);
  const pods = failed + (uncounted?.failed?.length ?? 0) + Number(hasOneMore);
  return Math.min(Math.max(pods - recorders, 1), retriesOf(job) + 1);
}

export interface Times {
  /** Of its Job. */
  readonly createdAt?: number;
  /** When its checkout, a secret's provider or its first step began, in the first attempt that still has a pod. */
  readonly startedAt?: number;
  /** Seconds, so far. */
  readonly waited?: number;
  readonly ran?: number;
}

/** Only a task's pods record when it began, so that time is left unset once they are gone. */
export function timesOf(
  { job, pods }: TaskObjects,
  { state, reason, endedAt }: { state: string; reason?: Reason; endedAt?: number },
  keys: LabelKeys,
  now: number,
): Times {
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
