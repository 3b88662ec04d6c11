// Whether the canary, each proxy and each shared service is ready, and why not.
import type { Deployment, Event, Pod } from '../../core/api-objects.js';
import { groupBy } from '../../core/collections.js';
import { SERVICE_PREFIX } from '../../core/containers.js';
import { DEPLOYMENTS, PODS } from '../../core/kinds.js';
import type { LabelKeys } from '../../core/labels.js';
import { parseTime } from '../../core/time.js';
import { hasLabels } from '../../kube/ownership.js';
import { containersOf, hasRun, isFinished, trueCondition } from '../../kube/tasks.js';
import { helperGateFailure } from '../runs/containers.js';
import { oldestFirst, warningsInNamespacesOf } from '../runs/read.js';
import { type Reason, reasonText } from '../runs/reason.js';
import { podRefusal, serviceReason, whyPodWaits } from '../runs/waiting.js';
import { type Blocker, PATIENCE_SECONDS, type StatusContext } from './check.js';

export interface ServiceStatus {
  readonly caller: string;
  readonly name: string;
  readonly state: 'unsynced' | 'unready' | 'ready';
  readonly reason?: Reason;
}

export interface Helpers {
  readonly services: readonly ServiceStatus[];
  readonly blockers: readonly Blocker[];
}

/** A Deployment that has no ready pod. */
interface Outage {
  readonly deployment: Deployment;
  readonly pod?: Pod;
  readonly reason: Reason;
}

export async function readHelpers(context: StatusContext): Promise<Helpers> {
  const { cluster, installation, callers, managed } = context;
  const { keys, names } = installation;
  const callerOf = new Map(callers.map(({ namespace, name }) => [namespace, name]));
  const titleOf = ({ metadata: { namespace = '', name, labels = {} } }: Deployment): string | undefined => {
    if (namespace === names.systemNamespace) return name === names.canary ? 'the canary' : undefined;
    const caller = callerOf.get(namespace);
    if (caller && labels[keys.service]) return `the service ${caller}/${labels[keys.service]}`;
    return caller && labels[keys.proxy] && `the proxy ${name} of ${caller}`;
  };
  const deployments = (await cluster.list(DEPLOYMENTS, managed)).filter(titleOf);
  const outages = await readOutages(deployments, context);
  const byTitle = new Map(deployments.map((each) => [titleOf(each), each]));

  const services = callers.flatMap(({ name: caller, services: own }) =>
    own.map(({ name }): ServiceStatus => {
      const deployment = byTitle.get(`the service ${caller}/${name}`);
      if (!deployment) {
        return { caller, name, state: 'unsynced', reason: { code: 'not-synced', detail: 'it has no Deployment yet' } };
      }
      const reason = outages.get(deployment)?.reason;
      return { caller, name, state: reason ? 'unready' : 'ready', reason };
    }),
  );
  const blockers = [...outages.values()]
    .filter((outage) => needsPerson(outage, cluster.now(), keys))
    .map((outage) => blockerOf(outage, titleOf(outage.deployment) ?? '', context));
  return { services, blockers };
}

async function readOutages(
  deployments: readonly Deployment[],
  { cluster, installation: { keys }, managed }: StatusContext,
): Promise<Map<Deployment, Outage>> {
  if (deployments.length === 0) return new Map();
  const labelSelector = `${managed.labelSelector},!${keys.run},!${keys.schedule}`;
  const live = (await cluster.list(PODS, { ...managed, labelSelector })).filter((pod) => !isFinished(pod));
  const pods = groupBy(live.sort(oldestFirst), ({ metadata }) => metadata.namespace);
  const isReady = (pod: Pod): boolean => !pod.metadata.deletionTimestamp && trueCondition(pod, 'Ready') !== undefined;
  const down = deployments.flatMap((deployment) => {
    const own = (pods.get(deployment.metadata.namespace) ?? []).filter(({ metadata }) =>
      hasLabels(metadata.labels, deployment.spec.selector.matchLabels ?? {}),
    );
    return own.some(isReady) ? [] : [{ deployment, pod: own.at(-1) }];
  });
  const events = await warningsInNamespacesOf(
    cluster,
    down.flatMap(({ pod }) => pod ?? []),
  );
  return new Map(
    down.map(({ deployment, pod }) => {
      const reason = pod ? whyUnready(pod, events.get(pod.metadata.uid) ?? [], keys) : whyNoPod(deployment);
      return [deployment, { deployment, pod, reason }];
    }),
  );
}

function needsPerson({ deployment: { metadata, status }, pod, reason }: Outage, now: number, keys: LabelKeys): boolean {
  // These are the blockers `secret-missing` and `refused`.
  if (reason.code === 'missing-secret' || (reason.code === 'pod-refused' && metadata.labels?.[keys.service]))
    return false;
  // A pod that keeps crashing may be ready for a moment each time, so the length of its outage says nothing.
  if (reason.code === 'image-pull' || isCrashing(pod)) return true;
  const available = status?.conditions?.find(({ type }) => type === 'Available');
  const since = parseTime(available?.lastTransitionTime ?? metadata.creationTimestamp) ?? now;
  return available?.status !== 'True' && now - since >= PATIENCE_SECONDS;
}

function isCrashing(pod: Pod | undefined): boolean {
  return pod?.status?.containerStatuses?.some(({ state }) => state?.waiting?.reason === 'CrashLoopBackOff') === true;
}

function blockerOf({ deployment, pod, reason }: Outage, title: string, { commands }: StatusContext): Blocker {
  const { namespace, name } = deployment.metadata;
  const look = pod
    ? `${isCrashing(pod) ? 'logs' : 'describe'} pod/${pod.metadata.name}`
    : `describe deployment ${name}`;
  return {
    code: 'helper-down',
    message: `${title} is down, which holds up the tasks that need it (${reasonText(reason)})`,
    next: `${commands.kubectl} -n ${namespace} ${look}`,
  };
}

function whyNoPod(deployment: Deployment): Reason {
  const refusal = trueCondition(deployment, 'ReplicaFailure')?.message;
  return refusal ? podRefusal(refusal) : { code: 'starting', detail: 'it has no pod yet' };
}

function whyUnready(pod: Pod, events: readonly Event[], keys: LabelKeys): Reason {
  if (pod.metadata.deletionTimestamp) return { code: 'starting', detail: 'its previous pod is still terminating' };
  const service = containersOf(pod, SERVICE_PREFIX).find(hasRun);
  const cause = helperGateFailure(pod) ?? whyPodWaits(pod, events, keys) ?? (service && serviceReason(service));
  return cause ?? { code: 'starting', detail: isCrashing(pod) ? 'its pod keeps crashing' : 'its pod is starting' };
}
