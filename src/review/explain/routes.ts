// The three ways out of a pod: straight to an address, to a service, and through its proxy.
import { InputError } from '../../core/errors.js';
import { NAMESPACE_NAME } from '../../core/labels.js';
import { policiesOf } from '../fence/policies.js';
import { settingName, settingsOf } from '../fence/settings.js';
import { entryCovers, squidOf } from '../fence/squid.js';
import { proxyOf } from '../fence/tasks.js';
import { type Labels, labelsOf } from '../../manifests/manifest.js';
import { type Addresses, IPV4, IPV6 } from '../network/addresses.js';
import { type Grant, grantsOf, isolating, portsAt } from '../network/grants.js';
import { covers, overlaps, union } from '../network/intervals.js';
import type { Direction, PodPeer, Policy, Rule } from '../network/policy.js';
import { formatPorts, portRange, type Ports } from '../network/ports.js';
import { matches } from '../network/selector.js';
import { type ManifestPod, resolvePorts } from '../network/workloads.js';
import type { SourcePod } from './source.js';

export interface Evidence {
  readonly text: string;
  readonly place?: string;
  readonly rule?: string;
  readonly setting?: string;
}

export interface Answer {
  readonly allowed: boolean;
  readonly reasons: readonly Evidence[];
}

export function byPolicies(source: SourcePod, addresses: Addresses, ports: Ports): Answer {
  const { caller, labels } = source;
  const policies = policiesOf(caller);
  const selecting = isolating(policies, labels, 'egress');
  if (selecting.length === 0) return { allowed: true, reasons: [{ text: 'no egress policy selects the pod' }] };

  const settings = new Map(selecting.map((policy) => [policy, settingsOf(policy, 'egress', source)]));
  const about = (policy: Policy, rule: Rule, text: string): Evidence => {
    const setting = settings.get(policy)?.get(rule.index);
    const { place, name } = policy.manifest;
    return { text, place, rule: `${name} egress[${rule.index}]`, ...(setting && { setting: settingName(setting) }) };
  };
  const grants = grantsOf(policies, labels, 'egress').flatMap(({ policy, rule }) => (policy ? [{ policy, rule }] : []));
  const allowing = grants.filter(({ rule }) => covers(rule.addresses, addresses) && covers(rule.ports, ports));
  if (allowing.length > 0)
    return { allowed: true, reasons: allowing.map(({ policy, rule }) => about(policy, rule, 'a rule allows it')) };

  const nearMisses = grants.flatMap(({ policy, rule }) => {
    if (covers(rule.addresses, addresses))
      return [
        about(
          policy,
          rule,
          `a rule allows the address, but only on ${formatPorts(rule.ports) || 'named ports of pods'}`,
        ),
      ];
    // Only in a hammerkit server's form has the internet holes. Otherwise it leaves out the rest of its family.
    const isInternet = settings.get(policy)?.get(rule.index) === 'internet';
    const family = covers(IPV4, addresses) ? IPV4 : IPV6;
    return covers(rule.holes, addresses) || (isInternet && overlaps(rule.addresses, family))
      ? [about(policy, rule, 'the address is among the ranges that a rule leaves out')]
      : [];
  });
  const isolation = selecting.map(({ manifest: { place, name } }) => ({
    text: 'a policy selects the pod, and has no rule that allows it',
    place,
    rule: name,
  }));
  const families = source.platform?.cluster.ipFamilies;
  const ofFamily =
    families && !covers(families, addresses) ? [{ text: "the address's family is closed", setting: 'ipFamilies' }] : [];
  return { allowed: false, reasons: [...isolation, ...nearMisses, ...ofFamily] };
}

/** Both ends must allow it. */
export function toService({ caller, labels }: SourcePod, service: ManifestPod, ports: Ports): Answer {
  const namespaceLabels = new Map(caller.namespaceObject && labelsOf(caller.namespaceObject)).set(
    NAMESPACE_NAME,
    caller.namespace,
  );
  const end = (direction: Direction, own: Labels, other: Labels, noun: string): Answer => {
    const selects = ({ namespaces, pods }: PodPeer): boolean =>
      matches(namespaces ?? new Map(), namespaceLabels) && matches(pods, other);
    const grants = grantsOf(policiesOf(caller), own, direction).filter(({ rule }) => rule.peers.some(selects));
    const opened = ({ rule }: Grant): Ports => union(rule.ports, resolvePorts(rule.namedPorts, service));
    const allowing = grants.filter((grant) => covers(opened(grant), ports));
    const about = (grant: Grant): Evidence => {
      if (!grant.policy) return { text: `no ${direction} policy selects the ${noun}` };
      const { place, name } = grant.policy.manifest;
      const limit = allowing.length > 0 ? '' : `, but only on ${formatPorts(opened(grant))}`;
      return {
        text: `an ${direction} rule allows it${limit}`,
        place,
        rule: `${name} ${direction}[${grant.rule.index}]`,
      };
    };
    const none = { text: `no ${direction} rule of the ${noun} allows it; a task needs the service in its uses` };
    return {
      allowed: allowing.length > 0,
      reasons: grants.length > 0 ? (allowing.length > 0 ? allowing : grants).map(about) : [none],
    };
  };
  const ends = [end('egress', labels, service.labels, 'pod'), end('ingress', service.labels, labels, 'service')];
  return { allowed: ends.every(({ allowed }) => allowed), reasons: ends.flatMap(({ reasons }) => reasons) };
}

export function byProxy(source: SourcePod, entry: string, addresses: Addresses | undefined, ports: Ports): Answer {
  const { caller, labels, installation } = source;
  const { keys } = installation;
  const proxy = proxyOf(labels, caller, keys);
  if (!proxy) return { allowed: false, reasons: [{ text: 'the pod has no allow list, and so no proxy' }] };
  const answer = (allowed: boolean, text: string): Answer => ({
    allowed,
    reasons: [{ text, place: proxy.place, rule: proxy.name }],
  });

  const { hosts, areas, flaw } = squidOf(proxy);
  if (flaw) throw InputError.at(proxy.place, `cannot be explained, since the proxy's configuration ${flaw}`);
  if (!covers(portRange('TCP'), ports)) return answer(false, 'a proxy carries TCP only');
  const match = hosts.find((outer) => entryCovers(outer, entry));
  if (!match) return answer(false, `it is not on the allow list: ${hosts.join(', ')}`);
  if (!addresses)
    return answer(true, `the allow list has ${match}; the name must also resolve to an address that is not denied`);
  if (!covers(portsAt(areas, addresses), ports))
    return answer(false, `the allow list has ${match}, but the proxy refuses this denied address`);
  const onward = byPolicies(
    {
      ...source,
      labels: new Map([
        [keys.network, 'proxy'],
        [keys.proxy, proxy.name],
      ]),
    },
    addresses,
    ports,
  );
  return {
    ...onward,
    reasons: [...answer(true, `the allow list has ${match}, and from the proxy on:`).reasons, ...onward.reasons],
  };
}
