// When a CronJob is due. The cron libraries on npm read some schedules otherwise than Kubernetes does, and make up for
// an hour that summer time skips.
import { parseDuration } from '../core/duration.js';
import { cronFields, needsBothDays } from '../core/schema/cron.js';

const NAMED: Readonly<Record<string, string>> = {
  '@hourly': '0 * * * *',
  '@daily': '0 0 * * *',
  '@midnight': '0 0 * * *',
  '@weekly': '0 0 * * 0',
  '@monthly': '0 0 1 * *',
  '@yearly': '0 0 1 1 *',
  '@annually': '0 0 1 1 *',
};
/** Kubernetes looks no further either. */
const HORIZON = 5 * 366 * 86_400;

/** Gives the zone's wall clock at a time, as the UTC fields of a Date. */
export function clockOf(timeZone: string): (seconds: number) => Date {
  const format = new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  return (seconds) => {
    const offset = /[+-]\d\d:\d\d/.exec(format.format(seconds * 1000))?.[0] ?? 'Z';
    return new Date(seconds * 1000 - Date.parse(`1970-01-01T00:00:00${offset}`));
  };
}

/** The first time after `now`, if any. `@every` counts from `since`: the last tick, or else the CronJob's creation. */
export function nextTick(schedule: string, timeZone: string, now: number, since: number): number | undefined {
  if (schedule.startsWith('@every ')) {
    const period = parseDuration(schedule.slice('@every '.length));
    return period ? since + period * (Math.floor(Math.max(now - since, 0) / period) + 1) : undefined;
  }
  const line = NAMED[schedule] ?? schedule;
  const [minutes = [], hours = [], days = [], months = [], weekdays = []] = cronFields(line) ?? [];
  const needsBoth = needsBothDays(line);
  const isDay = (date: Date): boolean => {
    const fits = [days.includes(date.getUTCDate()), weekdays.includes(date.getUTCDay())];
    return months.includes(date.getUTCMonth() + 1) && (needsBoth ? fits.every(Boolean) : fits.some(Boolean));
  };

  const clock = clockOf(timeZone);
  for (let time = (Math.floor(now / 60) + 1) * 60; time < now + HORIZON;) {
    const date = clock(time);
    const [hour, minute] = [date.getUTCHours(), date.getUTCMinutes()];
    const isHour = isDay(date) && hours.includes(hour);
    if (isHour && minutes.includes(minute)) return time;
    // Not all the way to midnight, since a day may have 23 hours.
    const skippedHours = isDay(date) ? 0 : Math.max(22 - hour, 0);
    time += isHour ? 60 : (60 - minute) * 60 + skippedHours * 3600;
  }
  return undefined;
}
