// For the tests of the commands that look at a cluster.
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';
import { kubeconfigIn, paddock } from '../../support/command.js';
import { BUSYBOX } from './installation.js';
import { kubectl } from './kubectl.js';

export const NO_PASSES = { schedule: '0 0 29 2 *' };

export const task = (cmds, more = {}) => ({ image: BUSYBOX, cmds: [cmds].flat(), ...more });

/** The kind alone, without the Prometheus Operator's schema. */
export const PROMETHEUS_RULES = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'prometheusrules.monitoring.coreos.com' },
  spec: {
    group: 'monitoring.coreos.com',
    scope: 'Namespaced',
    names: { kind: 'PrometheusRule', plural: 'prometheusrules' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};

export const apiServer = () => kubectl(['config', 'view', '-o', 'jsonpath={.clusters[0].cluster.server}']);

export async function statusOf(installation, args = [], env = {}) {
  const { status, stdout, stderr } = await paddock(installation, ['status', ...args, '--format', 'json'], env);
  if (!stdout) throw new Error(`paddock status exited with ${status}: ${stderr}`);
  return { status, stdout, ...JSON.parse(stdout) };
}

/** The environment of a ServiceAccount of `default` that has only the rights which something binds to it. */
export function accountIn(installation, name, server = apiServer()) {
  const account = kubectl(['create', 'serviceaccount', name, '--dry-run=client', '-o', 'json']);
  kubectl(['apply', '-f', '-'], account);
  return kubeconfigIn(installation, `.git/${name}.kubeconfig`, server, kubectl(['create', 'token', name]).trim());
}

/** The same, for the current test alone. */
export function asAccount(installation, name, server = apiServer()) {
  onTestFinished(() => void kubectl(['delete', 'serviceaccount', name, '--ignore-not-found']));
  return accountIn(installation, name, server);
}

export function evict(namespace, name) {
  const eviction = JSON.stringify({ apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } });
  kubectl(['create', '--raw', `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, '-f', '-'], eviction);
}

/** A way to the API server on loopback. While it is cut, it drops every connection. */
export async function relay() {
  const { hostname, port } = new URL(apiServer());
  const sockets = new Set();
  let isCut = false;
  const server = createServer((near) => {
    if (isCut) return void near.destroy();
    const far = connect(Number(port), hostname);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on('error', () => to.destroy()).pipe(to);
    }
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  return { url: `https://127.0.0.1:${server.address().port}`, cut, mend: () => (isCut = false) };
}
