// Tasks whose pods neither go on nor end, and what wait says of them before and after the pods are gone.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { paddock } from '../../support/command.js';
import { BUSYBOX, Installation } from '../support/installation.js';
import { apply, eventually, get, kubectl, list } from '../support/kubectl.js';
import { NO_PASSES, statusOf, task } from '../support/operate.js';

const NAME = 'stalled';
const TROUBLE = `${NAME}.dev/trouble`;
const ABSENT = 'lab.test/absent:1';
const mistyped = (more = {}) => task(['echo one', { image: ABSENT, run: 'echo two' }], more);
const single = (main) => ({ tasks: { main } });

const repo = new Installation(NAME);
const [ana, hasty] = [repo.namespaceOf('ana'), repo.namespaceOf('hasty')];

beforeAll(() => {
  repo
    .configure({
      networkPolicy: 'unenforced',
      pruner: NO_PASSES,
      pools: { nowhere: { nodeSelector: { pool: 'nowhere' } } },
      defaults: { maxRunningTasks: 10, allowedPools: ['default', 'nowhere'] },
      callers: { ana: { subject: 'ana' }, hasty: { subject: 'hasty', maxPending: '1s' } },
    })
    .push({
      'config/runs/ana/pull.yaml': single(mistyped({ retries: { onFailure: 2 } })),
      'config/runs/ana/late.yaml': single(mistyped({ timeout: '70s' })),
      'config/runs/ana/service.yaml': single(task('true', { services: { db: { image: ABSENT, ports: [5432] } } })),
      'config/runs/ana/memory.yaml': single(task(['true', 'echo two'], { resources: { limits: { memory: '64Mi' } } })),
      'config/runs/ana/exit.yaml': single(task(['true', 'exit 255', { run: 'true', when: 'always' }])),
      'config/runs/hasty/nowhere.yaml': single(task('true', { pool: 'nowhere' })),
      'config/schedules/ana/nightly.yaml': { schedule: '0 0 1 1 *', task: { image: ABSENT, cmds: ['true'] } },
    });

  // A step without the runner, as in the Jobs of earlier releases. Its shell exits with 0.
  const path = `dist/runs/${ana}/memory/task-main.yaml`;
  const job = parse(repo.read(path));
  const step = job.spec.template.spec.initContainers.find(({ name }) => name === 'step-1');
  Object.assign(step, { image: BUSYBOX, command: ['sh', '-c', 'echo one; tail /dev/zero | cat'], args: undefined });
  repo.write({ [path]: stringify(job, { version: '1.1' }) });
  repo.git('commit', '-qam', 'Leave out the runner');
  repo.git('push', '-q', 'origin', 'main');
  repo.bootstrap();
});

afterAll(() => repo.remove());

const jobOf = (run, namespace = ana) => list(namespace, 'jobs', `${NAME}.dev/run=${run}`)[0];
const tick = () => get(ana, 'job', 'tick');
const prune = () => eventually(async () => expect((await paddock(repo, ['prune'])).status).toBe(0));

async function lastLine(address) {
  const { status, stdout, stderr } = await paddock(repo, ['wait', address, '--timeout', '8m']);
  expect(status, stderr).toBe(1);
  return stdout.trimEnd().split('\n').at(-1);
}

const MEMORY = 'ana/memory failed - out of memory: step 1 was killed (task main)';
const PULL = /^ana\/pull failed - image pull: step 2: .*lab\.test\/absent:1.* \(task main\)$/;
const LATE =
  /^ana\/late failed - image pull: step 2: .*lab\.test\/absent:1.*, until the timeout of 1m10s \(task main\)$/;
const SERVICE = /^ana\/service failed - image pull: the service db: .*lab\.test\/absent:1/;

