// Whether one pod of a caller may reach one destination, and why.
import { parseAddress } from '../core/cidr.js';
import { unique } from '../core/collections.js';
import { InputError } from '../core/errors.js';
import { quote } from '../core/text.js';
import { TYPES } from '../manifests/manifest.js';
import { type CallerOutput, findCaller, type Output, readCallers } from '../manifests/output.js';
import { type ManifestPod, tasksIn } from '../manifests/workloads.js';
import { type Answer, atEnd, type Connection, type End, type Evidence, neededLabels } from './explain-pods.js';
import { formatLabels, kindOf, type PodKind, policiesOf } from './fence/pod-classes.js';
import { platformOf } from './fence/recorded.js';
import { namespaceOf, settingName, settingsOf, type Setup } from './fence/rule-settings.js';
import { servicesOf } from './fence/service-links.js';
import { entryCovers, proxyOf, squidOf } from './fence/squid.js';
import { type Addresses, addressSet, IPV4, IPV6, PRIVATE } from './network/addresses.js';
import { type Grant, grantsOf, isolating, portsAt } from './network/grants.js';
import { covers, overlaps } from './network/intervals.js';
import { type Direction, isUnmodelledPolicy, type Policy, type Rule } from './network/policy.js';
import { formatPorts, MAX_PORT, portRange, type Ports, PROTOCOLS } from './network/ports.js';

