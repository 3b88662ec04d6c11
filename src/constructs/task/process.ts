// The user, resources and variables of a task's containers.
import type { ClusterSettings, Process, User } from '../../config/model.js';
import { withoutDefaultDevices, withoutDevices } from '../../config/resolve/resources.js';
import { ifAny } from '../../core/collections.js';
import { PROXY_PORT } from '../../core/containers.js';
import { isExpanded } from '../../core/shell.js';
import { sortedEntries, type TextMap } from '../../core/text.js';
import type { k8s } from '../k8s.js';
import { literal } from '../pod/literal.js';
import { RESTRICTED } from '../pod/security.js';
import { requirements } from '../values.js';
import { addressVariable, proxyOf, serviceHostVariable, type TaskProps } from './props.js';

const UNPRIVILEGED: User = { uid: 1000, gid: 1000 };

/** Undefined for the image's own user, or the one that the cluster assigns. */
export function userOf({ user }: Process, { installation, run }: TaskProps): User | undefined {
  if (installation.cluster.userIds === 'assigned') return user;
  return user ?? (run.caller.podSecurity === 'restricted' ? UNPRIVILEGED : undefined);
}

/** For a step or a service. */
export function processFields(process: Process, props: TaskProps, defaults: TextMap = {}): Partial<k8s.Container> {
  // Most images have no home for the user that Paddock or the cluster picks, and tools fail when they cannot write to /.
  const lacksHome =
    !process.user && (userOf(process, props) !== undefined || props.installation.cluster.userIds === 'assigned');
  // Without this, Node's fetch does not read http_proxy.
  const forNode = proxyOf(props.task) && { NODE_USE_ENV_PROXY: '1' };
  return {
    env: ifAny(environment(process, props, { ...(lacksHome && { HOME: '/tmp' }), ...forNode, ...defaults })),
    resources: requirements(process.resources),
    securityContext: securityOf(process, props),
  };
}

/**
 * For a helper container that works on the steps' files. It runs as the steps' user. It gets the first step's CPU and
 * memory, so that it does not raise what the pod takes of the quota.
 */
export function stepResourcesAndUser(props: TaskProps): Pick<k8s.Container, 'resources' | 'securityContext'> {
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
 * Splits off the variables that the runner must set. A value such as `/opt/bin:$PATH` needs the image's own value, which
 * is known only in the container. LD_PRELOAD could break the runner, so it is set for the step's program alone.
 */
export function splitVariables(all: TextMap): { options: string[]; env: TextMap } {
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

/** A container's variables: the user's, and `defaults` and the proxy's where the user has none of that name. */
export function environment(
  { env, secrets }: Pick<Process, 'env' | 'secrets'>,
  props: TaskProps,
  defaults: TextMap,
): k8s.EnvVar[] {
  const own: k8s.EnvVar[] = [
    ...sortedEntries(env).map(([name, value]) => ({ name, value: value === '' ? undefined : literal(value) })),
    ...secrets.flatMap(({ env: name, secret, key }) =>
      name && secret ? [{ name, valueFrom: { secretKeyRef: { name: secret, key } } }] : [],
    ),
  ];
  const added = Object.entries({ ...defaults, ...serviceVariables(props), ...proxyVariables(props) })
    .filter(([name]) => !own.some((variable) => variable.name === name))
    .map(([name, value]) => ({ name, value }));
  return [...own, ...added];
}

function serviceVariables({ task }: TaskProps): TextMap {
  return Object.fromEntries(
    task.uses.map((service) => [
      `${service.name.toUpperCase().replaceAll('-', '_')}_HOST`,
      `$(${addressVariable(service)})`,
    ]),
  );
}

/**
 * A JVM reads no http_proxy. The runner puts these in front of the options that the task or its image has, since the
 * last of two wins.
 */
export function javaProxyOption(props: TaskProps): string[] {
  const proxy = proxyOf(props.task);
  if (!proxy) return [];
  const options = ['http', 'https'].map(
    (scheme) => `-D${scheme}.proxyHost=$${serviceHostVariable(proxy)} -D${scheme}.proxyPort=${PROXY_PORT}`,
  );
  const direct = `-Dhttp.nonProxyHosts=${directHosts(props).join('|')}`;
  return [`expand=JAVA_TOOL_OPTIONS=${options.join(' ')} ${direct} $JAVA_TOOL_OPTIONS`];
}

function directHosts({ installation: { cluster }, task }: TaskProps): string[] {
  return [
    'localhost',
    '127.0.0.1',
    ...task.services.map(({ name }) => name),
    ...task.uses.map((service) => `$(${addressVariable(service)})`),
    ...(task.account === undefined ? [] : identityHosts(cluster)),
  ];
}

function proxyVariables(props: TaskProps): TextMap {
  const {
    installation: { upstreamProxy, cluster },
    task,
  } = props;
  const [local, proxy] = [directHosts(props), proxyOf(task)];
  if (proxy) {
    // A Service has an address of the primary family.
    const address = `$(${serviceHostVariable(proxy)})`;
    return inBothCases(`http://${cluster.ipFamilies?.[0] === 6 ? `[${address}]` : address}:${PROXY_PORT}`, local);
  }
  if (task.network === 'none' || !upstreamProxy) return {};
  return inBothCases(`http://${upstreamProxy.host}:${upstreamProxy.port}`, [...local, ...upstreamProxy.noProxy]);
}

/** An identity endpoint knows a pod by its address, so no proxy may stand between. */
function identityHosts({ identityEndpoints }: ClusterSettings): string[] {
  return identityEndpoints.map(({ cidr }) => cidr.replace(/^([\d.]+)\/32$|\/128$/, '$1'));
}

/** Programs disagree on which case they read. */
function inBothCases(url: string, direct: readonly string[]): TextMap {
  const noProxy = [...new Set(direct)].join(',');
  return { http_proxy: url, https_proxy: url, no_proxy: noProxy, HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: noProxy };
}
