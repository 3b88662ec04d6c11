import { expect, test } from 'vitest';
import { iso } from './support/manifests.js';
import { HOUR, MINUTE, START, World } from './support/world.js';

const run = 'gone';

/** Marks, lets the grace period go by, and gives what the second pass does. */
async function twoPasses(world, settings = {}) {
  await world.pass();
  return world.wait(10 * MINUTE).pass(settings);
}

test('orphans go after the grace period, in order, and a policy only after the last pod', async () => {
  const world = new World({ server: 'true', 'max-task-duration': '0s' });
  const { make } = world;
  world.add(make.policy('policy', { run }), make.claim('workspace', { run }), make.secret('secret', { run }));
  world.add(make.configMap('map', { run }), make.service('service', { run }), make.pod('pod', { run }));
  world.add(make.deployment('deployment', { run }), make.job('job', { run, claim: 'workspace', secret: 'secret' }));

  expect(await world.pass()).toHaveLength(8);
  expect(await world.wait(10 * MINUTE - 1).pass()).toEqual([]);
  expect(await world.wait(1).pass()).toEqual(
    ['job', 'deployment', 'pod', 'map', 'secret', 'service'].map((name) => `delete ${name}`),
  );
  expect(await world.pass()).toEqual(['delete workspace', 'delete policy']);
});

test('the Job of a task that has left its run goes, unless git cannot be read', async () => {
  const resources = [
    { kind: 'Job', name: 'stays' },
    { kind: 'Job', name: 'dropped', requiresPruning: true },
  ];
  const passes = (status) => {
    const world = new World();
    world.add(world.make.job('stays', { run }), world.make.job('dropped', { run }));
    world.add(world.make.runApplication(run, resources, status));
    return twoPasses(world);
  };
  expect(await passes({})).toEqual(['delete dropped']);
  expect(await passes({ conditions: [{ type: 'ComparisonError' }] })).toEqual([]);
});

test("a proxy goes once git no longer declares it, and nobody else's objects do", async () => {
  const passes = (shared = undefined, madeBy = 'paddock') => {
    const world = new World();
    const { make } = world;
    world.add(make.service('foreign'), make.pod('bystander'));
    for (const kind of ['deployment', 'service', 'configMap', 'policy']) {
      const part = world.add(make[kind](kind, { labels: { proxy: 'proxy-a' } }));
      part.metadata.labels['app.kubernetes.io/managed-by'] = madeBy;
    }
    if (shared) world.add(make.sharedApplication(...shared));
    return twoPasses(world);
  };
  const all = ['deployment', 'configMap', 'service', 'policy'].map((name) => `delete ${name}`);
  expect(await passes()).toEqual(all);
  expect(await passes([[{ kind: 'Service', name: 'service' }]])).toEqual(all.toSpliced(2, 1));
  expect(await passes([[], { sync: { status: 'Unknown' } }])).toEqual([]);
  expect(await passes(undefined, 'Helm')).toEqual([]);
});

test('a policy stays while a pod of its run is terminating', async () => {
  const world = new World();
  const pod = world.add(world.make.pod('pod', { run }), world.make.policy('policy', { run }));
  pod.metadata.deletionTimestamp = iso(START);
  expect(await twoPasses(world)).toEqual([]);
});

test('a run that comes back loses its marks, and its grace period starts again', async () => {
  const world = new World();
  world.add(world.make.job('job', { run }));
  await world.pass();
  const application = world.wait(9 * MINUTE).add(world.make.runApplication(run));
  expect(await world.pass()).toEqual(['unmark job']);
  world.remove(application);
  expect(await world.wait(5 * MINUTE).pass()).toEqual(['mark job']);
});

test('a run is declared while its ApplicationSet lists its Application', async () => {
  const world = new World();
  const { name } = world.make.runApplication(run).metadata;
  world.add(world.make.job('job', { run }), world.make.applicationSet('runs', { resources: [{ name }] }));
  expect(await twoPasses(world)).toEqual([]);
});

/** A Job as `paddock run cancel` makes it, before or after Argo CD has adopted it. */
function placeholder({ make }, name, { adopted = false } = {}) {
  const job = make.job(name, { run, notes: { stopped: 'cancelled' } });
  job.spec.activeDeadlineSeconds = 1;
  job.spec.template.spec.containers[0].name = 'cancelled';
  if (adopted) job.metadata.annotations['argocd.argoproj.io/tracking-id'] = `hk-run-gone:batch/Job:x/${name}`;
  return job;
}

test('a cancel holds for a run that Argo CD has never synced, however long it takes to arrive', async () => {
  const world = new World();
  world.add(placeholder(world, 'build'), placeholder(world, 'deploy'));
  expect([await world.pass(), await world.wait(10_000 * HOUR).pass()]).toEqual([[], []]);
});

