import { millisOf } from '../../core/quantity.js';
import type { TextMap } from '../../core/text.js';
import type { Resources } from '../model.js';
import type { Path, Place } from '../place.js';

export const NO_RESOURCES: Resources = { requests: {}, limits: {} };

/** The container runtime starts nothing with less. */
const LEAST_MEMORY = '6Mi';
/** Enough for the logs that the kubelet keeps of a proxy. */
const HELPER_STORAGE = { requests: '1Mi', limits: '128Mi' };

/** An extended resource or huge pages: given out whole, and never overcommitted. */
function isDevice(name: string): boolean {
  return name.includes('/') || name.startsWith('hugepages-');
}

/** Says 0 for each device that the caller's LimitRange would add, since those defaults are meant for steps. */
export function withoutDefaultDevices(own: Resources, defaults: Resources): Resources {
  const unwanted = Object.keys(defaults.limits).filter((name) => isDevice(name) && !(name in own.limits));
  if (unwanted.length === 0) return own;
  const none = Object.fromEntries(unwanted.map((name) => [name, '0']));
  const { requests, limits } = effectiveResources(own, defaults);
  return { requests: { ...requests, ...none }, limits: { ...limits, ...none } };
}

export function withoutDevices({ requests, limits }: Resources): Resources {
  const kept = (amounts: TextMap): TextMap =>
    Object.fromEntries(Object.entries(amounts).filter(([name]) => !isDevice(name)));
  return { requests: kept(requests), limits: kept(limits) };
}

/** For the gate or a proxy: the CPU and memory of `own`, and as little as can be of the caller's other defaults. */
export function helperResources(own: Resources, defaults: Resources): Resources {
  const side = (name: keyof Resources): TextMap => {
    // A limit of 0 would have the kubelet evict the pod.
    const [given, enough] = [
      effectiveResources(NO_RESOURCES, defaults)[name]['ephemeral-storage'],
      HELPER_STORAGE[name],
    ];
    const isMoreThanEnough = given !== undefined && millisOf(given) > millisOf(enough);
    return isMoreThanEnough ? { ...own[name], 'ephemeral-storage': enough } : own[name];
  };
  return withoutDefaultDevices({ requests: side('requests'), limits: side('limits') }, defaults);
}

/** What a container gets from the API server: its own limit stands in for a request before the LimitRange is asked. */
export function effectiveResources(own: Resources, defaults: Resources): Resources {
  return {
    requests: { ...defaults.limits, ...defaults.requests, ...own.limits, ...own.requests },
    limits: { ...defaults.limits, ...own.limits },
  };
}

/** Refuses requests for which the API server would refuse the pod. */
export function checkRequests(own: Resources, defaults: Resources, at: (...path: Path) => Place): void {
  const { limits } = effectiveResources(own, defaults);
  for (const [name, request] of Object.entries(own.requests)) {
    const mustMatch = isDevice(name);
    // A Job is checked before any default is filled in.
    const limit = mustMatch ? own.limits[name] : limits[name];
    if (mustMatch && (limit === undefined || millisOf(limit) !== millisOf(request))) {
      at('requests', name).report(`Kubernetes needs a limit equal to this request; set limits.${name} to ${request}`);
    } else if (limit !== undefined && millisOf(request) > millisOf(limit)) {
      const whose = name in own.limits ? 'the limit' : "the caller's default limit";
      at('requests', name).report(
        `${request} is above ${whose} of ${limit}; lower it, or set limits.${name} to ${request} or more`,
      );
    }
  }
}

/** Refuses all for which the API server would refuse a container's Job or pod, or its node would not start it. */
export function checkResources(own: Resources, defaults: Resources, at: (...path: Path) => Place): void {
  checkRequests(own, defaults, at);
  for (const { requests, limits } of [own, effectiveResources(own, defaults)]) {
    const names = Object.keys({ ...requests, ...limits });
    const pages = names.find((name) => name.startsWith('hugepages-'));
    if (pages && !names.includes('cpu') && !names.includes('memory')) {
      at('limits', pages).report('Kubernetes takes huge pages only beside a value for cpu or memory; add one here');
    }
  }
  for (const [name, limit] of Object.entries(effectiveResources(own, defaults).limits)) {
    const fault = limitFault(name, millisOf(limit));
    if (fault) at('limits', name).report(`${limit} ${fault}`);
  }
}

function limitFault(name: string, millis: bigint): string | undefined {
  const page = /^hugepages-(.+)/.exec(name)?.[1];
  if (page !== undefined) {
    return millisOf(page) === 0n || millis % millisOf(page) !== 0n
      ? `is no whole number of pages of ${page}; round it up`
      : undefined;
  }
  if (name === 'memory' && millis > 0n && millis < millisOf(LEAST_MEMORY))
    return `is too little to start a container; write ${LEAST_MEMORY} or more`;
  return /^requests\.|(^|\.)kubernetes\.io\//.test(name)
    ? 'is for a resource that no node can offer; write a name such as nvidia.com/gpu'
    : undefined;
}
