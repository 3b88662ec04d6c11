// A caller's NetworkPolicies. Each rule is named for the setting behind it.
// A rule whose `to` or `from` is empty allows everything, so such a rule is left out, never written empty.
import { Construct } from 'constructs';
import type { CallerSettings, ClusterSettings, EgressException } from '../../config/model.js';
import { cidrOf, complement, type Family } from '../../core/cidr.js';
import { FOLDERS } from '../../core/folders.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { OwnObject } from '../object.js';
import { policyPort, tcpPort } from '../values.js';
import { Links } from './links.js';
import type { CallerProps } from './namespace.js';
import { podsOf } from './peers.js';

/** The three NetworkPolicies and the backstop, the way to the cloud's identity for tasks with an account, and the links. */
export class Fence extends Construct {
  constructor(scope: Construct, id: string, { naming, caller }: CallerProps) {
    super(scope, id);
    const { names, keys, cluster } = naming;
    const key = keys.network;
    const ingress = ingressRules(caller);

    const policy = (name: string, spec: k8s.NetworkPolicySpec, settings?: string[]): void => {
      const annotations = settings && { [keys.rules]: settings.join(',') };
      const content = FOLDERS.callers.holds.policy;
      const named = metadata(naming, { name, namespace: caller.namespace, content, annotations });
      new OwnObject(this, name, k8s.KubeNetworkPolicy.GVK, named, () => ({ spec: specJson(spec) }));
    };

    // A plugin may drop a whole policy for one block that it cannot read, so two families get a policy each.
    const egressPolicy = (name: string, podSelector: k8s.LabelSelector, all: EgressRule[]): void => {
      const parts =
        cluster.ipFamilies?.length === 2
          ? { [name]: rulesOfFamily(all, 4), [`${name}-ipv6`]: rulesOfFamily(all, 6) }
          : { [name]: all };
      for (const [own, rules] of Object.entries(parts).filter(([, some]) => some.length > 0)) {
        policy(
          own,
          { podSelector, policyTypes: ['Egress'], egress: rules.map(([, rule]) => rule) },
          rules.map(([setting]) => setting),
        );
      }
    };

    policy(
      names.ingressPolicy,
      {
        podSelector: { matchExpressions: [{ key, operator: 'DoesNotExist' }] },
        policyTypes: ['Ingress'],
        ingress: ingress.map(([, rule]) => rule),
      },
      ingress.map(([setting]) => setting),
    );

    const notLimited = { matchExpressions: [{ key, operator: 'NotIn', values: ['limited'] }] };
    egressPolicy(names.egressPolicy, notLimited, egressRules(caller, naming));

    if (caller.accounts.length > 0) {
      const withAccount = { matchExpressions: [{ key: keys.account, operator: 'Exists' }] };
      egressPolicy(names.identityPolicy, withAccount, exceptionRules('workloadIdentity', cluster.identityEndpoints));
    }

    policy(names.proxyIngressPolicy, { podSelector: { matchLabels: { [key]: 'proxy' } }, policyTypes: ['Ingress'] });

    // A pod that no policy selects is wide open, and the three above select no limited pod.
    policy(names.backstopPolicy, {
      podSelector: {
        matchExpressions: [
          { key, operator: 'Exists' },
          { key, operator: 'NotIn', values: ['proxy'] },
        ],
      },
      policyTypes: ['Ingress', 'Egress'],
    });

    if (caller.links.length > 0) new Links(this, 'links', { naming, caller });
  }
}

/** A peer is JSON as it stands. Converting each caller's dozens of address blocks would take a tenth of a synth. */
function specJson({ egress, ...rest }: k8s.NetworkPolicySpec): object {
  const rules = egress?.map(({ to, ports }) => ({
    ...k8s.toJson_NetworkPolicyEgressRule({ ports }),
    ...(to && { to }),
  }));
  return { ...(rules && { egress: rules }), ...k8s.toJson_NetworkPolicySpec(rest) };
}

type NamedRule<Rule> = readonly [setting: string, rule: Rule];
type EgressRule = NamedRule<k8s.NetworkPolicyEgressRule>;

const OWN_PODS: k8s.NetworkPolicyPeer = { podSelector: {} };
const EVERYTHING = { 4: '0.0.0.0/0', 6: '::/0' } as const;

function ingressRules({ allowedIngress }: CallerSettings): NamedRule<k8s.NetworkPolicyIngressRule>[] {
  return [
    ['namespace', { from: [OWN_PODS] }],
    ...allowedIngress.map(({ name, namespace, podLabels, ports }): NamedRule<k8s.NetworkPolicyIngressRule> => [
      `allowedIngress:${name}`,
      { from: [podsOf(namespace, podLabels)], ports: ports?.map(policyPort) },
    ]),
  ];
}

