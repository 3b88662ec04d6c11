import { expect, test } from 'vitest';
import { repository, RUN } from '../support/repository.js';

const TASK =
  'task:\n  image: node:22 # pinned\n  checkout: { repo: https://git.example.com/shop.git, ref: main }\n  cmds: [make]\n';
const NIGHTLY = `schedule: 0 3 * * *\n${TASK}`;
const cronJob = (space) => space.objects('dist/shared').find(({ kind }) => kind === 'CronJob');

test('schedule add and schedule remove leave the output in step', () => {
  const space = repository().synth();
  const before = space.files('.');
  const timing = ['--schedule', '*/5 * * * *', '--time-zone', 'Europe/Berlin'];
  expect(space.paddock('schedule', 'add', 'ana/often', ...timing, '--image', 'busybox', '--', 'date')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('ana/often runs at "*/5 * * * *" in Europe/Berlin'),
  });
  expect(cronJob(space).spec).toMatchObject({ schedule: '*/5 * * * *', timeZone: 'Europe/Berlin' });
  expect(space.paddock('schedule', 'remove', 'ana/often').status).toBe(0);
  expect(space.files('.')).toEqual(before);
});

test.each([
  [TASK, ['--schedule', '@daily'], '@daily'],
  [NIGHTLY, [], '0 3 * * *'],
])("a file keeps its comments, and takes the flags' values: %#", (file, flags, schedule) => {
  const space = repository({ 'job.yaml': file });
  const more = ['--env', 'AGENT=007', '--ref', '1.20', ...flags];
  expect(space.paddock('schedule', 'add', 'ana/build', '--file', 'job.yaml', ...more).status).toBe(0);
  expect(space.read('config/schedules/ana/build.yaml')).toMatch(/# pinned\n.*ref: "1.20"[^]*AGENT: "007"/);
  expect(cronJob(space).spec).toMatchObject({ schedule, timeZone: 'Etc/UTC' });
});

const daily = ['--schedule', '@daily', '--image', 'busybox', '--', 'ls'];
test.each([
  [['add', 'ana/nightly', ...daily], 'nightly.yml declares the schedule ana/nightly already; edit it'],
  [['add', 'ana/run', ...daily], 'config/runs/ana/run.yaml'],
  [['add', 'ana/a', ...daily.slice(2)], '--schedule is missing'],
  [['add', 'ana/a', '--time-zone', 'Berlin', ...daily], '--time-zone "Berlin" is no time zone'],
  [['add', 'ana/a', '--schedule', '@daily', '--file', 'typo.yaml'], 'typo.yaml:5:1 histroy: unknown key'],
  [['remove', 'ana/nighty'], 'did you mean nightly?'],
  [['remove', 'nightly'], 'names no schedule'],
])('schedule %j is refused, and writes nothing', (args, message) => {
  const space = repository({
    'config/schedules/ana/nightly.yml': NIGHTLY,
    'config/runs/ana/run.yaml': RUN,
    'typo.yaml': `${TASK}histroy: 1\n`,
  });
  const before = space.files('.');
  expect(space.paddock('schedule', ...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(space.files('.')).toEqual(before);
});
