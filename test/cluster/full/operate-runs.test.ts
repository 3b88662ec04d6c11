// Runs that wait, fail and are cancelled in every way that the lab can bring about, all set going in one push.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { BUSYBOX, Installation } from '../support/installation.js';
import { apply, eventually, get, kubectl, list } from '../support/kubectl.js';
import { evict, NO_PASSES, statusOf, task } from '../support/operate.js';

const NAME = 'reasons';
const HOLD = `${NAME}-hold`;
const FOREVER = 'echo begun; sleep 3000';
const then = (first) => ({ tasks: { first, second: task('echo too late', { needs: ['first'] }) } });
const single = (...args) => ({ tasks: { main: task(...args) } });
const kept = single(FOREVER, { keep: [{ path: '/cache' }] });
const sharing = { workspace: { claim: 'home' }, ...single(FOREVER) };
const sick = { db: { image: BUSYBOX, cmd: 'echo no disk; sleep 3000', healthcheck: 'false' } };

const RUNS = {
  'ana/exit': then(task(['echo one', 'echo two >&2; exit 3', 'echo three'])),
  // Tasks of one run, since each Application costs the lab more than a pod does.
  'ana/stuck': {
    tasks: {
      image: { image: 'lab.test/absent:1', cmds: ['true'] },
      variable: task('true', { secrets: [{ env: 'TOKEN', secret: 'absent', key: 'token' }] }),
      file: task('true', { secrets: [{ path: '/token', secret: 'absent', key: 'token' }] }),
      nodes: task('true', { pool: 'nowhere' }),
      service: task('true', { services: sick }),
    },
  },
  'ana/ends': {
    tasks: {
      slow: task(FOREVER, { timeout: '75s' }),
      service: task('true', { services: sick, timeout: '75s' }),
      greedy: task('exec dd if=/dev/zero of=/dev/null bs=200M count=1', { resources: { limits: { memory: '32Mi' } } }),
      evicted: task(FOREVER),
    },
  },
  'ana/late': { startBy: '2020-01-01T00:00:00Z', ...single('echo too late') },
  'ana/keeps-1': kept,
  'ana/keeps-2': kept,
  'ana/shares-1': sharing,
  'ana/shares-2': sharing,
  'ana/running': then(task(FOREVER)),
  'ana/gated': single('echo too late', { network: { allow: ['public.test'] } }),
  'ana/between': then(task('echo done')),
  'solo/queue': { tasks: { a: task(FOREVER), b: task(FOREVER) } },
  'leaky/open': single('echo too late'),
  'hasty/waits': single('true', { pool: 'nowhere' }),
};

let repo;
let ana;

/** Keeps Argo CD from making the second Job of ana/between, which holds the run between its waves. */
function holdSecondWave() {
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const resourceRules = [{ apiGroups: ['batch'], apiVersions: ['v1'], operations: ['CREATE'], resources: ['jobs'] }];
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': ana } };
  const expression = "!object.metadata.name.startsWith('between-second') || object.spec.parallelism == 0";
  const spec = {
    matchConstraints: { resourceRules, namespaceSelector },
    validations: [{ expression, message: 'held' }],
  };
  apply(
    { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata: { name: HOLD }, spec },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata: { name: HOLD },
      spec: { policyName: HOLD, validationActions: ['Deny'] },
    },
  );
}

const release = () =>
  kubectl(['delete', 'validatingadmissionpolicybinding,validatingadmissionpolicy', HOLD, '--ignore-not-found']);

beforeAll(async () => {
  repo = new Installation(NAME).configure({
    // With no image the proxy never comes up, which keeps ana/gated in its gate.
    images: { node: 'lab.test/node:1', busybox: BUSYBOX, squid: 'lab.test/absent:1' },
    pruner: NO_PASSES,
    pools: { nowhere: { nodeSelector: { pool: 'nowhere' } } },
    defaults: { maxRunningTasks: 20, allowedPools: ['default', 'nowhere'] },
    callers: {
      ana: { subject: 'ana' },
      solo: { subject: 'solo', maxRunningTasks: 1 },
      // Its pods reach the canary and the API server, as all would on a cluster that enforces nothing.
      leaky: { subject: 'leaky', deniedEgress: [] },
      hasty: { subject: 'hasty', maxPending: '1s' },
    },
  });
  ana = repo.namespaceOf('ana');
  holdSecondWave();
  repo
    .push(Object.fromEntries(Object.entries(RUNS).map(([run, text]) => [`config/runs/${run}.yaml`, text])))
    .bootstrap();
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await eventually(() =>
    apply({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'home', namespace: ana }, spec }),
  );
});

