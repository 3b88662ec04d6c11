// The keys of paddock.yaml that say what the cluster is like. A platform is a set of values for the others.
import type * as z from 'zod';
import type { EgressException } from '../../config/model.js';
import type { Family } from '../cidr.js';
import type { TextMap } from '../text.js';
import { dnsLabel, entryName, labelKey, labelValue } from './names.js';
import { ports, range, ranges } from './network.js';
import { list, mapOf, object, oneOf, unlessEmpty } from './shapes.js';
import { integer } from './values.js';

const labels = mapOf(labelKey, labelValue);
const someLabels = labels.refine(
  (map) => Object.keys(map).length > 0,
  'is empty, and so would select every pod; name a label',
);

const clusterDns = object({
  namespace: dnsLabel.optional().describe('The namespace of the DNS pods; kube-system'),
  podLabels: list(someLabels, 10)
    .min(1, 'is empty; name the labels of the DNS pods')
    .optional()
    .describe('The labels of each sort of DNS pod; k8s-app: kube-dns'),
  port: integer(1, 65_535).optional().describe('The port on which those pods listen; 53'),
  nodeCaches: unlessEmpty(ranges).describe('Ranges at which a node itself answers lookups'),
});

const endpoint = object({
  cidr: range.describe('Where it answers'),
  ports: ports.describe('80, or 988/TCP'),
});

const workloadIdentity = object({
  endpoints: unlessEmpty(mapOf(entryName, endpoint)).describe(
    'What a task with an account may reach, and no other pod',
  ),
  podLabels: unlessEmpty(labels).describe('More labels for the pod of a task with an account'),
});

export const clusterFields = {
  platform: oneOf('eks', 'gke', 'aks', 'openshift', 'k3s')
    .optional()
    .describe('Fills in the settings of the cluster that are left out'),
  ipFamilies: list(oneOf('IPv4', 'IPv6'), 2)
    .min(1, 'is empty; write [IPv4], [IPv6] or both')
    .optional()
    .describe("The pods' families, the primary one first; [IPv4]"),
  policyForm: oneOf('paddock', 'hammerkit')
    .optional()
    .describe('With hammerkit, the policies are exactly those that a hammerkit server writes; paddock'),
  clusterDns: unlessEmpty(clusterDns).describe('Where pods look names up'),
  clusterRanges: unlessEmpty(ranges).describe(
    'Ranges of the cluster and its cloud, denied to every caller beside deniedEgress',
  ),
  workloadIdentity: unlessEmpty(workloadIdentity).describe("What a caller's accounts need"),
  userIds: oneOf('fixed', 'assigned')
    .optional()
    .describe('Whether Paddock names user ids, or the cluster assigns them; fixed'),
  maxJobNameLength: integer(13, 63).optional().describe('Refuses a task whose Job would have a longer name; 63'),
  lockTopologyKey: labelKey.optional().describe('A label that has one value on all nodes; kubernetes.io/os'),
};

export type ClusterInput = z.output<z.ZodObject<typeof clusterFields>>;

/** What the cluster is like: the settings of `platform`, with those that paddock.yaml gives itself. */
export interface ClusterSettings {
  /** For `doctor` to compare. No construct may go by it. */
  readonly platform?: string;
  /** The primary one first. Unset under `policyForm: hammerkit`, whose policies speak of both at once, with `except`. */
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