function egressRules(
  { dns, deniedEgress, allowedEgress, egressToNamespaces }: CallerSettings,
  { cluster, keys }: CallerProps['naming'],
): EgressRule[] {
  // kube-router before 1.3 lets an egress rule override the ingress policies of a pod that the same policy selects.
  const unguarded = { matchExpressions: [{ key: keys.network, operator: 'NotIn', values: ['proxy', 'service'] }] };
  return [
    ['namespace', { to: [cluster.ipFamilies ? { podSelector: unguarded } : OWN_PODS] }],
    ...dnsRules(dns, cluster.dns),
    ...ruleTo('internet', internet(deniedEgress, cluster.ipFamilies)),
    ...exceptionRules('allowedEgress', allowedEgress),
    ...egressToNamespaces.flatMap(({ name, namespace, podLabels, ports }) =>
      ruleTo(`allowedEgress:${name}`, [podsOf(namespace, podLabels)], ports?.map(policyPort)),
    ),
  ];
}

function exceptionRules(setting: string, exceptions: readonly EgressException[]): EgressRule[] {
  return exceptions.map(({ name, cidr, ports }) => [
    `${setting}:${name}`,
    { to: blocks([cidr]), ports: ports?.map(policyPort) },
  ]);
}

/** The rules with the address blocks of one family. Those that name no address go with IPv4. */
function rulesOfFamily(rules: readonly EgressRule[], family: Family): EgressRule[] {
  const isOwn = ({ ipBlock }: k8s.NetworkPolicyPeer): boolean =>
    (ipBlock?.cidr.includes(':') ?? false) === (family === 6);
  return rules.flatMap(([setting, rule]): EgressRule[] =>
    rule.to ? ruleTo(setting, rule.to.filter(isOwn), rule.ports) : family === 4 ? [[setting, rule]] : [],
  );
}

function dnsRules(
  dns: CallerSettings['dns'],
  { namespace, podLabels, port, nodeCaches }: ClusterSettings['dns'],
): EgressRule[] {
  // A policy sees the port of the DNS pod, and not that of its Service.
  if (typeof dns !== 'string') return ruleTo('dns:ranges', blocks(dns), dnsPorts(53, port));
  const pods = podLabels.map((labels) => podsOf(namespace, labels));
  const toPods = ruleTo('dns:cluster', pods, dnsPorts(port));
  if (dns === 'any') return [['dns:any', { ports: dnsPorts(53) }], ...(port === 53 ? [] : toPods)];
  return [...toPods, ...ruleTo('dns:cache', blocks(nodeCaches), dnsPorts(53))];
}

function dnsPorts(...ports: number[]): k8s.NetworkPolicyPort[] {
  return [...new Set(ports)].flatMap((port) => [
    policyPort({ protocol: 'UDP', first: port, last: port }),
    tcpPort(port),
  ]);
}

function internet(denied: readonly string[], families: readonly Family[] | undefined): k8s.NetworkPolicyPeer[] {
  // Plugins differ in whether an `except` outranks another rule, so each block that remains is written out.
  if (families) return families.flatMap((family) => blocksOutside(denied, family));
  // The form that a hammerkit server writes. An `except` must be a strict subset of its block, so a family that is
  // denied whole gets no block.
  return Object.values(EVERYTHING)
    .filter((cidr) => !denied.includes(cidr))
    .map((cidr) => {
      const except = denied.filter((range) => range.includes(':') === cidr.includes(':'));
      return { ipBlock: { cidr, ...(except.length > 0 && { except }) } };
    });
}

/** Most callers deny the same ranges, and working out the rest is slow. */
const knownBlocks = new Map<string, k8s.NetworkPolicyPeer[]>();

function blocksOutside(denied: readonly string[], family: Family): k8s.NetworkPolicyPeer[] {
  const key = `${family} ${denied.join()}`;
  const peers = knownBlocks.get(key) ?? blocks(complement(cidrOf(EVERYTHING[family]), denied.map(cidrOf)));
  knownBlocks.set(key, peers);
  return peers;
}

function ruleTo(setting: string, to: k8s.NetworkPolicyPeer[], ports?: k8s.NetworkPolicyPort[]): EgressRule[] {
  return to.length > 0 ? [[setting, { to, ports }]] : [];
}

function blocks(ranges: readonly string[]): k8s.NetworkPolicyPeer[] {
  return ranges.map((cidr) => ({ ipBlock: { cidr } }));
}