afterAll(() => {
  release();
  repo.remove();
});

let report;

/** Waits until status says so of a run. One report serves for as long as it agrees. */
function shows(address, check) {
  const look = () => check(report.runs.find(({ caller, id }) => `${caller}/${id}` === address));
  return eventually(async () => {
    try {
      return look();
    } catch {
      // Each report costs a second of the cores that the pods are waiting for.
      await sleep(3000);
      report = await statusOf(repo);
      return look();
    }
  });
}

const taskOf = (run, name) => run.tasks.find((each) => each.name === name);
const cancel = (address) => paddock(repo, ['run', 'cancel', address]);
const jobsOf = (namespace, run) => list(namespace, 'jobs', `${NAME}.dev/run=${run}`);

/** Argo CD has applied its own manifests over all the run's Jobs, or has met the failed one and will go no further. */
const argoHasTried = (namespace, run) =>
  eventually(() => {
    const [{ status }] = list('argocd', 'applications', `${NAME}.dev/caller=${namespace},${NAME}.dev/run=${run}`);
    expect(status.operationState.syncResult.resources.filter(({ kind }) => kind === 'Job')).not.toEqual([]);
  });

describe('run cancel', () => {
  test('stops a running task, keeps its log, and the next never starts', async () => {
    await shows('ana/running', (run) => expect(run.state).toBe('running'));
    await eventually(async () => expect((await paddock(repo, ['logs', 'ana/running'])).stdout).toBe('[first] begun\n'));
    expect(await cancel('ana/running')).toEqual({ status: 0, stdout: 'ana/running was cancelled\n', stderr: '' });

    expect(repo.pods(ana, 'running').map(({ status }) => status.phase)).toEqual(['Failed']);
    const waited = await paddock(repo, ['wait', 'ana/running', '--logs']);
    expect(waited).toMatchObject({ status: 1, stdout: '[first] begun\nana/running was cancelled\n' });
    expect((await cancel('ana/running')).stdout).toBe('nothing to cancel: ana/running was cancelled\n');
  });

  test('stops a pod in its gate, which is not replaced', async () => {
    const isGated = ({ status }) => status.initContainerStatuses?.[0].state.running;
    await eventually(() => expect(repo.pods(ana, 'gated').filter(isGated)).toHaveLength(1));
    expect(await cancel('ana/gated')).toMatchObject({ status: 0, stdout: 'ana/gated was cancelled\n' });
    expect(jobsOf(ana, 'gated')[0].status.conditions.map(({ type }) => type)).toContain('FailureTarget');
    await eventually(() =>
      expect(repo.pods(ana, 'gated').filter(({ status }) => status.phase !== 'Failed')).toEqual([]),
    );
  });

  test('holds between two waves, where status blames the refused sync', async () => {
    await shows('ana/between', (run) => {
      expect(run).toMatchObject({
        state: 'waiting',
        reasonCode: 'not-synced',
        tasks: [{ state: 'succeeded' }, { state: 'unsynced' }],
      });
      const refused = {
        code: 'application-error',
        message: expect.stringMatching(/run ana\/between\) cannot sync: .*held/),
      };
      expect(report.blockers).toContainEqual(expect.objectContaining(refused));
    });
    expect(await cancel('ana/between')).toMatchObject({ status: 0, stdout: 'ana/between was cancelled\n' });
    release();
  });

  test('holds before Argo CD has synced the run, or its caller', async () => {
    repo.write({
      'config/callers/new.yaml': { subject: 'new' },
      'config/runs/new/early.yaml': then(task('echo too late')),
    });
    expect(await cancel('new/early')).toMatchObject({ status: 0, stdout: 'new/early was cancelled\n' });
    repo.push();
  });
});

