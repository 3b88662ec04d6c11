// The kinds that only doctor reads, and the fields that it reads from them and from others.
import { kindNamed, type Kind } from '../../catalog/kinds.js';
import type { ApiObject, Deployment, TextMap } from '../../kube/objects.js';

export interface Node extends ApiObject {
  readonly spec: {
    readonly podCIDRs?: readonly string[];
    readonly taints?: readonly { readonly key: string; readonly value?: string; readonly effect: string }[];
  };
  readonly status?: {
    readonly addresses?: readonly { readonly type: string; readonly address: string }[];
    readonly nodeInfo?: { readonly kubeletVersion: string };
  };
}

export interface Service extends ApiObject {
  readonly spec: { readonly clusterIPs?: readonly string[] };
}

export interface ConfigMap extends ApiObject {
  readonly data?: TextMap;
}

export interface StorageClass extends ApiObject {
  readonly volumeBindingMode?: string;
}

export interface ServiceCidr extends ApiObject {
  readonly spec: { readonly cidrs: readonly string[] };
}

export const NODES: Kind<Node> = kindNamed('v1', 'Node');
export const DAEMON_SETS: Kind<Deployment> = kindNamed('apps/v1', 'DaemonSet');
export const STATEFUL_SETS: Kind<Deployment> = kindNamed('apps/v1', 'StatefulSet');
export const RUNTIME_CLASSES: Kind = kindNamed('node.k8s.io/v1', 'RuntimeClass');
export const SERVICE_CIDRS: Kind<ServiceCidr> = kindNamed('networking.k8s.io/v1', 'ServiceCIDR');

export function hasLabels(labels: TextMap | undefined, wanted: TextMap): boolean {
  return Object.entries(wanted).every(([key, value]) => labels?.[key] === value);
}

/** The value of a Go program's flag, which may have one dash or two, and `=` or a word of its own. */
export function flagOf({ spec }: Deployment, flag: string): string | undefined {
  const words = spec.template.spec.containers.flatMap(({ command = [], args = [] }) => [...command, ...args]);
  return new RegExp(`(?:^| )--?${flag}[= ](\\S+)`).exec(words.join(' '))?.[1];
}
