// A caller's own object of a custom kind, from before its definition exists. The tests follow one another.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { paddock, start } from '../../support/command.js';
import { Installation } from '../support/installation.js';
import { apply, eventually, get, kubectl, list } from '../support/kubectl.js';
import { NO_PASSES, statusOf, task } from '../support/operate.js';

const lab = new Installation('own');
const ana = lab.namespaceOf('ana');
const WIDGETS = 'widgets.own.test';

const widget = { apiVersion: 'own.test/v1', kind: 'Widget', spec: { size: 3, owner: '${{ caller.namespace }}' } };
const notes = { apiVersion: 'v1', kind: 'ConfigMap', data: { owner: '${{ caller.name }}' } };
const web = { apiVersion: 'v1', kind: 'Service', spec: { ports: [{ port: 80 }] } };
const data = { apiVersion: 'v1', kind: 'Secret' };
const configure = (objects) =>
  lab.configure({ networkPolicy: 'unenforced', pruner: NO_PASSES, callers: { ana: { subject: 'ana', objects } } });

function defineWidgets() {
  const spec = { type: 'object', properties: { size: { type: 'integer' }, owner: { type: 'string' } } };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
  apply({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: WIDGETS },
    spec: {
      group: 'own.test',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
}

beforeAll(() => {
  configure({ widget, notes, more: notes })
    .push({ 'config/runs/ana/hello.yaml': { tasks: { go: task('true') } } })
    .bootstrap();
});
afterAll(() => {
  lab.remove();
  kubectl(['delete', 'customresourcedefinition', WIDGETS, '--ignore-not-found', '--wait=false']);
});

test('a kind that the cluster lacks holds up neither the fence, the accounts nor a run, and status names it', async () => {
  expect((await lab.ended(ana, 'hello', 'go')).succeeded).toBe(true);
  expect(list(ana, 'networkpolicies')).toHaveLength(4);
  await eventually(async () =>
    expect((await statusOf(lab)).blockers).toMatchObject([
      { code: 'definition-missing', message: expect.stringContaining('cannot sync the Widget widget') },
    ]),
  );
  expect(get(ana, 'configmap', 'more').data).toEqual({ owner: 'ana' });
});

test('the object follows its definition, with no commit', async () => {
  defineWidgets();
  await lab.synced();
  expect(get(ana, WIDGETS, 'widget').spec).toEqual({ size: 3, owner: ana });
  await eventually(async () => expect((await statusOf(lab)).blockers).toEqual([]));
});

/** Argo CD syncs the root and the objects in either order. This is the harder one: the project changes first. */
async function pushProjectFirst(objects, check) {
  configure(objects).synth();
  lab.git('commit', '-q', '-m', 'The project alone', 'dist/argocd');
  lab.git('push', '-q', 'origin', 'main');
  await eventually(check);
  lab.push();
}

const leftBehind = async () => (await statusOf(lab)).leftBehind;
const names = (kind) => list(ana, kind, 'own.dev/managed').map(({ metadata }) => metadata.name);

test('an object that may hold data stays when it leaves git, and one that holds none goes', async () => {
  await configure({ second: widget, notes, web }).push().synced();
  await eventually(() => expect([names('configmaps'), names(WIDGETS)]).toEqual([['notes'], ['second', 'widget']]));

  // A controller may give what it makes all the labels and annotations of its owner.
  const { labels, annotations } = get(ana, WIDGETS, 'second').metadata;
  apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'made', namespace: ana, labels, annotations } });
  expect(await leftBehind()).toMatchObject([{ caller: 'ana', kind: 'Widget.own.test', name: 'widget' }]);
});

test('status finds the last objects of their kinds where the project has changed first, and its commands delete them', async () => {
  await pushProjectFirst({ notes, data }, () =>
    expect(get('argocd', 'appproject', 'own-objects').spec.namespaceResourceWhitelist).toHaveLength(2),
  );
  await lab.synced();
  const left = await leftBehind();
  expect(left.map(({ name }) => name)).toEqual(['web', 'second', 'widget']);
  expect((await paddock(lab, ['status'])).stdout).toContain(`- ana: the Service web\n  $ ${left[0].next}\n`);

  for (const { next } of left) expect(await start(lab.root, ['sh', '-c', next]).ended).toMatchObject({ status: 0 });
  expect([names('services'), names(WIDGETS), await leftBehind()]).toEqual([[], [], []]);
});

test('when the last caller with objects leaves, what may hold data stays, and purge shows it', async () => {
  await configure({ widget, notes }).push().synced();
  lab.configure({ networkPolicy: 'unenforced', pruner: NO_PASSES }).push({ 'config/runs/ana': null });
  await lab.synced();
  await eventually(() => expect(get('argocd', 'applicationset', 'own-objects')).toBeUndefined());
  expect([names('configmaps'), names(WIDGETS)]).toEqual([[], ['widget']]);
  expect(await leftBehind()).toMatchObject([
    { caller: 'ana', name: 'data' },
    { caller: 'ana', name: 'widget' },
  ]);
  await eventually(async () =>
    expect((await paddock(lab, ['caller', 'purge', ana])).stdout).toMatch(/Widget +widget +from the caller's objects/),
  );
});
