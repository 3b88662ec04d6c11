import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ANA, configOf, render } from '../support/config.js';
import { PROJECT, workspace } from '../support/workspace.js';

const PORT_53 = [
  { protocol: 'UDP', port: 53 },
  { protocol: 'TCP', port: 53 },
];

function example(name) {
  const folder = workspace();
  cpSync(join(PROJECT, 'test/fixtures/examples', name), folder.path('config'), { recursive: true });
  return folder.synth();
}

const anaWith = (ana, main = {}) => render(configOf({ ana, main }));
const egressOf = async (ana) => (await anaWith(ana)).find('NetworkPolicy', 'paddock-egress').spec.egress;
const titles = (objects) => objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`).sort();

test('the minimal example gets a fence and a queue, and no quota or LimitRange', () => {
  expect(titles(example('minimal').objects('dist/callers'))).toEqual([
    `Namespace ${ANA}`,
    'NetworkPolicy paddock-egress',
    'NetworkPolicy paddock-fail-closed',
    'NetworkPolicy paddock-ingress',
    'NetworkPolicy paddock-proxy-ingress',
    'ResourceQuota paddock-running',
    'RoleBinding paddock-pruner',
    'ServiceAccount paddock-task',
  ]);
});

test("the hammerkit example keeps that server's names, labels and policies", () => {
  const objects = example('hammerkit').objects('dist/callers');
  const named = (kind, name) => objects.find((object) => object.kind === kind && object.metadata.name === name);
  const spec = (name) => named('NetworkPolicy', `hammerkit-${name}`).spec;
  const [key, namespace] = ['hammerkit.dev/network', 'hammerkit-56e87625cc5d403e'];

  expect(named('Namespace', namespace).metadata.labels).toEqual({
    'app.kubernetes.io/managed-by': 'paddock',
    'hammerkit.dev/caller': namespace,
    'hammerkit.dev/installation': 'hammerkit',
    'hammerkit.dev/managed': 'true',
    'pod-security.kubernetes.io/enforce': 'baseline',
  });
  expect(spec('ingress')).toEqual({
    podSelector: { matchExpressions: [{ key, operator: 'DoesNotExist' }] },
    policyTypes: ['Ingress'],
    ingress: [{ from: [{ podSelector: {} }] }],
  });
  expect(spec('egress')).toEqual({
    podSelector: { matchExpressions: [{ key, operator: 'NotIn', values: ['limited'] }] },
    policyTypes: ['Egress'],
    egress: [
      { to: [{ podSelector: {} }] },
      { ports: PORT_53 },
      {
        to: [
          {
            ipBlock: {
              cidr: '0.0.0.0/0',
              except: ['169.254.0.0/16', '10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10'],
            },
          },
          { ipBlock: { cidr: '::/0', except: ['fe80::/10', 'fc00::/7'] } },
        ],
      },
      { to: [{ ipBlock: { cidr: '10.20.0.0/24' } }] },
    ],
  });
  expect(spec('proxy-ingress')).toEqual({ podSelector: { matchLabels: { [key]: 'proxy' } }, policyTypes: ['Ingress'] });
  expect(spec('fail-closed')).toEqual({
    podSelector: {
      matchExpressions: [
        { key, operator: 'Exists' },
        { key, operator: 'NotIn', values: ['proxy'] },
      ],
    },
    policyTypes: ['Ingress', 'Egress'],
  });
  expect(named('ResourceQuota', 'hammerkit').spec).toEqual({
    hard: { 'requests.cpu': '8', 'requests.memory': '16Gi' },
  });
  expect(named('ResourceQuota', 'hammerkit-running').spec).toEqual({ hard: { pods: '2' }, scopes: ['Terminating'] });
  expect(named('LimitRange', 'hammerkit').spec.limits).toEqual([
    { type: 'Container', default: { memory: '1Gi' }, defaultRequest: { cpu: '250m', memory: '256Mi' } },
  ]);
  expect(named('RoleBinding', 'hammerkit-runs')).toMatchObject({
    roleRef: { kind: 'ClusterRole', name: 'hammerkit-runs' },
    subjects: [{ kind: 'User', name: 'system:serviceaccount:hammerkit:server' }],
  });
});

test('every object carries the managed labels', () => {
  const labels = example('team')
    .objects()
    .map(({ metadata }) => metadata.labels);
  const managed = { 'paddock.dev/managed': 'true', 'app.kubernetes.io/managed-by': 'paddock' };
  expect(labels.length).toBeGreaterThan(40);
  expect(labels).toMatchObject(labels.map(() => managed));
});

test('port 53 goes to kube-dns or to the ranges that dns names', async () => {
  const kubeDns = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'kube-system' } },
    podSelector: { matchLabels: { 'k8s-app': 'kube-dns' } },
  };
  expect((await egressOf({ dns: 'cluster' }))[1]).toEqual({ to: [kubeDns], ports: PORT_53 });
  expect((await egressOf({ dns: ['10.0.0.2/32'] }))[1]).toEqual({
    to: [{ ipBlock: { cidr: '10.0.0.2/32' } }],
    ports: PORT_53,
  });
});

test('a rule that would have no peer is left out, since it would allow everything', async () => {
  expect(await egressOf({ dns: [], extraDeniedEgress: ['0.0.0.0/0', '::/0'] })).toEqual([
    { to: [{ podSelector: expect.anything() }] },
  ]);
});

test('exceptions keep their ports, and a namespace and its pods stand in one peer', async () => {
  const { find } = await anaWith(
    {
      allowedEgress: { logs: { cidr: 'FD00::/64', ports: [443, '5000-5010/udp'] } },
      allowedIngress: { metrics: { namespace: 'monitoring', podLabels: { app: 'prometheus' }, ports: [9090] } },
    },
    { ipFamilies: ['IPv6'] },
  );
  expect(find('NetworkPolicy', 'paddock-egress').spec.egress[3]).toEqual({
    to: [{ ipBlock: { cidr: 'fd00::/64' } }],
    ports: [
      { protocol: 'TCP', port: 443 },
      { protocol: 'UDP', port: 5000, endPort: 5010 },
    ],
  });
  expect(find('NetworkPolicy', 'paddock-ingress').spec.ingress[1]).toEqual({
    from: [
      {
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'monitoring' } },
        podSelector: { matchLabels: { app: 'prometheus' } },
      },
    ],
    ports: [{ protocol: 'TCP', port: 9090 }],
  });
});

test('the run role is generated only for a server that names none', async () => {
  const server = { kind: 'Group', name: 'robots' };
  const generated = async (ana) => (await anaWith(ana)).find('ClusterRole', 'paddock-runs') !== undefined;
  expect([await generated({}), await generated({ server }), await generated({ server, runRole: 'own' })]).toEqual([
    false,
    true,
    false,
  ]);
});
