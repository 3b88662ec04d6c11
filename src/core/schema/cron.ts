// A CronJob's schedule, as the API server reads it. The cron libraries on npm take what it refuses (seconds, L, #,
// 7 for Sunday) and refuse `@every`.
import { count, quote } from '../text.js';
import { Refusal, scalar } from './shapes.js';

interface Field {
  readonly name: string;
  readonly least: number;
  readonly most: number;
  readonly words?: readonly string[];
}

const FIELDS: readonly Field[] = [
  { name: 'minute', least: 0, most: 59 },
  { name: 'hour', least: 0, most: 23 },
  { name: 'day of the month', least: 1, most: 31 },
  { name: 'month', least: 1, most: 12, words: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ') },
  { name: 'weekday', least: 0, most: 6, words: 'sun mon tue wed thu fri sat'.split(' ') },
];
const TERM = /^(?:[*?](?:-[\w-]*)?|(\+?\d+|[a-z]+)(?:-(\+?\d+|[a-z]+))?)(?:\/\+?0*([1-9]\d{0,17}))?$/;
const NAMED = /^@(hourly|daily|midnight|weekly|monthly|yearly|annually)$/;
/** With a duration as Go writes it, such as `1h30m`. The digits are bounded because Go's overflows at 292 years. */
const EVERY = /^@every [-+]?(0|((\d{1,5}(\.\d*)?|\.\d+)h|(\d{1,7}(\.\d*)?|\.\d+)([nuµμm]?s|m)){1,6})$/;
/** A star with a step above 1 restricts its field. */
const ANY_DAY = /(^|,)[*?][\w-]*(\/\+?0*1)?(,|$)/;
const DAYS_IN_MONTH = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

function valuesOf(term: string, { least, most, words = [] }: Field): number[] | undefined {
  const match = TERM.exec(term);
  if (!match) return undefined;
  const number = (word: string): number => (words.includes(word) ? least + words.indexOf(word) : Number(word));
  const [, from, to, step] = match;
  const first = from === undefined ? least : number(from);
  const last = to === undefined ? (from === undefined || step ? most : first) : number(to);
  if (!(least <= first && first <= last && last <= most)) return undefined;
  const stride = Number(step ?? 1);
  return Array.from({ length: Math.floor((last - first) / stride) + 1 }, (_, index) => first + index * stride);
}

/** The minutes, hours, days, months and weekdays of a schedule of five fields. */
export function cronFields(line: string): number[][] | undefined {
  const parts = line.toLowerCase().split(' ');
  const terms = FIELDS.map((field, index) =>
    (parts[index] ?? '')
      .split(',')
      .filter(Boolean)
      .map((term) => valuesOf(term, field)),
  );
  const isValid = parts.length === FIELDS.length && !terms.flat().includes(undefined);
  return isValid ? terms.map((field) => field.flatMap((values) => values ?? [])) : undefined;
}

/** Whether a day must fit both of its fields. Where both restrict it, either is enough. */
export function needsBothDays(line: string): boolean {
  return line.split(' ').some((field, index) => (index === 2 || index === 4) && ANY_DAY.test(field));
}

/** For a schedule of five valid fields. The API server takes one that is never due, too. */
function whyNeverDue(line: string, fields: readonly number[][]): string | undefined {
  const [minutes = [], hours = [], days = [], months = [], weekdays = []] = fields;
  const fits = [
    months.some((month) => days.some((day) => day <= (DAYS_IN_MONTH[month - 1] ?? 0))),
    weekdays.length > 0,
  ];
  const hasDay = needsBothDays(line) ? fits.every(Boolean) : fits.some(Boolean);
  if (hasDay && [minutes, hours, months].every((values) => values.length > 0)) return undefined;
  const empty = FIELDS.find((_, index) => fields[index]?.length === 0);
  return empty
    ? `is never due, since it names no ${empty.name}; write * for any`
    : 'is never due, since none of its months has such a day; change the third or the fourth field, or pause a schedule with suspend: true';
}

/** For a line that is no schedule. */
function mistakeIn(line: string): string {
  const zone = /^(?:CRON_)?TZ=(\S*)/i.exec(line)?.[1];
  if (zone !== undefined)
    return `a time zone does not belong in it; take that out, and give a schedule timeZone: ${zone}`;
  if (line.startsWith('@every')) return 'after @every, write a duration in h, m and s, such as "@every 1h30m"';
  if (line.startsWith('@')) return 'write @hourly, @daily, @weekly, @monthly, @yearly or "@every 5m"';
  const parts = line.split(' ');
  if (parts.length !== FIELDS.length) {
    const names = FIELDS.map(({ name }) => name).join(', ');
    return `it has ${count(parts.length, 'field')}; write five (${names}), such as "*/5 * * * *"`;
  }
  const mistakes = FIELDS.flatMap((field, index) => {
    const term = parts[index]?.split(',').find((each) => each && !valuesOf(each.toLowerCase(), field));
    if (term === undefined) return [];
    const { name, least, most, words } = field;
    const range = `${least} to ${most}${words ? ` or ${words[0]} to ${words.at(-1)}` : ''}`;
    const form = /\//.test(term)
      ? ', and a step of 1 or more'
      : /\w-\w/.test(term)
        ? ', and a range from low to high'
        : '';
    return `the ${name} (field ${index + 1}) is ${quote(term)}; write ${range}${form}`;
  });
  return mistakes.join('; ');
}

export const schedule = scalar(['string'], (text) => {
  const line = text.trim().split(/\s+/).join(' ');
  if (NAMED.test(line) || EVERY.test(line)) return line;
  const fields = cronFields(line);
  const mistake = fields ? whyNeverDue(line, fields) : `is no cron schedule: ${mistakeIn(line)}`;
  return mistake ? new Refusal(mistake) : line;
});

const UNIVERSAL = /^((Etc\/)?(UTC|GMT)|Etc\/GMT[-+]\d+)$/;
const CAPITALIZED = /^(US|[A-Z][a-z]+)(\/[A-Z][a-z]+(_[A-Z][a-z]+)*)+$/;

/**
 * The API server takes only a name of the time zone database, in its own case. `Intl` takes any case, offsets and `PST`,
 * and lists one name for each zone, so another name is judged by its form.
 */
export const timeZone = scalar(['string'], (text) => {
  try {
    const listed = new Intl.DateTimeFormat('en', { timeZone: text }).resolvedOptions().timeZone;
    const isOtherName =
      listed.toLowerCase() !== text.toLowerCase() && CAPITALIZED.test(text) && !text.startsWith('Etc/');
    if ((listed === text && text.includes('/')) || UNIVERSAL.test(text) || isOtherName) return text;
  } catch {
    // Refused below.
  }
  return new Refusal('is no time zone; write one such as Europe/Berlin or Etc/UTC, in that case');
});
