// Connections that a caller's policies newly allow, or no longer allow, for every pod that could exist.
import { groupBy, remembered } from '../../core/collections.js';
import type { LabelKeys } from '../../core/labels.js';
import { Recent } from '../../core/recent.js';
import { describeAddresses, describePeer, describePorts, portWords } from '../fence/describe.js';
import { formatLabels, isProxyLink, type PodClass, podClasses, type PodKind } from '../fence/pod-classes.js';
import { grantsOf, possiblePorts, subtractAreas } from '../network/grants.js';
import { covers, subtract, union } from '../network/intervals.js';
import { type Direction, DIRECTIONS, type PodPeer, type Policy, type Rule } from '../network/policy.js';
import { portRange } from '../network/ports.js';
import { implies } from '../network/selector.js';
import { joined, type Phrase, plain, say, words } from '../phrase.js';
import { type Change, unjudged } from './change.js';

interface Difference {
  readonly peer: Phrase;
  readonly ports: Phrase;
}

const KIND_NAMES: Record<PodKind, string> = {
  open: 'open',
  proxy: 'proxy',
  limited: 'limited',
  service: 'service',
  other: 'otherwise labelled',
};

/** Compares policies. A change to a profile gives many callers the same two sets, so each answer is kept. */
export class NetworkDiff {
  private readonly known = new Recent<Change[]>(20_000);

  constructor(private readonly keys: LabelKeys) {}

  /** `proxies` names those that are added or removed: connections to them are reported as allow lists instead. */
  between(before: readonly Policy[], after: readonly Policy[], proxies: readonly string[]): Change[] {
    const [was, is] = [before, after].map((policies) => policies.map(({ id }) => id).join());
    return was === is
      ? []
      : remembered(this.known, [was, is, ...proxies].join('\0'), () => this.compare(before, after, proxies));
  }

  private compare(before: readonly Policy[], after: readonly Policy[], proxies: readonly string[]): Change[] {
    const classes = podClasses([...before, ...after], this.keys);
    if (!classes) {
      return [unjudged('network', say`the NetworkPolicies change, and select on too many labels to be compared`)];
    }
    return DIRECTIONS.flatMap((direction) => {
      const cases = classes.map((pod) => {
        const isAddedOrRemoved = proxies.includes(pod.labels.get(this.keys.proxy) ?? '');
        const rules = (policies: readonly Policy[]): Rule[] =>
          grantsOf(policies, pod.labels, direction)
            .map(({ rule }) => rule)
            .filter((rule) => !(isAddedOrRemoved && isProxyLink(pod, rule, this.keys)));
        return { pod, was: rules(before), is: rules(after) };
      });
      // Rules for tasks with an account are compared separately, so that they do not split the entries for all pods.
      const forAccounts = new Set(
        [...before, ...after].flatMap(({ pods, rules }) => (pods.has(this.keys.account) && rules[direction]) || []),
      );
      const differences = (rules: readonly Rule[], others: readonly Rule[]): Difference[] =>
        [...groupBy(rules, (rule) => String(forAccounts.has(rule))).values()].flatMap((part) => onlyIn(part, others));
      // Most classes have the same rules, which are compared once.
      const numbers = new Map<Rule, number>();
      const numbered = (rules: readonly Rule[]): string =>
        rules.map((rule) => remembered(numbers, rule, () => numbers.size)).join();
      const found = [...groupBy(cases, ({ was, is }) => `${numbered(was)} ${numbered(is)}`).values()].flatMap(
        (group) => {
          const [{ was, is }, pods] = [group[0], group.map(({ pod }) => pod)];
          return [
            ...differences(is, was).map((difference) => ({ ...difference, pods, gained: true })),
            ...differences(was, is).map((difference) => ({ ...difference, pods, gained: false })),
          ];
        },
      );
      const alike = groupBy(found, ({ gained, peer, ports }) => `${gained} ${plain(peer)} ${plain(ports)}`);
      return [...alike.values()].map((group) =>
        changeOf(direction, group[0], describePods(new Set(group.flatMap(({ pods }) => pods)), classes, this.keys)),
      );
    });
  }
}

