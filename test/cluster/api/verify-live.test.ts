// The example's fences on a real API server, proved by an account that may only read.
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { paddock } from '../../support/command.js';
import { PROJECT, readTree } from '../../support/workspace.js';
import { Installation } from '../support/installation.js';
import { apply, eventually, kubectl } from '../support/kubectl.js';
import { asAccount } from '../support/operate.js';

const RBAC = 'rbac.authorization.k8s.io';
const lab = new Installation('live');
const shop = lab.namespaceOf('repo:acme/shop:ref:refs/heads/main', 'https://token.actions.githubusercontent.com');

/** Until the end of the test. */
function plant(...items) {
  const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  kubectl(['create', '--field-manager', 'night-shift', '-f', '-'], list);
  onTestFinished(() => void kubectl(['delete', '--ignore-not-found', '-f', '-'], list));
}

const clusterBinding = (name, role, subject) => ({
  apiVersion: `${RBAC}/v1`,
  kind: 'ClusterRoleBinding',
  metadata: { name },
  roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
  subjects: [subject],
});

/** The environment of an account with the ClusterRole that the manual gives, and more `rules`. */
function asReader(...rules) {
  const [, text] = /```yaml\n(.*?)```/s.exec(readTree(join(PROJECT, 'docs'))['design/guarantees.md']);
  const role = parse(text);
  plant(
    { ...role, metadata: { name: 'live-reader' }, rules: [...role.rules, ...rules] },
    clusterBinding('live-reader', 'live-reader', { kind: 'ServiceAccount', namespace: 'default', name: 'live-reader' }),
  );
  return asAccount(lab, 'live-reader');
}

async function verifyLive(env) {
  const { status, stdout, stderr } = await paddock(lab, ['verify', '--live', '--format', 'json'], env);
  expect(stderr).toBe('');
  return { status, ...JSON.parse(stdout) };
}

beforeAll(() => {
  const files = Object.entries(readTree(join(PROJECT, 'config')));
  lab.write(Object.fromEntries(files.map(([path, text]) => [`config/${path}`, text])));
  const { argocd: _argocd, ...settings } = parse(lab.read('config/paddock.yaml'));
  const objects = lab.configure(settings).synth().objects();
  for (const kinds of [/^Namespace$/, /Role|^NetworkPolicy$|^Validating/])
    apply(...objects.filter(({ kind }) => kinds.test(kind)));
});

afterAll(() => lab.remove());

test('the example holds beside the default bindings of a cluster, with the exceptions that git names', async () => {
  const env = asReader();
  const { status, broken, exceptions } = await eventually(() => verifyLive(env), 30);
  expect({ status, broken }).toEqual({ status: 0, broken: [] });
  expect(exceptions.filter(({ setting }) => setting !== 'cluster')).toEqual(
    JSON.parse(lab.paddock('verify', '--format', 'json').stdout).exceptions,
  );
  expect(exceptions.filter(({ summary }) => summary.includes('system:'))).toEqual([]);
});

test('a planted policy, planted bindings and a policy of a plugin are named, with who wrote them', async () => {
  const env = asReader({ apiGroups: ['live.example.com'], resources: ['*'], verbs: ['list'] });
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'string' } } } };
  const definition = 'meshnetworkpolicies.live.example.com';
  plant({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: definition },
    spec: {
      group: 'live.example.com',
      scope: 'Namespaced',
      names: { kind: 'MeshNetworkPolicy', plural: 'meshnetworkpolicies' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  kubectl(['wait', '--for', 'condition=Established', '--timeout', '120s', 'crd', definition]);
  const metadata = { name: 'stray', namespace: shop };
  plant(
    { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata, spec: { podSelector: {}, ingress: [{}] } },
    { apiVersion: 'live.example.com/v1', kind: 'MeshNetworkPolicy', metadata, spec: 'allow all' },
    { ...clusterBinding('stray', 'edit', { kind: 'User', name: 'eve' }), kind: 'RoleBinding', metadata },
    clusterBinding('live-stray', 'live-view', { kind: 'ServiceAccount', namespace: shop, name: 'live-task' }),
  );

  const { status, broken } = await eventually(() => verifyLive(env), 30);
  expect(status).toBe(1);
  expect(new Set(broken.map(({ guarantee, place }) => `${guarantee}: ${place}`))).toEqual(
    new Set(
      [
        `callers-apart: NetworkPolicy ${shop}/stray`,
        `limited-pods: NetworkPolicy ${shop}/stray`,
        `proxies: NetworkPolicy ${shop}/stray`,
        `services: NetworkPolicy ${shop}/stray`,
        `delivery: MeshNetworkPolicy ${shop}/stray`,
        `rights: RoleBinding ${shop}/stray`,
        'rights: ClusterRoleBinding live-stray',
      ].map((object) => `${object} on the cluster, written by night-shift`),
    ),
  );
});

test('an account that cannot read all gets no verdict, and is told what it lacks', async () => {
  const { status, stdout, stderr } = await paddock(lab, ['verify', '--live'], asAccount(lab, 'live-nobody'));
  expect(status).not.toBe(0);
  expect({ stdout, stderr }).toEqual({ stdout: '', stderr: expect.stringContaining('lacks the right to list') });
});
