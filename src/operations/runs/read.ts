// Reads the objects of runs, with no more rights than the view role has.
import pMap from 'p-map';
import { EVENTS, JOBS, PODS } from '../../catalog/kinds.js';
import { groupBy } from '../../core/group.js';
import type { LabelKeys } from '../../core/labels.js';
import { compareText } from '../../core/text.js';
import { type Client, FEW } from '../../kube/client.js';
import type { Event, Job, Pod } from '../../kube/objects.js';

export interface TaskObjects {
  readonly job: Job;
  /** Oldest first. Without retries, only the last can have run a step. */
  readonly pods: readonly Pod[];
  /** Warnings about the Job and its pods, oldest first. */
  readonly events: readonly Event[];
}

export interface RunQuery {
  /** Unset: all namespaces. */
  readonly namespace?: string;
  readonly run?: string;
  /** They only improve the reasons. */
  readonly withEvents: boolean;
}

export function runKey(namespace: string | undefined, id: string | undefined): string {
  return `${namespace}/${id}`;
}

/** The tasks that have a Job, by `runKey`. What a server has started is left out. */
export async function readRuns(cluster: Client, keys: LabelKeys, query: RunQuery): Promise<Map<string, TaskObjects[]>> {
  const { namespace, run, withEvents } = query;
  const options = { namespace, labelSelector: `${keys.managed}=true,${keys.run}${run === undefined ? '' : `=${run}`}` };
  // Jobs first: the pods of one that has ended are then seen as they ended.
  const jobs = (await cluster.list(JOBS, options)).filter(({ metadata }) => metadata.annotations?.[keys.tasks]);
  const allPods = jobs.length > 0 ? await cluster.list(PODS, options) : [];
  allPods.sort((a, b) => compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp));
  const pods = groupBy(allPods, ({ metadata }) => metadata.ownerReferences?.[0]?.uid);
  const events = withEvents ? await warningsBeside(cluster, jobs) : new Map<string, Event[]>();

  const tasks = jobs.map((job) => {
    const own = pods.get(job.metadata.uid) ?? [];
    const about = [job, ...own].flatMap(({ metadata }) => events.get(metadata.uid) ?? []);
    return { job, pods: own, events: about.sort((a, b) => compareText(a.lastTimestamp ?? '', b.lastTimestamp ?? '')) };
  });
  return groupBy(tasks, ({ job: { metadata } }) => runKey(metadata.namespace, metadata.labels?.[keys.run]));
}

/** By the uid of what they are about. */
async function warningsBeside(cluster: Client, jobs: readonly Job[]): Promise<Map<string | undefined, Event[]>> {
  const namespaces = new Set(jobs.filter(({ status }) => !status?.succeeded).map(({ metadata }) => metadata.namespace));
  const lists = await pMap(
    namespaces,
    (namespace) => cluster.list(EVENTS, { namespace, fieldSelector: 'type=Warning' }),
    FEW,
  );
  return groupBy(lists.flat(), ({ involvedObject }) => involvedObject.uid);
}