test('once a cancelled run has come and gone, its placeholders go, those that were never adopted first', async () => {
  const world = new World();
  world.add(placeholder(world, 'build', { adopted: true }), placeholder(world, 'deploy'));
  expect(await twoPasses(world, { maxDeletes: 1 })).toEqual(['delete deploy']);
  expect(await world.pass()).toEqual(['delete build']);
});

test("without a server, Secrets are none of the pruner's business", async () => {
  const world = new World();
  world.add(world.make.secret('secret', { run }));
  expect((await world.report()).actions).toEqual([]);
});

test('the same run id in another namespace keeps nothing alive', async () => {
  const world = new World();
  world.add(world.make.job('job', { run }), world.makeIn('hk-ffffffffffffffff').runApplication(run));
  expect(await twoPasses(world)).toEqual(['delete job']);
});

test('labels written from inside the namespace cannot give away a declared Job or the fence', async () => {
  const world = new World();
  world.add(world.make.runApplication('real', [{ kind: 'Job', name: 'job' }]), world.make.job('job', { run }));
  world.add(world.make.policy('hk-egress', { run: 'other' }));
  expect(await twoPasses(world)).toEqual([]);
});

test.each(['2020-01-01T00:00:00Z', '2030-01-01T00:00:00Z', 'long ago'])(
  'the mark %j is written anew',
  async (since) => {
    const world = new World();
    const job = world.add(world.make.job('job', { run, notes: { 'unwanted-since': since } }));
    expect(await world.pass()).toEqual(['mark job']);
    expect(job.metadata.annotations['hk.dev/unwanted-since']).toBe('2027-01-01T00:00:00Z');
  },
);

test('a fresh Lease keeps its run alive, and a lapsed one goes with it', async () => {
  const world = new World();
  world.add(world.make.job('job', { run }), world.make.lease('lease', { run, renewed: START, seconds: 900 }));
  expect(await twoPasses(world)).toEqual([]);
  expect(await twoPasses(world.wait(5 * MINUTE))).toEqual(['delete job', 'delete lease']);
});

test("an unfinished pod keeps a server's run alive for maxTaskDuration, and no other run", async () => {
  const ofServer = new World({ server: 'true' });
  const ofGit = new World();
  for (const world of [ofServer, ofGit]) world.add(world.make.pod('pod', { run, status: { phase: 'Running' } }));
  expect(await twoPasses(ofGit)).toEqual(['delete pod']);
  expect(await ofServer.wait(HOUR - 1).pass()).toEqual([]);
  expect(await twoPasses(ofServer.wait(1))).toEqual(['delete pod']);
});

test('a pod whose Job is gone goes even from a declared run, unless Paddock did not make it', async () => {
  const world = new World();
  const job = world.add(world.make.job('job', { run }), world.make.runApplication(run));
  world.add(world.make.pod('ours', { run, owner: job }), world.make.pod('theirs', { owner: job }));
  expect(await twoPasses(world)).toEqual([]);
  world.remove(job);
  expect(await twoPasses(world)).toEqual(['delete ours']);
});

test('a pinned pod holds its Job, and what would go after them', async () => {
  const world = new World();
  const job = world.add(world.make.job('job', { run }), world.make.service('service', { run }));
  world.add(world.make.pod('pod', { run, owner: job, labels: { keep: 'True' } }));
  expect(await twoPasses(world)).toEqual([]);
});

test("an orphan that another run's pod mounts stays", async () => {
  const world = new World({ server: 'true' });
  world.add(world.make.secret('secret', { run }), world.make.claim('claim', { run }));
  world.add(
    world.make.runApplication('live'),
    world.make.pod('pod', { run: 'live', claim: 'claim', secret: 'secret' }),
  );
  expect(await twoPasses(world)).toEqual([]);
});

test('a caller that has left git loses its Jobs and keeps its claims', async () => {
  const world = new World();
  world.add(world.make.job('job', { run }), world.make.claim('workspace', { run }));
  world.remove(world.make.callerApplication());
  expect(await twoPasses(world)).toEqual(['delete job']);
  expect(await twoPasses(world)).toEqual([]);
});

test('maxDeletes takes the oldest runs of all namespaces first, and the report says what is left', async () => {
  const world = new World();
  const other = world.makeIn(world.addCaller('hk-ffffffffffffffff').metadata.name);
  world.add(other.service('first-service', { run: 'z' }));
  world.wait(1).add(world.make.service('second-service', { run: 'y' }));
  world.wait(1).add(world.make.job('third-job', { run: 'x' }), world.make.job('second-job', { run: 'y' }));
  await world.pass();

  const { actions, left } = await world.wait(HOUR).report({ maxDeletes: 2 });
  expect(left).toBe(2);
  expect(Object.fromEntries(actions.map(({ name, action }) => [name, action]))).toEqual({
    'first-service': 'delete',
    'second-job': 'delete',
    'second-service': 'keep',
    'third-job': 'keep',
  });
});