export interface Question {
  readonly source: string;
  readonly pod?: 'open' | 'limited' | 'proxy';
  /** An address, a service of the caller, a caller's pod as in `source`, a namespace, or a host name for a task with an allow list. */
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

/** An answer, with the two ends as the summary calls them. */
interface Verdict extends Answer {
  readonly from: string;
  readonly to: string;
  readonly isProxied?: boolean;
  readonly warnings?: readonly string[];
}

export function explain(output: Output, question: Question): Explanation {
  const source = podAt(output, question.source, question.pod);
  const [ports, port] = portOf(question.port);
  const verdict = verdictOn(output, source, question.destination, ports, port);
  const { allowed, reasons, from, to, isProxied, warnings = [] } = verdict;
  return {
    allowed,
    summary: `${from} ${allowed ? 'may' : 'may not'} reach ${to} on ${formatPorts(ports)}${isProxied ? ', through its proxy' : ''}`,
    reasons,
    warnings: unique([...warningsOf(source.caller), ...warnings]),
  };
}

function verdictOn(output: Output, source: CallerPod, destination: string, ports: Ports, port: number): Verdict {
  const { keys } = output.installation;
  const ends = { from: source.title, to: destination };
  const address = parseAddress(destination.replace(/^\[(.*)\]$/, '$1'));
  const addresses = address && addressSet(address);
  const [name = '', ...path] = destination.split('/');
  const isNamespace = !output.callers.has(name) && namesNamespace(source.caller, destination);
  // A caller's name may also be that of a namespace which is no caller's.
  const byName = addresses || isNamespace ? undefined : findCaller(output, name);
  const caller = byName ?? (output.callers.has(name) ? readCallers(output, [name])[0] : undefined);

  const service = servicesOf(source.caller, keys).get(destination);
  if (service) {
    const warnings = caller ? [`${name} is also a caller; to ask about that one, write ${name}/`] : [];
    return { ...ends, ...toService(source, service, ports), warnings };
  }

  const direct = addresses && byPolicies(source, addresses, ports);
  const isLimited = kindOf(source.labels, keys) === 'limited';
  const isHost = addresses !== undefined || /^(?:[\w-]+\.)*[a-z][\w-]*\.?$/i.test(destination);
  const entry = `${destination.toLowerCase().replace(/\.$/, '')}:${port}`;
  const proxied = isLimited && isHost && !direct?.allowed ? byProxy(source, entry, addresses, ports) : undefined;
  // A host on the allow list may have the name of a caller.
  if (caller && !proxied?.allowed) return toCaller(source, podAt(output, [caller.name, ...path].join('/')), ports);
  if (direct ?? proxied) {
    const reasons = [...(direct?.reasons ?? []), ...(proxied?.reasons ?? [])];
    return { ...ends, allowed: Boolean(direct?.allowed || proxied?.allowed), reasons, isProxied: proxied?.allowed };
  }

  if (isNamespace) return toNamespace(source, destination, ports);
  throw InputError.at(
    '',
    `${quote(destination)} is no IP address, no caller, no service of the caller and no namespace in its allowedEgress; a host name works only for a task with a limited network`,
  );
}

function namesNamespace(caller: CallerOutput, namespace: string): boolean {
  const rules = policiesOf(caller).flatMap((policy) => policy.rules.egress ?? []);
  return rules.some(({ peers }) => peers.some((peer) => namespaceOf(peer) === namespace));
}

function warningsOf(caller: CallerOutput): string[] {
  return [
    ...caller.manifests.filter(isUnmodelledPolicy).map(({ place, kind }) => `${place} ${kind} is not modelled`),
    ...policiesOf(caller).flatMap(({ manifest, refusal }) =>
      refusal
        ? [`${manifest.place} the API server would refuse ${manifest.name}, so it counts for nothing: ${refusal}`]
        : [],
    ),
  ];
}

function portOf(text: string): [Ports, number] {
  const [, digits, name = 'TCP'] = /^([1-9]\d{0,4})(?:\/(\w+))?$/.exec(text) ?? [];
  const protocol = PROTOCOLS.find((known) => known === name.toUpperCase());
  const port = Number(digits);
  if (!protocol || !(port <= MAX_PORT)) throw InputError.at('', `${quote(text)} is no port; write 443, or 53/udp`);
  return [portRange(protocol, port, port), port];
}

interface CallerPod extends Setup, End {
  readonly title: string;
}

/** `source` is `CALLER`, `CALLER/RUN/TASK`, or `CALLER/NAME` for a schedule or a service. `pod` goes with a caller alone. */
function podAt(output: Output, source: string, pod?: PodKind): CallerPod {
  const { installation } = output;
  const { keys } = installation;
  const [name = '', ...path] = source.replace(/\/$/, '').split('/');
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
  if (found) return { ...setup, labels: found.labels, pod: found, title: `the ${noun} ${source}` };
  const near = [...sources.keys()].filter((task) => task.startsWith(`${path[0]}/`)).map((task) => `${name}/${task}`);
  throw InputError.at(
    '',
    `${quote(source)} is no task, schedule or service in ${output.folder}; write ${near.join(' or ') || 'CALLER/RUN/TASK or CALLER/NAME'}`,
  );
}

function byPolicies(source: CallerPod, addresses: Addresses, ports: Ports): Answer {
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

function bothEnds(...ends: readonly Answer[]): Answer {
  return { allowed: ends.every(({ allowed }) => allowed), reasons: ends.flatMap(({ reasons }) => reasons) };
}

function toService(source: CallerPod, service: ManifestPod, ports: Ports): Answer {
  const to = { caller: source.caller, labels: service.labels, pod: service };
  const [connection, mend] = [{ ...source, from: source, to, ports }, 'a task needs the service in its uses'];
  return bothEnds(atEnd(connection, 'egress', 'the pod', mend), atEnd(connection, 'ingress', 'the service', mend));
}

/** Where a rule asks for labels that the question leaves open, the answer is for a pod that has them. */
function withNeededLabels(end: CallerPod, connection: Connection, direction: Direction): CallerPod {
  const needed = neededLabels(connection, direction, end.installation.keys.network);
  if (needed.size === 0) return end;
  return { ...end, labels: new Map([...end.labels, ...needed]), title: `${end.title} with ${formatLabels(needed)}` };
}

function toCaller(source: CallerPod, target: CallerPod, ports: Ports): Verdict {
  const asked = { ...source, from: source, to: target, ports };
  const [from, to] = [withNeededLabels(source, asked, 'ingress'), withNeededLabels(target, asked, 'egress')];
  const connection = { ...asked, from, to };
  const [own, other] = [from.caller.name, to.caller.name];
  const areOpen = [from, to].every(({ labels }) => kindOf(labels, source.installation.keys) === 'open');
  const mend = (setting: string, peer: string): string =>
    areOpen
      ? `its ${setting} needs an entry with caller: ${peer}, whose podLabels the pod has`
      : 'a link leaves out limited tasks, proxies and shared services';
  const egress = atEnd(connection, 'egress', own, mend('allowedEgress', other));
  const ingress = atEnd(connection, 'ingress', other, mend('allowedIngress', own));

  const mayMatchPods = ({ rule }: Grant): boolean => covers(rule.ports, ports) && overlaps(rule.addresses, PRIVATE);
  const isInDoubt =
    ingress.allowed && !egress.allowed && grantsOf(policiesOf(from.caller), from.labels, 'egress').some(mayMatchPods);
  const doubt = `${own} may reach a private range on this port; if the pod's address is in it, some network plugins allow the connection`;
  const warnings = [...warningsOf(to.caller), ...(isInDoubt ? [doubt] : [])];
  return { ...bothEnds(egress, ingress), from: from.title, to: to.title, warnings };
}

function toNamespace(source: CallerPod, namespace: string, ports: Ports): Verdict {
  const caller = { name: namespace, namespace, namespaceObject: undefined, files: [], manifests: [] };
  const { installation, platform } = source;
  const target = { installation, platform, caller, labels: new Map(), title: `a pod in namespace ${namespace}` };
  const asked = { ...source, from: source, to: target, ports };
  const to = withNeededLabels(target, asked, 'egress');
  const answer = atEnd(
    { ...asked, to },
    'egress',
    'the pod',
    'its allowedEgress opens that namespace to no such pod, or for other podLabels',
  );
  const warnings = answer.allowed ? [`the policies of ${namespace} are not in the output, and must allow it too`] : [];
  return { ...answer, from: source.title, to: to.title, warnings };
}

function byProxy(source: CallerPod, entry: string, addresses: Addresses | undefined, ports: Ports): Answer {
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
