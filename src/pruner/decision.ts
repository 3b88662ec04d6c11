import type { PodProblem } from '../kube/pod-problem.js';
import type { StopCause } from '../kube/tasks.js';
import type { Declared } from './declared.js';
import type { Item, JobItem, Snapshot } from './snapshot.js';

/** All that the plan of one namespace depends on. */
export interface PlanInput {
  readonly snapshot: Snapshot;
  readonly declared: Declared;
  readonly graceSeconds: number;
  readonly now: number;
}

/** The values of `D/unwanted-since`, `D/expires` and `D/trouble`. Null removes one. */
export interface Marks {
  readonly unwantedSince?: string | null;
  readonly expires?: string | null;
  readonly trouble?: PodProblem;
}

interface BaseDecision {
  readonly item: Item;
  readonly reason: string;
}

export interface Keep extends BaseDecision {
  readonly action: 'keep';
  /** The object is in ordinary use, so the text report only counts it. */
  readonly routine?: boolean;
}

export interface Mark extends BaseDecision {
  readonly action: 'mark' | 'unmark';
  readonly marks: Marks;
}

export interface Cancel extends BaseDecision {
  readonly action: 'cancel';
  readonly item: JobItem;
  /** Unset: only this attempt fails, and the task's `retries` decide what follows. */
  readonly why?: StopCause;
  /** Set where the pod is to stay, with its logs. */
  readonly pod?: Item;
  readonly trouble?: PodProblem;
}

export interface Delete extends BaseDecision {
  readonly action: 'delete';
  /** Deletions that must keep their order share a group. `created` is that of its oldest object. */
  readonly group: { readonly id: string; readonly created: number };
}

export type Decision = Keep | Mark | Cancel | Delete;

export const PINNED = 'it carries the keep mark';
/** Allowed clock skew. A mark that is further in the future, or older than its object, is written anew. */
export const CLOCK_SLACK_SECONDS = 60;

export const DECLARED = 'git declares it';
export const CALLER_HAS_LEFT = 'its caller is no longer in git, and only paddock caller purge deletes such claims';

export function keep(item: Item, reason: string): Keep {
  return { action: 'keep', item, reason };
}

export function keepWanted(item: Item, reason: string): Keep {
  return { action: 'keep', item, reason, routine: true };
}

export function deleteAlone(item: Item, reason: string): Delete {
  return { action: 'delete', item, reason, group: { id: item.uid, created: item.created } };
}
