// What a caller's runs, schedules and services have in common: kept claims, and a proxy for each distinct allow list.
import { groupBy } from '../core/collections.js';
import { proxyName } from '../core/names.js';
import type { Caller, KeptVolume, Resources, Run, SharedService, Task } from './model.js';

export interface SharedClaim extends KeptVolume {
  readonly volumeScope: string;
  /** The shared service whose data it holds. */
  readonly service?: string;
}

export interface Shared {
  readonly claims: readonly SharedClaim[];
  /** Allow lists, by the name of their proxy. */
  readonly proxies: ReadonlyMap<string, readonly string[]>;
}

/** `runs` include the caller's schedules. */
export function sharedBy({ services }: Caller, runs: readonly Run[]): Shared {
  const claims = new Map<string, SharedClaim>();
  const proxies = new Map<string, readonly string[]>();
  const add = ({ keep, network }: Task | SharedService, volumeScope: string, service?: string): void => {
    for (const volume of keep) claims.set(volume.claim, { ...volume, volumeScope, service });
    if (typeof network === 'object') proxies.set(proxyName(network.allow), network.allow);
  };
  for (const service of services) add(service, service.name, service.name);
  for (const { tasks, volumeScope } of runs) for (const task of tasks) add(task, volumeScope);
  return { claims: [...claims.values()], proxies };
}

export function byCaller<Each extends Run>(runs: readonly Each[]): Map<string, [Each, ...Each[]]> {
  return groupBy(runs, ({ caller }) => caller.name);
}

/** A shared service's pod is made and counted as that of a task whose one step is the service. */
export function taskOf(service: SharedService): Task {
  return {
    ...service,
    steps: [{ ...service, when: 'success', workingDir: '/' }],
    retries: { onEviction: 0, onFailure: 0, onAny: 0 },
    timeout: Infinity,
    depth: 0,
    needs: [],
    services: [],
    uses: [],
    inherited: [],
    handedOn: [],
    scratch: [],
  };
}

// What the helper containers take. The constructs write these, and the quota checks count them.

export const GATE_RESOURCES: Resources = {
  requests: { cpu: '5m', memory: '8Mi' },
  limits: { cpu: '100m', memory: '32Mi' },
};

export const PROXY_RESOURCES: Resources = {
  requests: { cpu: '10m', memory: '32Mi' },
  limits: { cpu: '250m', memory: '128Mi' },
};

export function hasGate(enforced: boolean, { startBy }: Run, { uses }: Task): boolean {
  return enforced || startBy !== undefined || uses.length > 0;
}
