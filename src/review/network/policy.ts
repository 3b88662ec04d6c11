// A NetworkPolicy with the API's defaults applied.
import { onceForEach, remembered } from '../../core/collections.js';
import { at, textAt } from '../../core/fields.js';
import { NETWORK_POLICIES, type TypeMeta } from '../../core/kinds.js';
import { Recent } from '../../core/recent.js';
import type { Manifest } from '../../manifests/manifest.js';
import { type Addresses, ALL_ADDRESSES, rangeSet } from './addresses.js';
import { subtract, union } from './intervals.js';
import {
  OBJECT_NAME,
  type PeerSpec,
  type PolicySpec,
  policySpec,
  type PortSpec,
  type SelectorSpec,
} from './policy-schema.js';
import { ALL_PORTS, portRange, type Ports, type Protocol } from './ports.js';
import { matchesNothing, requirementsOf, type Selector, selectorOf } from './selector.js';

export const DIRECTIONS = ['egress', 'ingress'] as const;
export type Direction = (typeof DIRECTIONS)[number];

export interface PodPeer {
  /** Unset: the policy's own namespace. */
  readonly namespaces?: Selector;
  readonly pods: Selector;
}

export interface NamedPort {
  readonly protocol: Protocol;
  readonly name: string;
}

export interface Rule {
  readonly direction: Direction;
  readonly index: number;
  /** Its blocks less their holes. */
  readonly addresses: Addresses;
  /** Its blocks with their holes filled. */
  readonly blocks: Addresses;
  /** What one of its blocks leaves out, though another may allow it. */
  readonly holes: Addresses;
  readonly peers: readonly PodPeer[];
  readonly ports: Ports;
  readonly namedPorts: readonly NamedPort[];
}

export interface PolicyRules {
  readonly pods: Selector;
  /** A direction is there only if the policy isolates pods in it. */
  readonly rules: Partial<Record<Direction, readonly Rule[]>>;
  /** Paths of fields that the API server drops. The rules are what is left without them. */
  readonly unknownFields: readonly string[];
  /** Why the API server would refuse the policy, which then has no rules and isolates nothing. */
  readonly refusal?: string;
}

export interface Policy extends PolicyRules {
  readonly manifest: Manifest;
  /** As JSON. */
  readonly spec: string;
  /** Policies with the same id have the same spec. */
  readonly id: number;
}

/** What a rule with no peers, or no policy at all, allows. */
export const EVERYONE = {
  addresses: ALL_ADDRESSES,
  blocks: ALL_ADDRESSES,
  holes: [],
  peers: [{ namespaces: new Map(), pods: new Map() }],
} as const satisfies Partial<Rule>;

/** Most callers have the same policies, so each spec is read once. */
const rulesBySpec = new Recent<Omit<Policy, 'manifest'>>(200_000);
const specText = onceForEach((spec: object) => JSON.stringify(spec));
let specsRead = 0;

export function readPolicies(manifests: readonly Manifest[]): Policy[] {
  return manifests.filter(isPolicy).map((manifest) => {
    const value = at(manifest.body, 'spec');
    const spec = value instanceof Object ? specText(value) : JSON.stringify(value ?? {});
    return {
      manifest,
      ...remembered(rulesBySpec, spec, () => ({ ...readSpec(JSON.parse(spec)), spec, id: specsRead++ })),
    };
  });
}

function isPolicy({ apiVersion, kind }: TypeMeta): boolean {
  return kind === NETWORK_POLICIES.kind && apiVersion === NETWORK_POLICIES.apiVersion;
}

/** Why the API server would refuse a policy for its name. */
export function nameRefusal({ name, body }: Manifest): string | undefined {
  const generated = textAt(body, 'metadata', 'generateName')?.concat('x');
  return OBJECT_NAME.test(name || (generated ?? ''))
    ? undefined
    : 'metadata.name: must be lower-case letters, digits, - and ., and start and end with a letter or digit';
}

