// Tasks under real Kueue. Each case has a caller and a ClusterQueue of its own, so that all run at once.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { paddock } from '../../support/command.js';
import { BUSYBOX, Installation } from '../support/installation.js';
import { apply, eventually, get, kubectl, list, poll } from '../support/kubectl.js';
import { accountIn, NO_PASSES, statusOf, task } from '../support/operate.js';

const NAME = 'queue';
/** How many pods the ClusterQueue of each caller admits at first. */
const BUDGETS = { order: 0, urgent: 2, full: 0, hasty: 0, late: 0, free: 2, switch: 2 };
const START_BY = Math.floor(Date.now() / 1000) + 90;

const single = (...args) => ({ tasks: { main: task(...args) } });
const pair = (...args) => ({ tasks: { a: task(...args), b: task(...args) } });
const queueOf = (caller) => ({ clusterQueue: `${NAME}-${caller}`, maxWaiting: 10 });
const runs = (byAddress) =>
  Object.fromEntries(Object.entries(byAddress).map(([address, run]) => [`config/runs/${address}.yaml`, run]));

const kueue = (kind, name, fields) => ({
  apiVersion: 'kueue.x-k8s.io/v1beta2',
  kind,
  metadata: { name, labels: { 'lab.test/of': NAME } },
  ...fields,
});

function clusterQueue(caller, pods) {
  const resources = Object.entries({ cpu: 100, memory: '100Gi', pods }).map(([name, nominalQuota]) => ({
    name,
    nominalQuota,
  }));
  const spec = {
    namespaceSelector: { matchLabels: { [`${NAME}.dev/managed`]: 'true' } },
    preemption: { withinClusterQueue: 'LowerPriority' },
    resourceGroups: [{ coveredResources: ['cpu', 'memory', 'pods'], flavors: [{ name: NAME, resources }] }],
  };
  return kueue('ClusterQueue', `${NAME}-${caller}`, { spec });
}

/** Counts its starts on a volume, and the first time waits to be stopped, which it takes for a success. */
const counting = (more) =>
  task(
    ["echo >>/kept/starts; trap 'exit 0' TERM; echo begun; [ `wc -l </kept/starts` -gt 1 ] || { sleep 3000 & wait; }"],
    {
      keep: [{ path: '/kept' }],
      ...more,
    },
  );

const CALLERS = {
  order: {},
  urgent: { allowedPools: ['default', 'urgent'] },
  // Its waiting pods ask for more than its quota holds.
  full: { quota: { 'requests.cpu': '500m' }, access: { viewer: { serviceAccount: `default/${NAME}`, role: 'view' } } },
  hasty: { maxPending: '1s' },
  late: {},
  free: {},
  switch: { queue: undefined, maxRunningTasks: 3 },
};
const callerFile = (name, more = {}) => ({
  [`config/callers/${name}.yaml`]: { subject: name, queue: queueOf(name), ...CALLERS[name], ...more },
});

vi.setConfig({ maxConcurrency: 20 });

let repo;

beforeAll(() => {
  apply(
    kueue('ResourceFlavor', NAME),
    kueue('WorkloadPriorityClass', `${NAME}-urgent`, { value: 1000 }),
    ...Object.entries(BUDGETS).map(([caller, pods]) => clusterQueue(caller, pods)),
  );
  repo = new Installation(NAME).configure({
    pruner: NO_PASSES,
    pools: { urgent: { podLabels: { 'kueue.x-k8s.io/priority-class': `${NAME}-urgent` } } },
    defaults: { namespaceLabels: { 'lab.test/kueue': 'true' }, defaultResources: { requests: { cpu: '10m' } } },
  });
  const big = { resources: { requests: { cpu: '200m' } } };
  repo.push({
    ...Object.assign({}, ...Object.keys(CALLERS).map((name) => callerFile(name))),
    ...runs({
      'order/z': pair('sleep 3'),
      'urgent/low': { tasks: { once: counting(), again: counting({ retries: { onEviction: 1 } }) } },
      'full/waits': { tasks: { ...pair('true', big).tasks, c: task('true', big) } },
      // Of tasks that ask for the same, Kueue gives a reason only for the first.
      'full/odd': single('true', { resources: { requests: { cpu: '33m' } } }),
      'full/cancelled': single('echo too late'),
      'hasty/waits': single('echo too late'),
      'late/waits': { startBy: new Date(START_BY * 1000).toISOString(), ...single('echo too late') },
      'free/chain': { tasks: { first: task('echo one >note'), second: task('cat note', { needs: ['first'] }) } },
      'switch/before': single('sleep 3000'),
    }),
    'config/schedules/free/often.yaml': { schedule: '* * * * *', task: task('echo tick') },
  });
  repo.bootstrap();
});

afterAll(() => {
  repo.remove();
  kubectl([
    'delete',
    'clusterqueues,resourceflavors,workloadpriorityclasses',
    '-l',
    `lab.test/of=${NAME}`,
    '--wait=false',
  ]);
});

