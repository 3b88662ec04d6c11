import { expect, test } from 'vitest';
import { configOf, CONTEXT, podOf, problemsOf, render, runOf } from '../support/config.js';
import { workspace } from '../support/workspace.js';

const add = (path, value) => ({ op: 'add', path, value });
const mainWith = (...podPatch) => ({ networkPolicy: 'enforced', pools: { default: { podPatch } } });
const BUNDLE = [
  add('/volumes/-', { name: 'ca', configMap: { name: 'ca', defaultMode: 292 } }),
  add('/containers/*/volumeMounts/-', { name: 'ca', mountPath: '/etc/ca' }),
  add('/containers/*/env/-', { name: 'SSL_CERT_DIR', value: '/etc/ca' }),
];

test("reaches each of a caller's pods in the pool, and none of the platform's", async () => {
  const main = { ...mainWith(add('/priorityClassName', 'low'), add('/hostUsers', false)), pruner: { pool: 'default' } };
  const ana = { services: { db: { image: 'redis:7', ports: [6379] } } };
  const { objects } = await render({
    ...configOf({ main, ana, runs: { job: runOf({ network: { allow: ['example.com'] } }) } }),
    'config/schedules/ana/nightly.yaml': { schedule: '@daily', task: runOf().tasks.go },
  });
  const patched = objects.flatMap(({ metadata, spec }) => {
    const pod = (spec?.jobTemplate?.spec ?? spec)?.template?.spec;
    return pod?.priorityClassName === 'low' && pod.hostUsers === false ? metadata.name.split('-')[0] : [];
  });
  expect(patched.sort()).toEqual(['job', 'proxy', 'schedule', 'service']);
});

test('gives a CA bundle to every container, and leaves the gate as it was', async () => {
  const task = { cmds: ['true', { run: 'true', env: { SSL_CERT_DIR: '/own' } }] };
  const [plain, { spec }] = [await podOf(task, { main: mainWith() }), await podOf(task, { main: mainWith(...BUNDLE) })];
  const [gate, tools, first, second] = spec.initContainers;
  expect(gate).toEqual(plain.spec.initContainers[0]);
  expect(spec.volumes).toEqual([
    ...plain.spec.volumes,
    { name: 'patch-ca', configMap: { name: 'ca', defaultMode: 292 } },
  ]);
  for (const { volumeMounts } of [tools, first, second, ...spec.containers])
    expect(volumeMounts).toContainEqual({ name: 'patch-ca', mountPath: '/etc/ca' });
  const context = Object.entries(CONTEXT).map(([name, value]) => ({ name, value }));
  expect(first.env).toEqual([...context, { name: 'SSL_CERT_DIR', value: '/etc/ca' }]);
  expect(second.env).toEqual([{ name: 'SSL_CERT_DIR', value: '/own' }, ...context]);
});

test.each(['/cache', '/cache/', '//cache', 'cache/.'])(
  'a mount at %s does not hide a kept folder',
  async (mountPath) => {
    const main = mainWith(BUNDLE[0], add('/containers/*/volumeMounts/-', { name: 'ca', mountPath }));
    const { spec } = await podOf({ keep: [{ path: '/cache' }] }, { main });
    expect(spec.initContainers.at(-1).volumeMounts.map(({ name }) => name)).not.toContain('patch-ca');
  },
);

test("lengthens a grace period, and does not shorten a service's", () => {
  const main = mainWith(add('/terminationGracePeriodSeconds', 10));
  const ana = { services: { db: { image: 'redis:7', ports: [6379] } } };
  const space = workspace(configOf({ main, ana, runs: { job: runOf() } })).synth();
  const secondsOf = (name) =>
    space.objects('dist').find(({ metadata, spec }) => metadata.name.startsWith(name) && spec.template).spec.template
      .spec.terminationGracePeriodSeconds;
  expect([secondsOf('job'), secondsOf('service-db'), space.paddock('verify').status]).toEqual([10, 30, 0]);
});

test('keeps a field that is newer than the classes of cdk8s-plus', async () => {
  const { spec } = await podOf(
    {},
    { main: mainWith(add('/securityContext/appArmorProfile', { type: 'RuntimeDefault' })) },
  );
  expect(spec.securityContext).toEqual({
    appArmorProfile: { type: 'RuntimeDefault' },
    seccompProfile: { type: 'RuntimeDefault' },
  });
});

test("an affinity joins the lock on a task's kept folders", async () => {
  const term = { topologyKey: 'zone', labelSelector: {} };
  const main = mainWith(
    add('/affinity', { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } }),
  );
  const { spec } = await podOf({ keep: [{ path: '/cache' }] }, { main });
  expect(spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution).toEqual([
    expect.objectContaining({ topologyKey: 'kubernetes.io/os' }),
    term,
  ]);
});

test.each([
  [add('/serviceAccountName', 'admin'), /cannot add \/serviceAccountName/],
  [add('/automountServiceAccountToken', true), /cannot add \/automountServiceAccountToken/],
  [add('/hostNetwork', true), /cannot add \/hostNetwork/],
  [add('/dnsConfig', { nameservers: ['192.0.2.1'] }), /cannot add \/dnsConfig/],
  [add('/metadata/labels/a', 'b'), /cannot add \/metadata\/labels\/a/],
  [{ op: 'remove', path: '/initContainers/0' }, /cannot remove \/initContainers\/0/],
  [{ op: 'remove', path: '/activeDeadlineSeconds' }, /cannot remove \/activeDeadlineSeconds/],
  [{ op: 'replace', path: '/containers/0/image', value: 'a' }, /cannot replace .*\/containers\/\*\//],
  [add('/containers/*/command', ['a']), /cannot add \/containers\/\*\/command/],
  [add('/containers', [{ name: 'side' }]), /cannot add \/containers;/],
  [add('/securityContext/runAsUser', 0), /cannot add \/securityContext\/runAsUser/],
  [add('/__proto__/hostNetwork', true), /cannot add \/__proto__/],
  [add('/terminationGracePeriodSeconds', '30'), /gives \/terminationGracePeriodSeconds a value/],
  [add('/volumes/-', { name: 'a', projected: { sources: [{ serviceAccountToken: {} }] } }), /the account's token/],
  [add('/volumes/-', { name: 'a', hostPath: { path: '/' } }), /a folder of the node/],
  [add('/volumes/-', { name: 'a', persistentVolumeClaim: { claimName: 'keep--db-0123456789' } }), /that Paddock makes/],
  [add('/containers/*/volumeMounts/-', { name: 'workspace', mountPath: '/a' }), /is no volume that it adds/],
  [add('/volumes', [{ name: 'a' }, { name: 'a' }]), /two volumes of one name/],
  [{ op: 'add', path: '/priorityClassName' }, /needs a value/],
])('refuses %j, even where no run uses the pool', (operation, message) => {
  expect(problemsOf(configOf({ main: mainWith(operation) }))).toEqual([
    expect.stringMatching(new RegExp(`^config/paddock.yaml:.*pools.default.podPatch.*${message.source}`)),
  ]);
});
