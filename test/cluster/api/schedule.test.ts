import { expect, test } from 'vitest';
import { schedule } from '../../../src/core/schema/cron.js';
import { tryKubectl } from '../support/kubectl.js';

const NAMED = ['hourly', 'annually', 'midnight', 'reboot', 'Hourly', 'daily 5', 'every', 'every5m'];
const DURATIONS = [
  '5m',
  '1h30m',
  '1.5h',
  '.5s',
  '100ms',
  '9µs',
  '0',
  '-1m',
  '5',
  '1d',
  '5M',
  '1h 30m',
  '.s',
  '9999999h',
];
const MINUTES = [
  '59',
  '60',
  '007',
  '+5',
  '-5',
  '5-',
  '9-5',
  '1-2-3',
  '?',
  '*-5',
  '5/15',
  '*/0',
  '*/100',
  '*/',
  '1/2/3',
  '1,,2',
  'jan',
];
const SCHEDULES = [
  ...NAMED.map((name) => `@${name}`),
  ...DURATIONS.map((duration) => `@every ${duration}`),
  ...MINUTES.map((minute) => `${minute} * * * *`),
  ...['0', '31', '32', 'L', '1W'].map((day) => `* * ${day} * *`),
  ...['JAN-dec', '13', 'january'].map((month) => `* * * ${month} *`),
  ...['sun-sat/2', 'sat-sun', '7', '1#2'].map((day) => `* * * * ${day}`),
  '* * * *',
  '* * * * * *',
  'TZ=UTC * * * * *',
];

test('pruner.schedule takes what the API server takes', () => {
  const pod = { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'busybox' }] } };
  const items = SCHEDULES.map((text, index) => ({
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata: { name: `s${index}`, namespace: 'default' },
    spec: { schedule: text, jobTemplate: { spec: { template: pod } } },
  }));
  const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const { stdout } = tryKubectl(['create', '--dry-run=server', '--validate=false', '-o', 'name', '-f', '-'], list);

  const taken = SCHEDULES.filter((_text, index) => stdout.split('\n').includes(`cronjob.batch/s${index}`));
  expect(taken).toContain('@every 5m');
  expect(SCHEDULES.filter((text) => schedule.safeParse(text).success)).toEqual(taken);
});
