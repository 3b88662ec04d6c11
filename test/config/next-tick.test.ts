import { expect, test } from 'vitest';
import { nextTick } from '../../src/config/next-tick.js';
import { formatTime, parseTime } from '../../src/core/time.js';
import { configOf, problemsOf, runOf } from '../support/config.js';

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
])('%s is refused as never due: %s', (schedule, isRefused) => {
  const problems = problemsOf({
    ...configOf({ main: { pruner: { schedule } } }),
    'config/schedules/ana/nightly.yaml': { schedule, task: runOf().tasks.go },
  });
  const wanted = ['pruner.schedule', ' schedule'].map((key) => expect.stringMatching(`${key}: .* is never due, since`));
  expect(problems).toEqual(isRefused ? wanted : []);
  expect(nextTick(schedule, 'UTC', 0, 0) === undefined).toBe(isRefused);
});

test.each([
  ['60 3 * * *', 'the minute (field 1) is "60"; write 0 to 59'],
  ['0 1,24 * * *', 'the hour (field 2) is "24"; write 0 to 23'],
  ['0 3 L * *', 'the day of the month (field 3) is "L"; write 1 to 31'],
  ['0 3 * 0 *', 'the month (field 4) is "0"; write 1 to 12 or jan to dec'],
  ['0 3 * * 7', 'the weekday (field 5) is "7"; write 0 to 6 or sun to sat'],
  ['0 22-2 * * *', 'the hour (field 2) is "22-2"; write 0 to 23, and a range from low to high'],
  ['*/0 * * * *', 'the minute (field 1) is "*/0"; write 0 to 59, and a step of 1 or more'],
  ['0 0 3 * * *', 'it has 6 fields; write five (minute, hour, day of the month, month, weekday)'],
  ['CRON_TZ=Europe/Berlin 0 3 * * *', 'timeZone: Europe/Berlin'],
  ['TZ=UTC @daily', 'timeZone: UTC'],
  ['@every 1d', 'write a duration in h, m and s'],
  ['@reboot', 'write @hourly, @daily'],
])('the mistake in %s is named', (schedule, mend) => {
  const files = { ...configOf(), 'config/schedules/ana/nightly.yaml': { schedule, task: runOf().tasks.go } };
  expect(problemsOf(files)).toEqual([expect.stringContaining(mend)]);
});
