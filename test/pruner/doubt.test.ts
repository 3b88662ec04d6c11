import { expect, test } from 'vitest';
import { iso, listed, setCondition } from './support/manifests.js';
import { HOUR, MINUTE, NAMESPACE, START, World } from './support/world.js';

/** All that is needed for a deletion and a cancellation in the next pass. */
async function due(notes = {}) {
  const world = new World({ 'keep-for': '1h', ...notes });
  world.add(world.make.job('orphan', { run: 'gone' }), world.make.keptClaim('cache'));
  world.add(world.make.job('stuck', { run: 'slow' }), world.make.runApplication('slow'));
  await world.pass();
  return world.wait(3 * HOUR);
}

test('with Argo CD well, what is due goes', async () => {
  expect(await (await due()).pass()).toEqual(['delete orphan', 'cancel stuck', 'delete cache']);
});

const terminating = (object) => ({ ...object, metadata: { ...object.metadata, deletionTimestamp: iso(START) } });
const failing = [setCondition('ErrorOccurred', 'ApplicationGenerationFromParamsError')];

test.each<[string, string, (world) => unknown]>([
  ['hk-root', 'is missing', (world) => world.remove(world.make.root())],
  ['hk-root', 'is being deleted', (world) => world.add(terminating(world.make.root()))],
  ['hk-root', 'is OutOfSync', (world) => world.add(world.make.root({ sync: { status: 'OutOfSync' } }))],
  ['hk-root', 'is Unknown', (world) => world.add(world.make.root({ sync: { status: 'Unknown' } }))],
  ['hk-root', 'over 15m ago', (world) => world.add(world.make.root({ reconciledAt: iso(world.time - 901) }))],
  ['hk-root', 'ComparisonError', (world) => world.add(world.make.root({ conditions: [{ type: 'ComparisonError' }] }))],
  ['hk-callers', 'is missing', (world) => world.remove(world.make.applicationSet('callers'))],
  ['hk-shared', 'is being deleted', (world) => world.add(terminating(world.make.applicationSet('shared')))],
  [
    'hk-runs',
    'lists only 1 of its 2 Applications (raise applicationsetcontroller.status.max.resources.count in argocd-cmd-params-cm)',
    (world) => world.add(world.make.applicationSet('runs', { resources: [{ name: 'first' }], resourcesCount: 2 })),
  ],
  ['hk-runs', 'is not up to date', (world) => world.add(world.make.applicationSet('runs', { conditions: [] }))],
  ['hk-runs', 'FromParamsError', (world) => world.add(world.make.applicationSet('runs', { conditions: failing }))],
])('with %s in trouble (%s), the marks go and nothing else', async (name, problem, breakIt) => {
  const world = await due();
  breakIt(world);
  expect(await world.pass()).toEqual(['unmark orphan', 'unmark cache', `fail ${name}`]);
  expect((await world.report()).actions.at(-1).reason).toContain(problem);
});

const UNANSWERED = ['fail hk-callers', 'fail hk-shared', 'fail hk-runs'];

test('with the ApplicationSet controller just stopped, a stuck task is failed, the marks go, and nothing else', async () => {
  const world = await due();
  world.setControllerIsUp = false;
  expect(await world.pass()).toEqual(['cancel stuck', 'unmark orphan', 'unmark cache', ...UNANSWERED]);
  expect((await world.report({ dryRun: true })).actions.at(-1).reason).toContain('ApplicationSet controller running?');

  world.setControllerIsUp = true;
  expect(await world.pass()).toEqual(['mark orphan', 'mark cache']);
});

test('nor is anything marked meanwhile', async () => {
  const world = new World();
  world.add(world.make.job('orphan', { run: 'gone' }));
  world.setControllerIsUp = false;
  expect(await world.pass()).toEqual(UNANSWERED);
});

test('a pass with nothing to do waits for no answer, and the next one reports that none has come', async () => {
  const world = new World();
  world.setControllerIsUp = false;
  expect(await world.pass()).toEqual([]);
  expect(await world.wait(6 * MINUTE).pass()).toEqual(UNANSWERED);
});

test('what the controller brings with its answer is not deleted', async () => {
  const world = await due();
  world.setControllerIsUp = false;
  world.onWait = () => {
    world.add(world.make.runApplication('gone'), world.make.sharedApplication([listed('cache')]));
    world.setControllerIsUp = true;
  };
  expect(await world.pass()).toEqual(['cancel stuck', 'unmark orphan', 'unmark cache']);
});

test("trouble clears neither a server's expiry nor one that was put off", async () => {
  const world = await due({ server: 'true' });
  world.add(world.make.keptClaim('servers', { notes: { expires: iso(START) } }));
  world.find('PersistentVolumeClaim', 'cache').metadata.annotations['hk.dev/expires'] = '2028-01-01T00:00:00Z';
  world.remove(world.make.root());
  expect(await world.pass()).toEqual(['unmark orphan', 'fail hk-root']);
});

test.each<[string, (metadata) => unknown]>([
  ['is terminating', (metadata) => (metadata.deletionTimestamp = iso(START))],
  ['lacks the managed label', (metadata) => (metadata.labels = {})],
  [
    "is synced by another cluster's Application",
    (metadata) =>
      (metadata.annotations['argocd.argoproj.io/tracking-id'] = 'edge-caller-0123456789abcdef:/Namespace:/x'),
  ],
])('a namespace that %s is passed over', async (_how, change) => {
  const world = await due();
  change(world.find('Namespace', NAMESPACE, null).metadata);
  expect(await world.pass()).toEqual([]);
});

test('a pinned namespace only loses its marks', async () => {
  const world = await due();
  world.find('Namespace', NAMESPACE, null).metadata.annotations['hk.dev/keep'] = 'true';
  expect(await world.pass()).toEqual(['unmark orphan', 'unmark cache']);
});
