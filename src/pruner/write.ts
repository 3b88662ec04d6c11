// The only code of the pruner that changes anything in a caller's namespace.
import { EVENTS } from '../core/kinds.js';
import { messageOf } from '../core/errors.js';
import { managedLabels } from '../core/labels.js';
import { formatTime } from '../core/time.js';
import { hasStatus } from '../kube/api-error.js';
import type { Client } from '../kube/client.js';
import type { Cancel, Delete, Mark } from './decision.js';
import type { PassContext } from './context.js';
import type { Item } from './snapshot.js';

export type Outcome = 'done' | 'gone' | 'changed';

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
    // A Job's deadline deletes its pod, and a pod's own leaves it. With the version, a pod that has just gone on is spared.
    const outcome = await this.patch(pod ?? item, {
      metadata: { resourceVersion, annotations: pod ? undefined : annotations },
      spec: { activeDeadlineSeconds: 1 },
    });
    if (outcome !== 'done') return outcome;
    if (pod) await this.patch(item, { metadata: { annotations }, spec: why && { backoffLimit: item.failedAttempts } });
    await this.record(item, 'Warning', pod ? 'Stalled' : 'WaitedTooLong', `Failed, because ${reason}`);
    return outcome;
  }

  /** The record comes first, so that no deletion is without one, wherever the process dies. */
  private async delete({ item, reason }: Delete): Promise<Outcome> {
    await this.record(item, 'Normal', 'Pruning', `Deleting, because ${reason}`);
    const withdraw = (why: string): Promise<void> => this.record(item, 'Warning', 'PruningAbandoned', why);
    this.assertLeaseHeld();
    try {
      const outcome = await this.cluster.delete(item.kind, item);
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
