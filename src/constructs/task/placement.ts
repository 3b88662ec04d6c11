// A task pod's labels, and the affinities that go by them.
import { QUEUE_NAME } from '../../core/labels.js';
import { localQueueName, volumeScopeLabel, workspaceLabel } from '../../core/names.js';
import type { TextMap } from '../../core/text.js';
import type { k8s } from '../k8s.js';
import { proxyOf, type TaskProps } from './props.js';
import { isOnUsersClaim, laterClaims } from './volumes.js';

export function runLabels({ installation: { keys }, run, task }: TaskProps): TextMap {
  // The pruner would take a Job with a run's label, and no run in git, for an orphan.
  return { [run.timing ? keys.schedule : keys.run]: run.id, [keys.task]: task.name };
}

export function podLabels(props: TaskProps): TextMap {
  const { queue } = props.run.caller;
  return {
    ...runLabels(props),
    ...networkLabels(props),
    // Never on the Job: Kueue would then suspend it to preempt, and its steps would run twice.
    ...(queue && { [QUEUE_NAME]: localQueueName(queue.clusterQueue) }),
    ...identityLabels(props),
    ...workspaceLabels(props),
    ...scopeLabels(props),
  };
}

export function networkLabels({ installation: { keys }, task }: TaskProps): TextMap {
  const proxy = proxyOf(task);
  return {
    ...(task.network !== 'open' && { [keys.network]: 'limited' }),
    ...(proxy && { [keys.proxy]: proxy }),
    ...Object.fromEntries(task.uses.map(({ name }) => [keys.uses + name, 'true'])),
  };
}

export function affinity(props: TaskProps): k8s.Affinity | undefined {
  const [workspace, scope] = [workspaceLabels(props), scopeLabels(props)];
  if (!workspace && !scope) return undefined;
  // No other run can mount a run's own claim.
  const locks = [scope, isOnUsersClaim(props) ? workspace : undefined].filter((labels) => labels !== undefined);
  const otherRuns = props.run.timing
    ? undefined
    : [{ key: props.installation.keys.run, operator: 'NotIn', values: [props.run.id] }];
  return {
    // A ReadWriteOnce claim attaches to one node. The first pod may land anywhere, since it matches its own term.
    podAffinity: workspace && {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { labelSelector: { matchLabels: workspace }, topologyKey: 'kubernetes.io/hostname' },
      ],
    },
    // All nodes share this topology, which makes each term a lock across the cluster.
    podAntiAffinity:
      locks.length > 0
        ? {
            requiredDuringSchedulingIgnoredDuringExecution: locks.map((matchLabels) => ({
              labelSelector: { matchLabels, matchExpressions: otherRuns },
              topologyKey: props.installation.cluster.lockTopologyKey,
            })),
          }
        : undefined,
  };
}

function identityLabels({ installation: { keys, cluster }, task: { account } }: TaskProps): TextMap | undefined {
  if (account === undefined) return undefined;
  return { ...cluster.identityLabels, ...(cluster.identityEndpoints.length > 0 && { [keys.account]: account }) };
}

function workspaceLabels({ installation: { keys }, task }: TaskProps): TextMap | undefined {
  return task.workspace && { [keys.workspace]: workspaceLabel(task.workspace.claim) };
}

function scopeLabels({ installation: { keys }, run, task }: TaskProps): TextMap | undefined {
  // A disk is attached to the node of a pod that only names it, too.
  return task.keep.length + laterClaims(task, run).length > 0
    ? { [keys.volumeScope]: volumeScopeLabel(run.volumeScope) }
    : undefined;
}
