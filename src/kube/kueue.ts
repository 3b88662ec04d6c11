// What Paddock reads of Kueue.
import { kindNamed, type Kind } from '../core/kinds.js';
import type { TextMap } from '../core/text.js';
import type { ApiObject, Condition, Pod } from '../core/api-objects.js';

export interface LabelSelector {
  readonly matchLabels?: TextMap;
  readonly matchExpressions?: readonly {
    readonly key: string;
    readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
    readonly values?: readonly string[];
  }[];
}

export interface Workload extends ApiObject {
  readonly status?: {
    readonly conditions?: readonly Condition[];
    readonly admissionChecks?: readonly { readonly name: string; readonly state: string }[];
  };
}

export interface ClusterQueue extends ApiObject {
  readonly spec?: {
    /** Unset: no namespace may use it. */
    readonly namespaceSelector?: LabelSelector;
    readonly resourceGroups?: readonly { readonly coveredResources: readonly string[] }[];
  };
  readonly status?: { readonly conditions?: readonly Condition[] };
}

const apiVersion = 'kueue.x-k8s.io/v1beta2';
export const WORKLOADS: Kind<Workload> = kindNamed(apiVersion, 'Workload');
export const CLUSTER_QUEUES: Kind<ClusterQueue> = kindNamed(apiVersion, 'ClusterQueue');

/** Label that Kueue gives a pod which it has taken on. */
export const MANAGED_BY_KUEUE = 'kueue.x-k8s.io/managed';
/** Label on a Workload: the uid of its pod. */
export const POD_UID = 'kueue.x-k8s.io/job-uid';
/** The condition that Kueue gives a pod before it deletes it. */
export const STOPPED_BY_KUEUE = 'TerminationTarget';

export function isQueued({ spec }: Pod): boolean {
  return spec.schedulingGates?.some(({ name }) => name === 'kueue.x-k8s.io/admission') ?? false;
}
