// The network guarantees, for every pod that could exist in a caller's namespace.
//
// Some network plugins match an ipBlock against pods, whose addresses may lie anywhere. So the egress of another
// caller proves nothing, and what keeps callers apart is each one's own ingress. That also makes the proof linear.
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../core/collections.js';
import { annotationOf } from '../../manifests/manifest.js';
import { locate } from '../../manifests/output.js';
import { isJob, podsIn } from '../../manifests/workloads.js';
import { halvesIn } from '../fence/caller-links.js';
import { describeAddresses, describePeer, describePorts } from '../fence/describe.js';
import { formatLabels, isProxyLink, MAX_CLASSES, type PodClass, podClasses, policiesOf } from '../fence/pod-classes.js';
import type { Platform } from '../fence/recorded.js';
import { isClusterDns, namespaceOf, settingKind, settingName, settingsOf } from '../fence/rule-settings.js';
import { linkOf, portsOf, servicesOf } from '../fence/service-links.js';
import { CLUSTER_INTERNAL, METADATA, PRIVATE, PUBLIC_METADATA, sampleAddress } from '../network/addresses.js';
import { type Grant, grantsOf, isolating } from '../network/grants.js';
import { covers, intersect, overlaps, subtract, union } from '../network/intervals.js';
import { type Direction, DIRECTIONS, type PodPeer, type Policy } from '../network/policy.js';
import { plain } from '../phrase.js';
import {
  type Breach,
  breachAt,
  type Exception,
  type Finding,
  type Guarantee,
  isBreach,
  UNENFORCED,
} from './findings.js';
import { verifyLinks } from './links.js';
import type { Scope } from './scope.js';

/** One grant, with the setting behind it, as it applies to one class of pod. */
interface Case extends Grant {
  readonly pod: PodClass;
  readonly setting: string | undefined;
}

const HAMMERKIT = 'policyForm: hammerkit';
/** Any other DNS pods are listed as an exception. */
const KUBE_DNS = { namespace: 'kube-system', podLabels: [{ 'k8s-app': 'kube-dns' }], port: 53 };

/** The exceptions that hold for every caller. A record without `ipFamilies` means `policyForm: hammerkit`. */
export function networkExceptions(platform: Platform | undefined): Exception[] {
  const exceptions: Exception[] = [];
  if (platform && platform.networkPolicy !== 'enforced') {
    const summary = 'tasks start without a check of their policies, and may reach whatever the cluster lets them';
    exceptions.push({ guarantee: 'callers-apart', setting: UNENFORCED, summary });
  }
  if (platform && !platform.cluster.ipFamilies) {
    const summary = 'the policies use except and ::/0, which make kube-router and Azure NPM leave egress open';
    exceptions.push({ guarantee: 'named-traffic', setting: HAMMERKIT, summary });
  }
  return exceptions;
}

/** Most callers have the same policies, and a proof that finds no breach holds for all of them. */
export function verifyNetwork(scope: Scope): Finding[] {
  const { installation, caller, fleet, inGit } = scope;
  const services = servicesOf(inGit ?? caller, installation.keys);
  // Where git has no such service, no pod of Paddock's is at the far end of the link.
  const isValidLink = (policy: Policy): boolean => {
    const link = linkOf(policy, installation.keys);
    const pod = link && services.get(link.service);
    return link !== undefined && policy.unknownFields.length === 0 && (!pod || covers(portsOf(pod), link.ports));
  };
  const policies = policiesOf(caller).filter((policy) => !isValidLink(policy) && !halvesIn(policy, installation));
  const cacheKeyOf = ({ id, spec, manifest }: Policy): unknown => [
    id,
    spec.includes(caller.namespace) && caller.namespace,
    manifest.name,
    annotationOf(manifest, installation.keys.rules),
    locate(manifest.file.path)?.part,
  ];
  const cacheKey = JSON.stringify([policies.map(cacheKeyOf), inGit && policiesOf(inGit).map(cacheKeyOf)]);
  const findings = fleet.provedNetworks.get(cacheKey) ?? prove(policies, scope);
  if (!findings.some(isBreach)) fleet.provedNetworks.set(cacheKey, findings);
  return [...findings, ...verifyLinks(scope)];
}

function prove(policies: readonly Policy[], scope: Scope): Finding[] {
  const { installation, folder } = scope;
  const classes = podClasses(policies, installation.keys);
  if (!classes) {
    const witness = `the policies tell more than ${MAX_CLASSES} classes of pod apart, which is too many to prove anything`;
    return [{ guarantee: 'callers-apart', witness, place: folder }];
  }

  // The other folders come and go with runs, so no pod's isolation may rest on them.
  const fence = policies.filter(({ manifest }) => locate(manifest.file.path)?.part === 'callers');
  const findings = DIRECTIONS.flatMap((direction) => {
    const settings = new Map(policies.map((policy) => [policy, namedRules(policy, direction, scope)]));
    return classes.flatMap((pod) => {
      const isFenced = isolating(fence, pod.labels, direction).length > 0;
      const cases = grantsOf(isFenced ? policies : [], pod.labels, direction)
        .filter(
          ({ rule }) => rule.addresses.length + rule.peers.length > 0 && !isProxyLink(pod, rule, installation.keys),
        )
        .map((grant): Case => ({
          ...grant,
          pod,
          setting: grant.policy && settings.get(grant.policy)?.get(grant.rule.index),
        }));
      return cases.flatMap((each) =>
        direction === 'egress' ? judgeEgress(each, cases, scope) : judgeIngress(each, scope),
      );
    });
  });
  // One finding for each rule is enough, and the first class of pod is the simplest example.
  const alike = groupBy(findings, (each) =>
    isBreach(each) ? `${each.guarantee} ${each.place} ${each.rule}` : each.summary,
  );
  return [...policies.flatMap(verifyPolicySpec), ...[...alike.values()].map(([first]) => first)];
}

