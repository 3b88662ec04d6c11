import { describe, expect, test } from 'vitest';
import { iso } from './support/manifests.js';
import { HOUR, START, World } from './support/world.js';

const run = 'slow';
const running = { running: { startedAt: iso(START) } };
const statusOf = (name, state) => ({
  [name === 'step-1' ? 'containerStatuses' : 'initContainerStatuses']: [{ name, state }],
});

function waiting(jobOptions = {}, podStatus = undefined) {
  const world = new World();
  const job = world.add(world.make.job('job', { run, ...jobOptions }), world.make.runApplication(run));
  if (podStatus) world.add(world.make.pod('pod', { run, owner: job, status: podStatus }));
  return world;
}

describe('a task whose pod is refused', () => {
  const BY_POLICY = "ValidatingAdmissionPolicy 'hk-pods' with binding 'hk-pods' denied request: beyond maxNetwork";
  function refuse(world, message) {
    const { uid, namespace } = world.find('Job', 'job').metadata;
    const metadata = { name: `at-${world.time}`, namespace };
    world.add({ kind: 'Event', metadata, involvedObject: { uid }, message, lastTimestamp: iso(world.time) });
    return world;
  }
  const ofPaddock = () => {
    const world = waiting();
    Object.assign(world.find('Job', 'job').metadata.labels, { 'app.kubernetes.io/managed-by': 'paddock' });
    return world;
  };

  test('is failed once the refusal has lasted, with what the policy said', async () => {
    const world = refuse(ofPaddock(), BY_POLICY);
    expect(await world.pass()).toEqual(['mark job']);
    expect(await world.wait(300).pass()).toEqual([]);
    expect(await refuse(world, BY_POLICY).pass()).toEqual(['cancel job']);
    expect(world.find('Job', 'job').metadata.annotations).toMatchObject({
      'hk.dev/stopped': 'refused',
      'hk.dev/trouble': expect.stringContaining('beyond maxNetwork'),
    });
  });

  test("is left alone once it waits for the quota instead, and where the policy is someone else's", async () => {
    const world = refuse(ofPaddock(), BY_POLICY);
    await world.pass();
    refuse(world.wait(200), BY_POLICY);
    expect(await refuse(world.wait(100), 'exceeded quota').pass()).toEqual([]);
    expect(await refuse(ofPaddock(), BY_POLICY.replaceAll('hk-', 'own-')).pass()).toEqual([]);
  });
});

test('a task is failed once, after maxPending, with the reason on its Job', async () => {
  const world = waiting();
  expect(await world.wait(2 * HOUR).pass()).toEqual([]);
  expect(await world.wait(1).pass()).toEqual(['cancel job']);
  expect(world.find('Job', 'job')).toMatchObject({
    metadata: { annotations: { 'hk.dev/stopped': 'waited-too-long' } },
    spec: { activeDeadlineSeconds: 1 },
  });
  expect(await world.pass()).toEqual([]);
});

test.each([
  ['is not scheduled', { phase: 'Pending' }],
  ['is still at the gate', statusOf('gate', running)],
  ['has only a service running', statusOf('service-db', running)],
  [
    'failed at the gate',
    { phase: 'Failed', ...statusOf('step-1', { terminated: { exitCode: 137, startedAt: null } }) },
  ],
])('a task whose pod %s has not started', async (_how, status) => {
  expect(
    await waiting({}, status)
      .wait(3 * HOUR)
      .pass(),
  ).toEqual(['cancel job']);
});

test.each([
  ['is in its last step', {}, statusOf('step-1', running)],
  ['is between steps', {}, statusOf('step-0', { terminated: { exitCode: 0, startedAt: iso(START) } })],
  ['has ended', { status: { conditions: [{ type: 'Complete', status: 'True' }] } }, undefined],
  ['ran in a pod that is gone', { status: { succeeded: 1 } }, undefined],
  ['is suspended', { suspend: true }, undefined],
  ['is pinned', { notes: { keep: 'true' } }, undefined],
  ['is of no run', { run: undefined }, undefined],
])('a Job that %s is left alone', async (_how, job, pod) => {
  expect(
    await waiting(job, pod)
      .wait(3 * HOUR)
      .pass(),
  ).toEqual([]);
});

