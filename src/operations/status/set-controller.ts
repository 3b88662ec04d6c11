// Argo CD's ApplicationSet controller. When it stops, the ApplicationSets keep their last status and look healthy.
import type { ApplicationSet } from '../../core/argocd-objects.js';
import { DEPLOYMENTS } from '../../core/kinds.js';
import { unless } from '../../kube/api-error.js';
import { holding } from '../../kube/tasks.js';
import type { Blocker } from './blocker.js';
import type { Survey } from './survey.js';

/** Both Argo CD's own manifests and its Helm chart set this label. */
const SELECTOR = 'app.kubernetes.io/component=applicationset-controller';

/** Nothing where the Deployment is not found or may not be read, since the symptoms are reported too. */
export async function stoppedControllerBlockers({ argocd, installation, commands }: Survey): Promise<Blocker[]> {
  const deployments = await argocd
    .list(DEPLOYMENTS, { namespace: installation.argocd.namespace, labelSelector: SELECTOR })
    .catch(unless(403));
  const [first] = deployments ?? [];
  if (!first || deployments?.some(({ status }) => status?.readyReplicas)) return [];
  const { name } = first.metadata;
  const step = first.spec.replicas === 0 ? `scale deployment ${name} --replicas 1` : `describe deployment ${name}`;
  const message = `Argo CD's ApplicationSet controller is down: ${name} has no ready pod, so no run or caller comes or goes`;
  return [{ code: 'applicationset-controller', message, next: `${commands.argocdKubectl} ${step}` }];
}

export function restartBlocker(symptom: string, { commands }: Survey): Blocker {
  return {
    code: 'applicationset-controller',
    message: `Argo CD's ApplicationSet controller is down or has a stale cache: ${symptom}`,
    next: `${commands.argocdKubectl} rollout restart deployment -l ${SELECTOR}`,
  };
}

/** Whether the controller keeps writing to an Application that is gone. Argo CD 3.4.6 mends that. */
export function writesToDeleted(set: ApplicationSet): boolean {
  return /applications?\.argoproj\.io "[^"]+" not found/i.test(holding(set, 'ErrorOccurred')?.message ?? '');
}
