// The kinds that only doctor reads, and what several checks read from objects.
import { kindNamed, type Kind } from '../../core/kinds.js';
import type { TextMap } from '../../core/text.js';
import type { DaemonSet, Deployment, Node, ServiceCidr } from '../../core/api-objects.js';

export const NODES: Kind<Node> = kindNamed('v1', 'Node');
export const DAEMON_SETS: Kind<DaemonSet> = kindNamed('apps/v1', 'DaemonSet');
export const STATEFUL_SETS: Kind<Deployment> = kindNamed('apps/v1', 'StatefulSet');
export const RUNTIME_CLASSES: Kind = kindNamed('node.k8s.io/v1', 'RuntimeClass');
export const SERVICE_CIDRS: Kind<ServiceCidr> = kindNamed('networking.k8s.io/v1', 'ServiceCIDR');

export function hasLabels(labels: TextMap | undefined, wanted: TextMap): boolean {
  return Object.entries(wanted).every(([key, value]) => labels?.[key] === value);
}

/** The value of a Go program's flag, which may have one dash or two, and `=` or a word of its own. */
export function flagOf({ spec }: DaemonSet | Deployment, flag: string): string | undefined {
  const words = spec.template.spec.containers.flatMap(({ command = [], args = [] }) => [...command, ...args]);
  return new RegExp(`(?:^| )--?${flag}[= ](\\S+)`).exec(words.join(' '))?.[1];
}
