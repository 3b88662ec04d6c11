import { expect, test } from 'vitest';
import { iso, listed } from './support/manifests.js';
import { HOUR, MINUTE, World } from './support/world.js';

const SCHEDULE = listed('schedule-nightly', { kind: 'CronJob' });
const DONE = { succeeded: 1, conditions: [{ type: 'Complete', status: 'True' }] };

function ofPaddock(object) {
  object.metadata.labels['app.kubernetes.io/managed-by'] = 'paddock';
  return object;
}

const tick = ({ make }, status) =>
  ofPaddock(make.job('schedule-nightly-1', { labels: { schedule: 'nightly' }, status }));

test('the ticks of a schedule stay while git declares it, and those that it leaves behind go', async () => {
  const world = new World();
  world.add(world.make.sharedApplication([SCHEDULE]), tick(world, DONE));
  expect(await world.pass()).toEqual([]);
  expect(await world.wait(100 * HOUR).pass()).toEqual([]);

  world.add(world.make.sharedApplication([]));
  expect(await world.pass()).toEqual(['mark schedule-nightly-1']);
  expect(await world.wait(10 * MINUTE).pass()).toEqual(['delete schedule-nightly-1']);
});

test('a tick that cannot start is failed after maxPending, so that the next one can come', async () => {
  const world = new World();
  world.add(world.make.sharedApplication([SCHEDULE]), tick(world, {}));
  expect(await world.wait(2 * HOUR).pass()).toEqual([]);
  expect(await world.wait(MINUTE).pass()).toEqual(['cancel schedule-nightly-1']);
});

test('a service that has left git goes after the grace, and its data stays', async () => {
  const world = new World();
  const { make } = world;
  const labels = { service: 'db' };
  const parts = [make.deployment('service-db', { labels, claim: 'keep--db' }), make.policy('uses-db', { labels })];
  world.add(...[...parts, make.keptClaim('keep--db', { labels })].map(ofPaddock));
  world.add(make.sharedApplication(parts.map(({ kind, metadata }) => listed(metadata.name, { kind }))));
  expect(await world.pass()).toEqual([]);

  world.remove(make.sharedApplication());
  expect(await world.pass()).toEqual(['mark service-db', 'mark uses-db']);
  expect(await world.wait(10 * MINUTE).pass()).toEqual(['delete service-db', 'delete uses-db']);
  expect(await world.pass()).toEqual([]);
  expect(await world.wait(10_000 * HOUR).pass()).toEqual([]);
});

test.each([{}, { server: 'true' }])(
  "a service's claim loses an expiry that has come, in a namespace with %j",
  async (notes) => {
    const world = new World(notes);
    const marks = { 'keep-for': '24h', 'unwanted-since': iso(world.time), expires: iso(world.time + 24 * HOUR) };
    const claim = world.add(ofPaddock(world.make.keptClaim('keep--db', { labels: { service: 'db' }, notes: marks })));
    expect(await world.wait(48 * HOUR).pass()).toEqual(['unmark keep--db']);
    expect(claim.metadata.annotations).toEqual({ 'hk.dev/keep-for': '24h' });
    expect(await world.wait(48 * HOUR).pass()).toEqual([]);
  },
);

test("a caller's own objects are none of the pruner's business", async () => {
  const world = new World();
  const { make } = world;
  const own = { labels: { managed: 'true' } };
  world.add(...[make.claim('data', own), make.configMap('notes', own), make.service('web', own)].map(ofPaddock));
  expect((await world.report()).actions).toEqual([]);
});