test('a task that found no node is not blamed on an old Event about its account', async () => {
  await eventually(() => expect(repo.pods(hasty, 'nowhere')[0].status.conditions[0].reason).toBe('Unschedulable'));
  // A new caller's Job gets this Event if it is synced before the account.
  const { name, uid, creationTimestamp } = jobOf('nowhere', hasty).metadata;
  apply({
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: 'account', namespace: hasty },
    involvedObject: { kind: 'Job', namespace: hasty, name, uid },
    type: 'Warning',
    reason: 'FailedCreate',
    message: 'Error creating: pods "nowhere-" is forbidden: serviceaccount "stalled-task" not found',
    lastTimestamp: creationTimestamp,
  });
  await eventually(async () => {
    await prune();
    expect(repo.pods(hasty, 'nowhere')).toEqual([]);
  });
  const cause = /^hasty\/nowhere failed - waited too long: .*\(unschedulable: 0\/\d nodes are available/;
  expect(await lastLine('hasty/nowhere')).toMatch(cause);

  // An earlier pruner left no note, and then the Events of the pod that is gone must do.
  kubectl(['annotate', 'job', name, '-n', hasty, `${TROUBLE}-`]);
  expect(await lastLine('hasty/nowhere')).toMatch(cause);
});

test('wait ends at once for a step that was killed for memory, and the pruner frees its place', async () => {
  expect(await lastLine('ana/memory')).toBe(MEMORY);
  await prune();
  expect(await repo.ended(ana, 'memory', 'main')).toMatchObject({
    succeeded: false,
    logs: { 'step-1': expect.stringMatching(/^one\n/) },
  });
  expect(await lastLine('ana/memory')).toBe(MEMORY);
});

test('a pull that keeps failing ends its task or tick without a retry, and keeps the logs', async () => {
  await eventually(() => kubectl(['create', 'job', 'tick', '-n', ana, '--from=cronjob/schedule-nightly']));
  const jobs = () => [jobOf('pull'), jobOf('service'), tick()];
  await eventually(async () => {
    await prune();
    const open = jobs().filter(({ metadata }) => metadata.annotations[`${NAME}.dev/stopped`] !== 'image-pull');
    for (const { metadata } of open.filter((job) => job.metadata.annotations[TROUBLE])) {
      // As if this pass had been five minutes ago.
      const note = JSON.parse(metadata.annotations[TROUBLE]);
      const since = new Date(Date.parse(note.since) - 300_000).toISOString().replace('.000', '');
      const earlier = `${TROUBLE}=${JSON.stringify({ ...note, since })}`;
      kubectl(['annotate', 'job', metadata.name, '-n', ana, '--overwrite', earlier]);
    }
    expect(open).toEqual([]);
  });

  expect(await lastLine('ana/pull')).toMatch(PULL);
  expect(await lastLine('ana/service')).toMatch(SERVICE);
  expect((await paddock(repo, ['logs', 'ana/pull'])).stdout).toBe('one\n');
  expect(repo.pods(ana, 'pull').map(({ status }) => status.phase)).toEqual(['Failed']);
  await eventually(async () => {
    const [{ lastTick }] = (await statusOf(repo)).schedules;
    expect(lastTick).toMatchObject({ state: 'failed', reason: expect.stringMatching(/^image pull: step 1: /) });
  });
});

test('a timeout names the step whose image is missing, and not the one before', async () => {
  expect(await lastLine('ana/late')).toMatch(LATE);
});

test('the causes outlast the pods and their Events, and no place is held', async () => {
  await eventually(async () => {
    await prune();
    const kinds = ['memory', 'late', 'exit'].map((run) => JSON.parse(jobOf(run).metadata.annotations[TROUBLE]).kind);
    expect(kinds).toEqual(['out-of-memory', 'timeout', 'exit']);
  });
  await eventually(() => expect(get(ana, 'resourcequota', `${NAME}-running`).status.used.pods).toBe('0'));
  for (const kind of ['pods', 'events']) kubectl(['delete', '--raw', `/api/v1/namespaces/${ana}/${kind}`]);
  await eventually(() => expect(list(ana, 'pods')).toEqual([]));

  expect(await Promise.all(['ana/exit', 'ana/memory', 'ana/pull', 'ana/late', 'ana/service'].map(lastLine))).toEqual([
    'ana/exit failed - step failed: step 2 exited with code 255 (task main)',
    MEMORY,
    ...[PULL, LATE, SERVICE].map((line) => expect.stringMatching(line)),
  ]);
});

test('status says that the network guarantees are not enforced', async () => {
  expect((await paddock(repo, ['status'])).stdout).toMatch(/network guarantees are not enforced.*unenforced/);
  expect((await statusOf(repo)).networkPolicy).toBe('unenforced');
});
