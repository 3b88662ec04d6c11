// Whether each shared service is ready, and why not.
import type { ApiObject, Deployment, Event, Pod } from '../../core/api-objects.js';
import { groupBy } from '../../core/collections.js';
import { SERVICE_PREFIX } from '../../core/containers.js';
import { DEPLOYMENTS, PODS } from '../../core/kinds.js';
import type { LabelKeys } from '../../core/labels.js';
import { containersOf, hasRun, isFinished, trueCondition } from '../../kube/tasks.js';
import { helperGateFailure } from '../runs/containers.js';
import { oldestFirst, runKey, warningsInNamespacesOf } from '../runs/read.js';
import type { Reason } from '../runs/reason.js';
import { podRefusal, serviceReason, whyPodWaits } from '../runs/waiting.js';
import type { StatusContext } from './check.js';

export interface ServiceStatus {
  readonly caller: string;
  readonly name: string;
  readonly state: 'unsynced' | 'unready' | 'ready';
  readonly reason?: Reason;
}

export async function readServices({
  cluster,
  installation,
  callers,
  managed,
}: StatusContext): Promise<ServiceStatus[]> {
  if (callers.every(({ services }) => services.length === 0)) return [];
  const { keys } = installation;
  const options = { ...managed, labelSelector: `${managed.labelSelector},${keys.service}` };
  const keyOf = ({ metadata }: ApiObject): string => runKey(metadata.namespace, metadata.labels?.[keys.service]);
  const deployments = groupBy(await cluster.list(DEPLOYMENTS, options), keyOf);
  const live = (await cluster.list(PODS, options)).filter((pod) => !isFinished(pod)).sort(oldestFirst);
  const pods = groupBy(live, keyOf);
  const events = await warningsInNamespacesOf(
    cluster,
    live.filter((pod) => !trueCondition(pod, 'Ready')),
  );

  return callers.flatMap(({ name: caller, namespace, services }) =>
    services.map(({ name }): ServiceStatus => {
      const key = runKey(namespace, name);
      const [deployment, pod] = [deployments.get(key)?.[0], pods.get(key)?.at(-1)];
      if (!deployment) {
        return { caller, name, state: 'unsynced', reason: { code: 'not-synced', detail: 'it has no Deployment yet' } };
      }
      if (pod && !pod.metadata.deletionTimestamp && trueCondition(pod, 'Ready'))
        return { caller, name, state: 'ready' };
      const reason = pod ? whyUnready(pod, events.get(pod.metadata.uid) ?? [], keys) : whyNoPod(deployment);
      return { caller, name, state: 'unready', reason };
    }),
  );
}

function whyNoPod(deployment: Deployment): Reason {
  const refusal = trueCondition(deployment, 'ReplicaFailure')?.message;
  return refusal ? podRefusal(refusal) : { code: 'starting', detail: 'it has no pod yet' };
}

function whyUnready(pod: Pod, events: readonly Event[], keys: LabelKeys): Reason {
  if (pod.metadata.deletionTimestamp) return { code: 'starting', detail: 'its previous pod is still terminating' };
  const service = containersOf(pod, SERVICE_PREFIX).find(hasRun);
  const cause = helperGateFailure(pod) ?? whyPodWaits(pod, events, keys) ?? (service && serviceReason(service));
  return cause ?? { code: 'starting', detail: 'its pod is starting' };
}
