// Ports, quantities and subjects of the config, as the types that Kubernetes' objects take.
import type { PortRange, Resources, Subject } from '../config/model.js';
import { ifAny } from '../core/collections.js';
import type { TextMap } from '../core/text.js';
import { k8s } from './k8s.js';

export function policyPort({ protocol, first, last }: PortRange): k8s.NetworkPolicyPort {
  return { protocol, port: k8s.IntOrString.fromNumber(first), endPort: last > first ? last : undefined };
}

export function tcpPort(port: number): k8s.NetworkPolicyPort {
  return policyPort({ protocol: 'TCP', first: port, last: port });
}

/** A plain string where a `Quantity` belongs would be written as `{}`. */
export function quantities(amounts: TextMap): Record<string, k8s.Quantity> | undefined {
  return ifAny(
    Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [name, k8s.Quantity.fromString(amount)])),
  );
}

export function requirements(resources: Resources): k8s.ResourceRequirements | undefined {
  const [requests, limits] = [quantities(resources.requests), quantities(resources.limits)];
  return requests || limits ? { requests, limits } : undefined;
}

const RBAC_GROUP = 'rbac.authorization.k8s.io';

export function roleRef(kind: 'Role' | 'ClusterRole', name: string): k8s.RoleRef {
  return { apiGroup: RBAC_GROUP, kind, name };
}

export function subjects(subject: Subject): k8s.Subject[] {
  return [subject.kind === 'ServiceAccount' ? subject : { apiGroup: RBAC_GROUP, ...subject }];
}
