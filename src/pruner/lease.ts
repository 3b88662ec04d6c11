// One pruner at a time.
import { LEASES } from '../core/kinds.js';
import { FailureError } from '../core/errors.js';
import { parseTime } from '../core/time.js';
import { hasStatus } from '../kube/api-error.js';
import type { ObjectAddress, Client } from '../kube/client.js';
import type { Lease } from '../core/api-objects.js';

const LEASE_SECONDS = 60;

/** When a Lease runs out, in seconds since 1970. */
export function leaseEnd({ metadata, spec }: Lease): number {
  const renewed = parseTime(spec?.renewTime ?? spec?.acquireTime ?? metadata.creationTimestamp) ?? Infinity;
  return renewed + (spec?.leaseDurationSeconds ?? 0);
}

export class PrunerLease {
  private readonly lost = new AbortController();
  /** Aborted once the Lease is, or may be, another's. */
  readonly signal: AbortSignal = this.lost.signal;
  private trustedUntil = 0;
  private renewal?: Promise<void>;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly cluster: Client,
    private readonly address: ObjectAddress,
    private readonly holder: string,
    private readonly seconds = LEASE_SECONDS,
  ) {}

  /** Undefined once the Lease is ours, which it then stays until `release`. Otherwise who has it. */
  async acquire(): Promise<string | undefined> {
    const other = await this.write(true);
    if (other === undefined) this.timer = setInterval(() => this.renew(), (this.seconds * 1000) / 6);
    return other;
  }

  /** Call before each write: if the process was frozen, the Lease may have run out with no timer firing. */
  assertHeld(): void {
    this.checkTime();
    this.signal.throwIfAborted();
  }

  /** Leaves a Lease alone that has become another's. */
  async release(): Promise<void> {
    clearInterval(this.timer);
    await this.renewal;
    const lease = await this.cluster.get(LEASES, this.address);
    if (lease?.spec?.holderIdentity !== this.holder) return;
    const { resourceVersion } = lease.metadata;
    await this.cluster.patch(LEASES, this.address, { metadata: { resourceVersion }, spec: { holderIdentity: null } });
  }

  private renew(): void {
    this.checkTime();
    if (this.signal.aborted) return;
    this.renewal ??= this.write(false)
      .then((other) => (other === undefined ? undefined : this.lose(`the Lease has gone to ${other}`)))
      // The next round tries again, and `checkTime` ends the pass if none gets through.
      .catch(() => undefined)
      .finally(() => (this.renewal = undefined));
  }

  private checkTime(): void {
    if (Date.now() > this.trustedUntil) this.lose('the Lease could not be renewed in time');
  }

  private lose(why: string): void {
    this.lost.abort(new FailureError(`${why}, so this pass stopped`));
  }

  private async write(mayTake: boolean): Promise<string | undefined> {
    const began = Date.now();
    const lease = await this.cluster.get(LEASES, this.address);
    const current = lease?.spec?.holderIdentity || undefined;
    const isFree = !lease || current === undefined || leaseEnd(lease) < this.cluster.now();
    if (current !== this.holder && !(mayTake && isFree)) return current ?? 'nobody';

    // The API server wants six digits after the point.
    const renewTime = new Date(this.cluster.now() * 1000).toISOString().replace('Z', '000Z');
    const spec = {
      holderIdentity: this.holder,
      leaseDurationSeconds: this.seconds,
      renewTime,
      ...(mayTake && { acquireTime: renewTime }),
    };
    try {
      const { namespace, name } = this.address;
      const resourceVersion = lease?.metadata.resourceVersion;
      if (lease) await this.cluster.patch(LEASES, this.address, { metadata: { resourceVersion }, spec });
      else await this.cluster.create(LEASES, namespace, { metadata: { name }, spec });
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      // Either another was quicker, or the answer to our own write was lost and the retry met it.
      const winner = (await this.cluster.get(LEASES, this.address))?.spec?.holderIdentity;
      if (winner !== this.holder) return winner || 'another pruner';
      if (!mayTake) return undefined;
    }
    // A third of the time is left for requests that are under way.
    this.trustedUntil = began + (this.seconds * 1000 * 2) / 3;
    return undefined;
  }
}
