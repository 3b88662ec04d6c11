// The fields that the containers of a task have in common.
import type { Process, User } from '../../config/model.js';
import { withoutDefaultDevices, withoutDevices } from '../../config/resolve/resources.js';
import { ifAny } from '../../core/collections.js';
import { isExpanded } from '../../core/shell.js';
import { sortedEntries, type TextMap } from '../../core/text.js';
import type { k8s } from '../k8s.js';
import { RESTRICTED } from '../pod/security.js';
import { requirements } from '../quantities.js';
import { environment } from './environment.js';
import type { TaskProps } from './props.js';

const UNPRIVILEGED: User = { uid: 1000, gid: 1000 };

/** Undefined for the image's own user, or the one that the cluster assigns. */
export function userOf({ user }: Process, { installation, run }: TaskProps): User | undefined {
  if (installation.cluster.userIds === 'assigned') return user;
  return user ?? (run.caller.podSecurity === 'restricted' ? UNPRIVILEGED : undefined);
}

/** For a step or a service. */
export function processFields(process: Process, props: TaskProps, defaults: TextMap = {}): Partial<k8s.Container> {
  // Most images have no home for the user that Paddock or the cluster picks, and tools fail when they cannot write to /.
  const isHomeless =
    !process.user && (userOf(process, props) !== undefined || props.installation.cluster.userIds === 'assigned');
  return {
    env: ifAny(environment(process, props, { ...(isHomeless && { HOME: '/tmp' }), ...defaults })),
    resources: requirements(process.resources),
    securityContext: securityOf(process, props),
  };
}

/**
 * For a container of Paddock's that works on the steps' files, and so runs as their user. With the first step's CPU
 * and memory, it takes no more of the quota.
 */
export function likeTheSteps(props: TaskProps): Pick<k8s.Container, 'resources' | 'securityContext'> {
  const { run, task } = props;
  const resources = withoutDefaultDevices(withoutDevices(task.steps[0].resources), run.caller.defaultResources);
  return { resources: requirements(resources), securityContext: securityOf(task, props) };
}

export function securityOf(process: Process, props: TaskProps): k8s.SecurityContext {
  const { podSecurity, allowPrivilegeEscalation } = props.run.caller;
  const user = userOf(process, props);
  // Raw sockets could forge the addresses that network policies go by.
  const baseline = {
    capabilities: { drop: ['NET_RAW'] },
    ...(!allowPrivilegeEscalation && { allowPrivilegeEscalation }),
  };
  return { ...(podSecurity === 'restricted' ? RESTRICTED : baseline), runAsUser: user?.uid, runAsGroup: user?.gid };
}

/**
 * The variables that the runner sets, and the rest. Only it can read what the image has for a value to build on. And
 * the image's libraries may not fit the runner's own, so it preloads them for the program alone.
 */
export function leftToRunner(all: TextMap): { options: string[]; env: TextMap } {
  const options: string[] = [];
  const env: [string, string][] = [];
  for (const [name, value] of sortedEntries(all)) {
    if (isExpanded(name, value)) options.push(`expand=${name}=${value}`);
    else if (name === 'LD_PRELOAD' && value !== '') options.push(`preload=${value}`);
    else env.push([name, value]);
  }
  return { options, env: Object.fromEntries(env) };
}

/** A container's program is looked up in its own PATH. */
export function shellOf({ env, secrets }: Process): string[] {
  return 'PATH' in env || secrets.some((secret) => secret.env === 'PATH') ? ['/bin/sh'] : ['sh'];
}
