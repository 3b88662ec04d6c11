// With `queue`, no quota bounds what tasks take, so each must wait in Kueue.
import { at } from '../../core/fields.js';
import { QUEUE_NAME } from '../../core/labels.js';
import { localQueueName } from '../../core/names.js';
import { jobsOf } from '../fence/tasks.js';
import { ofType, TYPES } from '../../manifests/manifest.js';
import { ceilingsOf } from '../../manifests/recorded.js';
import { podsIn } from '../network/workloads.js';
import { breachAt, breachesAt, type Finding } from './findings.js';
import { differs } from './known.js';
import type { Scope } from './scope.js';

const ADMISSION = [{ name: 'kueue.x-k8s.io/admission' }];

export function verifyQueue({ caller, installation, folder }: Scope): Finding[] {
  const [jobs, localQueues] = [jobsOf(caller), ofType(caller.manifests, TYPES.localQueue)];
  const queue = caller.namespaceObject && ceilingsOf(caller.namespaceObject, installation.keys)?.queue;
  // One named `default` makes Kueue label the Jobs.
  const name = queue && localQueueName(queue.clusterQueue);
  const strays = localQueues
    .filter((each) => each.name !== name)
    .map((each) => breachAt('ceilings', each, "it is not the LocalQueue of the caller's queue"));
  if (!queue) return strays;

  const { clusterQueue } = queue;
  const own = localQueues.find((each) => each.name === name);
  const summary = `the ClusterQueue ${clusterQueue}, which is not in the repository, bounds what tasks take in place of the quota`;
  return [
    ...strays,
    ...(own
      ? breachesAt('ceilings', own, differs('its spec', at(own.body, 'spec'), { clusterQueue }))
      : [{ guarantee: 'delivery' as const, witness: `the LocalQueue ${name} is missing`, place: folder }]),
    ...podsIn(jobs).flatMap(({ manifest, labels, spec }) =>
      breachesAt('ceilings', manifest, [
        ...differs(`its pod's label ${QUEUE_NAME}`, labels.get(QUEUE_NAME), name),
        ...differs("its pod's list of schedulingGates", at(spec, 'schedulingGates'), ADMISSION),
      ]),
    ),
    { guarantee: 'ceilings', setting: 'queue', summary },
  ];
}
