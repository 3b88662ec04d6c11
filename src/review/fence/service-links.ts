// A caller's shared services, and the policies that join them to their tasks.
import type { LabelKeys } from '../../core/labels.js';
import { sharedServiceName } from '../../core/names.js';
import { labelOf, type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import { type CallerOutput, locate } from '../../manifests/output.js';
import { type ManifestPod, podsIn, tasksIn } from '../../manifests/workloads.js';
import { union } from '../network/intervals.js';
import type { Direction, Policy } from '../network/policy.js';
import { portRange, type Ports } from '../network/ports.js';
import { pinnedValue, type Selector } from '../network/selector.js';
import { hostsBeyond, hostsOf } from './squid.js';

/** The service that a Deployment or a Service belongs to. */
export function serviceNameOf(manifest: Manifest, keys: LabelKeys): string | undefined {
  const name = labelOf(manifest, keys.service);
  const isOwn = name !== undefined && manifest.name === sharedServiceName(name);
  return isOwn && locate(manifest.file.path)?.part === 'shared' ? name : undefined;
}

/** The pod of each service, by its name. */
export function servicesOf({ manifests }: CallerOutput, keys: LabelKeys): Map<string, ManifestPod> {
  return new Map(
    podsIn(ofType(manifests, TYPES.deployment)).flatMap((pod) => {
      const name = serviceNameOf(pod.manifest, keys);
      return name === undefined ? [] : [[name, pod]];
    }),
  );
}

export function portNumbersOf({ containers }: ManifestPod): number[] {
  return containers.flatMap(({ ports }) => ports.map(({ port }) => port));
}

export function portsOf(service: ManifestPod): Ports {
  return union(...portNumbersOf(service).map((port) => portRange('TCP', port, port)));
}

/** A policy that does no more than let the pods that name a service reach it, on one of the two ends. */
export interface ServiceLink {
  readonly service: string;
  readonly direction: Direction;
  readonly ports: Ports;
}

/**
 * Each service has a label key of its own, so its policies would triple the classes of pod. They are known by their
 * form instead. That is safe because a policy only adds to what others allow, and no pod's isolation rests on these.
 */
export function linkOf({ pods, rules: { ingress, egress } }: Policy, keys: LabelKeys): ServiceLink | undefined {
  const [rule, ...moreRules] = ingress ?? egress ?? [];
  const [peer, ...morePeers] = rule?.peers ?? [];
  if (!rule || !peer || peer.namespaces || (ingress && egress)) return undefined;
  if (moreRules.length + morePeers.length + rule.addresses.length + rule.namedPorts.length > 0) return undefined;
  const [served, users] = ingress ? [pods, peer.pods] : [peer.pods, pods];
  const only = (selector: Selector, key: string): string | undefined =>
    selector.size === 1 ? pinnedValue(selector, key) : undefined;
  const service = only(served, keys.service);
  const isLink = service !== undefined && only(users, keys.uses + service) === 'true';
  return isLink ? { service, direction: rule.direction, ports: rule.ports } : undefined;
}

/** A limited task that uses a service with a wider network, which can pass on what the task sends. */
export interface IndirectEgress {
  readonly task: string;
  readonly service: string;
  /** What the service reaches and the task does not. */
  readonly hosts: readonly string[];
}

export function indirectEgressOf(caller: CallerOutput, keys: LabelKeys): IndirectEgress[] {
  const services = servicesOf(caller, keys);
  if (services.size === 0) return [];
  return tasksIn(caller.manifests, keys).flatMap(({ title, uses, pod }) =>
    uses.flatMap((service) => {
      const served = services.get(service);
      const hosts = served ? hostsBeyond(hostsOf(served, caller, keys), hostsOf(pod, caller, keys)) : [];
      return hosts.length > 0 ? [{ task: title, service, hosts }] : [];
    }),
  );
}
