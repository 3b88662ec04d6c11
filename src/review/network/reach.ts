// Every connection that a set of manifests allows. An ipBlock matches outside addresses only.
import { groupBy, remembered } from '../../core/collections.js';
import { InputError } from '../../core/errors.js';
import { at } from '../../core/fields.js';
import { NAMESPACE_NAME } from '../../core/labels.js';
import { compareText } from '../../core/text.js';
import { isCustomKind, labelsOf, type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import type { Labels } from '../../manifests/pod.js';
import { type ManifestPod, podOf, podsIn } from '../../manifests/workloads.js';
import { type AddressArea, grantsOf, resolvePorts, subtractAreas } from './grants.js';
import { intersect, type Interval, union } from './intervals.js';
import {
  type Direction,
  isUnmodelledPolicy,
  nameRefusal,
  type PodPeer,
  type Policy,
  readPolicies,
  type Rule,
} from './policy.js';
import type { Ports } from './ports.js';
import { matches } from './selector.js';

export interface WorkloadPeer {
  /** `namespace/name` */
  readonly workload: string;
  readonly kind: string;
}

export type Peer = WorkloadPeer | { readonly range: Interval };

export interface Connection {
  readonly from: Peer;
  readonly to: Peer;
  readonly ports: Ports;
}

export interface Reach {
  readonly connections: Connection[];
  readonly warnings: string[];
}

interface Endpoint extends ManifestPod, Record<Direction, readonly Rule[]> {
  readonly namespaceLabels: Labels;
}

export function reach(manifests: readonly Manifest[]): Reach {
  const policies = readPolicies(manifests);
  checkPolicies(policies);
  const endpoints = endpointsOf(manifests, policies);
  const groups = groupBy(endpoints, ({ namespace, owner }) => `${namespace}/${owner.name} ${owner.kind}`);
  const workloads = [...groups]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, pods]) => ({
      pods,
      peer: { workload: `${pods[0].namespace}/${pods[0].owner.name}`, kind: pods[0].owner.kind },
    }));

  const connections = workloads.flatMap(({ peer, pods }): Connection[] => [
    ...outside(pods, 'ingress').map(({ range, ports }) => ({ from: { range }, to: peer, ports })),
    ...workloads.flatMap((target) => {
      if (target.peer === peer) return [];
      const ports = union(...pods.flatMap((from) => target.pods.map((to) => between(from, to))));
      return ports.length > 0 ? [{ from: peer, to: target.peer, ports }] : [];
    }),
    ...outside(pods, 'egress').map(({ range, ports }) => ({ from: peer, to: { range }, ports })),
  ]);
  return { connections, warnings: warningsOf(manifests, policies, endpoints) };
}

function checkPolicies(policies: readonly Policy[]): void {
  const problems = policies.flatMap(({ manifest, refusal = nameRefusal(manifest) }) => {
    const message = `the API server would refuse NetworkPolicy ${manifest.name}: ${refusal}`;
    return refusal ? [{ place: manifest.place, message }] : [];
  });
  if (problems.length > 0) throw new InputError(problems);
}

function byIdentity(policies: readonly Policy[]): [Policy, ...Policy[]][] {
  return [
    ...groupBy(
      policies,
      ({ manifest }) => `${manifest.namespace ?? 'default'}/${manifest.name || manifest.place}`,
    ).values(),
  ];
}

function endpointsOf(manifests: readonly Manifest[], policies: readonly Policy[]): Endpoint[] {
  const applied = byIdentity(policies).flatMap((copies) => copies.slice(-1));
  const byNamespace = groupBy(applied, ({ manifest }) => manifest.namespace ?? 'default');
  const namespaces = new Map(ofType(manifests, TYPES.namespace).map((each) => [each.name, labelsOf(each)]));
  return podsIn(manifests).map((pod) => {
    const rules = (direction: Direction): Rule[] =>
      grantsOf(byNamespace.get(pod.namespace) ?? [], pod.labels, direction).map(({ rule }) => rule);
    const namespaceLabels = remembered(namespaces, pod.namespace, () => new Map<string, string>());
    namespaceLabels.set(NAMESPACE_NAME, pod.namespace);
    return { ...pod, namespaceLabels, ingress: rules('ingress'), egress: rules('egress') };
  });
}

function between(from: Endpoint, to: Endpoint): Ports {
  const allowed = (own: Endpoint, direction: Direction, other: Endpoint): Ports => {
    const selects = ({ namespaces, pods }: PodPeer): boolean =>
      (namespaces ? matches(namespaces, other.namespaceLabels) : own.namespace === other.namespace) &&
      matches(pods, other.labels);
    const rules = own[direction].filter(({ peers }) => peers.some(selects));
    return union(...rules.flatMap(({ ports, namedPorts }) => [ports, resolvePorts(namedPorts, to)]));
  };
  const sent = allowed(from, 'egress', to);
  return sent.length > 0 ? intersect(sent, allowed(to, 'ingress', from)) : sent;
}

function outside(pods: readonly Endpoint[], direction: Direction): { range: Interval; ports: Ports }[] {
  const areas = pods.flatMap((pod) =>
    pod[direction].map(({ addresses, ports, namedPorts }): AddressArea => {
      // A name belongs to the port of the pod that is reached, and an outside address has none.
      return { addresses, ports: direction === 'ingress' ? union(ports, resolvePorts(namedPorts, pod)) : ports };
    }),
  );
  return subtractAreas(areas, [])
    .flatMap(({ addresses, ports }) => addresses.map((range) => ({ range, ports })))
    .sort((a, b) => (a.range[0] < b.range[0] ? -1 : 1));
}

function warningsOf(
  manifests: readonly Manifest[],
  policies: readonly Policy[],
  pods: readonly ManifestPod[],
): string[] {
  const about = ({ place, kind, name }: Manifest, text: string): string => `${place} ${kind} ${name} ${text}`;
  return [
    ...manifests
      .filter(isUnmodelledPolicy)
      .map((each) => about(each, `(${each.apiVersion}) is not modelled; the answer is as if it were not there`)),
    ...policies.flatMap(({ manifest, unknownFields }) =>
      unknownFields.map((path) => about(manifest, `has the unknown field ${path}, which the API server drops`)),
    ),
    ...byIdentity(policies)
      .flatMap((copies) => copies.slice(0, -1))
      .map(({ manifest }) => about(manifest, 'is replaced by a later one of the same name')),
    ...pods
      .filter(({ spec }) => at(spec, 'hostNetwork') === true)
      .map(({ manifest }) => about(manifest, "uses the host's network, where most plugins apply no policy")),
    ...[...groupBy(manifests.filter(mayMakePods), ({ type }) => type).values()].map(([first, ...others]) => {
      const more = others.length > 0 ? `, with ${others.length} more,` : '';
      return about(first, `(${first.apiVersion})${more} is of a custom kind; any pods that it makes are not listed`);
    }),
    ...(pods.length > 0 ? [] : ['there are no workloads, so there is no connection to list; add them to the folder']),
  ];
}

/** Common custom kinds that make no pods beside them. */
const PODLESS =
  /^(?:App(?:lication|licationSet|Project)\.argoproj\.io|(?:\w+Monitor|PrometheusRule)\.monitoring\.coreos\.com|\w+\.(?:bitnami\.com|cert-manager\.io|external-secrets\.io|route\.openshift\.io))$/;

/** Whether an object has no pod template, and its controller may make pods all the same. */
function mayMakePods(manifest: Manifest): boolean {
  return isCustomKind(manifest) && !podOf(manifest) && !PODLESS.test(manifest.type) && !isUnmodelledPolicy(manifest);
}
