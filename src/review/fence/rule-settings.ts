// Finds the setting of the config that each rule of a policy comes from. An annotation on the policy names them, but
// anyone can edit that. So a name counts only if the rule has the form which that setting produces.
import { NAMESPACE_NAME } from '../../core/labels.js';
import { annotationOf } from '../../manifests/manifest.js';
import type { OutputNames } from '../../manifests/output.js';
import { ALL_ADDRESSES, IPV4, IPV6 } from '../network/addresses.js';
import { possiblePorts } from '../network/grants.js';
import { covers, overlaps } from '../network/intervals.js';
import type { Direction, PodPeer, Policy, Rule } from '../network/policy.js';
import { ALL_PORTS, dnsPorts, type Ports } from '../network/ports.js';
import { implies, pinnedValue, withLabels } from '../network/selector.js';
import type { Platform, RecordedCluster } from './recorded.js';

export function namespaceOf({ namespaces }: PodPeer): string | undefined {
  return namespaces && pinnedValue(namespaces, NAMESPACE_NAME);
}

const isOn = (rule: Rule, ports: Ports): boolean => covers(ports, possiblePorts(rule));
const isRanges = ({ peers }: Rule): boolean => peers.length === 0;
const isPods = ({ addresses }: Rule): boolean => addresses.length === 0;
const isOneNamespace = (rule: Rule): boolean =>
  isPods(rule) && rule.peers.length === 1 && rule.peers.every(namespaceOf);

export function isClusterDns(rule: Rule, dns: Omit<RecordedCluster['dns'], 'nodeCaches'>): boolean {
  const isDnsPod = (peer: PodPeer): boolean =>
    namespaceOf(peer) === dns.namespace && dns.podLabels.some((labels) => implies(peer.pods, withLabels(labels)));
  return isOn(rule, dnsPorts(dns.port)) && isPods(rule) && rule.peers.every(isDnsPod);
}

/** With `ipFamilies` it is the blocks that remain, and otherwise whole families with holes. */
function isInternet(rule: Rule, { ipFamilies, ranges }: RecordedCluster): boolean {
  if (!isRanges(rule) || overlaps(rule.addresses, ranges)) return false;
  if (ipFamilies) return covers(ipFamilies, rule.blocks) && rule.holes.length === 0 && covers(rule.ports, ALL_PORTS);
  const isWhole = [IPV4, IPV6, ALL_ADDRESSES].some((whole) => whole.join() === rule.blocks.join());
  return isWhole && !overlaps(rule.addresses, rule.holes);
}

const FORMS: Record<string, (rule: Rule, cluster: RecordedCluster, setting: string) => boolean> = {
  namespace: (rule) => isPods(rule) && rule.peers.every(({ namespaces }) => !namespaces),
  'dns:any': (rule) => isOn(rule, dnsPorts(53)),
  'dns:cluster': (rule, { dns }) => isClusterDns(rule, dns),
  'dns:cache': (rule, { dns }) => isOn(rule, dnsPorts(53)) && isRanges(rule) && covers(dns.nodeCaches, rule.addresses),
  'dns:ranges': (rule, { dns }) => isOn(rule, dnsPorts(53, dns.port)) && isRanges(rule),
  internet: isInternet,
  workloadIdentity: (rule, { identityEndpoints }, setting) =>
    isRanges(rule) &&
    identityEndpoints.some(
      ({ name, cidr, ports }) =>
        setting === `workloadIdentity:${name}` && covers(cidr, rule.addresses) && isOn(rule, ports),
    ),
  allowedEgress: (rule) => rule.direction === 'egress' && (isRanges(rule) || isOneNamespace(rule)),
  allowedIngress: (rule) => rule.direction === 'ingress' && isOneNamespace(rule),
};

/** `allowedEgress` of `allowedEgress:artifacts`. */
export function settingKind(setting: string): string {
  return setting.replace(/^(allowedEgress|allowedIngress|workloadIdentity):.*/s, '$1');
}

/** What the output says of the whole installation. */
export interface Setup {
  readonly installation: OutputNames;
  /** Unset where the system Namespace has no record, which breaks a guarantee. */
  readonly platform: Platform | undefined;
}

/** Whether it is the policy in which a setting's rules belong. IPv6 rules may be in a separate one. */
function isPolicyFor(
  kind: string,
  { manifest: { name } }: Policy,
  direction: Direction,
  { names }: OutputNames,
): boolean {
  if (direction === 'ingress') return name === names.ingressPolicy;
  const home = kind === 'workloadIdentity' ? names.identityPolicy : names.egressPolicy;
  return name === home || name === `${home}-ipv6`;
}

/** By the index of the rule. A rule that was put in by hand has none. */
export function settingsOf(
  policy: Policy,
  direction: Direction,
  { installation, platform }: Setup,
): Map<number, string> {
  const settings = new Map<number, string>();
  if (!platform) return settings;
  const rules = policy.rules[direction] ?? [];
  let next = 0;
  for (const setting of annotationOf(policy.manifest, installation.keys.rules)?.split(',') ?? []) {
    const kind = settingKind(setting);
    const fits =
      Object.hasOwn(FORMS, kind) && isPolicyFor(kind, policy, direction, installation) ? FORMS[kind] : undefined;
    const index = rules.findIndex((rule) => rule.index >= next && fits?.(rule, platform.cluster, setting));
    if (index < 0) continue;
    settings.set(index, setting);
    next = index + 1;
  }
  return settings;
}

const NAMES = new Map([
  ['dns:any', 'dns: any'],
  ['dns:cluster', 'dns: cluster'],
  ['dns:cache', 'clusterDns.nodeCaches'],
  ['dns:ranges', 'dns'],
  ['internet', 'deniedEgress'],
]);

/** As it is written in the config. */
export function settingName(setting: string): string {
  return NAMES.get(setting) ?? setting.replace(':', '.');
}
