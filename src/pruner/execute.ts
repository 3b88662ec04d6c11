// Carries out the plan of one namespace, and reports what became of each decision.
import { groupBy } from '../core/collections.js';
import { messageOf } from '../core/errors.js';
import { CLAIMS } from '../core/kinds.js';
import { ApiError } from '../kube/api-error.js';
import type { Cancel, Decision, Delete, Mark } from './decision.js';
import type { Writer } from './write.js';

/** Reads the namespace and the Applications of these runs again, and plans anew. */
export type Replan = (runs: readonly string[]) => Promise<readonly Decision[]>;

type Irreversible = Cancel | Delete;

/** How many deletions may follow one new plan. */
const BATCH_SIZE = 10;
const CHANGED = 'it has just changed, and is left for the next pass';

/**
 * A precondition shows that the object is unchanged, but not that a pod has come to use it or that git declares it
 * again. So nothing is deleted or cancelled unless a second plan, made just before, says the same.
 */
export async function execute(
  decisions: readonly Decision[],
  writer: Pick<Writer, 'carryOut'>,
  replan: Replan,
): Promise<Action[]> {
  const actions: Action[] = [];
  const brokenGroups = new Set<string>();
  let halt: string | undefined;

  const attempt = async (decision: Mark | Irreversible): Promise<Action> => {
    try {
      const outcome = await writer.carryOut(decision);
      if (outcome === 'changed') return instead(decision, 'keep', CHANGED);
      if (outcome === 'gone' && decision.action !== 'delete') return instead(decision, 'keep', 'it is gone');
      return actionOf(decision);
    } catch (error) {
      // After a failed unmark nothing is deleted: with its Job gone, the claim would expire by the old mark.
      if (!(error instanceof ApiError) || decision.action === 'unmark') halt = messageOf(error);
      return instead(decision, 'fail', messageOf(error));
    }
  };
  const notTried = (decision: Decision): Action => instead(decision, 'keep', `not tried: ${halt}`);

  const irreversible: Irreversible[] = [];
  for (const decision of decisions.toSorted((a, b) => Number(b.action === 'unmark') - Number(a.action === 'unmark'))) {
    if (decision.action === 'keep') actions.push(actionOf(decision));
    else if (decision.action === 'delete' || decision.action === 'cancel') irreversible.push(decision);
    else actions.push(halt && decision.action === 'mark' ? notTried(decision) : await attempt(decision));
  }

  for (const batch of batchesOf(irreversible)) {
    let second = new Map<string, Decision>();
    try {
      const runs = new Set(batch.flatMap(({ item }) => item.run ?? []));
      if (!halt) second = new Map((await replan([...runs])).map((decision) => [decision.item.uid, decision]));
    } catch (error) {
      halt = messageOf(error);
      actions.push(...batch.map((decision) => instead(decision, 'fail', messageOf(error))));
      continue;
    }
    for (const decision of batch) {
      const again = second.get(decision.item.uid);
      let action: Action;
      if (halt) action = notTried(decision);
      else if (brokenGroups.has(groupOf(decision))) action = instead(decision, 'keep', 'an object that must be deleted first is still there');
      else if (!again) action = instead(decision, 'keep', "it is gone, or the pruner no longer manages it");
      else if (again.action === decision.action) action = await attempt(again);
      else action = instead(decision, 'keep', again.action === 'mark' ? CHANGED : again.reason);
      if (action.action !== decision.action) brokenGroups.add(groupOf(decision));
      actions.push(action);
    }
  }
  return actions;
}

function groupOf(decision: Irreversible): string {
  return decision.action === 'delete' ? decision.group.id : decision.item.uid;
}

/** Deleting a claim or cancelling a task cannot be undone, so each starts a batch and gets the freshest plan. */
function batchesOf(decisions: readonly Irreversible[]): Irreversible[][] {
  const batches: Irreversible[][] = [];
  for (const group of groupBy(decisions, groupOf).values()) {
    for (const [index, decision] of group.entries()) {
      const last = batches.at(-1);
      const needsOwnPlan = decision.action === 'cancel' || decision.item.kind === CLAIMS;
      if (!last || needsOwnPlan || (index === 0 && last.length >= BATCH_SIZE)) batches.push([decision]);
      else last.push(decision);
    }
  }
  return batches;
}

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