/** What the first rules allow and the others do not. */
function onlyIn(rules: readonly Rule[], others: readonly Rule[]): Difference[] {
  const areas = subtractAreas(rules, others).map(({ addresses, ports }) => ({
    peer: describeAddresses(addresses),
    ports: portWords(ports),
  }));
  const hasName = (rule: Rule, { protocol, name }: Rule['namedPorts'][number]): boolean =>
    covers(rule.ports, portRange(protocol)) ||
    rule.namedPorts.some((own) => own.protocol === protocol && own.name === name);

  const namedAreas = rules.flatMap((rule) =>
    rule.namedPorts.flatMap((port) => {
      const had = others.filter((other) => hasName(other, port)).map(({ addresses }) => addresses);
      const addresses = subtract(rule.addresses, union(...had));
      return addresses.length > 0
        ? [{ peer: describeAddresses(addresses), ports: describePorts({ ports: [], namedPorts: [port] }) }]
        : [];
    }),
  );
  const peers = rules.flatMap((rule) =>
    rule.peers.flatMap((peer) => {
      const wider = others.filter((other) => other.peers.some((outer) => selectsAllOf(outer, peer)));
      const ports = subtract(rule.ports, union(...wider.map((other) => other.ports)));
      const namedPorts = rule.namedPorts.filter((port) => !wider.some((other) => hasName(other, port)));
      const left = { ...rule, ports, namedPorts };
      const [part] = others
        .filter((other) => covers(other.ports, possiblePorts(left)))
        .flatMap((other) => other.peers.filter((inner) => !peer.namespaces && selectsAllOf(peer, inner)));
      const whom = part ? say`${describePeer(peer)}, other than ${describePeer(part)},` : describePeer(peer);
      return possiblePorts(left).length > 0 ? [{ peer: whom, ports: describePorts(left) }] : [];
    }),
  );
  return [...areas, ...namedAreas, ...peers];
}

function selectsAllOf(outer: PodPeer, inner: PodPeer): boolean {
  if (!implies(inner.pods, outer.pods)) return false;
  if (!outer.namespaces) return !inner.namespaces;
  return implies(inner.namespaces ?? new Map(), outer.namespaces);
}

function describePods(affected: ReadonlySet<PodClass>, classes: readonly PodClass[], keys: LabelKeys): Phrase {
  if (classes.every((pod) => affected.has(pod) === pod.labels.has(keys.account))) return say`tasks with an account`;
  const kinds = groupBy(classes, ({ kind }) => kind);
  const isWhole = (kind: PodKind): boolean => kinds.get(kind)?.every((pod) => affected.has(pod)) ?? false;
  // If all open pods are affected, services and pods with another network label are not named as well.
  const shown = (Object.keys(KIND_NAMES) as PodKind[]).filter(
    (kind) => !['service', 'other'].includes(kind) || !isWhole('open'),
  );
  const whole = shown.filter(isWhole).map((kind) => KIND_NAMES[kind]);
  const example = [...affected].find(({ kind }) => !isWhole(kind));
  const parts = [
    ...(whole.length > 0 ? [words(`${whole.join(', ').replace(/, (?!.*, )/, ' and ')} pods`)] : []),
    ...(example ? [say`some pods, such as one with ${formatLabels(example.labels) || 'no label'},`] : []),
  ];
  return joined(parts, ' and ');
}

function changeOf(
  direction: Direction,
  { peer, ports, gained }: Difference & { gained: boolean },
  pods: Phrase,
): Change {
  const inbound = direction === 'ingress';
  const verb = words(`${gained ? 'can now' : 'can no longer'} ${inbound ? 'be reached by' : 'reach'}`);
  return {
    area: 'network',
    effect: gained ? 'widen' : 'narrow',
    text: say`${pods} ${verb} ${peer} on ${ports}`,
    link: { pods: plain(pods), peer: plain(peer), ports: plain(ports), inbound },
  };
}
