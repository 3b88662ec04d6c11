import { expect, test } from 'vitest';
import { nextTick } from '../../src/config/next-tick.js';
import { formatTime, parseTime } from '../../src/core/time.js';
import { configOf, load, runOf } from '../support/config.js';

// 1 January 2027 is a Friday. Berlin's clocks go from 2:00 to 3:00 on 28 March, and back on 31 October.
test.each([
  ['0 3 * * *', 'Europe/Berlin', '2027-01-01T02:00:00Z', '2027-01-02T02:00:00Z'],
  ['0 3 * * *', 'Europe/Berlin', '2027-07-01T00:00:00Z', '2027-07-01T01:00:00Z'],
  ['30 2 * * *', 'Europe/Berlin', '2027-03-27T12:00:00Z', '2027-03-29T00:30:00Z'],
  ['30 2 * * *', 'Europe/Berlin', '2027-10-31T00:30:00Z', '2027-10-31T01:30:00Z'],
  ['0 0 29 3 *', 'Europe/Berlin', '2027-03-27T22:59:00Z', '2027-03-28T22:00:00Z'],
  ['@daily', 'Asia/Kathmandu', '2027-01-01T00:00:00Z', '2027-01-01T18:15:00Z'],
  ['@weekly', 'America/St_Johns', '2027-01-01T00:00:00Z', '2027-01-03T03:30:00Z'],
  ['50/5 * ? * *', 'Etc/UTC', '2027-01-01T00:50:30Z', '2027-01-01T00:55:00Z'],
  ['0 0 13 * MON', 'Etc/UTC', '2027-01-01T00:00:00Z', '2027-01-04T00:00:00Z'],
  ['0 0 */20 * tue', 'Etc/UTC', '2027-01-19T12:00:00Z', '2027-01-21T00:00:00Z'],
  ['0 0 * feb sun', 'Etc/UTC', '2027-01-01T00:00:00Z', '2027-02-07T00:00:00Z'],
  ['0 0 29 2 *', 'Etc/UTC', '2027-01-01T00:00:00Z', '2028-02-29T00:00:00Z'],
  ['0 0 30 2 *', 'Etc/UTC', '2027-01-01T00:00:00Z', undefined],
  ['@every 1h30m', 'Etc/UTC', '2027-01-01T02:00:00Z', '2027-01-01T03:00:00Z'],
])('%s in %s, after %s, is due at %s', (schedule, zone, now, next) => {
  const time = nextTick(schedule, zone, parseTime(now), parseTime('2027-01-01T00:00:00Z'));
  expect(time && formatTime(time)).toBe(next);
});

test.each([
  ['0 3 31 2 *', true],
  ['0 3 31 apr,jun ?', true],
  [', 3 * * *', true],
  ['0 3 29 2 *', false],
  ['0 3 31 2 mon', false],
  ['@yearly', false],
  ['@every 1.5h', false],
])('synth warns that %s is never due: %s', (schedule, warns) => {
  const { warnings } = load({
    ...configOf({ main: { pruner: { schedule } } }),
    'config/schedules/ana/nightly.yaml': { schedule, task: runOf().tasks.go },
  });
  const wanted = warns ? ['pruner.schedule: is never due', 'schedule: is never due'] : [];
  expect(warnings.map(({ message }) => message.split(';')[0])).toEqual(wanted);
});
