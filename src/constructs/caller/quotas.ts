import { Construct } from 'constructs';
import { type Content, FOLDERS } from '../../core/folders.js';
import { measuresPods } from '../../config/resolve/pod-quota.js';
import { formatQuantity, millisOf } from '../../core/quantity.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addObject } from '../object.js';
import { quantities } from '../values.js';
import type { CallerProps } from './namespace.js';

/** The caller's quota, the queue of its tasks, and its containers' defaults. */
export class Quotas extends Construct {
  constructor(scope: Construct, id: string, { naming, caller }: CallerProps) {
    super(scope, id);
    const { names } = naming;
    const { quota, defaults } = FOLDERS.callers.holds;
    const named = (name: string, content: Content): k8s.ObjectMeta =>
      metadata(naming, { name, namespace: caller.namespace, content });

    // Tasks that wait in Kueue are pods already. They would fill a quota, so only the ClusterQueue counts what they take.
    const { queue, roomForTasks } = caller;
    const part = (forHelpers: boolean): Record<string, k8s.Quantity> | undefined =>
      quantities(Object.fromEntries(Object.entries(caller.quota).filter(([key]) => measuresPods(key) === forHelpers)));
    const [hard, ofHelpers] = queue ? [part(false), part(true)] : [quantities(caller.quota)];
    if (hard) addObject(this, 'quota', k8s.KubeResourceQuota, { metadata: named(names.quota, quota), spec: { hard } });
    if (ofHelpers) {
      addObject(this, 'helpers', k8s.KubeResourceQuota, {
        metadata: named(names.helpersQuota, quota),
        spec: { hard: ofHelpers, scopes: ['NotTerminating'] },
      });
    }

    // Terminating means pods with a deadline: tasks have one, proxies and services do not.
    const tasks = BigInt(caller.maxRunningTasks + (queue?.maxWaiting ?? 0)) * 1000n;
    const room = roomForTasks?.pods === undefined ? tasks : millisOf(roomForTasks.pods);
    const pods = formatQuantity({ millis: room < tasks ? room : tasks, binary: false });
    addObject(this, 'running', k8s.KubeResourceQuota, {
      metadata: named(names.runningQuota, quota),
      spec: { hard: quantities({ ...roomForTasks, pods }), scopes: ['Terminating'] },
    });

    // The API server fills defaultRequest from default; written out, git and the cluster agree.
    const { requests, limits } = caller.defaultResources;
    const defaultRequest = quantities({ ...limits, ...requests });
    if (defaultRequest) {
      addObject(this, 'defaults', k8s.KubeLimitRange, {
        metadata: named(names.limitRange, defaults),
        spec: { limits: [{ type: 'Container', default: quantities(limits), defaultRequest }] },
      });
    }
  }
}
