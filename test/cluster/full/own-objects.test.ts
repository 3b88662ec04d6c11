// A caller's own object of a custom kind, from before its definition exists. The tests follow one another.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Installation } from '../support/installation.js';
import { apply, eventually, get, kubectl, list } from '../support/kubectl.js';
import { NO_PASSES, statusOf, task } from '../support/operate.js';

const lab = new Installation('own');
const ana = lab.namespaceOf('ana');
const WIDGETS = 'widgets.own.test';

const widget = { apiVersion: 'own.test/v1', kind: 'Widget', spec: { size: 3, owner: '${{ caller.namespace }}' } };
const notes = { apiVersion: 'v1', kind: 'ConfigMap', data: { owner: '${{ caller.name }}' } };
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

test('an object that leaves git goes, but the last of its kind stays where the project has changed first', async () => {
  await pushProjectFirst({ notes }, () =>
    expect(get('argocd', 'appproject', 'own-objects').spec.namespaceResourceWhitelist).toHaveLength(1),
  );
  await lab.synced();
  expect([get(ana, 'configmap', 'more'), list(ana, WIDGETS).length]).toEqual([undefined, 1]);
});

test('the last object of all goes in that order too', async () => {
  await pushProjectFirst(undefined, () => expect(get('argocd', 'applicationset', 'own-objects')).toBeUndefined());
  await eventually(() => expect(get(ana, 'configmap', 'notes')).toBeUndefined());
});
