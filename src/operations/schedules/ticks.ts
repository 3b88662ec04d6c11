// The Jobs that schedules have made. They carry no run's label, so nothing that reads runs sees them.
import { groupBy } from '../../core/group.js';
import type { LabelKeys } from '../../core/labels.js';
import type { Client } from '../../kube/client.js';
import { type JobQuery, oldestFirst, readTasks, runKey, type TaskObjects } from '../runs/read.js';

/** By the `runKey` of their schedule, oldest first. */
export async function readTicks(
  cluster: Client,
  keys: LabelKeys,
  query: JobQuery & { readonly schedule?: string },
): Promise<Map<string, TaskObjects[]>> {
  const selector = `${keys.managed}=true,${keys.schedule}${query.schedule === undefined ? '' : `=${query.schedule}`}`;
  const ticks = (await readTasks(cluster, query, selector)).sort((a, b) => oldestFirst(a.job, b.job));
  return groupBy(ticks, ({ job: { metadata } }) => runKey(metadata.namespace, metadata.labels?.[keys.schedule]));
}
