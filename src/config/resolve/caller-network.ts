// A caller's network settings: the denied ranges, and the checks that need both them and the exceptions to them.
import { cidrOf, contains, overlap, parseAddress, parseCidr, type Cidr } from '../../core/cidr.js';
import { CANARY_PORT } from '../../core/containers.js';
import type { MergedSettings } from '../../core/schema/caller-settings.js';
import type { Caller, ClusterSettings, EgressException, Installation } from '../model.js';
import type { Place } from '../place.js';
import { hasHammerkitForm } from './cluster.js';
import type { Layers } from './layers.js';

/** In the order in which a hammerkit server writes them. */
const PRIVATE = [
  '169.254.0.0/16',
  '10.0.0.0/8',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '100.64.0.0/10',
  'fe80::/10',
  'fc00::/7',
];
/** GKE's default range for Services, and reserved ranges that clusters borrow. */
const BORROWED = ['34.118.224.0/20', '192.0.0.0/24', '198.18.0.0/15', '240.0.0.0/4'];

/** Link-local, and the metadata services of Alibaba, and of AWS and Google in IPv6. */
const PRIVATE_METADATA = ['169.254.0.0/16', 'fe80::/10', '100.100.100.200/32', 'fd00:ec2::/32', 'fd20:ce::254/128'];
/** Those of Azure and Oracle, which a hammerkit server leaves open. */
const PUBLIC_METADATA = ['168.63.129.16/32', '192.0.0.192/32'];

const ALWAYS = [...PRIVATE_METADATA, ...PUBLIC_METADATA].map(cidrOf);

export function deniedRanges(
  { deniedEgress, extraDeniedEgress = [] }: MergedSettings,
  cluster: ClusterSettings,
): string[] {
  const isHammerkit = hasHammerkitForm(cluster);
  const own = deniedEgress ?? (isHammerkit ? PRIVATE : [...PRIVATE, ...BORROWED]);
  const named = [...new Set([...own, ...extraDeniedEgress, ...cluster.ranges])];
  const key = `${isHammerkit} ${named.join()}`;
  const all = known.get(key) ?? [...named, ...metadataBeyond(named, isHammerkit)];
  known.set(key, all);
  return all;
}

/** Callers inherit the same list, of up to 1,000 ranges. Without this cache each caller would parse all of them. */
const known = new Map<string, string[]>();

function metadataBeyond(named: readonly string[], isHammerkit: boolean): string[] {
  const ranges = named.map(cidrOf);
  return ALWAYS.filter((metadata) => !ranges.some((range) => contains(range, metadata)))
    .map(({ text }) => text)
    .filter((text) => !isHammerkit || !PUBLIC_METADATA.includes(text));
}

// An open pod's gate waits until the canary stops answering, so a rule that opens the canary fails every such pod.

/** The default pod ranges of Flannel, kind, AKS, k3s and RKE2. */
const USUAL_POD_RANGES = ['10.244.0.0/16', '10.42.0.0/16'];
/** A /16 in IPv4 and a /64 in IPv6. A wider range is seldom one network of servers. */
const ONE_NETWORK = { 4: 1n << 16n, 6: 1n << 64n };
/** The default pod range of Calico and eksctl. Company servers often use a part of it, so only the whole range counts. */
const SHARED_POD_RANGE = '192.168.0.0/16';

export const CLOSE_CANARY_PORT = `name the ports that tasks need, without ${CANARY_PORT}`;

export function opensCanaryPort({ ports }: Pick<EgressException, 'ports'>): boolean {
  return (
    ports?.some(({ protocol, first, last }) => protocol === 'TCP' && first <= CANARY_PORT && CANARY_PORT <= last) ??
    true
  );
}

/** The pods that a `server` starts have no gate, but its caller's shared services do. */
export function hasGatedPods({ server, services }: Caller, { enforced }: Installation): boolean {
  return enforced && (server === undefined || services.length > 0);
}

export function checkCanaryPort(caller: Caller, installation: Installation, { at }: Layers): void {
  if (!hasGatedPods(caller, installation)) return;
  for (const rule of caller.allowedEgress.filter(opensCanaryPort)) {
    if (!mayHoldPods(rule, caller, installation)) continue;
    at('allowedEgress', rule.name).report(
      `${rule.cidr} may hold the cluster's pods, and this rule opens port ${CANARY_PORT}. A task with an open network starts only when that port of Paddock's canary pod is blocked, so every such task would fail; ${CLOSE_CANARY_PORT}`,
    );
  }
  for (const { name, namespace } of caller.egressToNamespaces.filter(opensCanaryPort)) {
    if (namespace !== installation.names.systemNamespace) continue;
    at('allowedEgress', name).report(
      `${namespace} holds Paddock's canary pod, and this rule opens port ${CANARY_PORT}. A task with an open network starts only when that port is blocked, so every such task would fail; ${CLOSE_CANARY_PORT}`,
    );
  }
}

/**
 * The config does not say which range the pods have, so this is a guess. A rule that lists its ports can easily leave
 * the canary's out, so any denied range counts. A rule for all ports is often meant for a small network of servers, so
 * only wide ranges and the usual pod ranges count. `doctor` compares the other rules with the real cluster.
 */
function mayHoldPods({ cidr, ports }: EgressException, { deniedEgress }: Caller, { cluster }: Installation): boolean {
  const range = cidrOf(cidr);
  const parts = (ranges: readonly string[]): Cidr[] =>
    ranges.flatMap((other) => overlap(range, cidrOf(other)) ?? []).filter(({ first, last }) => first < last);
  const denied = parts(deniedEgress.filter((other) => !/^(169\.254\.|fe80:)/.test(other)));
  if (ports) return denied.length > 0;
  const isWide = denied.some(
    ({ family, first, last, text }) => last - first >= ONE_NETWORK[family] || text === SHARED_POD_RANGE,
  );
  return isWide || parts([...USUAL_POD_RANGES, ...cluster.ranges]).length > 0;
}

/** The task may not need the hosts that its proxy cannot reach, so they are no error. */
export function warnOfUnreachableHosts(
  allow: readonly string[],
  { upstreamProxy }: Installation,
  caller: Caller,
  place: Place,
): void {
  const hosts = new Set(allow.map((entry) => entry.slice(0, entry.indexOf(':'))));
  if (upstreamProxy) hosts.add(upstreamProxy.host);
  for (const host of hosts) {
    const reason = whyUnreachable(host, caller, !upstreamProxy || host === upstreamProxy.host);
    if (reason) place.warn(`the egress proxy cannot reach ${host}: ${reason}`);
  }
}

/** Whether the host is an address that the caller's pods cannot reach. */
export function isDenied(host: string, { deniedEgress, allowedEgress }: Caller): boolean {
  const address = parseCidr(`${host}/32`);
  const holds = (range: string): boolean => address !== undefined && contains(cidrOf(range), address);
  return deniedEgress.some(holds) && !allowedEgress.some(({ cidr }) => holds(cidr));
}

function whyUnreachable(host: string, caller: Caller, mustResolve: boolean): string | undefined {
  if (isDenied(host, caller)) return "the address is denied; add it to the caller's allowedEgress";
  if (parseAddress(host)) return undefined;
  if (/\.(svc|pod)(\.cluster\.local)?$/.test(host))
    return 'proxies refuse names inside the cluster; use a service of the task';
  return mustResolve && caller.dns.length === 0 ? "the caller's dns is empty; name a range there" : undefined;
}
