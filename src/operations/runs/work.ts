// What a task did beyond succeeding or failing: its attempts, a skip, and its artifacts.
import { ARTIFACTS_CONTAINER, MESSAGES, UNCHANGED_CONTAINER } from '../../core/containers.js';
import type { LabelKeys } from '../../core/labels.js';
import type { Job, Pod } from '../../kube/objects.js';
import { containersOf, hasEnded } from '../../kube/tasks.js';
import type { TaskObjects } from './read.js';

/** Each is left out where the task does not use that feature. */
export interface TaskNotes {
  /** So far, with the one that is under way. */
  readonly attempts?: number;
  /** Its steps were skipped by `skipIfUnchanged`. */
  readonly unchanged?: true;
  /** Where they were uploaded to. */
  readonly artifacts?: string;
}

export function workOf({ job, pods }: TaskObjects, keys: LabelKeys): TaskNotes {
  const messageOf = (pod: Pod | undefined, name: string): string | undefined => {
    const exit = containersOf(pod, name)[0]?.state?.terminated;
    return exit?.exitCode === 0 ? (exit.message ?? '').trim() : undefined;
  };
  const attempts = attemptsOf(job);
  const folder = job.spec.template.metadata?.annotations?.[keys.artifacts];
  const url = job.metadata.labels?.[keys.schedule] ? `${folder}${job.metadata.name}/` : folder;
  return {
    ...(attempts !== undefined && { attempts }),
    ...(messageOf(pods.at(-1), UNCHANGED_CONTAINER) === MESSAGES.unchanged && { unchanged: true }),
    ...(pods.some((pod) => messageOf(pod, ARTIFACTS_CONTAINER) === '') && { artifacts: url }),
  };
}

/** Undefined for a task without retries. The Job counts them, since an evicted pod is gone. */
function attemptsOf(job: Job): number | undefined {
  if (!job.spec.backoffLimit) return undefined;
  const { failed = 0, succeeded = 0 } = job.status ?? {};
  return Math.max(failed + (hasEnded(job) ? succeeded : 1), 1);
}
