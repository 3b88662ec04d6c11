// Retries, and what the commands say of them. Each attempt adds a line to a kept folder, which counts them.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { paddock, start } from '../../support/command.js';
import { PADDOCK } from '../../support/workspace.js';
import { Installation } from '../support/installation.js';
import { eventually, kubectl, list, poll } from '../support/kubectl.js';
import { evict, NO_PASSES, task } from '../support/operate.js';

const COUNT = 'echo >>/count/lines; attempt=$(wc -l </count/lines); echo "try $attempt"';
const HANGS_ONCE = '[ $attempt -gt 1 ] || { trap "exit 0" TERM; sleep 3000 & wait; }';

const RUNS = {
  evicted: [HANGS_ONCE, { onEviction: 1 }],
  'only-failures': [HANGS_ONCE, { onFailure: 1 }],
  'timed-out': [HANGS_ONCE, { onEviction: 1 }],
  cancelled: [HANGS_ONCE, { onFailure: 2 }],
  lingering: ['sleep 3000', { onFailure: 2 }, 'patient'],
  abandoned: ['sleep 3000', { onFailure: 2 }, 'patient'],
  flaky: ['[ $attempt -gt 1 ]', { onFailure: 1 }],
  broken: ['exit 3', { onFailure: 1 }],
  either: [`${HANGS_ONCE}; exit 3`, { onAny: 2 }],
  'only-evictions': ['exit 3', { onEviction: 1 }],
};

const repo = new Installation('attempts');
const ana = repo.namespaceOf('ana');

beforeAll(() => {
  repo.configure({
    pruner: NO_PASSES,
    pools: { patient: { podPatch: [{ op: 'add', path: '/terminationGracePeriodSeconds', value: 20 }] } },
    callers: { ana: { subject: 'ana', maxRunningTasks: 20, allowedPools: ['default', 'patient'] } },
  });
  const files = Object.entries(RUNS).map(([id, [line, retries, pool]]) => [
    `config/runs/ana/${id}.yaml`,
    { volumeScope: id, tasks: { go: task(`${COUNT}\n${line}`, { retries, pool, keep: [{ path: '/count' }] }) } },
  ]);
  const network = { allow: ['public.test'] };
  const fetches = (...urls) =>
    task(urls.map((url) => `wget -qO- ${url} || failed=1`).join('\n') + '\nexit ${failed:-0}', { network });
  repo.write({
    'config/runs/ana/refused.yaml': {
      tasks: {
        go: fetches(
          'http://public.test/',
          'http://other.test/?token=x',
          'http://other.test/',
          'http://public.test:81/',
        ),
      },
    },
    'config/runs/ana/neighbour.yaml': { tasks: { go: fetches('http://www.public.test/') } },
  });
  repo.push(Object.fromEntries(files)).bootstrap();
});

afterAll(() => repo.remove());

const podOf = async (run) => (await poll(ana, 'pods', `attempts.dev/run=${run}`))[0];

const hanging = (run) =>
  eventually(async () => {
    const { metadata, status } = await podOf(run);
    // A busy kubelet serves a log before it reports the step, and the commands go by its report.
    expect(status.initContainerStatuses.at(-1).state).toHaveProperty('running');
    expect(kubectl(['logs', '-n', ana, metadata.name, '-c', 'step-1'])).toBe('try 1\n');
    return metadata.name;
  });

async function outcome(run) {
  const { status, stdout } = await paddock(repo, ['wait', `ana/${run}`, '--format', 'json']);
  const [{ attempts, reasonCode }] = JSON.parse(stdout).tasks;
  return { status, attempts, reasonCode };
}

describe.concurrent('retries', () => {
  test('onEviction starts an evicted task again, though its step exited with 0', async () => {
    evict(ana, await hanging('evicted'));
    expect(await outcome('evicted')).toEqual({ status: 0, attempts: 2, reasonCode: null });
    expect((await paddock(repo, ['logs', 'ana/evicted'])).stdout).toMatch(/latest of 2 attempts.*\ntry 2\n$/);
  });

  test('onFailure does not', async () => {
    evict(ana, await hanging('only-failures'));
    expect(await outcome('only-failures')).toEqual({ status: 1, attempts: 1, reasonCode: 'evicted' });
  });

  test('onAny counts evictions and failures together', async () => {
    evict(ana, await hanging('either'));
    expect(await outcome('either')).toEqual({ status: 1, attempts: 3, reasonCode: 'step-failed' });
  });

  test('onFailure starts a failed task again, and logs and status show both attempts', async () => {
    expect(await outcome('flaky')).toEqual({ status: 0, attempts: 2, reasonCode: null });
    expect((await paddock(repo, ['logs', 'ana/flaky'])).stdout).toBe(
      '[paddock] attempt 1\ntry 1\n[paddock] attempt 2\ntry 2\n',
    );
    expect((await paddock(repo, ['status', 'ana'])).stdout).toMatch(
      /ana\/flaky +succeeded\n +go: waited .*\n +go: attempt 2\n/,
    );
    expect(await outcome('broken')).toEqual({ status: 1, attempts: 2, reasonCode: 'step-failed' });
  });

  test('onEviction does not, nor after a timeout', async () => {
    kubectl(['patch', 'pod', '-n', ana, '-p', '{"spec":{"activeDeadlineSeconds":1}}', await hanging('timed-out')]);
    expect(await outcome('timed-out')).toEqual({ status: 1, attempts: 1, reasonCode: 'timeout' });
    expect(await outcome('only-evictions')).toEqual({ status: 1, attempts: 1, reasonCode: 'step-failed' });
  });

  async function expectCancelledOnce(run) {
    expect(await outcome(run)).toMatchObject({ status: 1, reasonCode: 'cancelled' });
    // Events also tell of a pod that has been deleted since.
    const isStep = ({ reason, involvedObject: { name, fieldPath } }) =>
      reason === 'Started' && name.startsWith(`${run}-`) && fieldPath.includes('step-1');
    await eventually(() => expect(list(ana, 'events').filter(isStep)).toHaveLength(1), 60);
    expect((await paddock(repo, ['logs', `ana/${run}`])).stdout).toContain('try 1\n');
  }

  // The step of the second ignores SIGTERM for all of a long grace period.
  test.each(['cancelled', 'lingering'])(
    'the %s task is not tried again after a cancel, and keeps its log',
    async (run) => {
      await hanging(run);
      expect(await paddock(repo, ['run', 'cancel', `ana/${run}`])).toMatchObject({ status: 0 });
      await expectCancelledOnce(run);
    },
  );

  test('that holds where the command stalls or dies while the step is still stopping', async () => {
    await hanging('abandoned');
    const { child } = start(repo.root, [process.execPath, PADDOCK, 'run', 'cancel', 'ana/abandoned']);
    await eventually(async () => expect((await podOf('abandoned')).spec.activeDeadlineSeconds).toBe(1));
    child.kill('SIGKILL');
    await expectCancelledOnce('abandoned');
  });
});

test('wait and logs --denied list the hosts that the proxy refused to this run, and not to its neighbour', async () => {
  const lines = 'go: the proxy refused other.test (2 requests)\ngo: the proxy refused public.test:81 (1 request)\n';
  await repo.ended(ana, 'neighbour', 'go');
  expect((await paddock(repo, ['wait', 'ana/refused'])).stdout).toContain(`${lines}ana/refused failed`);
  expect((await paddock(repo, ['logs', 'ana/refused', '--denied'])).stdout).toBe(lines);
});
