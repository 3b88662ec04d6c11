import { cidrOf } from '../../core/cidr.js';
import { clusterDnsSchema, clusterSchema, type ClusterInput } from '../../core/schema/cluster.js';
import { withDefaults } from '../../core/schema/keys.js';
import { sortedEntries } from '../../core/text.js';
import type { ClusterSettings, PortRange } from '../model.js';

/** A key in paddock.yaml replaces the platform's value. Inside `clusterDns` and `workloadIdentity`, each key does. */
export function resolveCluster(input: ClusterInput): ClusterSettings {
  const preset: ClusterInput = input.platform ? PLATFORMS[input.platform] : {};
  const filled = withDefaults(clusterSchema, over(preset, input));
  const dns = withDefaults(clusterDnsSchema, over(preset.clusterDns, input.clusterDns));
  const { endpoints = {}, podLabels = {} } = over(preset.workloadIdentity, input.workloadIdentity);
  const families = filled.policyForm === 'hammerkit' ? undefined : [...new Set(filled.ipFamilies)];
  const ipFamilies = families?.map((family) => (family === 'IPv4' ? 4 : 6));
  return {
    platform: input.platform,
    ipFamilies,
    dns: { ...dns, nodeCaches: dns.nodeCaches.filter((cidr) => hasFamilyOf({ ipFamilies }, cidr)) },
    ranges: filled.clusterRanges,
    identityEndpoints: sortedEntries(endpoints)
      .map(([name, endpoint]) => ({ name, ...endpoint }))
      .filter(({ cidr }) => hasFamilyOf({ ipFamilies }, cidr)),
    identityLabels: podLabels,
    userIds: filled.userIds,
    maxJobNameLength: filled.maxJobNameLength,
    lockTopologyKey: filled.lockTopologyKey,
  };
}

/** A key with nothing after it is read as undefined, and must not hide the platform's value as a spread would. */
function over<Keys extends object>(preset: Keys | undefined, written: Keys | undefined): Partial<Keys> {
  const given = Object.entries(written ?? {}).filter(([, value]) => value !== undefined);
  return { ...preset, ...Object.fromEntries(given) } as Partial<Keys>;
}

export function hasHammerkitForm({ ipFamilies }: ClusterSettings): boolean {
  return ipFamilies === undefined;
}

export function hasFamilyOf({ ipFamilies }: Pick<ClusterSettings, 'ipFamilies'>, cidr: string): boolean {
  return ipFamilies?.includes(cidrOf(cidr).family) ?? true;
}

type Platform = NonNullable<ClusterInput['platform']>;

const tcp = (port: number): PortRange[] => [{ protocol: 'TCP', first: port, last: port }];

/** What each platform sets. The manual's pages on the platforms give the reasons. */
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
