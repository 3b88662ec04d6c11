// What a pass knows: its settings, and a snapshot of each namespace. Times are seconds since 1970. Annotations stay
// unparsed, since anyone who can write in the namespace can set them.
import { ArgoNames } from '../core/argocd-names.js';
import type { Kind } from '../core/kinds.js';
import { prunerKeys, type PrunerKeys } from '../core/labels.js';
import { PrunerNames } from '../core/names.js';
import type { PassSettings } from '../core/pruner-settings.js';
import type { TextMap } from '../core/text.js';
import type { Version } from '../kube/client.js';
import type { PodProblem } from '../kube/pod-problem.js';

/** The settings, with the names that follow from them. */
export interface PassContext extends PassSettings {
  readonly keys: PrunerKeys;
  readonly names: PrunerNames;
  readonly argoNames: ArgoNames;
}

export function contextOf(settings: PassSettings): PassContext {
  return {
    ...settings,
    keys: prunerKeys(settings.labelDomain),
    names: new PrunerNames(settings.name),
    argoNames: new ArgoNames(settings.argocdNamePrefix),
  };
}

export interface Item extends Version {
  readonly kind: Kind;
  readonly namespace: string;
  readonly created: number;
  readonly terminating: boolean;
  /** It carries `D/keep`. */
  readonly pinned: boolean;
  readonly run?: string;
  /** The proxy, shared service or schedule that it is a part of. */
  readonly partOf?: { readonly sort: 'proxy' | 'service' | 'schedule'; readonly name: string };
  readonly unwantedSince?: string;
  /** Argo CD has applied it. */
  readonly synced: boolean;
  /** The uids of the objects whose deletion takes this one along. */
  readonly owners: readonly string[];
}

export interface WorkloadItem extends Item {
  /** The claims, ConfigMaps and Secrets that its pods need, each as `keyOf` gives it. */
  readonly uses: readonly string[];
}

export interface PodItem extends WorkloadItem {
  /** The uid of the Job that made it. */
  readonly job?: string;
  readonly managed: boolean;
  readonly started: boolean;
  readonly finished: boolean;
  readonly zonesDiffer: boolean;
  readonly recordsOutcome?: boolean;
  readonly trouble?: PodProblem;
  /** When its status last changed, by the API server's clock. */
  readonly reportedAt?: number;
}

export interface JobItem extends WorkloadItem {
  /** Nothing has ended, stopped or suspended it, and it is yet to make its first attempt or a retry. */
  readonly open: boolean;
  /** It has failed by itself, and was not stopped by the pruner or a cancel. */
  readonly failed: boolean;
  readonly failedAttempts: number;
  /** It comes from git, and not from a server. */
  readonly ofPaddock: boolean;
  readonly noted?: PodProblem;
  /** Set where the last attempt to make its pod was refused by one of the installation's admission policies. */
  readonly refusal?: { readonly message: string; readonly at: number };
  /** A cancel made it to take the name of a task's Job, and Argo CD has not adopted it. */
  readonly placeholder: boolean;
}

export interface ClaimItem extends Item {
  readonly kept: boolean;
  readonly keepFor?: string;
  readonly expires?: string;
  readonly size?: string;
  readonly storageClass?: string;
}

export interface LeaseItem extends Item {
  readonly freshUntil: number;
}

/** From the Namespace object, which only git and the cluster's administrators can write. */
export interface NamespaceItem {
  readonly namespace: string;
  /** The caller's. */
  readonly name?: string;
  readonly pinned: boolean;
  readonly hasServer: boolean;
  /** The Application that Argo CD last synced the Namespace from. */
  readonly syncedBy?: string;
  readonly keepFor?: string;
  /** Infinite where the Namespace does not say, as is `maxPending`. */
  readonly maxTaskDuration: number;
  readonly maxPending: number;
}

export interface Snapshot {
  readonly caller: NamespaceItem;
  /** All of the namespace, whoever made them, as are `jobs`, `deployments` and `claims`. */
  readonly pods: readonly PodItem[];
  readonly jobs: readonly JobItem[];
  readonly deployments: readonly WorkloadItem[];
  readonly claims: readonly ClaimItem[];
  /** Those with `D/run`. `others` and `policies` hold at least those of a run, a proxy or a service. */
  readonly leases: readonly LeaseItem[];
  /** Of the remaining pruned kinds, such as Services. */
  readonly others: readonly Item[];
  readonly policies: readonly Item[];
  /** Set where the caller has a server, and `others` lacks its Secrets. */
  readonly secretsRefusal?: Error;
  /** The limits of each ResourceQuota. */
  readonly quotas: readonly TextMap[];
}

/** Names an object within its namespace. */
export function keyOf({ kind, name }: { kind: Kind; name: string }): string {
  return `${kind.kind}/${name}`;
}

export function workloadsOf({ jobs, deployments, pods }: Snapshot): WorkloadItem[] {
  return [...jobs, ...deployments, ...pods];
}

export function usedBy(workloads: readonly WorkloadItem[]): Set<string> {
  return new Set(workloads.flatMap(({ uses }) => uses));
}