const unschedulable = (message) => ({
  phase: 'Pending',
  conditions: [{ type: 'PodScheduled', status: 'False', message }],
});

test.each([
  ["0/3 nodes are available: 3 node(s) didn't match PersistentVolume's node affinity.", ['a', 'b'], ['cancel job']],
  ['0/3 nodes are available: 3 node(s) had volume node affinity conflict.', ['a', 'b'], ['cancel job']],
  ['0/3 nodes are available: 1 Insufficient cpu, 2 node(s) had volume node affinity conflict.', ['a', 'b'], []],
  ['0/3 nodes are available: 3 node(s) had volume node affinity conflict.', ['a'], []],
])('after ten minutes of %j with the claims %j, the pruner does %j', async (message, claims, actions) => {
  const world = waiting({}, unschedulable(message));
  world.find('Pod', 'pod').spec.volumes = claims.map((claimName) => ({ persistentVolumeClaim: { claimName } }));
  expect(await world.wait(600).pass()).toEqual([]);
  expect(await world.wait(1).pass()).toEqual(actions);
  expect(world.find('Job', 'job').metadata.annotations?.['hk.dev/stopped']).toBe(actions[0] && 'zones-differ');
});

test('a retry that never starts is failed once all attempts have had their time', async () => {
  const failed = { phase: 'Failed', ...statusOf('step-1', { terminated: { exitCode: 1, startedAt: iso(START) } }) };
  const world = waiting({ status: { failed: 1 } }, failed);
  const job = world.find('Job', 'job');
  job.spec.backoffLimit = 1;
  job.metadata.labels['app.kubernetes.io/managed-by'] = 'paddock';
  expect(await world.wait(5 * HOUR).pass()).toEqual([]);
  expect(await world.wait(1).pass()).toEqual(['cancel job']);
});

const done = { name: 'step-1', state: { terminated: { exitCode: 0, startedAt: iso(START), finishedAt: iso(START) } } };
const waits = (reason) => ({ name: 'step-2', state: { waiting: { reason, message: 'no such image' } } });
const noteOf = (world) => JSON.parse(world.find('Job', 'job').metadata.annotations['hk.dev/trouble']);

/** A task of Paddock's own with retries. `report` is the kubelet writing its pod's status. */
function underWay(initContainerStatuses, status = {}) {
  const world = waiting({}, { phase: 'Pending', initContainerStatuses, ...status });
  const [job, pod] = [world.find('Job', 'job'), world.find('Pod', 'pod')];
  job.metadata.labels['app.kubernetes.io/managed-by'] = 'paddock';
  job.spec.backoffLimit = 2;
  const report = (second = undefined) => {
    pod.metadata.managedFields = [{ manager: 'kubelet', subresource: 'status', time: iso(world.time) }];
    if (second) pod.status.initContainerStatuses[1] = second;
  };
  report();
  return { world, job, pod, report };
}

test.each([
  ['a run', () => {}],
  [
    'a schedule',
    ({ metadata }) => {
      delete metadata.labels['hk.dev/run'];
      metadata.labels['hk.dev/schedule'] = 'nightly';
    },
  ],
])('a task of %s whose pull keeps failing is ended by the second pass, and keeps its pod', async (_of, relabel) => {
  const { world, job, pod, report } = underWay([done, waits('ErrImagePull')]);
  relabel(job);
  world.add(world.make.sharedApplication([{ kind: 'CronJob', name: 'schedule-nightly' }]));
  expect(await world.pass()).toEqual(['mark job']);
  world.wait(150);
  report(waits('ImagePullBackOff'));
  expect(await world.pass()).toEqual([]);

  expect(await world.wait(150).pass()).toEqual(['cancel job']);
  expect([pod.spec.activeDeadlineSeconds, job.spec.activeDeadlineSeconds, job.spec.backoffLimit]).toEqual([
    1,
    undefined,
    0,
  ]);
  expect(job.metadata.annotations['hk.dev/stopped']).toBe('image-pull');
  expect(noteOf(world)).toMatchObject({ container: 'step-2', message: 'no such image' });
});

