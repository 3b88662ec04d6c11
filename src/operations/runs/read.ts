// Reads the objects of runs, with no more rights than the view role has.
import pMap from 'p-map';
import type { ApiObject, Condition, Event, Job, Node, Pod } from '../../core/api-objects.js';
import { groupBy } from '../../core/collections.js';
import { GATE_EXIT } from '../../core/containers.js';
import { EVENTS, JOBS, NODES, PODS } from '../../core/kinds.js';
import type { LabelKeys } from '../../core/labels.js';
import { compareText } from '../../core/text.js';
import { unless } from '../../kube/api-error.js';
import { type Client, REQUESTS_AT_ONCE } from '../../kube/client.js';
import { isQueued, POD_UID, type Workload, WORKLOADS } from '../../kube/kueue.js';
import { isFinished, recordsOutcome } from '../../kube/tasks.js';
import { servicesUsedBy } from '../../manifests/job.js';
import { metadataMap } from '../../manifests/pod.js';
import { gateOf } from './containers.js';

export interface TaskObjects {
  readonly job: Job;
  /** Oldest first. Without retries, only the last can have run a step. */
  readonly pods: readonly Pod[];
  /** The latest pod that only records the outcome of a task with `if` or `when`. It is not among `pods`. */
  readonly recorder?: Pod;
  /** Warnings about the Job and its pods, also those that are gone, oldest first. */
  readonly events: readonly Event[];
  /** Of its last pod, while that waits in Kueue. */
  readonly workload?: Workload;
  /** The `Ready` condition of its last pod's node, where that is not true and may be read. */
  readonly unreadyNode?: Condition;
  /** The pods of its proxy and shared services, once a gate has waited for one in vain. */
  readonly helpers?: readonly Pod[];
}

export interface RunQuery {
  /** Unset: all namespaces. */
  readonly namespace?: string;
  /** Unset: all. */
  readonly id?: string;
  /** Reads the Jobs of schedules instead, each as a task, oldest first. */
  readonly ofSchedules?: boolean;
  /** Whether Events, Workloads, Nodes and helpers are read too. They only improve the reasons. */
  readonly withReasons: boolean;
}

/** A pod's name is its Job's and a hyphen, cut to the first length, and then random letters. */
const POD_NAME = { start: 58, random: 5 };

export function runKey(namespace: string | undefined, id: string | undefined): string {
  return `${namespace}/${id}`;
}

/** The tasks that have a Job, by `runKey`. What a server has started is left out. */
export async function readRuns(cluster: Client, keys: LabelKeys, query: RunQuery): Promise<Map<string, TaskObjects[]>> {
  const { namespace, id, ofSchedules, withReasons } = query;
  const idKey = ofSchedules ? keys.schedule : keys.run;
  const labelSelector = `${keys.managed}=true,${idKey}${id === undefined ? '' : `=${id}`}`;
  // Jobs are listed before pods, so that the pods of a finished Job are seen in their final state.
  const listed = await cluster.list(JOBS, { namespace, labelSelector });
  const jobs = ofSchedules
    ? listed.sort(oldestFirst)
    : listed.filter(({ metadata }) => metadata.annotations?.[keys.tasks]);
  const allPods = jobs.length > 0 ? await cluster.list(PODS, { namespace, labelSelector }) : [];
  const pods = groupBy(allPods.sort(oldestFirst), ({ metadata }) => metadata.ownerReferences?.[0]?.uid);
  const unsuccessful = jobs.filter(({ status }) => !status?.succeeded);
  const [warnings, workloads, nodes, helperPods] = withReasons
    ? await Promise.all([
        warningsInNamespacesOf(cluster, unsuccessful),
        readWorkloads(cluster, allPods),
        readUnreadyNodes(cluster, allPods),
        readHelpers(cluster, allPods, keys),
      ])
    : [];

  // By name, since a pod that is gone has left no uid.
  const podEvents = groupBy(
    [...(warnings?.values() ?? [])].flat().filter(({ involvedObject }) => involvedObject.kind === PODS.kind),
    ({ involvedObject: { namespace: of, name } }) => runKey(of, name?.slice(0, -POD_NAME.random)),
  );

  const tasks = jobs.map((job): TaskObjects => {
    const { uid, name, creationTimestamp } = job.metadata;
    const own = pods.get(uid) ?? [];
    const last = own.at(-1);
    const start =
      job.spec.completionMode === 'Indexed'
        ? `${name.slice(0, POD_NAME.start - '-0-'.length)}-0-`
        : `${name}-`.slice(0, POD_NAME.start);
    const ofPods = podEvents.get(runKey(job.metadata.namespace, start)) ?? [];
    // A Job of the same name may have come before this one.
    const events = [...(warnings?.get(uid) ?? []), ...ofPods.filter((event) => timeOf(event) >= creationTimestamp)];
    events.sort((a, b) => compareText(timeOf(a), timeOf(b)));
    const [workload, unreadyNode] = [workloads?.get(last?.metadata.uid), nodes?.get(last?.spec.nodeName ?? '')];
    const helpers = last && helperPods?.filter((helper) => serves(helper, last, keys));
    const working = own.filter((pod) => !recordsOutcome(pod));
    return { job, pods: working, recorder: own.findLast(recordsOutcome), events, workload, unreadyNode, helpers };
  });
  return groupBy(tasks, ({ job: { metadata } }) => runKey(metadata.namespace, metadata.labels?.[idKey]));
}

