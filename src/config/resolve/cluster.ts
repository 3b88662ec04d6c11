import { cidrOf } from '../../core/cidr.js';
import { MAX_NAME } from '../../core/names.js';
import { sortedEntries } from '../../core/text.js';
import type { ClusterSettings } from '../model.js';
import { PLATFORMS } from '../platforms.js';
import type { ClusterInput } from '../schema/cluster.js';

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