test('a slow pull is left alone, also after it has failed briefly', async () => {
  const { world, report } = underWay([done, waits('PodInitializing')]);
  expect(await world.wait(1200).pass()).toEqual([]);
  report(waits('ErrImagePull'));
  expect(await world.pass()).toEqual(['mark job']);
  world.wait(45);
  report(waits('ImagePullBackOff'));
  expect(await world.wait(1200).pass()).toEqual([]);
});

test("a later step's pull does not inherit the time of an earlier one's", async () => {
  const { world, report } = underWay([done, waits('ErrImagePull')]);
  await world.pass();
  world.wait(600);
  report({ ...waits('ErrImagePull'), name: 'step-3' });
  expect(await world.pass()).toEqual(['mark job']);
  expect(await world.pass()).toEqual([]);
});

test('a name that is no image is ended at once', async () => {
  expect(await underWay([done, waits('InvalidImageName')]).world.pass()).toEqual(['cancel job']);
});

test("a server's pod, and one with the keep mark, are left alone", async () => {
  const [served, pinned] = [1, 2].map(() => underWay([done, waits('InvalidImageName')]));
  delete served.job.metadata.labels['app.kubernetes.io/managed-by'];
  pinned.pod.metadata.labels['hk.dev/keep'] = 'true';
  expect([await served.world.pass(), await pinned.world.pass()]).toEqual([[], []]);
});

test('a pod that hangs after a kill for memory is ended, and the retries stay', async () => {
  const killed = { name: 'step-1', state: { terminated: { ...done.state.terminated, reason: 'OOMKilled' } } };
  const { world, job, pod } = underWay([killed, waits('PodInitializing')]);
  expect(await world.pass()).toEqual(['cancel job']);
  expect([pod.spec.activeDeadlineSeconds, job.spec.backoffLimit, job.metadata.annotations]).toEqual([1, 2, {}]);
});

test('a timeout is noted on the Job once', async () => {
  const stopped = { name: 'step-1', state: { terminated: { exitCode: 137, startedAt: iso(START) } } };
  const { world, job } = underWay([stopped], { phase: 'Failed', reason: 'DeadlineExceeded' });
  job.status = { failed: 3, conditions: [{ type: 'Failed', status: 'True' }] };
  expect([await world.pass(), await world.pass()]).toEqual([['mark job'], []]);
  expect(noteOf(world)).toEqual({ kind: 'timeout', pod: 'pod', container: 'step-1', ran: true });
});

test.each([
  ['2', ['mark job']],
  ['1', []],
])(
  'an Indexed Job that index %s has completed gets the cause from the pod that did the work: %j',
  async (index, actions) => {
    const exit = { terminated: { exitCode: 3, startedAt: iso(START), containerID: 'test://1' } };
    const status = { completedIndexes: index, conditions: [{ type: 'Complete', status: 'True' }] };
    const world = waiting({ status }, { phase: 'Failed', ...statusOf('step-1', exit) });
    const job = world.find('Job', 'job');
    job.spec.completionMode = 'Indexed';
    job.metadata.labels['app.kubernetes.io/managed-by'] = 'paddock';
    world.wait(10).add(world.make.pod('recorder', { run, owner: job, status: { phase: 'Succeeded' } }));
    world.find('Pod', 'recorder').metadata.annotations = { 'batch.kubernetes.io/job-completion-index': index };
    expect(await world.pass()).toEqual(actions);
    if (actions.length > 0) expect(noteOf(world)).toMatchObject({ pod: 'pod', container: 'step-1', exitCode: 3 });
  },
);
