import type { ClusterSettings, Process } from '../../config/model.js';
import { PROXY_PORT } from '../../core/containers.js';
import { sortedEntries, type TextMap } from '../../core/text.js';
import type { k8s } from '../k8s.js';
import { literal } from '../pod/literal.js';
import { addressVariable, proxyOf, serviceHostVariable, type TaskProps } from './props.js';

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

function proxyVariables({ installation: { upstreamProxy, cluster }, task }: TaskProps): TextMap {
  const local = [
    'localhost',
    '127.0.0.1',
    ...task.services.map(({ name }) => name),
    ...task.uses.map((service) => `$(${addressVariable(service)})`),
    ...(task.account === undefined ? [] : identityHosts(cluster)),
  ];
  const proxy = proxyOf(task);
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
