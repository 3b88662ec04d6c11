import type { Decision } from './decision.js';

const ACTION_WORDS = ['mark', 'unmark', 'delete', 'cancel', 'keep', 'fail'] as const;

export type ActionWord = (typeof ACTION_WORDS)[number];

/** What was done with one object; in a dry run, what would be. */
export interface Action {
  readonly action: ActionWord;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly reason: string;
  /** The object is simply wanted. */
  readonly routine?: boolean;
}

export interface Report {
  readonly dryRun: boolean;
  readonly namespaces: number;
  readonly actions: readonly Action[];
  /** Deletions that are due, and that `maxDeletes` left for a later pass. */
  readonly left: number;
}

export function actionOf(decision: Decision): Action {
  const { action, reason, item } = decision;
  const routine = decision.action === 'keep' && decision.routine;
  return { action, kind: item.kind.kind, namespace: item.namespace, name: item.name, reason, routine };
}

/** For a decision that was not carried out. */
export function instead(decision: Decision, action: 'keep' | 'fail', reason: string): Action {
  return { ...actionOf(decision), action, reason };
}

export function countsOf({ actions }: Report): Record<ActionWord, number> {
  const counts = { mark: 0, unmark: 0, delete: 0, cancel: 0, keep: 0, fail: 0 };
  for (const { action } of actions) counts[action]++;
  return counts;
}
