// What `queue` writes. What Kueue does with it is tested on the cluster.
import { expect, test } from 'vitest';
import { configOf, problemsOf, render, runOf } from '../support/config.js';

const LABEL = 'kueue.x-k8s.io/queue-name';
const queue = { clusterQueue: 'research', maxWaiting: 10 };

test('only the pods of tasks and ticks name the LocalQueue, and none of them starts without Kueue', async () => {
  const ana = { queue, services: { db: { image: 'redis:7', ports: [6379] } } };
  const { find, texts } = await render({
    ...configOf({
      main: { networkPolicy: 'enforced' },
      ana,
      runs: { job: runOf({ network: { allow: ['a.example'] } }) },
    }),
    'config/schedules/ana/nightly.yaml': { schedule: '@daily', task: runOf().tasks.go },
  });
  const localQueue = find('LocalQueue');
  expect(localQueue.spec).toEqual({ clusterQueue: 'research' });
  for (const { spec } of [find('Job'), find('CronJob', 'schedule-nightly').spec.jobTemplate]) {
    expect(spec.template.metadata.labels[LABEL]).toBe(localQueue.metadata.name);
    expect(spec.template.spec.schedulingGates).toEqual([{ name: 'kueue.x-k8s.io/admission' }]);
  }
  expect(Object.values(texts).join('').split(LABEL)).toHaveLength(3);
});

test.each([
  [0, 'FailJob'],
  [1, 'Count'],
])('with %i retries on eviction, a preemption is a %s', async (onEviction, action) => {
  const { find } = await render(configOf({ ana: { queue }, runs: { job: runOf({ retries: { onEviction } }) } }));
  expect(find('Job').spec.podFailurePolicy.rules).toContainEqual({
    action,
    onPodConditions: [{ type: 'TerminationTarget', status: 'True' }],
  });
});

test('waiting pods count against no quota that a proxy or a service needs', async () => {
  const quota = { pods: 5, 'requests.cpu': 4, 'requests.nvidia.com/gpu': 1, 'requests.storage': '9Gi' };
  const { all } = await render(configOf({ ana: { queue, quota } }));
  expect(all('ResourceQuota').map(({ spec }) => spec)).toEqual([
    { hard: { 'requests.storage': '9Gi' } },
    { hard: { pods: '5', 'requests.cpu': '4', 'requests.nvidia.com/gpu': '1' }, scopes: ['NotTerminating'] },
    { hard: { pods: '12' }, scopes: ['Terminating'] },
  ]);
});

test('another ClusterQueue gives another LocalQueue, since the field cannot be changed', async () => {
  const nameOf = async (clusterQueue) =>
    (await render(configOf({ ana: { queue: { clusterQueue } } }))).find('LocalQueue').metadata.name;
  expect(await nameOf('a.b')).not.toBe(await nameOf('a-b'));
});

test.each([
  [{ queue: { maxWaiting: 1 } }, /queue\.clusterQueue: is missing/],
  [{ queue, server: { kind: 'User', name: 'hk' } }, /queue: cannot be used with server/],
  [{ queue, podLabels: { [LABEL]: 'other' } }, /would make Kueue queue the egress proxies and shared services too/],
  [{ queue, quota: { 'requests.ephemeral-storage': '1Gi' } }, /could leave no room for an egress proxy/],
])('refuses %j', (ana, message) => {
  expect(problemsOf(configOf({ ana }))).toEqual([expect.stringMatching(message)]);
});

test("refuses a pool whose labels would queue the caller's proxies", () => {
  const main = { pools: { default: { podLabels: { [LABEL]: 'other' } } } };
  expect(problemsOf(configOf({ main, ana: { queue } }))).toEqual([expect.stringContaining('the pool default has')]);
});
