// Each kind that Paddock writes or reads. Each is a value of its own, so that the pruner's bundle holds only those it uses.
import type { Application, ApplicationSet } from './argocd-objects.js';
import type * as api from './api-objects.js';

/** Where the API serves a kind, and the type in which Paddock reads it. */
export interface Kind<Shape = api.ApiObject> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  /** JSON pointers to what git sets once, such as what the API server refuses to change. */
  readonly setOnce?: readonly string[];
  /** Never set: it only carries the type. */
  readonly shape?: Shape;
}

/* @__NO_SIDE_EFFECTS__ */
export function kindNamed<Shape>(apiVersion: string, kind: string, setOnce?: readonly string[]): Kind<Shape> {
  return { apiVersion, kind, plural: `${kind.toLowerCase().replace(/s$/, 'se').replace(/y$/, 'ie')}s`, setOnce };
}

export const ACCOUNTS: Kind = kindNamed('v1', 'ServiceAccount');
export const CLAIMS: Kind<api.Claim> = kindNamed('v1', 'PersistentVolumeClaim', ['/spec']);
export const CONFIG_MAPS: Kind<api.ConfigMap> = kindNamed('v1', 'ConfigMap');
export const EVENTS: Kind<api.Event> = kindNamed('v1', 'Event');
export const LIMIT_RANGES: Kind = kindNamed('v1', 'LimitRange');
export const NAMESPACES: Kind = kindNamed('v1', 'Namespace');
export const NODES: Kind<api.Node> = kindNamed('v1', 'Node');
export const PODS: Kind<api.Pod> = kindNamed('v1', 'Pod');
export const QUOTAS: Kind<api.ResourceQuota> = kindNamed('v1', 'ResourceQuota');
export const SECRETS: Kind<api.Secret> = kindNamed('v1', 'Secret');
export const SERVICES: Kind<api.KubeService> = kindNamed('v1', 'Service');

export const DEPLOYMENTS: Kind<api.Deployment> = kindNamed('apps/v1', 'Deployment');
export const CRON_JOBS: Kind<api.CronJob> = kindNamed('batch/v1', 'CronJob');
export const JOBS: Kind<api.Job> = kindNamed('batch/v1', 'Job', [
  '/spec/template',
  '/spec/podFailurePolicy',
  // A cancel takes the retries away, and self-heal must not give them back.
  '/spec/backoffLimit',
  // Of a task with `if` or `when`. The Job that a cancel puts in its place has none of them.
  '/spec/completionMode',
  '/spec/completions',
  '/spec/successPolicy',
  '/spec/backoffLimitPerIndex',
  '/spec/maxFailedIndexes',
]);
export const LEASES: Kind<api.Lease> = kindNamed('coordination.k8s.io/v1', 'Lease');
export const NETWORK_POLICIES: Kind = kindNamed('networking.k8s.io/v1', 'NetworkPolicy');
export const LOCAL_QUEUES: Kind = kindNamed('kueue.x-k8s.io/v1beta2', 'LocalQueue');
export const PROMETHEUS_RULES: Kind = kindNamed('monitoring.coreos.com/v1', 'PrometheusRule');
export const STORAGE_CLASSES: Kind<api.StorageClass> = kindNamed('storage.k8s.io/v1', 'StorageClass');

export const ACCESS_REVIEWS: Kind<api.AccessReview> = kindNamed('authorization.k8s.io/v1', 'SubjectAccessReview');
export const CLUSTER_ROLES: Kind = kindNamed('rbac.authorization.k8s.io/v1', 'ClusterRole');
export const CLUSTER_ROLE_BINDINGS: Kind = kindNamed('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding');
export const ROLES: Kind = kindNamed('rbac.authorization.k8s.io/v1', 'Role');
export const ROLE_BINDINGS: Kind = kindNamed('rbac.authorization.k8s.io/v1', 'RoleBinding');

const ADMISSION = 'admissionregistration.k8s.io/v1';
export const ADMISSION_POLICIES: Kind = kindNamed(ADMISSION, 'ValidatingAdmissionPolicy');
export const ADMISSION_BINDINGS: Kind = kindNamed(ADMISSION, 'ValidatingAdmissionPolicyBinding');

export const APPLICATIONS: Kind<Application> = kindNamed('argoproj.io/v1alpha1', 'Application');
export const APPLICATION_SETS: Kind<ApplicationSet> = kindNamed('argoproj.io/v1alpha1', 'ApplicationSet');
export const PROJECTS: Kind = kindNamed('argoproj.io/v1alpha1', 'AppProject');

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