const podsOf = (caller, run) => poll(repo.namespaceOf(caller), 'pods', `${NAME}.dev/run=${run}`);
const ended = (caller, run, name = 'main') => repo.ended(repo.namespaceOf(caller), run, name);
const workloadOf = ({ metadata }) => list(metadata.namespace, 'workloads', `kueue.x-k8s.io/job-uid=${metadata.uid}`)[0];
const admissionOf = (pod) => workloadOf(pod)?.status.conditions.find(({ type }) => type === 'Admitted');
const stepOf = (pod) => pod.status.initContainerStatuses?.find(({ name }) => name === 'step-1').state;

/** Waits until Kueue has a Workload for that many pods of the run. */
const queued = (caller, run, amount = 1) =>
  eventually(async () => {
    const pods = await podsOf(caller, run);
    expect(pods.map(workloadOf).filter(Boolean)).toHaveLength(amount);
    return pods;
  });

const running = (caller, run, amount = 1) =>
  eventually(async () =>
    expect((await podsOf(caller, run)).filter((pod) => stepOf(pod)?.running)).toHaveLength(amount),
  );

async function resultOf(address) {
  const { stdout } = await paddock(repo, ['wait', address, '--format', 'json']);
  return JSON.parse(stdout);
}

describe.concurrent('under Kueue', () => {
  test('tasks are admitted in the order in which they came, and never more than the budget', async () => {
    const order = ['z', 'y', 'x'];
    await queued('order', 'z', 2);
    for (const id of order.slice(1)) {
      repo.push(runs({ [`order/${id}`]: pair('sleep 3') }));
      await queued('order', id, 2);
    }
    apply(clusterQueue('order', 2));

    const pods = [];
    for (const id of order) for (const name of ['a', 'b']) pods.push(await ended('order', id, name));
    expect(pods.map(({ succeeded }) => succeeded)).toEqual(Array(6).fill(true));
    const admitted = pods.map(({ pod }) => Date.parse(admissionOf(pod).lastTransitionTime));
    const byRun = [0, 2, 4].flatMap((index) => admitted.slice(index, index + 2).sort((a, b) => a - b));
    expect(byRun).toEqual(admitted.toSorted((a, b) => a - b));

    const steps = pods.map(({ pod }) => stepOf(pod).terminated);
    const atOnce = steps.map((step) =>
      steps.filter((each) => each.startedAt <= step.startedAt && step.startedAt < each.finishedAt),
    );
    expect(Math.max(...atOnce.map(({ length }) => length))).toBeLessThanOrEqual(2);
  });

  test('a preempted task has started once and has failed, unless it has retries.onEviction', async () => {
    const namespace = repo.namespaceOf('urgent');
    const starts = (name) => {
      const claim = list(namespace, 'pvc').find(({ metadata }) => metadata.name.startsWith(`keep-${name}-`));
      return readFileSync(join(get('default', 'pv', claim.spec.volumeName).spec.hostPath.path, 'starts'), 'utf8')
        .length;
    };
    await running('urgent', 'low', 2);
    await eventually(() => expect([starts('once'), starts('again')]).toEqual([1, 1]));
    // Both must be admitted at once, or the second would take the place of the first.
    repo.push(runs({ 'urgent/high': pair('sleep 3000', { pool: 'urgent' }) }));
    await running('urgent', 'high', 2);
    await eventually(async () => {
      const { waiting } = await statusOf(repo, ['urgent']);
      const heldBy = ['urgent/high (task a)', 'urgent/high (task b)'];
      expect(waiting.map((wait) => [wait.task, wait.reasonCode, wait.heldBy.sort()])).toEqual([
        ['again', 'queued', heldBy],
      ]);
    });
    expect(await paddock(repo, ['run', 'cancel', 'urgent/high'])).toMatchObject({ status: 0 });

    await Promise.all([ended('urgent', 'low', 'once'), ended('urgent', 'low', 'again')]);
    const { tasks } = await resultOf('urgent/low');
    expect(Object.fromEntries(tasks.map((each) => [each.name, each]))).toMatchObject({
      once: { state: 'failed', reason: 'evicted: Kueue has preempted or stopped its pod' },
      again: { state: 'succeeded', attempts: 2 },
    });
    expect([starts('once'), starts('again')]).toEqual([1, 2]);
  });

  test('status and wait say what a task waits for, with the view role', async () => {
    await queued('full', 'odd');
    const viewer = accountIn(repo, NAME);
    await eventually(async () => {
      const run = (await statusOf(repo, ['full'], viewer)).runs.find(({ id }) => id === 'odd');
      expect(run).toMatchObject({ state: 'waiting', reasonCode: 'queued' });
      expect(run.reason).toMatch(/insufficient quota for pods/);
    });
    const { status, stderr } = await paddock(repo, ['wait', 'full/odd', '--timeout', '15s'], viewer);
    expect([status, stderr]).toEqual([3, expect.stringMatching(/timed out .* queued: .*insufficient quota for pods/)]);
    kubectl(['delete', 'serviceaccount', NAME]);
  });

  test('waiting pods starve neither a proxy nor a shared service', async () => {
    await queued('full', 'waits', 3);
    const db = { image: BUSYBOX, cmd: 'exec httpd -f -p 8080', ports: [8080], network: { allow: ['public.test'] } };
    repo.push(callerFile('full', { services: { db } }));
    await eventually(async () => {
      const pods = await poll(repo.namespaceOf('full'), 'pods', `!${NAME}.dev/run`);
      expect(pods.map(({ status }) => status.containerStatuses?.[0].ready)).toEqual([true, true]);
    });
    expect((await podsOf('full', 'waits')).map(({ spec }) => spec.nodeName)).toEqual([undefined, undefined, undefined]);
  });

  test('run cancel takes a task out of the queue', async () => {
    const [pod] = await queued('full', 'cancelled');
    expect(await paddock(repo, ['run', 'cancel', 'full/cancelled'])).toMatchObject({
      status: 0,
      stdout: 'full/cancelled was cancelled\n',
    });
    await eventually(async () => expect([await podsOf('full', 'cancelled'), workloadOf(pod)]).toEqual([[], undefined]));
  });

  test('the pruner fails a task that has waited for maxPending', async () => {
    const [pod] = await queued('hasty', 'waits');
    await eventually(async () => {
      await paddock(repo, ['prune']);
      expect(workloadOf(pod)).toBeUndefined();
    });
    expect(await resultOf('hasty/waits')).toMatchObject({ state: 'failed', reasonCode: 'waited-too-long' });
  });

  test('a task that is admitted after its startBy runs no step', async () => {
    await queued('late', 'waits');
    await eventually(() => expect(Date.now() / 1000).toBeGreaterThan(START_BY + 1));
    apply(clusterQueue('late', 1));
    const { succeeded, logs } = await ended('late', 'waits');
    expect([succeeded, logs]).toEqual([false, { gate: expect.stringContaining('past startBy') }]);
  });

  test('a task waits for those that it needs, and each goes through the queue', async () => {
    const [first, second] = await Promise.all([ended('free', 'chain', 'first'), ended('free', 'chain', 'second')]);
    expect(second.logs['step-1']).toBe('one\n');
    expect([admissionOf(first.pod).status, admissionOf(second.pod).status]).toEqual(['True', 'True']);
  });

  test("a schedule's ticks go through the queue", async () => {
    await eventually(async () => {
      const ticks = await poll(repo.namespaceOf('free'), 'pods', `${NAME}.dev/schedule=often`);
      expect(admissionOf(ticks.findLast(({ status }) => status.phase === 'Succeeded')).status).toBe('True');
    });
    await eventually(async () => {
      const { schedules } = await statusOf(repo, ['free']);
      expect(schedules).toMatchObject([{ name: 'often', state: 'scheduled', lastTick: { state: 'succeeded' } }]);
    });
    await eventually(async () => expect((await paddock(repo, ['logs', 'free/often'])).stdout).toBe('tick\n'));
  });

  test('turning the queue on and off leaves the Jobs that exist Synced, and their pods running', async () => {
    const namespace = repo.namespaceOf('switch');
    /** Waits until the caller's Applications are Synced at the commit, or at one that another case has pushed since. */
    const synced = (amount) => {
      const commit = repo.git('rev-parse', 'HEAD');
      return eventually(async () => {
        const since = [commit, ...repo.git('rev-list', `${commit}..HEAD`).split('\n')];
        const own = await poll('argocd', 'applications', `${NAME}.dev/caller=${namespace}`);
        const states = own.map(({ status }) => [status?.sync.status, since.includes(status?.sync.revision)]);
        expect(states).toEqual(Array.from({ length: amount }, () => ['Synced', true]));
      });
    };
    const pods = async () => [...(await podsOf('switch', 'before')), ...(await podsOf('switch', 'during'))];

    await running('switch', 'before');
    repo.push({
      ...callerFile('switch', { queue: queueOf('switch') }),
      ...runs({ 'switch/during': single('sleep 3000') }),
    });
    await Promise.all([synced(4), running('switch', 'during')]);
    const whileOn = await pods();
    expect(whileOn.map((pod) => admissionOf(pod)?.status)).toEqual([undefined, 'True']);

    repo.push({ ...callerFile('switch'), ...runs({ 'switch/after': single('true') }) });
    await synced(4);
    const after = await ended('switch', 'after');
    expect([after.succeeded, workloadOf(after.pod), list(namespace, 'localqueues')]).toEqual([true, undefined, []]);
    const lives = (some) => some.map((pod) => [pod.metadata.uid, pod.metadata.deletionTimestamp, stepOf(pod)]);
    expect(lives(await pods())).toEqual(lives(whileOn));
  });

  test('doctor finds nothing to mend in the queues and in Kueue', async () => {
    await eventually(async () => {
      const { checks } = JSON.parse((await paddock(repo, ['doctor', '--format', 'json'])).stdout);
      expect(checks.filter(({ check }) => /[qk]ueue/.test(check))).toMatchObject([
        { check: 'cluster-queues', state: 'ok' },
        { check: 'kueue-settings', state: 'ok', summary: 'waitForPodsReady ends after 720h' },
      ]);
    });
  });
});
