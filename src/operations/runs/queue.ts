// What a task waits for in Kueue, which its pod's Workload says.
import pMap from 'p-map';
import { groupBy } from '../../core/collections.js';
import { unless } from '../../kube/api-error.js';
import { type Client, FEW } from '../../kube/client.js';
import { isQueued, MANAGED_BY_KUEUE, POD_UID, type Workload, WORKLOADS } from '../../kube/kueue.js';
import type { Pod } from '../../core/api-objects.js';
import { holding } from '../../kube/tasks.js';
import type { Reason } from './reason.js';

/** More uids would make a URL that some proxies refuse. */
const MOST_SELECTED = 100;

/** Of the pods that wait, by their uids. A Workload that cannot be read only makes a reason less exact. */
export async function readWorkloads(cluster: Client, pods: readonly Pod[]): Promise<Map<string | undefined, Workload>> {
  const read = ([namespace, own]: [string | undefined, Pod[]]): Promise<Workload[] | undefined> => {
    const uids = own.map(({ metadata }) => metadata.uid);
    const labelSelector = uids.length > MOST_SELECTED ? POD_UID : `${POD_UID} in (${uids.join()})`;
    return cluster
      .listAs(WORKLOADS, { namespace, labelSelector }, ({ metadata, status }) => ({ metadata, status }))
      .catch(unless(403, 404));
  };
  const waiting = groupBy(pods.filter(isQueued), ({ metadata }) => metadata.namespace);
  const workloads = (await pMap(waiting, read, FEW)).flatMap((list) => list ?? []);
  return new Map(workloads.map((each) => [each.metadata.labels?.[POD_UID], each]));
}

export function whyQueued({ metadata }: Pod, workload: Workload | undefined): Reason {
  if (!metadata.labels?.[MANAGED_BY_KUEUE]) {
    return { code: 'queue-missing', detail: 'Kueue has not taken its pod on; see paddock doctor' };
  }
  if (!workload) return { code: 'queued', detail: 'no Workload of Kueue can be read for it yet' };
  if (holding(workload, 'Admitted')) return { code: 'starting', detail: 'Kueue has admitted it' };
  const { conditions = [], admissionChecks = [] } = workload.status ?? {};
  const checks = admissionChecks.filter(({ state }) => state !== 'Ready').map(({ name }) => name);
  // Kueue writes no reason for a Workload that is like one which has just not fitted.
  const detail = holding(workload, 'QuotaReserved')
    ? `it has its quota, and waits for the admission checks ${checks.join(', ')}`
    : (conditions.find(({ type }) => type === 'QuotaReserved')?.message ?? 'it waits behind other tasks in Kueue');
  return { code: 'queued', detail };
}
