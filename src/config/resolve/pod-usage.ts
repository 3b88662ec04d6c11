// What a pod takes of a quota, as Kubernetes counts it.
import { formatQuantity, millisOf } from '../../core/quantity.js';
import type { TextMap } from '../../core/text.js';
import { GATE_RESOURCES } from '../helpers.js';
import type { Caller, Pool, Resources, Task } from '../model.js';
import { taskOf } from '../shared.js';
import { effectiveResources, helperResources } from './resources.js';

export interface Measure {
  readonly side: keyof Resources;
  readonly resource: string;
}

/** Amounts, by what they are for. */
type Parts = Record<string, bigint>;

export const sum = (amounts: readonly bigint[]): bigint => amounts.reduce((total, amount) => total + amount, 0n);

export function measureOf(key: string): Measure | undefined {
  const [, side = 'requests', resource] =
    /^(?:(requests|limits)\.)?(cpu|memory|ephemeral-storage|hugepages-.+)$/.exec(key) ??
    /^(requests)\.(.+\/.+)$/.exec(key) ??
    [];
  return resource === undefined ? undefined : { side: side as keyof Resources, resource };
}

/** Whether a key of the quota limits what pods take. */
export function measuresPods(key: string): boolean {
  return key === 'pods' || measureOf(key) !== undefined;
}

/** The API server refuses the others in a quota that has a scope. */
export function takesScope(key: string): boolean {
  return !/^((requests|limits)\.)?(ephemeral-storage$|hugepages-)/.test(key);
}

export function formatAmount(millis: bigint, { resource }: Pick<Measure, 'resource'>): string {
  return formatQuantity({
    millis,
    binary: /^(memory|ephemeral-storage|hugepages-)/.test(resource) && !resource.includes('/'),
  });
}

export function amountOf(own: Resources, { defaultResources }: Caller, { side, resource }: Measure): bigint {
  return millisOf(effectiveResources(own, defaultResources)[side][resource] ?? '0');
}

/** Kubernetes adds it to every request, and to a limit that is there. */
export function overheadOf(pool: Pool | undefined, amount: bigint, { side, resource }: Measure): bigint {
  return side === 'requests' || amount > 0n ? millisOf(pool?.overhead?.[resource] ?? '0') : 0n;
}

/** Steps run one after another beside the services; the gate runs alone before them. */
export function partsOf(pod: Task, gated: boolean, caller: Caller, measure: Measure): Parts {
  const of = ({ resources }: { readonly resources: Resources }): bigint => amountOf(resources, caller, measure);
  const steps = pod.steps.map(of).reduce((a, b) => (a > b ? a : b));
  const services = sum(pod.services.map(of));
  const gate = gated ? of({ resources: helperResources(GATE_RESOURCES, caller.defaultResources) }) : 0n;
  const main = pod.timeout === Infinity ? 'itself' : 'its steps';
  const own: Parts = gate > steps + services ? { 'its gate': gate } : { [main]: steps, 'its services': services };
  return { ...own, "its pool's overhead": overheadOf(pod.pool, gate + steps + services, measure) };
}

export function ofServices(caller: Caller, gated: boolean, measure: Measure): bigint {
  return sum(caller.services.flatMap((service) => Object.values(partsOf(taskOf(service), gated, caller, measure))));
}

/** Without this bound, waiting tasks would take a service's room in the moment in which its pod is replaced. */
export function roomForTasks(caller: Caller, gated: boolean): TextMap {
  const entries = Object.entries(caller.quota).flatMap(([key, hard]): [string, string][] => {
    const measure = measureOf(key);
    const taken = measure
      ? ofServices(caller, gated, measure)
      : BigInt(key === 'pods' ? caller.services.length : 0) * 1000n;
    const left = millisOf(hard) - taken;
    return taken > 0n && left >= 0n && takesScope(key) ? [[key, formatAmount(left, measure ?? { resource: key })]] : [];
  });
  return Object.fromEntries(entries);
}
