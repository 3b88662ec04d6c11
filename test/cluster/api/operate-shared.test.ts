// Schedules and shared services as the commands show them. The real controllers make the Jobs and pods.
import { expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { BUSYBOX } from '../support/installation.js';
import { apply, eventually, kubectl, list } from '../support/kubectl.js';
import { OperateStage } from '../support/operate-stage.js';
import { asAccount, statusOf, task } from '../support/operate.js';
import { setStatus } from '../support/pruner-stage.js';

const NAME = 'op-shared';
const service = (more = {}) => ({ image: BUSYBOX, ports: [80], ...more });
const container = (name, state, more = {}) => ({
  name,
  image: 'x',
  imageID: '',
  ready: false,
  restartCount: 0,
  state,
  ...more,
});

test('status shows the next and last ticks and why a service is not ready, and retire passes over ticks', async () => {
  const ana = {
    subject: 'ana',
    access: { viewer: { serviceAccount: `default/${NAME}`, role: 'view' } },
    retention: { maxAge: '0s' },
    quota: { 'requests.cpu': 2 },
    defaultResources: { requests: { cpu: '100m' } },
    services: { up: service(), crash: service(), pull: service({ secrets: [{ env: 'A', secret: 'db', key: 'a' }] }) },
  };
  const stage = OperateStage.of(
    NAME,
    { callers: { ana } },
    {
      'config/schedules/ana/leap.yaml': { schedule: '0 3 29 2 *', timeZone: 'Asia/Tokyo', task: task('true') },
      'config/schedules/ana/paused.yaml': { schedule: '* * * * *', suspend: true, task: task('true') },
    },
  ).sync();
  const namespace = stage.namespaceOf('ana');
  const viewer = asAccount(stage, NAME);
  const before = await statusOf(stage);
  expect([...before.schedules, ...before.services].map(({ state }) => state)).toEqual(Array(5).fill('unsynced'));
  expect(before.blockers).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ code: 'secret-missing', message: expect.stringContaining('needed by ana/pull') }),
      expect.objectContaining({ message: expect.stringContaining('services and schedules of ana') }),
    ]),
  );

  apply(...stage.objects(`dist/shared/${namespace}`));
  const podOf = (selector) => eventually(() => list(namespace, 'pods', selector)[0] ?? expect.fail(selector), 60);
  const startedAt = new Date().toISOString();
  const crashed = { lastState: { terminated: { exitCode: 3, startedAt } } };
  const statuses = {
    up: { conditions: [{ type: 'Ready', status: 'True' }] },
    crash: { containerStatuses: [container('service-crash', { waiting: { reason: 'CrashLoopBackOff' } }, crashed)] },
    pull: { containerStatuses: [container('service-pull', { waiting: { reason: 'ErrImagePull', message: 'gone' } })] },
  };
  for (const [name, status] of Object.entries(statuses)) setStatus(await podOf(`${NAME}.dev/service=${name}`), status);

  const tick = (name) => kubectl(['create', 'job', name, '-n', namespace, '--from=cronjob/schedule-leap']);
  tick('first');
  const failed = container('step-1', { terminated: { exitCode: 4, startedAt, containerID: 'test://1' } });
  setStatus(await podOf('job-name=first'), { phase: 'Failed', containerStatuses: [failed] });
  await eventually(() => expect(list(namespace, 'jobs')[0].status.failed).toBe(1), 60);
  tick('second');
  await podOf('job-name=second');

  const { schedules, services, strayPolicies, callers } = await statusOf(stage, ['ana'], viewer);
  expect(schedules).toMatchObject([
    {
      name: 'leap',
      state: 'scheduled',
      nextAt: expect.stringMatching(/-02-28T18:00:00Z$/),
      lastTick: { name: 'first', state: 'failed', reason: 'step failed: step 1 exited with code 4' },
      activeTick: { name: 'second', state: 'waiting' },
    },
    { name: 'paused', state: 'suspended', nextAt: null, lastTick: null },
  ]);
  expect(Object.fromEntries(services.map(({ name, state, reason }) => [name, [state, reason]]))).toEqual({
    up: ['ready', null],
    crash: ['unready', 'service unhealthy: crash exited with code 3'],
    pull: ['unready', 'image pull: the service pull: gone'],
  });
  expect([strayPolicies, callers[0].undeclaredRuns]).toEqual([[], []]);
  expect(callers[0].quota).toMatchObject({ tasks: { hard: '2' }, 'tasks/requests.cpu': { hard: '1700m' } });
  expect((await paddock(stage, ['status'])).stdout).toMatch(
    /ana\/leap +\d{4}-02-29 03:00 Asia\/Tokyo +failed .*code 4\n +waiting .*\nana\/paused +suspended +-\n/,
  );

  expect(await paddock(stage, ['retire'])).toMatchObject({ status: 0, stdout: 'retired 0 runs, leaving 0\n' });
  for (const [args, status, message] of [
    [['logs', 'ana/paused'], 1, 'has not started a Job yet'],
    [['wait', 'ana/leap'], 2, 'is a schedule, not a run'],
  ]) {
    expect(await paddock(stage, args)).toMatchObject({ status, stderr: expect.stringContaining(message) });
  }
});
