// Refuses a task or a shared service whose pod the quota would never admit: it would wait for ever.
import { formatQuantity, millisOf } from '../../core/quantity.js';
import { count, type TextMap } from '../../core/text.js';
import type { Caller, Pool, Resources, SharedService, Task } from '../model.js';
import type { Place } from '../place.js';
import { GATE_RESOURCES, PROXY_RESOURCES, taskOf } from '../shared.js';
import { stepsAndIf } from './flow.js';
import { effectiveResources, helperResources } from './resources.js';

/** The pods that run whatever the tasks do: the caller's services, and the proxies of all that is in git. */
export interface LongRunningPods {
  readonly caller: Caller;
  readonly enforced: boolean;
  readonly proxies: number;
  readonly proxyPool?: Pool;
}

export function checkPodQuota(task: Task, gated: boolean, longRunning: LongRunningPods, place: Place): void {
  const { caller, proxies } = longRunning;
  for (const [key, hard] of Object.entries(caller.quota)) {
    const counted = quotaResourceOf(key);
    if (counted) checkResource(task, gated, longRunning, { ...counted, key, hard }, place);
    const pods = 1 + proxies + caller.services.length;
    if (key === 'pods' && BigInt(pods) * 1000n > millisOf(hard)) {
      const services = caller.services.length > 0 ? ` and ${count(caller.services.length, 'service')}` : '';
      place.report(
        `with ${count(proxies, 'proxy', 'proxies')}${services} it needs ${count(pods, 'pod')}, but the quota is ${hard}; raise quota.pods`,
      );
    }
  }
}

/** Counts only the services before this one, so that the error names the first service that does not fit. */
export function checkServiceQuota(service: SharedService, longRunning: LongRunningPods, place: Place): void {
  const { caller, enforced } = longRunning;
  const services = caller.services.slice(0, caller.services.indexOf(service));
  checkPodQuota(taskOf(service), enforced, { ...longRunning, caller: { ...caller, services } }, place);
}

function checkResource(
  task: Task,
  isGated: boolean,
  { caller, enforced, proxies, proxyPool }: LongRunningPods,
  counted: QuotaResource & { key: string; hard: string },
  place: Place,
): void {
  const { side, resource, key, hard } = counted;
  const valueOf = (own: Resources): string | undefined =>
    effectiveResources(own, caller.defaultResources)[side][resource];

  // For these two alone, the API server refuses a container that has no value.
  if (resource === 'cpu' || resource === 'memory') {
    const message = `the quota counts ${key}, so each container needs a value; set ${side}.${resource} here or in the caller's defaultResources`;
    if (stepsAndIf(task).some(({ resources }) => valueOf(resources) === undefined))
      place.at('resources').report(message);
    for (const { name, resources } of task.services) {
      if (valueOf(resources) === undefined) place.at('services', name, 'resources').report(message);
    }
  }

  const proxy = amountOf(helperResources(PROXY_RESOURCES, caller.defaultResources), caller, counted);
  const parts = Object.entries<bigint>({
    ...partsOf(task, isGated, caller, counted),
    [`the caller's ${count(proxies, 'proxy', 'proxies')}`]:
      BigInt(proxies) * (proxy + overheadOf(proxyPool, proxy, counted)),
    [`the caller's ${count(caller.services.length, 'service')}`]: takenByServices(caller, enforced, counted),
  });
  const total = sum(parts.map(([, amount]) => amount));
  if (total <= millisOf(hard)) return;

  const show = (millis: bigint): string => formatAmount(millis, counted);
  const detail = parts.flatMap(([what, amount]) => (amount > 0n ? [`${show(amount)} for ${what}`] : [])).join(', ');
  place.report(
    `can never start: it needs ${show(total)} of ${key} (${detail}), but the quota is ${hard}; ask for less, or raise the quota`,
  );
}

/** What a key of the quota counts, such as the requests of memory. */
interface QuotaResource {
  readonly side: keyof Resources;
  readonly resource: string;
}

/** Amounts, by what they are for. */
type Parts = Record<string, bigint>;

export const sum = (amounts: readonly bigint[]): bigint => amounts.reduce((total, amount) => total + amount, 0n);

export function quotaResourceOf(key: string): QuotaResource | undefined {
  const [, side = 'requests', resource] =
    /^(?:(requests|limits)\.)?(cpu|memory|ephemeral-storage|hugepages-.+)$/.exec(key) ??
    /^(requests)\.(.+\/.+)$/.exec(key) ??
    [];
  return resource === undefined ? undefined : { side: side as keyof Resources, resource };
}

/** Whether a key of the quota limits what pods take. */
export function measuresPods(key: string): boolean {
  return key === 'pods' || quotaResourceOf(key) !== undefined;
}

/** Whether a ResourceQuota with a scope may have this key. The API server refuses ephemeral storage and huge pages. */
export function takesScope(key: string): boolean {
  return !/^((requests|limits)\.)?(ephemeral-storage$|hugepages-)/.test(key);
}

export function formatAmount(millis: bigint, { resource }: Pick<QuotaResource, 'resource'>): string {
  return formatQuantity({
    millis,
    binary: /^(memory|ephemeral-storage|hugepages-)/.test(resource) && !resource.includes('/'),
  });
}

function amountOf(own: Resources, { defaultResources }: Caller, { side, resource }: QuotaResource): bigint {
  return millisOf(effectiveResources(own, defaultResources)[side][resource] ?? '0');
}

/** Kubernetes adds a RuntimeClass's overhead to every request, but to a limit only if the pod has one. */
function overheadOf(pool: Pool | undefined, amount: bigint, { side, resource }: QuotaResource): bigint {
  return side === 'requests' || amount > 0n ? millisOf(pool?.overhead?.[resource] ?? '0') : 0n;
}

/** Steps run one after another beside the services; the gate runs alone before them. */
function partsOf(pod: Task, gated: boolean, caller: Caller, counted: QuotaResource): Parts {
  const of = ({ resources }: { readonly resources: Resources }): bigint => amountOf(resources, caller, counted);
  const steps = stepsAndIf(pod)
    .map(of)
    .reduce((a, b) => (a > b ? a : b));
  const services = sum(pod.services.map(of));
  const gate = gated ? of({ resources: helperResources(GATE_RESOURCES, caller.defaultResources) }) : 0n;
  const main = pod.timeout === Infinity ? 'itself' : 'its steps';
  const own: Parts = gate > steps + services ? { 'its gate': gate } : { [main]: steps, 'its services': services };
  return { ...own, "its pool's overhead": overheadOf(pod.pool, gate + steps + services, counted) };
}

function takenByServices(caller: Caller, gated: boolean, counted: QuotaResource): bigint {
  return sum(caller.services.flatMap((service) => Object.values(partsOf(taskOf(service), gated, caller, counted))));
}

/** The quota less the shared services. Without this bound, a waiting task could take a restarting service's room. */
export function roomForTasks(caller: Caller, gated: boolean): TextMap {
  const entries = Object.entries(caller.quota).flatMap(([key, hard]): [string, string][] => {
    const counted = quotaResourceOf(key);
    const taken = counted
      ? takenByServices(caller, gated, counted)
      : BigInt(key === 'pods' ? caller.services.length : 0) * 1000n;
    const left = millisOf(hard) - taken;
    return taken > 0n && left >= 0n && takesScope(key) ? [[key, formatAmount(left, counted ?? { resource: key })]] : [];
  });
  return Object.fromEntries(entries);
}
