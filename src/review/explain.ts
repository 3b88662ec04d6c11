// Whether one pod of a caller may reach one destination, and why.
import { parseAddress } from '../core/cidr.js';
import { InputError } from '../core/errors.js';
import { NAMESPACE_NAME } from '../core/labels.js';
import { quote } from '../core/text.js';
import { labelsOf, TYPES } from '../manifests/manifest.js';
import { type CallerOutput, findCaller, type Output } from '../manifests/output.js';
import type { Labels } from '../manifests/pod.js';
import { type ManifestPod, tasksIn } from '../manifests/workloads.js';
import { kindOf, type PodKind, policiesOf } from './fence/pod-classes.js';
import { platformOf } from './fence/recorded.js';
import { settingName, settingsOf, type Setup } from './fence/rule-settings.js';
import { servicesOf } from './fence/service-links.js';
import { entryCovers, proxyOf, squidOf } from './fence/squid.js';
import { type Addresses, addressSet, IPV4, IPV6 } from './network/addresses.js';
import { type Grant, grantsOf, isolating, portsAt, resolvePorts } from './network/grants.js';
import { covers, overlaps, union } from './network/intervals.js';
import { type Direction, isUnmodelledPolicy, type PodPeer, type Policy, type Rule } from './network/policy.js';
import { formatPorts, MAX_PORT, portRange, type Ports, PROTOCOLS } from './network/ports.js';
import { matches } from './network/selector.js';

export interface Question {
  readonly source: string;
  readonly pod?: 'open' | 'limited' | 'proxy';
  /** An address, a service of the caller, or a host name for a task with an allow list. */
  readonly destination: string;
  /** `443` or `53/udp`. */
  readonly port: string;
}

export interface Explanation {
  readonly allowed: boolean;
  readonly summary: string;
  readonly reasons: readonly Evidence[];
  readonly warnings: readonly string[];
}

export function explain(output: Output, question: Question): Explanation {
  const { destination } = question;
  const source = sourceOf(output, question.source, question.pod);
  const [ports, port] = portOf(question.port);
  const address = parseAddress(destination.replace(/^\[(.*)\]$/, '$1'));
  const addresses = address && addressSet(address);
  const service = servicesOf(source.caller, output.installation.keys).get(destination);
  const isLimited = kindOf(source.labels, output.installation.keys) === 'limited';
  if (!addresses && !service && !(isLimited && /^(?:[\w-]+\.)*[a-z][\w-]*\.?$/i.test(destination))) {
    throw InputError.at(
      '',
      `${quote(destination)} is no IP address and no service of the caller; a host name works only for a task with a limited network`,
    );
  }

  const direct = service ? toService(source, service, ports) : addresses && byPolicies(source, addresses, ports);
  const entry = `${destination.toLowerCase().replace(/\.$/, '')}:${port}`;
  const proxied = isLimited && !service && !direct?.allowed ? byProxy(source, entry, addresses, ports) : undefined;
  const allowed = Boolean(direct?.allowed || proxied?.allowed);
  return {
    allowed,
    summary: `${source.title} ${allowed ? 'may' : 'may not'} reach ${destination} on ${formatPorts(ports)}${proxied?.allowed ? ', through its proxy' : ''}`,
    reasons: [...(direct?.reasons ?? []), ...(proxied?.reasons ?? [])],
    warnings: [
      ...source.caller.manifests
        .filter(isUnmodelledPolicy)
        .map(({ place, kind }) => `${place} ${kind} is not modelled`),
      ...policiesOf(source.caller).flatMap(({ manifest, refusal }) =>
        refusal
          ? [`${manifest.place} the API server would refuse ${manifest.name}, so it counts for nothing: ${refusal}`]
          : [],
      ),
    ],
  };
}

function portOf(text: string): [Ports, number] {
  const [, digits, name = 'TCP'] = /^([1-9]\d{0,4})(?:\/(\w+))?$/.exec(text) ?? [];
  const protocol = PROTOCOLS.find((known) => known === name.toUpperCase());
  const port = Number(digits);
  if (!protocol || !(port <= MAX_PORT)) throw InputError.at('', `${quote(text)} is no port; write 443, or 53/udp`);
  return [portRange(protocol, port, port), port];
}

export interface SourcePod extends Setup {
  readonly caller: CallerOutput;
  readonly labels: Labels;
  readonly title: string;
}

/** `source` is `CALLER`, `CALLER/RUN/TASK`, or `CALLER/NAME` for a schedule or a service. `pod` goes with a caller alone. */
function sourceOf(output: Output, source: string, pod: PodKind | undefined): SourcePod {
  const { installation } = output;
  const { keys } = installation;
  const [name = '', ...path] = source.split('/');
  const caller = findCaller(output, name);
  if (!caller)
    throw InputError.at('', `${quote(name)} is no caller in ${output.folder}; check the name, or run paddock synth`);
  const setup = { installation, platform: platformOf(output), caller };
  if (path.length === 0) {
    const labels = new Map(pod && pod !== 'open' ? [[keys.network, pod]] : []);
    return { ...setup, labels, title: `${pod && pod !== 'open' ? `a ${pod}` : 'an open'} pod of ${name}` };
  }

  if (pod) throw InputError.at('--pod', 'is for a caller; a task or a service has its own network');
  const sources = new Map<string, readonly [noun: string, pod: ManifestPod]>();
  for (const [service, own] of servicesOf(caller, keys)) {
    for (const alias of [service, own.manifest.name]) sources.set(alias, ['service', own]);
  }
  for (const task of tasksIn(caller.manifests, keys)) {
    sources.set(task.title, [task.manifest.type === TYPES.job ? 'task' : 'schedule', task.pod]);
  }
  const [noun, found] = sources.get(path.join('/')) ?? [];
  if (found) return { ...setup, labels: found.labels, title: `the ${noun} ${source}` };
  const near = [...sources.keys()].filter((task) => task.startsWith(`${path[0]}/`)).map((task) => `${name}/${task}`);
  throw InputError.at(
    '',
    `${quote(source)} is no task, schedule or service in ${output.folder}; write ${near.join(' or ') || 'CALLER/RUN/TASK or CALLER/NAME'}`,
  );
}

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

function byPolicies(source: SourcePod, addresses: Addresses, ports: Ports): Answer {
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
function toService({ caller, labels }: SourcePod, service: ManifestPod, ports: Ports): Answer {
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

function byProxy(source: SourcePod, entry: string, addresses: Addresses | undefined, ports: Ports): Answer {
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