/** Takes the unknown fields out of `spec`. */
function readSpec(spec: unknown): PolicyRules {
  const unknownFields: string[] = [];
  for (const issue of policySpec.safeParse(spec).error?.issues ?? []) {
    if (issue.code !== 'unrecognized_keys') continue;
    const owner = issue.path.reduce<unknown>((value, key) => Reflect.get(value as object, key), spec);
    for (const key of issue.keys) {
      Reflect.deleteProperty(owner as object, key);
      unknownFields.push(formatPath([...issue.path, key]));
    }
  }
  const { data, error } = policySpec.safeParse(spec);
  if (data) return { pods: readSelector(data.podSelector), rules: readRules(data), unknownFields };
  const refusal = error.issues.map(({ path, message }) => `${formatPath(path)}: ${message}`).join('; ');
  return { pods: new Map(), rules: {}, unknownFields, refusal };
}

function formatPath(path: readonly PropertyKey[]): string {
  return `spec${path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('')}`;
}

function readRules({ policyTypes, ingress, egress }: PolicySpec): PolicyRules['rules'] {
  const types = policyTypes?.length ? policyTypes : ['Ingress', ...(egress?.length ? ['Egress'] : [])];
  return {
    ...(types.includes('Ingress') && {
      ingress: (ingress ?? []).map((rule, index) => readRule('ingress', index, rule?.from ?? [], rule?.ports ?? [])),
    }),
    ...(types.includes('Egress') && {
      egress: (egress ?? []).map((rule, index) => readRule('egress', index, rule?.to ?? [], rule?.ports ?? [])),
    }),
  };
}

function readRule(direction: Direction, index: number, peers: PeerSpec[], ports: (PortSpec | null)[]): Rule {
  return { direction, index, ...(peers.length > 0 ? readPeers(peers) : EVERYONE), ...readPorts(ports) };
}

function readPeers(peers: PeerSpec[]): Pick<Rule, 'addresses' | 'blocks' | 'holes' | 'peers'> {
  const blocks = peers.flatMap(({ ipBlock }) => ipBlock ?? []);
  const selected = peers
    .filter(({ ipBlock }) => !ipBlock)
    .map(({ podSelector, namespaceSelector }) => ({
      pods: readSelector(podSelector),
      ...(namespaceSelector && { namespaces: readSelector(namespaceSelector) }),
    }));
  return {
    addresses: union(
      ...blocks.map(({ cidr, except }) => subtract(rangeSet(cidr), union(...(except ?? []).map(rangeSet)))),
    ),
    blocks: union(...blocks.map(({ cidr }) => rangeSet(cidr))),
    holes: union(...blocks.flatMap(({ except }) => except ?? []).map(rangeSet)),
    peers: selected.filter(
      ({ pods, namespaces }) => !matchesNothing(pods) && !(namespaces && matchesNothing(namespaces)),
    ),
  };
}

function readPorts(entries: (PortSpec | null)[]): Pick<Rule, 'ports' | 'namedPorts'> {
  const ranges: Ports[] = entries.length > 0 ? [] : [ALL_PORTS];
  const namedPorts: NamedPort[] = [];
  for (const entry of entries) {
    const protocol = entry?.protocol ?? 'TCP';
    if (typeof entry?.port === 'string') namedPorts.push({ protocol, name: entry.port });
    else ranges.push(entry?.port ? portRange(protocol, entry.port, entry.endPort ?? entry.port) : portRange(protocol));
  }
  return { ports: union(...ranges), namedPorts };
}

function readSelector(spec: SelectorSpec | null | undefined): Selector {
  return selectorOf([...requirementsOf(spec?.matchLabels ?? {}), ...(spec?.matchExpressions ?? [])]);
}

const POLICY_GROUPS =
  /(?:^|\.)(?:cilium\.io|projectcalico\.org|antrea\.io|ovn\.org|policy\.networking\.k8s\.io|security\.istio\.io|policy\.linkerd\.io)\//;

/** Whether an object may allow or deny connections in a way that the evaluator knows nothing of. */
export function isUnmodelledPolicy({ apiVersion, kind }: TypeMeta): boolean {
  const isPolicyKind = kind.endsWith('NetworkPolicy') || POLICY_GROUPS.test(apiVersion);
  return isPolicyKind && !isPolicy({ apiVersion, kind });
}
