// What the pod of a task and that of a shared service have in common.
import { hasGate } from '../../config/shared.js';
import { PROXY_PORT } from '../../core/containers.js';
import type { k8s } from '../k8s.js';
import { type Awaited, gateContainer } from '../pod/gate.js';
import { SECCOMP } from '../pod/security.js';
import { userOf } from './process.js';
import { addressVariable, proxyOf, serviceHostVariable, type TaskProps } from './props.js';
import { isOnUsersClaim } from './volumes.js';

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

function awaitedBy({ task }: TaskProps): Awaited[] {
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
  // An existing claim holds someone's files, whose group is changed only where the task could not write otherwise.
  const isForeign = isOnUsersClaim(props);
  if (isForeign && (user === undefined || user.uid === 0)) return {};
  return { fsGroup: isForeign ? (user?.gid ?? user?.uid) : 1000, fsGroupChangePolicy: 'OnRootMismatch' };
}
