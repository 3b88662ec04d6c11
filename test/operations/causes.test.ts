// Causes that take a long time or a rare moment on a cluster. The usual ones are among the cluster tests.
import { expect, test } from 'vitest';
import { labelKeys } from '../../src/core/labels.js';
import { reasonText } from '../../src/operations/runs/reason.js';
import { observeTask } from '../../src/operations/runs/state.js';

const START = Date.parse('2030-01-01T00:00:00Z') / 1000;
const at = (seconds) => new Date((START + seconds) * 1000).toISOString().replace('.000', '');
const exited = (exitCode, more = {}) => ({
  terminated: { exitCode, startedAt: at(1), finishedAt: at(2), containerID: 'test://1', ...more },
});
const RUNNING = { running: { startedAt: at(1) } };
const NOT_YET = { waiting: { reason: 'PodInitializing' } };
const FAILED = { phase: 'Failed' };
const TIMED_OUT = { phase: 'Failed', reason: 'DeadlineExceeded' };

function pod(states, status = {}, metadata = {}) {
  const names = Object.keys(states).map((name) => ({ name }));
  return {
    metadata: { name: 'main-abcde', uid: 'pod', ...metadata },
    spec: { nodeName: 'n1', activeDeadlineSeconds: 600, initContainers: names, containers: [] },
    status: {
      phase: 'Pending',
      startTime: at(0),
      initContainerStatuses: names.map(({ name }) => ({ name, state: states[name] })),
      ...status,
    },
  };
}

/** Without a pod, or with one that has failed, its Job has failed. `record` is the message of a failure policy's rule. */
function observe(own, { record, note, events = [], now = 10, backoffLimit = 0, earlier = [], helpers } = {}) {
  const failed = { type: 'Failed', status: 'True', reason: record && 'PodFailurePolicy', message: record };
  const job = {
    metadata: { name: 'main', creationTimestamp: at(0), annotations: { 'p.dev/trouble': note } },
    spec: { backoffLimit, template: { spec: { activeDeadlineSeconds: 600 } } },
    status: { conditions: own?.status.phase === 'Pending' ? [] : [failed] },
  };
  const { state, reason } = observeTask(
    { job, pods: own ? [...earlier, own] : [], events, helpers },
    labelKeys('p.dev'),
    START + now,
  );
  return reason ? `${state} - ${reasonText(reason)}` : state;
}

test.each([
  [
    'out of memory: step 2 was killed',
    { 'step-1': exited(0), 'step-2': exited(137, { reason: 'Error', message: 'out of memory\n' }) },
    FAILED,
  ],
  ['step failed: step 1 exited with code 137', { 'step-1': exited(137, { reason: 'Error' }) }, FAILED],
  ['step failed: step 1 exited with code 1', { 'step-1': exited(1, { message: 'hunter2' }) }, FAILED],
  ['step failed: step 1 exited with code 255', { 'step-1': exited(255, { reason: 'Error' }) }, FAILED],
  ['timeout: step 2 had not started after 10m', { 'step-1': exited(0), 'step-2': NOT_YET }, TIMED_OUT],
  [
    'timeout: stopped in step 1 after 10m',
    { 'step-1': exited(0, { finishedAt: at(601) }), 'step-2': NOT_YET },
    TIMED_OUT,
  ],
  ['timeout: stopped in the checkout after 10m', { checkout: exited(137), 'step-1': NOT_YET }, TIMED_OUT],
  ['timeout: stopped in the upload after 10m', { 'step-1': exited(0), artifacts: exited(137) }, TIMED_OUT],
  [
    'cannot start: the task a has not succeeded',
    { workspace: exited(1, { message: 'the task a has not succeeded\n' }) },
    FAILED,
  ],
  ['checkout failed: no such ref', { checkout: exited(1, { message: 'no such ref\n' }) }, FAILED],
  ['upload failed: nothing matches a.xml', { artifacts: exited(1, { message: 'nothing matches a.xml' }) }, FAILED],
  [
    'handover failed: the disk is full',
    { 'step-1': exited(0), done: exited(1, { message: 'the disk is full' }) },
    FAILED,
  ],
  [
    'step failed: step 1 exited with code 3',
    { 'step-1': exited(0, { message: 'exited with code 3' }), done: exited(3, { message: 'step-1\n' }) },
    FAILED,
  ],
  [
    'upload failed: a path of its artifacts matches no file',
    { artifacts: exited(0, { message: 'exited with code 66' }), done: exited(66, { message: 'artifacts' }) },
    FAILED,
  ],
  ['no DNS: set clusterDns', { gate: exited(72, { message: 'set clusterDns\n' }) }, FAILED],
])('a task fails with "%s"', (reason, states, status) => {
  expect(observe(pod(states, status))).toBe(`failed - ${reason}`);
});