async function readHelpers(cluster: Client, pods: readonly Pod[], keys: LabelKeys): Promise<Pod[]> {
  const waited = pods.filter((pod) => gateOf(pod)?.state?.terminated?.exitCode === GATE_EXIT.helperNotReady);
  const namespaces = new Set(waited.map(({ metadata }) => metadata.namespace));
  const labelSelector = `${keys.managed}=true,!${keys.run},!${keys.schedule}`;
  return (
    await pMap(namespaces, (namespace) => cluster.list(PODS, { namespace, labelSelector }), REQUESTS_AT_ONCE)
  ).flat();
}

function serves({ metadata: { namespace, labels = {} } }: Pod, task: Pod, keys: LabelKeys): boolean {
  const isItsProxy = labels[keys.network] === 'proxy' && labels[keys.proxy] === task.metadata.labels?.[keys.proxy];
  const isItsService = servicesUsedBy(metadataMap(task, 'labels'), keys).includes(labels[keys.service] ?? '');
  return namespace === task.metadata.namespace && (isItsProxy || isItsService);
}

/** The scheduler writes Events of the newer form, whose times have fractions of a second. */
function timeOf({ lastTimestamp, series, eventTime }: Event): string {
  return (lastTimestamp ?? series?.lastObservedTime ?? eventTime ?? '').replace(/\.\d+/, '');
}

export function oldestFirst(a: ApiObject, b: ApiObject): number {
  return compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp);
}

/** Warning Events, by the uid of their `involvedObject`. */
export async function warningsInNamespacesOf(
  cluster: Client,
  objects: readonly ApiObject[],
): Promise<Map<string | undefined, Event[]>> {
  const namespaces = new Set(objects.map(({ metadata }) => metadata.namespace));
  const lists = await pMap(
    namespaces,
    (namespace) => cluster.list(EVENTS, { namespace, fieldSelector: 'type=Warning' }),
    REQUESTS_AT_ONCE,
  );
  return groupBy(lists.flat(), ({ involvedObject }) => involvedObject.uid);
}

/** More uids would make a URL that some proxies refuse. */
const MAX_UIDS_IN_SELECTOR = 100;

/** The Workloads of queued pods, by pod uid. A Workload that cannot be read only makes a reason less exact. */
async function readWorkloads(cluster: Client, pods: readonly Pod[]): Promise<Map<string | undefined, Workload>> {
  const read = ([namespace, own]: [string | undefined, Pod[]]): Promise<Workload[] | undefined> => {
    const uids = own.map(({ metadata }) => metadata.uid);
    const labelSelector = uids.length > MAX_UIDS_IN_SELECTOR ? POD_UID : `${POD_UID} in (${uids.join()})`;
    return cluster
      .listAs(WORKLOADS, { namespace, labelSelector }, ({ metadata, status }) => ({ metadata, status }))
      .catch(unless(403, 404));
  };
  const waiting = groupBy(pods.filter(isQueued), ({ metadata }) => metadata.namespace);
  const workloads = (await pMap(waiting, read, REQUESTS_AT_ONCE)).flatMap((list) => list ?? []);
  return new Map(workloads.map((each) => [each.metadata.labels?.[POD_UID], each]));
}

/** Up to so many nodes are read one by one, since a list holds all of the cluster's. */
const MAX_SINGLE_NODE_READS = 10;

/** The `Ready` conditions that are not true, by the node's name. The view role may read no node. */
async function readUnreadyNodes(cluster: Client, pods: readonly Pod[]): Promise<Map<string, Condition>> {
  const names = [...new Set(pods.flatMap((pod) => (isFinished(pod) ? [] : (pod.spec.nodeName ?? []))))];
  const unready = (node: Node | undefined): [string, Condition][] => {
    const ready = node?.status?.conditions?.find(({ type }) => type === 'Ready');
    return node && ready && ready.status !== 'True' ? [[node.metadata.name, ready]] : [];
  };
  const read =
    names.length > MAX_SINGLE_NODE_READS
      ? cluster.listAs(NODES, {}, unready)
      : pMap(names, async (name) => unready(await cluster.get(NODES, { name })), REQUESTS_AT_ONCE);
  return new Map((await read.catch(unless(403)))?.flat());
}
