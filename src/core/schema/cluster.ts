// The keys of paddock.yaml that say what the cluster is like. A platform is a set of values for the others.
import type * as z from 'zod';
import type { Family } from '../cidr.js';
import { MAX_NAME } from '../names.js';
import type { TextMap } from '../text.js';
import { optional, required } from './keys.js';
import { dnsLabel, entryName, labelKey, labelValue } from './names.js';
import { ports, range, ranges, type EgressException } from './network.js';
import { list, mapOf, object, oneOf, unlessEmpty } from './shapes.js';
import { integer } from './values.js';

const labels = mapOf(labelKey, labelValue);
const someLabels = labels.refine(
  (map) => Object.keys(map).length > 0,
  'is empty, and so would select every pod; name a label',
);

export const clusterDnsSchema = object({
  namespace: optional(dnsLabel, {
    description: 'The namespace of the DNS pods.',
    example: 'openshift-dns',
    default: 'kube-system',
  }),
  podLabels: optional(list(someLabels, 10).min(1, 'is empty; name the labels of the DNS pods'), {
    description: 'The labels of the DNS pods. Write one map for each kind of DNS pod.',
    example: [{ 'k8s-app': 'coredns' }],
    default: [{ 'k8s-app': 'kube-dns' }],
  }),
  port: optional(integer(1, 65_535), {
    description: 'The port on which the DNS pods listen.',
    example: 5353,
    default: 53,
  }),
  nodeCaches: optional(unlessEmpty(ranges), {
    description: 'The ranges at which a DNS cache on the node answers.',
    example: ['169.254.20.10/32'],
    default: [],
  }),
});

const endpoint = object({
  cidr: required(range, { description: 'The address range of the endpoint.', example: '169.254.170.23/32' }),
  ports: required(ports, { description: 'The ports of the endpoint.', example: [80] }),
});

const workloadIdentity = object({
  endpoints: optional(unlessEmpty(mapOf(entryName, endpoint)), {
    description: 'Endpoints that only tasks with an account may reach, whatever their network.',
    example: { 'pod-identity': { cidr: '169.254.170.23/32', ports: [80] } },
  }),
  podLabels: optional(unlessEmpty(labels), {
    description: 'More labels for the pod of a task with an account.',
    example: { 'azure.workload.identity/use': 'true' },
  }),
});

export const clusterSchema = object({
  platform: optional(oneOf('eks', 'gke', 'aks', 'openshift', 'k3s'), {
    description:
      'Gives values for clusterDns, clusterRanges, workloadIdentity, userIds, maxJobNameLength and lockTopologyKey. What you write yourself wins.',
    example: 'eks',
  }),
  ipFamilies: optional(list(oneOf('IPv4', 'IPv6'), 2).min(1, 'is empty; write [IPv4], [IPv6] or both'), {
    description:
      "The pods' address families, with the primary one first. Pods cannot reach the internet in a family that is left out.",
    example: ['IPv4', 'IPv6'],
    default: ['IPv4'],
  }),
  policyForm: optional(oneOf('paddock', 'hammerkit'), {
    description:
      'With hammerkit, the NetworkPolicies are exactly those that a hammerkit server writes. Some network plugins leave egress open under those policies.',
    example: 'hammerkit',
    default: 'paddock',
  }),
  clusterDns: optional(unlessEmpty(clusterDnsSchema), {
    description: "Where the cluster's DNS answers.",
    example: { nodeCaches: ['169.254.20.10/32'] },
  }),
  clusterRanges: optional(unlessEmpty(ranges), {
    description: 'Pod, Service or node ranges that are not private addresses. They are denied to every caller.',
    example: ['198.51.100.0/24'],
    default: [],
  }),
  workloadIdentity: optional(unlessEmpty(workloadIdentity), {
    description: 'What a task with an account needs in order to get its cloud credentials.',
    example: { podLabels: { 'azure.workload.identity/use': 'true' } },
  }),
  userIds: optional(oneOf('fixed', 'assigned'), {
    description:
      'With assigned, the cluster chooses user ids, and no pod names a user or a group unless its task does.',
    example: 'assigned',
    default: 'fixed',
  }),
  maxJobNameLength: optional(integer(13, MAX_NAME), {
    description: 'A task is refused if its Job would have a longer name.',
    example: 57,
    default: MAX_NAME,
  }),
  lockTopologyKey: optional(labelKey, {
    description:
      'A node label that has the same value on all nodes. Runs that share a claim take turns by an anti-affinity on it.',
    example: 'topology.kubernetes.io/region',
    default: 'kubernetes.io/os',
  }),
});

export type ClusterInput = z.output<typeof clusterSchema>;

/** What the cluster is like: the settings of `platform`, with those that paddock.yaml gives itself. */
export interface ClusterSettings {
  /** Only `doctor` reads it. Constructs must use the other settings. */
  readonly platform?: string;
  /** The primary one first. Unset under `policyForm: hammerkit`, whose policies always cover both families. */
  readonly ipFamilies?: readonly Family[];
  readonly dns: {
    readonly namespace: string;
    readonly podLabels: readonly TextMap[];
    readonly port: number;
    readonly nodeCaches: readonly string[];
  };
  /** Denied to every caller. */
  readonly ranges: readonly string[];
  readonly identityEndpoints: readonly EgressException[];
  readonly identityLabels: TextMap;
  readonly userIds: 'fixed' | 'assigned';
  readonly maxJobNameLength: number;
  readonly lockTopologyKey: string;
}
