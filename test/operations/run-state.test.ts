// Moments that a cluster passes through too quickly to be caught there. The reasons are among the cluster tests.
import { expect, test } from 'vitest';
import { labelKeys } from '../../src/core/labels.js';
import { RunHistory } from '../../src/operations/runs/watch.js';
import { runStatus } from '../../src/operations/runs/state.js';

const START_BY = '2030-01-01T00:00:00Z';
const DEADLINE = Date.parse(START_BY) / 1000;
const [BEFORE, AFTER] = [DEADLINE - 1000, DEADLINE + 1000];
const ENDED = '2029-12-31T23:00:00Z';
const RUNNING = { running: { startedAt: ENDED } };
const exited = (exitCode, more = {}) => ({
  terminated: { exitCode, startedAt: ENDED, containerID: 'test://1', ...more },
});

function pod(phase, gate, step = {}, more = {}) {
  const status = {
    phase,
    initContainerStatuses: [{ name: 'gate', state: gate }],
    containerStatuses: [{ name: 'step-1', state: step }],
  };
  return { metadata: {}, spec: { containers: [{ name: 'step-1' }] }, status: { ...status, ...more } };
}

function task(name, condition, ...pods) {
  const annotations = { 'p.dev/tasks': 'a,b', 'p.dev/start-by': START_BY };
  const job = {
    metadata: { name, uid: name, labels: { 'p.dev/id': name }, annotations },
    spec: { template: { spec: { initContainers: [{ name: 'gate', command: [`past startBy (${START_BY})`] }] } } },
    status: { conditions: condition && [{ type: condition, status: 'True', lastTransitionTime: ENDED }] },
  };
  return { job, pods, events: [] };
}

const declared = (waveOfB) => ({
  startBy: DEADLINE,
  tasks: [
    { name: 'a', depth: 0 },
    { name: 'b', depth: waveOfB },
  ],
});
const succeeded = (name) => task(name, 'Complete', pod('Succeeded', exited(0), exited(0)));
const failed = (name) => task(name, 'Failed', pod('Failed', exited(0), exited(1)));
const statusOf = (run, tasks, now) => runStatus(run, tasks, labelKeys('p.dev'), now);

test.each([
  ['without Jobs may start', declared(1), [], BEFORE, 'unsynced', false],
  ['without Jobs may start while a clock could be behind', declared(1), [], DEADLINE + 30, 'unsynced', false],
  ['without Jobs cannot start past startBy', declared(1), [], AFTER, 'failed', true],
  ['without Jobs or a startBy may always start', { ...declared(1), startBy: undefined }, [], AFTER, 'unsynced', false],
  ['between its waves has not succeeded', declared(1), [succeeded('a')], BEFORE, 'waiting', false],
  ['between its waves is known as such without the config', undefined, [succeeded('a')], BEFORE, 'waiting', false],
  ['between its waves is over past startBy', undefined, [succeeded('a')], AFTER, 'failed', true],
  ['whose first wave failed is over', declared(1), [failed('a')], BEFORE, 'failed', true],
  [
    "has failed, but a Job of the failed task's wave may still come",
    declared(0),
    [failed('a')],
    BEFORE,
    'failed',
    false,
  ],
  [
    'with a failed task goes on while another runs',
    declared(0),
    [failed('a'), task('b', undefined, pod('Running', exited(0), RUNNING))],
    AFTER,
    'running',
    false,
  ],
  [
    'goes on while the pod of a failed Job is still being stopped',
    declared(1),
    [task('a', 'FailureTarget', pod('Running', exited(0), RUNNING))],
    AFTER,
    'running',
    false,
  ],
  [
    'may start past startBy once it is through its gate',
    declared(1),
    [task('a', undefined, pod('Pending', exited(0)))],
    AFTER,
    'waiting',
    false,
  ],
  [
    'cannot start past startBy while it waits before its gate',
    declared(1),
    [task('a', undefined, pod('Pending', {}))],
    AFTER,
    'failed',
    true,
  ],
  [
    'has not failed where its gate asked for another pod',
    declared(1),
    [task('a', undefined, pod('Failed', exited(75)))],
    BEFORE,
    'waiting',
    false,
  ],
  ['has succeeded once all its tasks have', declared(1), [succeeded('a'), succeeded('b')], AFTER, 'succeeded', true],
])('a run %s', (_what, run, tasks, now, state, hasEnded) => {
  const status = statusOf(run, tasks, now);
  expect([status.state, status.endedAt !== undefined]).toEqual([state, hasEnded]);
});

test("a pod that replaces one whose gate gave up has that gate's reason", () => {
  const pods = [pod('Failed', exited(75, { message: 'the proxy is not up\n' })), pod('Pending', RUNNING)];
  expect(statusOf(declared(1), [task('a', undefined, ...pods)], BEFORE).reason).toEqual({
    code: 'helper-not-ready',
    detail: 'the proxy is not up (task a)',
  });
});

test("the kubelet's eviction is the reason, and not the exit code that it causes", () => {
  const evicted = pod('Failed', exited(0), exited(137), {
    reason: 'Evicted',
    message: 'The node was low on resource: memory.',
  });
  expect(statusOf(declared(1), [task('a', 'Failed', evicted)], BEFORE).reason).toEqual({
    code: 'evicted',
    detail: 'The node was low on resource: memory. (task a)',
  });
});

function marked(objects, definition, tasks = 'a,b') {
  objects.job.spec.template.metadata = { annotations: { 'p.dev/definition': definition } };
  objects.job.metadata.annotations['p.dev/tasks'] = tasks;
  return objects;
}

