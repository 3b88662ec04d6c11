import type { PassSettings } from '../core/pruner-settings.js';
import type { Installation } from './model.js';

/** What a pass of the pruner needs of paddock.yaml, whether the CronJob or `paddock prune` runs it. */
export function settingsOf({ name, labelDomain, namespacePrefix, argocd, pruner }: Installation): PassSettings {
  return {
    name,
    labelDomain,
    namespacePrefix,
    argocdNamespace: argocd.namespace,
    argocdNamePrefix: argocd.namePrefix,
    argocdInCluster: argocd.inCluster,
    hasArgocdKubeconfig: pruner.argocdKubeconfig !== undefined,
    graceSeconds: pruner.grace,
    maxDeletes: pruner.maxDeletes,
    dryRun: pruner.dryRun,
  };
}