/** On a cluster, a rule has a setting behind it only if git has that same rule in that policy. */
function namedRules(policy: Policy, direction: Direction, scope: Scope): Map<number, string> {
  if (!scope.inGit) return settingsOf(policy, direction, scope);
  const inGit = policiesOf(scope.inGit).find(({ manifest }) => manifest.name === policy.manifest.name);
  const settings = inGit && settingsOf(inGit, direction, scope);
  return new Map(
    (policy.rules[direction] ?? []).flatMap((rule) => {
      const same = inGit?.rules[direction]?.find((each) => isDeepStrictEqual({ ...each, index: rule.index }, rule));
      const setting = same && settings?.get(same.index);
      return setting ? [[rule.index, setting]] : [];
    }),
  );
}

/** The account label lets a pod reach the identity endpoints, so only a task with that account may have it. */
export function verifyIdentityLabels({ caller, installation: { keys, names } }: Scope): Breach[] {
  return podsIn(caller.manifests)
    .filter(({ manifest, labels, serviceAccountName }) => {
      const account = labels.get(keys.account);
      return account !== undefined && (!isJob(manifest) || serviceAccountName !== names.account(account));
    })
    .map(({ manifest }) =>
      breachAt('metadata', manifest, `its pod has the label ${keys.account}, but is not a task with that account`),
    );
}

export function verifyPolicySpec({ manifest: { place, name }, refusal, unknownFields }: Policy): Finding[] {
  const witnesses = unknownFields.map(
    (path) => `the API server drops the unknown field ${path}, or refuses the policy`,
  );
  if (refusal) witnesses.push(`the API server refuses the policy (${refusal})`);
  return witnesses.map((witness) => ({ guarantee: 'delivery', witness, place, rule: name }));
}

function judgeEgress(given: Case, all: readonly Case[], scope: Scope): Finding[] {
  const { pod, rule, setting = '' } = given;
  const reaches = (guarantee: Guarantee, target: string): Finding[] => [
    breach(guarantee, `${describePod(pod)} reaches ${target} on ${plain(describePorts(rule))}`, given, scope),
  ];
  const metadata = intersect(rule.addresses, METADATA);
  const toMetadata = (): Finding[] => (metadata.length > 0 ? reaches('metadata', sampleAddress(metadata)) : []);

  if (settingKind(setting) === 'workloadIdentity' && pod.labels.has(scope.installation.keys.account)) {
    const target = `${plain(describeAddresses(rule.addresses))} on ${plain(describePorts(rule))}`;
    const named = { setting: settingName(setting) };
    if (pod.kind === 'limited')
      return [{ ...named, guarantee: 'limited-pods', summary: `limited tasks with an account also reach ${target}` }];
    const guarantee = metadata.length > 0 ? 'metadata' : 'named-traffic';
    return [{ ...named, guarantee, summary: `tasks with an account reach ${target}` }];
  }
  const [peer] = rule.peers;
  if (pod.kind === 'limited') {
    const target = peer && rule.addresses.length === 0 ? plain(describePeer(peer)) : sampleAddress(rule.addresses);
    return [...reaches('limited-pods', target), ...toMetadata()];
  }
  if (setting === 'internet') return judgeInternet(given, scope);
  if (settingKind(setting) === 'allowedEgress' && peer) {
    // Only a link may name another caller, and links are judged apart.
    const otherCaller = scope.fleet.otherCallerIn(peer, scope.caller.namespace);
    if (otherCaller) return reaches('callers-apart', `a pod of the caller ${otherCaller}`);
    const summary = `open and proxy pods reach ${plain(describePeer(peer))} on ${plain(describePorts(rule))}`;
    return [{ guarantee: 'named-traffic', setting: settingName(setting), summary }];
  }
  if (['dns:any', 'dns:cache', 'dns:ranges', 'allowedEgress'].includes(settingKind(setting))) {
    if (setting === 'dns:ranges' && !overlaps(rule.addresses, union(PRIVATE, METADATA))) return [];
    const target = rule.peers.length > 0 ? 'every address' : plain(describeAddresses(rule.addresses));
    const note = metadata.length > 0 ? ', link-local or metadata addresses included' : '';
    const summary = `open and proxy pods reach ${target} on ${plain(describePorts(rule))}${note}`;
    return [{ guarantee: metadata.length > 0 ? 'metadata' : 'named-traffic', setting: settingName(setting), summary }];
  }
  if (setting === 'dns:cluster') {
    if (isClusterDns(rule, KUBE_DNS)) return [];
    const target = rule.peers.map((each) => plain(describePeer(each))).join(' and ');
    const summary = `open and proxy pods reach ${target} on ${plain(describePorts(rule))}`;
    return [{ guarantee: 'named-traffic', setting: 'clusterDns', summary }];
  }

  const internet = all.filter((each) => each.setting === 'internet').map((each) => each.rule.addresses);
  const beyond = subtract(rule.addresses, union(METADATA, ...internet));
  if (beyond.length > 0) return [...toMetadata(), ...reaches('named-traffic', sampleAddress(beyond))];
  if (metadata.length > 0) return toMetadata();
  const [outsider] = rule.peers.filter((each) => !isOwnNamespace(each, scope));
  return outsider ? reaches('named-traffic', plain(describePeer(outsider))) : [];
}

