// Carries out the plan of one namespace. No other code of the pruner changes anything in a caller's namespace.
import { groupBy } from '../core/collections.js';
import { messageOf } from '../core/errors.js';
import { CLAIMS, EVENTS } from '../core/kinds.js';
import { managedLabels } from '../core/labels.js';
import { formatTime } from '../core/time.js';
import { ApiError, hasStatus } from '../kube/api-error.js';
import type { Client } from '../kube/client.js';
import { deleteAsMeant } from '../kube/guarded-delete.js';
import type { Cancel, Decision, Delete, Mark } from './decision.js';
import type { Item, PassContext } from './snapshot.js';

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
      else if (brokenGroups.has(groupOf(decision)))
        action = instead(decision, 'keep', 'an object that must be deleted first is still there');
      else if (!again) action = instead(decision, 'keep', 'it is gone, or the pruner no longer manages it');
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
  /** The names of the callers, by their namespaces. */
  readonly callers?: ReadonlyMap<string, string | undefined>;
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

type Outcome = 'done' | 'gone' | 'changed';

export class Writer {
  constructor(
    private readonly cluster: Client,
    private readonly context: PassContext,
    private readonly assertLeaseHeld: () => void,
  ) {}

  carryOut(decision: Mark | Cancel | Delete): Promise<Outcome> {
    this.assertLeaseHeld();
    if (decision.action === 'delete') return this.delete(decision);
    return decision.action === 'cancel' ? this.cancel(decision) : this.mark(decision);
  }

  private mark({ action, item, marks }: Mark): Promise<Outcome> {
    const { keys } = this.context;
    const annotations = {
      [keys.unwantedSince]: marks.unwantedSince,
      [keys.expires]: marks.expires,
      [keys.trouble]: JSON.stringify(marks.trouble),
    };
    // Taking a mark off is safe whatever has happened to the object, and must not fail because it is busy.
    const resourceVersion = action === 'mark' ? item.resourceVersion : undefined;
    return this.patch(item, { metadata: { resourceVersion, annotations } });
  }

  private async cancel({ item, reason, why, pod, trouble }: Cancel): Promise<Outcome> {
    const { keys } = this.context;
    const annotations = { [keys.stopped]: why, [keys.trouble]: trouble ? JSON.stringify(trouble) : null };
    const { resourceVersion } = pod ?? item;
    // A deadline on the Job deletes its pod. A deadline on the pod keeps the pod and its logs.
    // The resourceVersion spares a pod that has made progress since the plan.
    const outcome = await this.patch(pod ?? item, {
      metadata: { resourceVersion, annotations: pod ? undefined : annotations },
      spec: { activeDeadlineSeconds: 1 },
    });
    if (outcome !== 'done') return outcome;
    if (pod) await this.patch(item, { metadata: { annotations }, spec: why && { backoffLimit: item.failedAttempts } });
    await this.record(
      item,
      'Warning',
      pod || why === 'refused' ? 'Stalled' : 'WaitedTooLong',
      `Failed, because ${reason}`,
    );
    return outcome;
  }

  /** The Event is written first, so that every deletion has one even if the process dies. */
  private async delete({ item, reason }: Delete): Promise<Outcome> {
    await this.record(item, 'Normal', 'Pruning', `Deleting, because ${reason}`);
    const withdraw = (why: string): Promise<void> => this.record(item, 'Warning', 'PruningAbandoned', why);
    this.assertLeaseHeld();
    try {
      const outcome = await deleteAsMeant(this.cluster, this.context, item.kind, item);
      if (outcome === 'deleted') return 'done';
      if (outcome === 'gone' || (await this.isGoing(item))) return 'gone';
    } catch (error) {
      await withdraw(`The deletion was not confirmed: ${messageOf(error)}`).catch(() => undefined);
      throw error;
    }
    await withdraw('Left for the next pass, because it has just changed');
    return 'changed';
  }

  /** A retry also gets a 409 where the first attempt arrived, and a finalizer still holds the object. */
  private async isGoing({ kind, namespace, name, uid }: Item): Promise<boolean> {
    const [found] = await this.cluster.listMetadata(kind, { namespace, fieldSelector: `metadata.name=${name}` });
    return !found || (found.metadata.uid === uid && found.metadata.deletionTimestamp !== undefined);
  }

  private async patch(item: Item, body: object): Promise<Outcome> {
    try {
      await this.cluster.patch(item.kind, item, body);
      return 'done';
    } catch (error) {
      if (hasStatus(error, 404)) return 'gone';
      if (hasStatus(error, 409)) return 'changed';
      throw error;
    }
  }

  private async record(item: Item, type: 'Normal' | 'Warning', reason: string, message: string): Promise<void> {
    const { kind, namespace, name, uid } = item;
    const { names, keys } = this.context;
    const time = formatTime(this.cluster.now());
    await this.cluster.create(EVENTS, namespace, {
      metadata: { generateName: `${names.pruner}-`, labels: managedLabels(keys) },
      involvedObject: { apiVersion: kind.apiVersion, kind: kind.kind, namespace, name, uid },
      source: { component: names.pruner },
      type,
      reason,
      message,
      count: 1,
      firstTimestamp: time,
      lastTimestamp: time,
    });
  }
}