describe('the reason of a task', () => {
  test('is evicted once its pod is', async () => {
    await shows('ana/ends', (run) => expect(taskOf(run, 'evicted').state).toBe('running'));
    evict(ana, repo.pods(ana, 'ends', 'evicted')[0].metadata.name);
    await shows('ana/ends', (run) =>
      expect(taskOf(run, 'evicted')).toMatchObject({ state: 'failed', reasonCode: 'evicted' }),
    );
  });

  test('is that it waited too long once the pruner has stopped it', async () => {
    await shows('hasty/waits', (run) => expect(run.reasonCode).toBe('unschedulable'));
    await eventually(async () => expect((await paddock(repo, ['prune'])).status).toBe(0));
    await shows('hasty/waits', (run) => expect(run).toMatchObject({ state: 'failed', reasonCode: 'waited-too-long' }));
  });

  test.each([
    ['ana/stuck', 'image', 'waiting', /^image pull: .*lab\.test\/absent:1/],
    ['ana/stuck', 'variable', 'waiting', /^missing secret: secret "absent" not found$/],
    ['ana/stuck', 'file', 'waiting', /^missing secret: secret "absent" not found$/],
    ['ana/stuck', 'nodes', 'waiting', /^unschedulable: 0\/1 nodes are available: .*selector\.$/],
    ['ana/stuck', 'service', 'waiting', /^service unhealthy: db has not passed its health check$/],
    ['ana/exit', 'first', 'failed', /^step failed: step 2 exited with code 3$/],
    ['ana/late', 'main', 'failed', /^past startBy: its pod started after 2020-01-01T00:00:00Z$/],
    ['ana/ends', 'greedy', 'failed', /^out of memory: step 1 /],
    ['ana/ends', 'slow', 'failed', /^timeout: stopped in step 1 after 1m15s$/],
    ['ana/ends', 'service', 'failed', /^service unhealthy: db .*, until the timeout of 1m15s$/],
    ['leaky/open', 'main', 'failed', /^policies not enforced: .* still answers/],
  ])('%s, %s: %s, %s', async (address, name, state, reason) => {
    await shows(address, (run) =>
      expect(taskOf(run, name)).toMatchObject({ state, reason: expect.stringMatching(reason) }),
    );
  });

  test('is the quota, where another task has the only place', async () => {
    await shows('solo/queue', ({ state, reason }) => {
      expect(state).toBe('running');
      expect(reason).toMatch(/^quota: exceeded quota: reasons-running, .* \(task [ab]\)$/);
    });
  });

  test.each([
    ['scope', 'keeps'],
    ['workspace', 'shares'],
  ])('is the %s, where another run holds it', async (what, pair) => {
    await shows(`ana/${pair}-1`, () => {
      const both = report.runs
        .filter(({ id }) => id.startsWith(pair))
        .map(({ state, reasonCode }) => `${state} ${reasonCode}`);
      expect(both.sort()).toEqual(['running null', `waiting ${what}-in-use`]);
    });
  });
});

describe('wait and logs', () => {
  test('end with the failed step, and do not wait for the task that needs it', async () => {
    expect(await paddock(repo, ['wait', 'ana/exit', '--logs'])).toEqual({
      status: 1,
      stdout: '[first] one\n[first] two\nana/exit failed - step failed: step 2 exited with code 3 (task first)\n',
      stderr: '',
    });
  });

  test("show a service's log where it kept the steps from starting", async () => {
    expect((await paddock(repo, ['logs', 'ana/ends', '--task', 'service'])).stdout).toBe('[service-db] no disk\n');
  });

  test('wait exits with 3 at its timeout, and says what the run waits for', async () => {
    const { status, stderr } = await paddock(repo, ['wait', 'ana/stuck', '--timeout', '10s']);
    expect([status, stderr]).toEqual([
      3,
      expect.stringMatching(/^\d+s (ana\/stuck is waiting - missing secret: ).*\ntimed out after 10s: \1.*\n$/),
    ]);
  });
});

test('no cancelled task has got a pod since, although Argo CD has synced', async () => {
  const namespace = repo.namespaceOf('new');
  await eventually(() => expect(get(namespace, 'serviceaccount', `${NAME}-task`)).toBeDefined());
  await argoHasTried(namespace, 'early');
  await eventually(() => {
    const second = jobsOf(ana, 'between').find(({ metadata }) => metadata.name.startsWith('between-second'));
    expect(second.metadata.annotations).toHaveProperty(['argocd.argoproj.io/tracking-id']);
  });

  expect([
    ...list(namespace, 'pods'),
    ...repo.pods(ana, 'between', 'second'),
    ...repo.pods(ana, 'running', 'second'),
  ]).toEqual([]);
  await eventually(async () => {
    const { runs, blockers } = await statusOf(repo);
    expect(
      runs
        .filter(({ state }) => state === 'cancelled')
        .map(({ id }) => id)
        .sort(),
    ).toEqual(['between', 'early', 'gated', 'running']);
    // The sync of a run that failed or was cancelled stays failed, and is nothing to mend.
    const others = blockers.filter(({ code, message }) => !(code === 'task-stuck' && message.startsWith('ana/stuck ')));
    expect(others.map(({ code }) => code)).toEqual(['policies-not-enforced', 'secret-missing', 'helper-down']);
    expect(blockers.map(({ next }) => next)).toContain('paddock run cancel ana/stuck');
  });
});
