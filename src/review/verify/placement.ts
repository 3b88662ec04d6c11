// Which kinds Paddock writes in each folder, and which others a program may add there. This is written out apart from
// the generator's table, so that a mistake there shows here.
import { at, textAt } from '../../core/fields.js';
import { groupOf, type TypeMeta, typeOf } from '../../core/kinds.js';
import { isClusterWide } from '../../core/object-kinds.js';
import { isCustomKind, labelOf, type Manifest, syncOptionsOf, TYPES } from '../../manifests/manifest.js';
import { locate, type OutputNames, type Part } from '../../manifests/output.js';
import { isWorkloadType } from '../../manifests/workloads.js';
import { hasKey } from '../fence/recorded.js';
import { isUnmodelledPolicy } from '../network/policy.js';

export const TYPES_OF_PART: Record<Part, readonly string[]> = {
  bootstrap: [TYPES.project, TYPES.application],
  argocd: [TYPES.project, TYPES.application, TYPES.applicationSet],
  platform: [
    TYPES.namespace,
    TYPES.admissionPolicy,
    TYPES.admissionBinding,
    TYPES.clusterRole,
    TYPES.clusterRoleBinding,
    TYPES.role,
    TYPES.roleBinding,
    TYPES.account,
    TYPES.configMap,
    TYPES.service,
    TYPES.deployment,
    TYPES.cronJob,
    TYPES.policy,
    TYPES.prometheusRule,
  ],
  callers: [TYPES.namespace, TYPES.policy, TYPES.quota, TYPES.limitRange, TYPES.account, TYPES.roleBinding],
  shared: [TYPES.claim, TYPES.policy, TYPES.service, TYPES.configMap, TYPES.deployment, TYPES.cronJob],
  // Any kind that is not forbidden there.
  objects: [],
  runs: [TYPES.job, TYPES.claim],
};

/** Why an object does not belong where it is. */
export function misplacement(manifest: Manifest, { names }: OutputNames): string | undefined {
  const { type, apiVersion, name, namespace, file } = manifest;
  const location = locate(file.path);
  if (!location || !TYPES_OF_PART[location.part].includes(type))
    return 'is of a kind that does not belong in this folder';
  if (!/(?:^|\/)v1$|^argoproj\.io\/v1alpha1$/.test(apiVersion)) return `has the unknown apiVersion ${apiVersion}`;
  if (location.part === 'bootstrap' || location.part === 'argocd') return undefined;
  if (type === TYPES.prometheusRule && !syncOptionsOf(manifest).includes('SkipDryRunOnMissingResource=true'))
    return 'lacks SkipDryRunOnMissingResource=true, so a cluster without its kind gets nothing of this folder';

  const home = location.namespace ?? names.systemNamespace;
  if (type === TYPES.namespace && location.part === 'platform' && name === names.handoverNamespace) return undefined;
  if (type === TYPES.namespace) return name === home ? undefined : `is not the namespace of this folder, ${home}`;
  // The pruner's right to read Argo CD's objects is in Argo CD's namespace.
  const isPlatformRbac = location.part === 'platform' && (type === TYPES.role || type === TYPES.roleBinding);
  if (isClusterWide(manifest) || isPlatformRbac || namespace === home) return undefined;
  return `is for the namespace ${namespace ?? '(none)'}, and this folder is for ${home}`;
}

/** Kubernetes' other kinds route traffic, give rights, set limits, or make pods, which are checked as such. */
const INERT = [TYPES.configMap, TYPES.secret, 'PodDisruptionBudget.policy'];
/** Each only describes a choice that a pod, a claim or an Ingress can name. Clusters usually get them outside git. */
const HARMLESS_CLUSTER_WIDE = [
  'DeviceClass.resource.k8s.io',
  'IngressClass.networking.k8s.io',
  'PriorityClass.scheduling.k8s.io',
  'RuntimeClass.node.k8s.io',
  'StorageClass.storage.k8s.io',
  'VolumeAttributesClass.storage.k8s.io',
];
/** A custom kind with such a name is likely to route traffic, give rights, set limits, or have no namespace. */
const ACTIVE_KIND =
  /^Cluster|Ingress|Egress|Gateway|Route|Network|(?:Account|Binding|Endpoints?|Entry|Policy|Quota|Role|Service|Sidecar)$/;
const POD_KEY = /^(?:containers|image|podSpec|podTemplate)$/;

export function mayBeAdded(type: TypeMeta, part: Part): boolean {
  if (part === 'bootstrap' || part === 'argocd') return false;
  if (isClusterWide(type)) return part === 'platform' && HARMLESS_CLUSTER_WIDE.includes(typeOf(type));
  if (!isCustomKind(type)) return INERT.includes(typeOf(type)) || isWorkloadType(typeOf(type));
  // In a project's list, a kind or a group may be a pattern.
  const isOneKind = /^[\w.-]+$/.test(typeOf(type));
  return isOneKind && groupOf(type) !== 'argoproj.io' && !isUnmodelledPolicy(type) && !ACTIVE_KIND.test(type.kind);
}

export function isProxyName(name: string): boolean {
  return /^proxy-.+-[0-9a-f]{10}$/.test(name);
}

/** Whether it is an object that a program may add where it is. Any other is checked as one of Paddock's own. */
export function isAdded(manifest: Manifest, installation: OutputNames): boolean {
  const { type, name, namespace, body, file } = manifest;
  const { names } = installation;
  const location = locate(file.path);
  if (!location || !mayBeAdded(manifest, location.part)) return false;
  if (isClusterWide(manifest)) return true;
  if (namespace !== (location.namespace ?? names.systemNamespace)) return false;
  if (isWorkloadType(type)) return !isOwnWorkload(manifest, location.part, installation);
  // These hold a proxy's configuration and the pruner's program.
  if (type === TYPES.configMap) return location.namespace ? !isProxyName(name) : name !== names.pruner;
  if (type === TYPES.secret) return isEmptySecret(body);
  if (type === TYPES.prometheusRule && location.part === 'platform' && name === names.alerts) return false;
  return !hasKey(body, POD_KEY);
}

/** Whether it stands where Paddock puts a task, a schedule, a proxy, a shared service, the canary or the pruner. */
function isOwnWorkload(manifest: Manifest, part: Part, { keys, names }: OutputNames): boolean {
  const { type, name } = manifest;
  if (!TYPES_OF_PART[part].includes(type)) return false;
  if (part === 'platform') return name === (type === TYPES.cronJob ? names.pruner : names.canary);
  if (type !== TYPES.deployment) return true;
  return isProxyName(name) || [keys.proxy, keys.service].some((key) => labelOf(manifest, key) !== undefined);
}

/** The cluster itself fills a Secret of the token type. */
export function isEmptySecret(body: unknown): boolean {
  const isToken = textAt(body, 'type') === 'kubernetes.io/service-account-token';
  return !isToken && ['data', 'stringData'].every((key) => Object.keys(at(body, key) ?? {}).length === 0);
}
