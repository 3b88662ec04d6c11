// Reads the objects of runs, with no more rights than the view role has.
import pMap from 'p-map';
import { EVENTS, JOBS, PODS } from '../../catalog/kinds.js';
import { groupBy } from '../../core/group.js';
import type { LabelKeys } from '../../core/labels.js';
import { compareText } from '../../core/text.js';
import { type Client, FEW } from '../../kube/client.js';
import type { Workload } from '../../kube/kueue.js';
import type { ApiObject, Event, Job, Pod } from '../../kube/objects.js';
import { readWorkloads } from './queue.js';

export interface TaskObjects {
  readonly job: Job;
  /** Oldest first. Without retries, only the last can have run a step. */
  readonly pods: readonly Pod[];
  /** Warnings about the Job and its pods, oldest first. */
  readonly events: readonly Event[];
  /** Of its last pod, while that waits in Kueue. */
  readonly workload?: Workload;
}

export interface JobQuery {
  /** Unset: all namespaces. */
  readonly namespace?: string;
  /** Whether Events and Workloads are read too. They only improve the reasons. */
  readonly withReasons: boolean;
}

export function runKey(namespace: string | undefined, id: string | undefined): string {
  return `${namespace}/${id}`;
}

/** The tasks that have a Job, by `runKey`. What a server has started is left out. */
export async function readRuns(
  cluster: Client,
  keys: LabelKeys,
  query: JobQuery & { readonly run?: string },
): Promise<Map<string, TaskObjects[]>> {
  const selector = `${keys.managed}=true,${keys.run}${query.run === undefined ? '' : `=${query.run}`}`;
  const tasks = await readTasks(cluster, query, selector, ({ metadata }) => !!metadata.annotations?.[keys.tasks]);
  return groupBy(tasks, ({ job: { metadata } }) => runKey(metadata.namespace, metadata.labels?.[keys.run]));
}

export async function readTasks(
  cluster: Client,
  { namespace, withReasons }: JobQuery,
  labelSelector: string,
  isWanted: (job: Job) => boolean = () => true,
): Promise<TaskObjects[]> {
  // Jobs first: the pods of one that has ended are then seen as they ended.
  const jobs = (await cluster.list(JOBS, { namespace, labelSelector })).filter(isWanted);
  const allPods = jobs.length > 0 ? await cluster.list(PODS, { namespace, labelSelector }) : [];
  const pods = groupBy(allPods.sort(oldestFirst), ({ metadata }) => metadata.ownerReferences?.[0]?.uid);
  const [events, workloads] = withReasons
    ? await Promise.all([
        warningsBeside(
          cluster,
          jobs.filter(({ status }) => !status?.succeeded),
        ),
        readWorkloads(cluster, allPods),
      ])
    : [];

  return jobs.map((job) => {
    const own = pods.get(job.metadata.uid) ?? [];
    const about = [job, ...own].flatMap(({ metadata }) => events?.get(metadata.uid) ?? []);
    about.sort((a, b) => compareText(a.lastTimestamp ?? '', b.lastTimestamp ?? ''));
    return { job, pods: own, events: about, workload: workloads?.get(own.at(-1)?.metadata.uid) };
  });
}

export function oldestFirst(a: ApiObject, b: ApiObject): number {
  return compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp);
}

/** By the uid of what they are about. */
export async function warningsBeside(
  cluster: Client,
  objects: readonly ApiObject[],
): Promise<Map<string | undefined, Event[]>> {
  const namespaces = new Set(objects.map(({ metadata }) => metadata.namespace));
  const lists = await pMap(
    namespaces,
    (namespace) => cluster.list(EVENTS, { namespace, fieldSelector: 'type=Warning' }),
    FEW,
  );
  return groupBy(lists.flat(), ({ involvedObject }) => involvedObject.uid);
}
