import { cidrOf } from '../../core/cidr.js';
import { MAX_NAME } from '../../core/names.js';
import type { ClusterInput } from '../../core/schema/cluster.js';
import { sortedEntries } from '../../core/text.js';
import type { ClusterSettings, PortRange } from '../model.js';

/** A key that is written replaces the platform's. Those of `clusterDns` and `workloadIdentity` do so one by one. */
export function resolveCluster(input: ClusterInput): ClusterSettings {
  const preset = input.platform ? PLATFORMS[input.platform] : {};
  const families = input.policyForm === 'hammerkit' ? undefined : (input.ipFamilies ?? ['IPv4']);
  const ipFamilies = families && [...new Set(families)].map((family) => (family === 'IPv4' ? 4 : 6));
  const [dns, presetDns] = [input.clusterDns, preset.clusterDns];
  const [identity, presetIdentity] = [input.workloadIdentity, preset.workloadIdentity];
  return {
    platform: input.platform,
    ipFamilies,
    dns: {
      namespace: dns?.namespace ?? presetDns?.namespace ?? 'kube-system',
      podLabels: dns?.podLabels ?? presetDns?.podLabels ?? [{ 'k8s-app': 'kube-dns' }],
      port: dns?.port ?? presetDns?.port ?? 53,
      nodeCaches: (dns?.nodeCaches ?? presetDns?.nodeCaches ?? []).filter((cidr) => hasFamilyOf({ ipFamilies }, cidr)),
    },
    ranges: input.clusterRanges ?? preset.clusterRanges ?? [],
    identityEndpoints: sortedEntries(identity?.endpoints ?? presetIdentity?.endpoints ?? {})
      .map(([name, endpoint]) => ({ name, ...endpoint }))
      .filter(({ cidr }) => hasFamilyOf({ ipFamilies }, cidr)),
    identityLabels: identity?.podLabels ?? presetIdentity?.podLabels ?? {},
    userIds: input.userIds ?? preset.userIds ?? 'fixed',
    maxJobNameLength: input.maxJobNameLength ?? preset.maxJobNameLength ?? MAX_NAME,
    lockTopologyKey: input.lockTopologyKey ?? preset.lockTopologyKey ?? 'kubernetes.io/os',
  };
}

export function hasHammerkitForm({ ipFamilies }: ClusterSettings): boolean {
  return ipFamilies === undefined;
}

export function hasFamilyOf({ ipFamilies }: Pick<ClusterSettings, 'ipFamilies'>, cidr: string): boolean {
  return ipFamilies?.includes(cidrOf(cidr).family) ?? true;
}

// What each platform sets, as it would be written in paddock.yaml. docs/platforms.md has the reasons.

type Platform = NonNullable<ClusterInput['platform']>;

const tcp = (port: number): PortRange[] => [{ protocol: 'TCP', first: port, last: port }];

export const PLATFORMS: Readonly<Record<Platform, Omit<ClusterInput, 'platform'>>> = {
  eks: {
    workloadIdentity: {
      endpoints: {
        'pod-identity': { cidr: '169.254.170.23/32', ports: tcp(80) },
        'pod-identity-ipv6': { cidr: 'fd00:ec2::23/128', ports: tcp(80) },
      },
    },
    maxJobNameLength: 57,
  },
  gke: {
    clusterDns: {
      podLabels: [{ 'k8s-app': 'kube-dns' }, { 'k8s-app': 'node-local-dns' }],
      nodeCaches: ['169.254.20.10/32', '169.254.169.254/32'],
    },
    clusterRanges: ['34.118.224.0/20', '240.0.0.0/4'],
    workloadIdentity: {
      endpoints: {
        'metadata-server': { cidr: '169.254.169.252/32', ports: [{ protocol: 'TCP', first: 987, last: 988 }] },
        'metadata-server-v2': { cidr: '169.254.169.254/32', ports: [...tcp(80), ...tcp(8080)] },
      },
    },
    lockTopologyKey: 'topology.kubernetes.io/region',
  },
  aks: {
    clusterDns: { nodeCaches: ['169.254.10.10/31'] },
    clusterRanges: ['168.63.129.16/32'],
    workloadIdentity: { podLabels: { 'azure.workload.identity/use': 'true' } },
  },
  openshift: {
    clusterDns: {
      namespace: 'openshift-dns',
      podLabels: [{ 'dns.operator.openshift.io/daemonset-dns': 'default' }],
      port: 5353,
    },
    // It may run on Azure.
    clusterRanges: ['168.63.129.16/32'],
    userIds: 'assigned',
  },
  k3s: {},
};