test('a pull that failed and then worked is not the cause of a later timeout', () => {
  const involvedObject = { uid: 'pod', fieldPath: 'spec.initContainers{step-1}' };
  const events = [{ involvedObject, reason: 'Failed', message: 'Failed to pull image "a"' }];
  expect(observe(pod({ 'step-1': exited(0), 'step-2': NOT_YET }, TIMED_OUT), { events })).toMatch(
    /^failed - timeout: step 2/,
  );
});

test('a task that hangs after a kill for memory has failed, unless it gets a retry', () => {
  const hung = pod({ 'step-1': exited(0, { reason: 'OOMKilled' }), 'step-2': NOT_YET });
  expect([observe(hung), observe(hung, { backoffLimit: 1 })]).toEqual([
    'failed - out of memory: step 1 was killed',
    'running - out of memory: step 1 was killed',
  ]);
});

test('a task that waits for its proxy says why that is not up', () => {
  const earlier = [pod({ gate: exited(75, { message: 'the proxy is not up\n' }), 'step-1': NOT_YET }, FAILED)];
  const helpers = [pod({ gate: exited(72, { message: 'set clusterDns\n' }) })];
  expect(observe(pod({ gate: RUNNING, 'step-1': NOT_YET }), { earlier, helpers })).toBe(
    'waiting - helper not ready: the proxy is not up (no DNS: set clusterDns)',
  );
});

const exitRule = (name, code) =>
  `Container ${name} for pod ns/main-abcde failed with exit code ${code} matching FailJob`;
const noted = (kind, pod = 'main-abcde') => JSON.stringify({ kind, pod, container: 'step-1', ran: true });

test.each([
  [/^policies not enforced: .*networkPolicy: unenforced$/, { record: exitRule('gate', 71) }],
  [/^no DNS: .*clusterDns/, { record: exitRule('gate', 72) }],
  [/^unknown: .*either its node had restarted, or step 1/, { record: exitRule('step-1', 255) }],
  [/^node restarted: /, { record: exitRule('step-1', 255), note: noted('node-restart') }],
  [/^timeout: stopped in step 1 after 10m$/, { record: exitRule('step-1', 1), note: noted('timeout') }],
  [/^step failed: /, { record: exitRule('step-1', 1), note: noted('timeout', 'main-other') }],
  [/^evicted: its pod is gone/, { note: '{"kind":"timeout","pod":"p","container":1}' }],
  [/^evicted: its pod is gone/, { note: 'null' }],
  [
    /^checkout failed: no such ref$/,
    { note: '{"kind":"exit","pod":"p","container":"checkout","exitCode":1,"message":"no such ref"}' },
  ],
])('a task whose pod is gone fails with %s', (reason, job) => {
  expect(observe(undefined, job).replace('failed - ', '')).toMatch(reason);
});

test("an earlier attempt's pod does not speak for the one that was evicted", () => {
  const record = 'Pod ns/main-other has condition DisruptionTarget matching FailJob rule at index 1';
  expect(observe(pod({ 'step-1': exited(1) }, FAILED), { record })).toMatch(/^failed - evicted/);
});

test.each([
  ['runs', RUNNING, 660, /^running$/],
  ['runs', RUNNING, 730, /^running - node unreachable: n1 has not stopped the pod at its timeout of 10m; /],
  ['may be pulling', NOT_YET, 730, /^running$/],
  ['may be pulling', NOT_YET, 1510, /^running - node unreachable/],
])('without a look at the node, a pod that %s (%j) after %i s reads %s', (_does, state, now, text) => {
  expect(observe(pod({ 'step-1': exited(0), 'step-2': state }), { now })).toMatch(text);
});

test('a pod whose deadline a cancel has just shortened is not on a lost node', () => {
  const cancelled = pod({ 'step-1': RUNNING });
  cancelled.spec.activeDeadlineSeconds = 1;
  expect(observe(cancelled, { now: 500 })).toBe('running');
});
