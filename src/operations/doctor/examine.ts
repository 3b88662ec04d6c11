import type { Config } from '../../config/model.js';
import { messageOf } from '../../core/errors.js';
import { hasStatus } from '../../kube/api-error.js';
import type { Clusters } from '../../kube/kubeconfig.js';
import { checkIpFamilies, checkNodeRanges, checkPodRanges, checkServiceRanges } from './addresses.js';
import { checkAlerts } from './alerts.js';
import { checkArgocdVersion, checkExclusions, checkPolling, checkSyncTimeout } from './argocd.js';
import { type Check, Facts, type Observation, Unchecked } from './check.js';
import { checkDnsCaches, checkDnsPods } from './dns.js';
import { checkClusterQueues, checkKueueSettings } from './kueue.js';
import { checkNetworkPlugin } from './network-plugin.js';
import { checkAutopilot, checkLockTopology, checkPools, checkRuntimeClasses, checkWorkloadIdentity } from './nodes.js';
import { checkKubernetesVersion, checkPlatform } from './platform.js';
import { checkStorageClasses } from './storage.js';

/** In the order of the report. docs/reference/doctor.md lists them. */
export const CHECKS: Readonly<Record<string, Check>> = {
  'kubernetes-version': checkKubernetesVersion,
  platform: checkPlatform,
  'network-plugin': checkNetworkPlugin,
  'ip-families': checkIpFamilies,
  'pod-ranges': checkPodRanges,
  'service-ranges': checkServiceRanges,
  'node-ranges': checkNodeRanges,
  dns: checkDnsPods,
  'dns-caches': checkDnsCaches,
  'workload-identity': checkWorkloadIdentity,
  pools: checkPools,
  'runtime-classes': checkRuntimeClasses,
  'lock-topology': checkLockTopology,
  autopilot: checkAutopilot,
  'storage-classes': checkStorageClasses,
  'cluster-queues': checkClusterQueues,
  'kueue-settings': checkKueueSettings,
  alerts: checkAlerts,
  'argocd-version': checkArgocdVersion,
  'argocd-sync-timeout': checkSyncTimeout,
  'argocd-polling': checkPolling,
  'argocd-exclusions': checkExclusions,
};

export interface Result extends Observation {
  readonly check: string;
  readonly state: 'ok' | 'finding' | 'unchecked';
}

/** Compares the config with the cluster. It only reads, and nothing that Paddock makes. */
export function examine(config: Config, clusters: Clusters): Promise<Result[]> {
  const facts = new Facts(config, clusters);
  return Promise.all(
    Object.entries(CHECKS).map(async ([check, observe]): Promise<Result> => {
      try {
        const { summary, findings } = await observe(facts);
        return { check, state: findings.length > 0 ? 'finding' : 'ok', summary, findings };
      } catch (error) {
        if (!(error instanceof Unchecked) && !hasStatus(error, 403)) throw error;
        return { check, state: 'unchecked', summary: messageOf(error), findings: [] };
      }
    }),
  );
}