test.each([
  ['Jobs without a definition count for any', [succeeded('a'), succeeded('b')], 'succeeded', undefined],
  [
    'a Job without one counts beside a later one',
    [succeeded('a'), marked(succeeded('b'), 'new')],
    'succeeded',
    undefined,
  ],
  [
    'one Job of another fails it',
    [marked(succeeded('a'), 'old'), marked(succeeded('b'), 'new')],
    'failed',
    'definition-differs',
  ],
  ['a task that a later commit has dropped never comes', [marked(succeeded('a'), 'new', 'a')], 'failed', 'left-git'],
])("of a run's definition, %s", (_what, tasks, state, code) => {
  const status = statusOf({ ...declared(1), definition: 'new' }, tasks, BEFORE);
  expect([status.state, status.reason?.code]).toEqual([state, code]);
});

test('a run of another definition has failed, but has not ended while Argo CD may still start a task', () => {
  const status = statusOf({ ...declared(1), definition: 'new' }, [marked(succeeded('a'), 'old')], BEFORE);
  expect([status.state, status.endedAt]).toEqual(['failed', undefined]);
});

test('a Job that has failed does not count as succeeded for a pod that exited with 0 meanwhile', () => {
  const stopped = task('a', 'Failed');
  stopped.job.status.succeeded = 1;
  expect(statusOf(declared(1), [stopped], BEFORE).state).toBe('failed');
});

test('a pod that is deleted after its failure keeps its reason while it goes', () => {
  const objects = failed('a');
  objects.pods[0].metadata = { deletionTimestamp: '2029-12-31T23:10:00Z', deletionGracePeriodSeconds: 0 };
  expect(statusOf(declared(1), [objects], BEFORE).reason.code).toBe('step-failed');
});

test.each([
  ['keeps the result of a Job that was deleted after its end', [succeeded('b')], 'succeeded', undefined],
  [
    'blames the task that has no Job, and not the one that succeeded',
    [],
    'failed',
    expect.stringMatching(/\(task b\)$/),
  ],
])('a run that is followed %s', (_what, later, state, detail) => {
  const history = new RunHistory(declared(1), labelKeys('p.dev'));
  history.add([succeeded('a')], BEFORE);
  const status = history.add(later, BEFORE);
  expect([status.state, status.reason?.detail]).toEqual([state, detail]);
});

test.each([
  ['that has ended', succeeded('a'), [600, 0]],
  ['that runs', task('a', undefined, pod('Running', exited(0), RUNNING)), [600, 2600]],
  ['whose gate runs', task('a', undefined, pod('Pending', RUNNING)), [3200, undefined]],
  ['that failed at its gate', task('a', 'Failed', pod('Failed', exited(71))), [600, undefined]],
  ['whose pod is gone', task('a', 'Complete'), [undefined, undefined]],
])('the seconds waited and run by a task %s', (_what, objects, seconds) => {
  objects.job.metadata.creationTimestamp = '2029-12-31T22:50:00Z';
  const [{ waited, ran }] = statusOf(declared(1), [objects], BEFORE).tasks;
  expect([waited, ran]).toEqual(seconds);
});

test.each([
  ['SuccessCriteriaMet', { succeeded: ['second'] }],
  ['FailureTarget', { failed: ['second'] }],
])('at %s, the attempt that the Job has yet to count is counted', (condition, uncountedTerminatedPods) => {
  const { job, ...rest } = task('a', condition);
  const retried = {
    ...job,
    spec: { ...job.spec, backoffLimit: 1 },
    status: { ...job.status, failed: 1, uncountedTerminatedPods },
  };
  expect(statusOf(undefined, [{ job: retried, ...rest }], BEFORE).tasks[0].attempts).toBe(2);
});

/** An Indexed Job without pods, whose `index` has succeeded, or has failed the Job for an earlier task. */
function indexed(name, condition, index) {
  const { job } = task(name, condition);
  Object.assign(job.spec, { completionMode: 'Indexed', successPolicy: {} });
  const message = `Container done for pod ns/${name}-${index}-x7k2p failed with exit code 79 matching FailJob rule at index 2`;
  if (condition === 'Complete') job.status.completedIndexes = String(index);
  else Object.assign(job.status.conditions[0], { reason: 'PodFailurePolicy', message });
  return { job, pods: [], events: [] };
}

test.each([
  ['waits for the task after a failure', [indexed('a', 'Complete', 2)], 'waiting', ['failed', 'unsynced']],
  [
    'fails for its first task',
    [indexed('a', 'Complete', 3), indexed('b', 'Failed', 0)],
    'failed',
    ['failed', 'succeeded'],
  ],
  [
    'fails though its last task was skipped',
    [indexed('a', 'Complete', 2), indexed('b', 'Failed', 1)],
    'failed',
    ['failed', 'skipped'],
  ],
  [
    'succeeds if all was skipped',
    [indexed('a', 'Complete', 1), indexed('b', 'Complete', 1)],
    'succeeded',
    ['skipped', 'skipped'],
  ],
  [
    'fails if only its last Job tells of a failure',
    [indexed('a', 'Complete', 0), indexed('b', 'Failed', 0)],
    'failed',
    ['succeeded', 'failed'],
  ],
  [
    'does not succeed before a Job lists its index',
    [indexed('a', 'Complete', 0), indexed('b', 'Complete', '')],
    'waiting',
    ['succeeded', 'waiting'],
  ],
])('a run with when %s', (_title, tasks, state, states) => {
  const status = statusOf(declared(1), tasks, BEFORE);
  expect([status.state, status.tasks.map((each) => each.state)]).toEqual([state, states]);
});
