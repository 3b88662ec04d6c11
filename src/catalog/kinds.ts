// Each kind that Paddock writes or reads. They are plain values, so that the pruner's bundle holds only those it uses.
import type { Application, ApplicationSet } from '../argocd/objects.js';
import type * as api from '../kube/objects.js';

/** Where the API serves a kind, and the type in which Paddock reads it. */
export interface Kind<Shape = api.ApiObject> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  /** JSON pointers to what the API server refuses to change. */
  readonly immutable?: readonly string[];
  /** Never set: it only carries the type. */
  readonly shape?: Shape;
}

export const ACCOUNTS: Kind = { apiVersion: 'v1', kind: 'ServiceAccount', plural: 'serviceaccounts' };
export const CLAIMS: Kind<api.Claim> = {
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  plural: 'persistentvolumeclaims',
  immutable: ['/spec'],
};
export const CONFIG_MAPS: Kind = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps' };
export const EVENTS: Kind<api.Event> = { apiVersion: 'v1', kind: 'Event', plural: 'events' };
export const LIMIT_RANGES: Kind = { apiVersion: 'v1', kind: 'LimitRange', plural: 'limitranges' };
export const NAMESPACES: Kind = { apiVersion: 'v1', kind: 'Namespace', plural: 'namespaces' };
export const PODS: Kind<api.Pod> = { apiVersion: 'v1', kind: 'Pod', plural: 'pods' };
export const QUOTAS: Kind<api.ResourceQuota> = { apiVersion: 'v1', kind: 'ResourceQuota', plural: 'resourcequotas' };
export const SECRETS: Kind<api.Secret> = { apiVersion: 'v1', kind: 'Secret', plural: 'secrets' };
export const SERVICES: Kind = { apiVersion: 'v1', kind: 'Service', plural: 'services' };

export const DEPLOYMENTS: Kind<api.Deployment> = { apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments' };
export const CRON_JOBS: Kind<api.CronJob> = { apiVersion: 'batch/v1', kind: 'CronJob', plural: 'cronjobs' };
export const JOBS: Kind<api.Job> = {
  apiVersion: 'batch/v1',
  kind: 'Job',
  plural: 'jobs',
  immutable: ['/spec/template', '/spec/podFailurePolicy'],
};
export const LEASES: Kind<api.Lease> = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', plural: 'leases' };
export const NETWORK_POLICIES: Kind = {
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  plural: 'networkpolicies',
};
export const LOCAL_QUEUES: Kind = { apiVersion: 'kueue.x-k8s.io/v1beta2', kind: 'LocalQueue', plural: 'localqueues' };
export const STORAGE_CLASSES: Kind = {
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  plural: 'storageclasses',
};

export const ACCESS_REVIEWS: Kind<api.AccessReview> = {
  apiVersion: 'authorization.k8s.io/v1',
  kind: 'SubjectAccessReview',
  plural: 'subjectaccessreviews',
};
export const CLUSTER_ROLES: Kind = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  plural: 'clusterroles',
};
export const CLUSTER_ROLE_BINDINGS: Kind = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRoleBinding',
  plural: 'clusterrolebindings',
};
export const ROLES: Kind = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', plural: 'roles' };
export const ROLE_BINDINGS: Kind = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'RoleBinding',
  plural: 'rolebindings',
};

export const APPLICATIONS: Kind<Application> = {
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  plural: 'applications',
};
export const APPLICATION_SETS: Kind<ApplicationSet> = {
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'ApplicationSet',
  plural: 'applicationsets',
};
export const PROJECTS: Kind = { apiVersion: 'argoproj.io/v1alpha1', kind: 'AppProject', plural: 'appprojects' };

/** What any object says of its own kind. */
export type TypeMeta = Pick<Kind, 'apiVersion' | 'kind'>;

/** The API group, which is empty for the core kinds. */
export function groupOf({ apiVersion }: TypeMeta): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));
}

/** `Kind.group`, or `Kind` alone in the core group. */
export function typeOf(type: TypeMeta): string {
  const group = groupOf(type);
  return group ? `${type.kind}.${group}` : type.kind;
}
