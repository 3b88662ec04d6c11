// The gate, security context, labels and affinities of a task's pod. A shared service's pod has some of them too.
import { hasGate } from '../../config/shared.js';
import { PROXY_PORT } from '../../core/containers.js';
import { QUEUE_NAME } from '../../core/labels.js';
import { localQueueName, volumeScopeLabel, workspaceLabel } from '../../core/names.js';
import type { TextMap } from '../../core/text.js';
import type { k8s } from '../k8s.js';
import { type AwaitedService, gateContainer } from '../pod/gate.js';
import { SECCOMP } from '../pod/security.js';
import { userOf } from './process.js';
import { addressVariable, proxyOf, serviceHostVariable, type TaskProps } from './props.js';
import { usesExistingClaim, claimsOfLaterTasks } from './volumes.js';

export function networkFields(props: TaskProps): Pick<k8s.PodSpec, 'enableServiceLinks' | 'dnsConfig'> {
  const { task } = props;
  return {
    enableServiceLinks: awaitedBy(props).length > 0,
    // No lookup of a limited pod is ever answered; this makes it fail in seconds.
    dnsConfig:
      task.network === 'open'
        ? undefined
        : {
            options: [
              { name: 'timeout', value: '1' },
              { name: 'attempts', value: '1' },
            ],
          },
  };
}

export function gate(props: TaskProps): k8s.Container[] {
  const { installation, run, task } = props;
  if (!hasGate(installation.enforced, run, task)) return [];
  const { caller, startBy } = run;
  const limited = task.network !== 'open';
  return [gateContainer({ installation, caller, limited, startBy, timeout: task.timeout, awaited: awaitedBy(props) })];
}

function awaitedBy({ task }: TaskProps): AwaitedService[] {
  const proxy = proxyOf(task);
  return [
    ...(proxy ? [{ variable: serviceHostVariable(proxy), port: PROXY_PORT, what: 'the proxy' }] : []),
    ...task.uses.map((each) => ({
      variable: addressVariable(each),
      port: each.ports[0],
      what: `the service ${each.name}`,
    })),
  ];
}

export function podSecurity(props: TaskProps): k8s.PodSecurityContext {
  return { ...SECCOMP, ...claimOwnership(props) };
}

/** A new volume belongs to root. With a group, the kubelet makes it writable for any other user, the image's too. */
function claimOwnership(props: TaskProps): k8s.PodSecurityContext {
  const { task } = props;
  if (task.keep.length === 0 && !task.workspace) return {};
  // A cluster that assigns the user assigns this group too, and refuses any other.
  if (props.installation.cluster.userIds === 'assigned') return {};
  const user = userOf(task, props);
  // An existing claim holds someone's files. Change their group only if the task could not write otherwise.
  const isForeign = usesExistingClaim(props);
  if (isForeign && (user === undefined || user.uid === 0)) return {};
  return { fsGroup: isForeign ? (user?.gid ?? user?.uid) : 1000, fsGroupChangePolicy: 'OnRootMismatch' };
}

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
  const locks = [scope, usesExistingClaim(props) ? workspace : undefined].filter((labels) => labels !== undefined);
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
  // A disk is attached to a pod's node even if no container mounts it.
  return task.keep.length + claimsOfLaterTasks(task, run).length > 0
    ? { [keys.volumeScope]: volumeScopeLabel(run.volumeScope) }
    : undefined;
}
