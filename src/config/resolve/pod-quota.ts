// Refuses a task or a shared service whose pod the quota would never admit: it would wait for ever.
import { millisOf } from '../../core/quantity.js';
import { count } from '../../core/text.js';
import { PROXY_RESOURCES } from '../helpers.js';
import type { Caller, Pool, Resources, SharedService, Task } from '../model.js';
import type { Place } from '../place.js';
import { taskOf } from '../shared.js';
import { amountOf, formatAmount, type Measure, measureOf, ofServices, overheadOf, partsOf, sum } from './pod-usage.js';
import { effectiveResources, helperResources } from './resources.js';

/** The pods that run whatever the tasks do: the caller's services, and the proxies of all that is in git. */
export interface Standing {
  readonly caller: Caller;
  readonly enforced: boolean;
  readonly proxies: number;
  readonly proxyPool?: Pool;
}

export function checkPodQuota(task: Task, gated: boolean, standing: Standing, place: Place): void {
  const { caller, proxies } = standing;
  for (const [key, hard] of Object.entries(caller.quota)) {
    const measure = measureOf(key);
    if (measure) checkMeasure(task, gated, standing, { ...measure, key, hard }, place);
    const pods = 1 + proxies + caller.services.length;
    if (key === 'pods' && BigInt(pods) * 1000n > millisOf(hard)) {
      const services = caller.services.length > 0 ? ` and ${count(caller.services.length, 'service')}` : '';
      place.report(
        `with ${count(proxies, 'proxy', 'proxies')}${services} it needs ${count(pods, 'pod')}, but the quota is ${hard}; raise quota.pods`,
      );
    }
  }
}

/** Beside the services before it, so that the one which no longer fits is the first to be named. */
export function checkServiceQuota(service: SharedService, standing: Standing, place: Place): void {
  const { caller, enforced } = standing;
  const services = caller.services.slice(0, caller.services.indexOf(service));
  checkPodQuota(taskOf(service), enforced, { ...standing, caller: { ...caller, services } }, place);
}

function checkMeasure(
  task: Task,
  isGated: boolean,
  { caller, enforced, proxies, proxyPool }: Standing,
  measure: Measure & { key: string; hard: string },
  place: Place,
): void {
  const { side, resource, key, hard } = measure;
  const valueOf = (own: Resources): string | undefined =>
    effectiveResources(own, caller.defaultResources)[side][resource];

  // For these two alone, the API server refuses a container that has no value.
  if (resource === 'cpu' || resource === 'memory') {
    const message = `the quota counts ${key}, so each container needs a value; set ${side}.${resource} here or in the caller's defaultResources`;
    if (task.steps.some(({ resources }) => valueOf(resources) === undefined)) place.at('resources').report(message);
    for (const { name, resources } of task.services) {
      if (valueOf(resources) === undefined) place.at('services', name, 'resources').report(message);
    }
  }

  const proxy = amountOf(helperResources(PROXY_RESOURCES, caller.defaultResources), caller, measure);
  const parts = Object.entries<bigint>({
    ...partsOf(task, isGated, caller, measure),
    [`the caller's ${count(proxies, 'proxy', 'proxies')}`]:
      BigInt(proxies) * (proxy + overheadOf(proxyPool, proxy, measure)),
    [`the caller's ${count(caller.services.length, 'service')}`]: ofServices(caller, enforced, measure),
  });
  const total = sum(parts.map(([, amount]) => amount));
  if (total <= millisOf(hard)) return;

  const show = (millis: bigint): string => formatAmount(millis, measure);
  const detail = parts.flatMap(([what, amount]) => (amount > 0n ? [`${show(amount)} for ${what}`] : [])).join(', ');
  place.report(
    `can never start: it needs ${show(total)} of ${key} (${detail}), but the quota is ${hard}; ask for less, or raise the quota`,
  );
}
