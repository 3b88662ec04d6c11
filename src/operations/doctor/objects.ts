// The kinds that only doctor reads, and the fields that it reads from them and from others.
import type { Kind } from '../../catalog/kinds.js';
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

export const NODES: Kind<Node> = { apiVersion: 'v1', kind: 'Node', plural: 'nodes' };
export const DAEMON_SETS: Kind<Deployment> = { apiVersion: 'apps/v1', kind: 'DaemonSet', plural: 'daemonsets' };
export const STATEFUL_SETS: Kind<Deployment> = { apiVersion: 'apps/v1', kind: 'StatefulSet', plural: 'statefulsets' };
export const RUNTIME_CLASSES: Kind = { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', plural: 'runtimeclasses' };
export const SERVICE_CIDRS: Kind<ServiceCidr> = {
  apiVersion: 'networking.k8s.io/v1',
  kind: 'ServiceCIDR',
  plural: 'servicecidrs',
};

export function hasLabels(labels: TextMap | undefined, wanted: TextMap): boolean {
  return Object.entries(wanted).every(([key, value]) => labels?.[key] === value);
}

/** The value of a Go program's flag, which may have one dash or two, and `=` or a word of its own. */
export function flagOf({ spec }: Deployment, flag: string): string | undefined {
  const words = spec.template.spec.containers.flatMap(({ command = [], args = [] }) => [...command, ...args]);
  return new RegExp(`(?:^| )--?${flag}[= ](\\S+)`).exec(words.join(' '))?.[1];
}
