// Which kinds Paddock writes in which folder. It is written out apart from the catalog's table, so that a mistake
// there shows here.
import { isClusterWide } from '../core/object-kinds.js';
import { type Manifest, TYPES } from './manifest.js';
import { type OutputNames, locate, type Part } from './output.js';

export const TYPES_OF_PART: Record<Part, readonly string[]> = {
  bootstrap: [TYPES.project, TYPES.application],
  argocd: [TYPES.project, TYPES.application, TYPES.applicationSet],
  platform: [
    TYPES.namespace,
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

  const home = location.namespace ?? names.systemNamespace;
  if (type === TYPES.namespace) return name === home ? undefined : `is not the namespace of this folder, ${home}`;
  // The pruner's right to read Argo CD's objects is in Argo CD's namespace.
  const isPlatformRbac = location.part === 'platform' && (type === TYPES.role || type === TYPES.roleBinding);
  if (isClusterWide(manifest) || isPlatformRbac || namespace === home) return undefined;
  return `is for the namespace ${namespace ?? '(none)'}, and this folder is for ${home}`;
}
