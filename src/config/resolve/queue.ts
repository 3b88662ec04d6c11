import { QUEUE_NAME } from '../../core/labels.js';
import type { Queue } from '../model.js';
import type { Layers } from './layers.js';
import { takesScope } from './pod-usage.js';

export function resolveQueue({ merged: { queue, server, quota = {}, podLabels = {} }, at }: Layers): Queue | undefined {
  if (!queue) return undefined;
  const { clusterQueue, maxWaiting = 100 } = queue;
  if (server)
    at('queue').report("would free the server's pods from the quota, and not queue them; remove one of the two");
  if (QUEUE_NAME in podLabels)
    at('podLabels', QUEUE_NAME).report('would queue the proxies and services too; remove it');
  for (const key of Object.keys(quota).filter((each) => !takesScope(each))) {
    at('quota', key).report(
      'would count the tasks that wait in Kueue, which could then starve a proxy; set it to null, and limit it in the ClusterQueue',
    );
  }
  if (clusterQueue !== undefined) return { clusterQueue, maxWaiting };
  at('queue', 'clusterQueue').report('is missing; add it');
  return undefined;
}
