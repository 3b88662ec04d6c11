// Runs that change in git after Argo CD has begun to sync them.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { paddock, start } from '../../support/command.js';
import { PADDOCK } from '../../support/workspace.js';
import { Installation } from '../support/installation.js';
import { eventually, kubectl, list } from '../support/kubectl.js';
import { accountIn, NO_PASSES, statusOf, task } from '../support/operate.js';

const NAME = 'changed';
const HELD = 'echo begun; until [ -e /tmp/go ]; do sleep 1; done';
const chain = (first, more = {}) => ({
  tasks: { [first]: task(HELD), two: task('echo two', { needs: [first], ...more }) },
});
const files = (runs) =>
  Object.fromEntries(Object.entries(runs).map(([run, text]) => [`config/runs/${run}.yaml`, text]));
const ana = {
  subject: 'ana',
  maxRunningTasks: 20,
  access: { ci: { serviceAccount: `default/${NAME}`, role: 'view' } },
};

const repo = new Installation(NAME);
const namespaceOf = (address) => repo.namespaceOf(address.split('/')[0]);
const podsOf = (address, name) => repo.pods(namespaceOf(address), address.split('/')[1], name);
const release = (address) =>
  kubectl(['exec', '-n', namespaceOf(address), podsOf(address, 'one')[0].metadata.name, '--', 'touch', '/tmp/go']);
const runOf = async (id) => (await statusOf(repo)).runs.find((run) => run.id === id);

/** Commands that began before the push, and so have the runs as they were. */
const waiting = {};

beforeAll(async () => {
  repo.configure({ pruner: NO_PASSES, callers: { ana, bob: { subject: 'bob' } } });
  repo.push(
    files({
      'ana/reused': { tasks: { main: task('echo old') } },
      'ana/left': chain('one'),
      'ana/renamed': chain('one', { cmds: [HELD] }),
      'ana/edited': chain('one'),
      'ana/lost': chain('one'),
      'bob/lowered': chain('one'),
    }),
  );
  repo.bootstrap();
  await repo.ended(namespaceOf('ana'), 'reused', 'main');
  await eventually(async () => {
    const states = (await statusOf(repo)).runs.filter(({ id }) => id !== 'reused').map(({ state }) => state);
    expect(new Set(states)).toEqual(new Set(['running']));
  });

  const viewer = accountIn(repo, NAME);
  const wait = (address, env) => start(repo.root, [process.execPath, PADDOCK, 'wait', address, '--logs'], env);
  waiting.left = wait('ana/left');
  waiting.leftAsViewer = wait('ana/left', viewer);
  waiting.renamed = wait('ana/renamed', viewer);
  waiting.lost = wait('ana/lost', viewer);
  waiting.lowered = wait('bob/lowered');
  await eventually(() => {
    for (const { seen } of Object.values(waiting)) expect(seen.stderr).toMatch(/^\w+ \S+ is running \(task one\)\n/);
  });

  const bob = { subject: 'bob', defaultNetwork: 'none' };
  repo.configure({ pruner: NO_PASSES, callers: { ana, bob } });
  repo.push(
    files({
      'ana/reused': null,
      'ana/left': null,
      'ana/renamed': chain('uno', { cmds: [HELD] }),
      'ana/edited': chain('one', { network: 'none' }),
    }),
  );
});

afterAll(() => {
  for (const { child } of Object.values(waiting)) child.kill();
  kubectl(['delete', 'serviceaccount', NAME, '--ignore-not-found']);
  repo.remove();
});

describe.concurrent('wait', () => {
  test("ends when its run leaves git: by Argo CD's word, or with the view role by the pruner's", async () => {
    expect(await waiting.left.ended).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^\[one\] begun\nana\/left failed - left git: .*Application.* \(task two\)\n$/),
    });
    // A pass would mark the Job of the renamed task too.
    await waiting.renamed.ended;
    await eventually(async () => {
      await paddock(repo, ['prune']);
      const [job] = list(namespaceOf('ana'), 'jobs', `${NAME}.dev/run=left`);
      expect(job.metadata.annotations).toHaveProperty([`${NAME}.dev/unwanted-since`]);
    });
    expect(await waiting.leftAsViewer.ended).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/ana\/left failed - left git: .*pruner.* \(task two\)\n$/),
    });
  });

  test('ends when the Job that it waits for is deleted, although Argo CD makes another', async () => {
    const lost = ['job', '-n', namespaceOf('ana'), '-l', `${NAME}.dev/run=lost`];
    kubectl(['annotate', ...lost, `${NAME}.dev/allow-deletion=true`]);
    kubectl(['delete', ...lost]);
    expect(await waiting.lost.ended).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/ana\/lost failed - job deleted: .* \(task one\)\n$/),
    });
  });

  test('ends when a task is renamed', async () => {
    release('ana/renamed');
    expect(await waiting.renamed.ended).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/ana\/renamed failed - definition differs: .* \(task uno\)\n$/),
    });
    expect(await runOf('renamed')).toMatchObject({ state: 'failed', reasonCode: 'definition-differs' });
  });

  test("succeeds although the caller's defaults change, which status says that the run has not taken", async () => {
    expect(await runOf('lowered')).toMatchObject({
      state: 'running',
      reason: expect.stringMatching(/^old settings: .*network.*cancel/),
    });
    release('bob/lowered');
    expect(await waiting.lowered.ended).toMatchObject({
      status: 0,
      stdout: '[one] begun\n[two] two\nbob/lowered succeeded\n',
    });
    expect(podsOf('bob/lowered', 'two')[0].metadata.labels).not.toHaveProperty([`${NAME}.dev/network`]);
  });

  test('fails a run that was edited in flight, and cancel keeps its waiting task from starting', async () => {
    expect(await paddock(repo, ['wait', 'ana/edited'])).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^ana\/edited failed - definition differs: .*cancel the run.* \(task one\)\n$/),
    });
    expect(await paddock(repo, ['run', 'cancel', 'ana/edited'])).toMatchObject({
      status: 0,
      stdout: 'ana/edited was cancelled\n',
    });
    expect(podsOf('ana/edited').map(({ status }) => status.phase)).toEqual(['Failed']);
  });
});

// After the others, since it changes the checkout that they read.
test('wait does not take the result or the logs of a retired run for those of a new one with its id', async () => {
  const applications = () => list('argocd', 'applications', `${NAME}.dev/run=reused`);
  await eventually(() => expect(applications()).toEqual([]));
  repo.push(files({ 'ana/reused': { tasks: { main: task('exit 1') } } }));
  await eventually(() => expect(applications()[0].status.sync.status).toBe('Synced'));

  expect(await paddock(repo, ['wait', 'ana/reused', '--logs'])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^ana\/reused failed - definition differs: .*new id \(task main\)\n$/),
  });
  expect(await runOf('reused')).toMatchObject({ state: 'failed', reasonCode: 'definition-differs' });
  expect(await paddock(repo, ['logs', 'ana/reused'])).toMatchObject({
    stdout: 'old\n',
    stderr: expect.stringContaining("another version of the run's file"),
  });
});