function judgeInternet(given: Case, scope: Scope): Finding[] {
  const { pod, rule } = given;
  const isHammerkit = !scope.platform?.cluster.ipFamilies;
  const byForm = isHammerkit ? intersect(rule.addresses, PUBLIC_METADATA) : [];
  const metadata = subtract(intersect(rule.addresses, METADATA), byForm);
  const internal = subtract(
    intersect(rule.addresses, isHammerkit ? PRIVATE : union(PRIVATE, CLUSTER_INTERNAL)),
    METADATA,
  );

  const findings: Finding[] = [];
  if (metadata.length > 0) {
    const witness = `${describePod(pod)} reaches ${sampleAddress(metadata)} on ${plain(describePorts(rule))}`;
    findings.push(breach('metadata', witness, given, scope));
  }
  if (byForm.length > 0) {
    const summary = `open and proxy pods reach the metadata addresses ${plain(describeAddresses(byForm))}`;
    findings.push({ guarantee: 'metadata', setting: HAMMERKIT, summary });
  }
  if (internal.length > 0) {
    const summary = `the private ranges ${plain(describeAddresses(internal))} are not denied`;
    findings.push({ guarantee: 'named-traffic', setting: 'deniedEgress', summary });
  }
  return findings;
}

function judgeIngress(given: Case, scope: Scope): Finding[] {
  const { pod, rule, setting = '' } = given;
  const ports = plain(describePorts(rule));
  const reachedBy = (guarantee: Guarantee, source: string): Finding[] => [
    breach(guarantee, `${describePod(pod)} is reached by ${source} on ${ports}`, given, scope),
  ];
  const outsiders = rule.peers.filter((peer) => !isOwnNamespace(peer, scope));
  const otherCaller = outsiders.map((peer) => scope.fleet.otherCallerIn(peer, scope.caller.namespace)).find(Boolean);
  const [peer] = [...outsiders, ...rule.peers];
  const source = peer ? plain(describePeer(peer)) : sampleAddress(rule.addresses);

  if (settingKind(setting) === 'allowedIngress' && pod.kind === 'open' && !otherCaller) {
    const summary = `open pods are reached by ${source} on ${ports}`;
    return [{ guarantee: 'named-traffic', setting: settingName(setting), summary }];
  }

  const findings: Finding[] = [];
  if (otherCaller) findings.push(...reachedBy('callers-apart', `a pod of the caller ${otherCaller}`));
  else if (rule.addresses.length > 0) {
    const blockReading = `a pod of another caller at ${sampleAddress(rule.addresses)}, where an ipBlock matches pods,`;
    findings.push(...reachedBy('callers-apart', peer ? 'a pod of any other caller' : blockReading));
  } else if (outsiders.length > 0) findings.push(...reachedBy('named-traffic', source));

  if (pod.kind === 'limited') findings.push(...reachedBy('limited-pods', source));
  if (pod.kind === 'proxy') findings.push(...reachedBy('proxies', source));
  if (pod.kind === 'service' || (pod.kind === 'limited' && pod.labels.has(scope.installation.keys.service)))
    findings.push(...reachedBy('services', source));
  return findings;
}

function isOwnNamespace(peer: PodPeer, { caller }: Scope): boolean {
  return !peer.namespaces || namespaceOf(peer) === caller.namespace;
}

function breach(guarantee: Guarantee, witness: string, { policy, rule }: Case, { folder }: Scope): Finding {
  if (!policy)
    return { guarantee, witness, place: folder, rule: `no ${rule.direction} policy of this folder selects it` };
  const { place, name } = policy.manifest;
  return { guarantee, witness, place, rule: `${name} ${rule.direction}[${rule.index}]` };
}

function describePod({ kind, labels }: PodClass): string {
  const pod = {
    open: 'an open pod',
    limited: 'a limited pod',
    proxy: 'a proxy pod',
    service: 'a service',
    other: 'a pod',
  }[kind];
  return labels.size > (kind === 'open' || kind === 'other' ? 0 : 1) ? `${pod} with ${formatLabels(labels)}` : pod;
}
