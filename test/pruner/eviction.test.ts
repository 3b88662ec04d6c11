import { expect, test } from 'vitest';
import { iso, listed } from './support/manifests.js';
import { HOUR, NAMESPACE, START, World } from './support/world.js';

/** `claims` are `[name, size, hours for which it has been unwanted, more options]`; `refused` maps to what was asked. */
function full(hard, claims, refused, declared = []) {
  const world = new World();
  world.add({ kind: 'ResourceQuota', metadata: { name: 'hk', namespace: NAMESPACE }, status: { hard } });
  for (const [name, size, hours, more] of claims) {
    const notes = { expires: iso(START + (24 - hours) * HOUR) };
    world.add(world.make.keptClaim(name, { size, notes, ...more }));
  }
  const message = Object.entries(refused)
    .map(([name, asked]) => `persistentvolumeclaims "${name}" is forbidden: exceeded quota: hk, requested: ${asked}`)
    .map((start) => `${start}, used: requests.storage=1, limited: requests.storage=1`)
    .join(',');
  const resources = [...Object.keys(refused), ...declared].map((name) => listed(name));
  const status = { sync: { status: 'OutOfSync' }, operationState: { message } };
  world.add(world.make.sharedApplication(resources, status));
  return world;
}

const deleted = async (world) =>
  (await world.pass()).filter((line) => line.startsWith('delete')).map((line) => line.slice('delete '.length));

const THREE = [
  ['young', '1Gi', 1],
  ['old', '1Gi', 9],
  ['middle', '1Gi', 5],
];

test('the longest unwanted go, no more than make room, and not again while the refusal lingers', async () => {
  const world = full({ 'requests.storage': '3Gi' }, THREE, { new: 'requests.storage=1536Mi' });
  expect(await deleted(world)).toEqual(['old', 'middle']);
  expect(await deleted(world)).toEqual([]);
});

test("a service's data never goes early", async () => {
  const world = full({ 'requests.storage': '3Gi' }, THREE, { new: 'requests.storage=1Gi' });
  const { labels } = world.find('PersistentVolumeClaim', 'old').metadata;
  Object.assign(labels, { 'hk.dev/service': 'db', 'app.kubernetes.io/managed-by': 'paddock' });
  expect(await deleted(world)).toEqual(['middle']);
});

test('a small old claim stays where a big one has to go anyway', async () => {
  const claims = [
    ['small', '1Gi', 9],
    ['big', '5Gi', 5],
  ];
  expect(await deleted(full({ 'requests.storage': '6Gi' }, claims, { new: 'requests.storage=3Gi' }))).toEqual(['big']);
});

test('nothing goes where even all would not make room', async () => {
  const world = full({ 'requests.storage': '3Gi' }, THREE, { new: 'requests.storage=3Gi' }, ['young']);
  expect(await deleted(world)).toEqual([]);
});

test.each(['persistentvolumeclaims', 'count/persistentvolumeclaims'])('each refusal by %s costs one', async (count) => {
  const world = full({ [count]: '3' }, THREE, { a: `${count}=1`, b: `${count}=1` });
  expect(await deleted(world)).toEqual(['old', 'middle']);
});

test("a storage class's quota takes claims of that class only", async () => {
  const resource = 'fast.storageclass.storage.k8s.io/requests.storage';
  const claims = [...THREE, ['ssd', '1Gi', 2, { storageClass: 'fast' }]];
  expect(await deleted(full({ [resource]: '1Gi' }, claims, { new: `${resource}=1Gi` }))).toEqual(['ssd']);
});

test('declared, mounted, pinned and everlasting claims are passed over', async () => {
  const claims = [
    ['declared', '1Gi', 9],
    ['mounted', '1Gi', 9],
    ['pinned', '1Gi', 9, { labels: { keep: 'true' } }],
    ['everlasting', '1Gi', 9, { notes: { 'keep-for': 'forever' } }],
    ['spare', '1Gi', 1],
  ];
  const world = full({ 'requests.storage': '5Gi' }, claims, { new: 'requests.storage=1Gi' }, ['declared']);
  world.add(world.make.pod('user', { claim: 'mounted' }));
  expect(await deleted(world)).toEqual(['spare']);
});

test('a claim that expires in the same pass counts as room', async () => {
  const claims = [...THREE, ['expired', '1Gi', 25]];
  const world = full({ 'requests.storage': '4Gi' }, claims, { new: 'requests.storage=1Gi' });
  expect(await deleted(world)).toEqual(['expired']);
});

test('an old refusal evicts nothing once the claim exists, or has left git', async () => {
  const made = full({ 'requests.storage': '4Gi' }, THREE, { new: 'requests.storage=1Gi' });
  made.add(made.make.keptClaim('new'));
  expect(await deleted(made)).toEqual([]);

  const left = full({ 'requests.storage': '3Gi' }, THREE, { new: 'requests.storage=1Gi' });
  left.find('Application', 'hk-shared-0123456789abcdef', 'argocd').status.resources = [];
  expect(await deleted(left)).toEqual([]);
});
