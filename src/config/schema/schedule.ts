// A CronJob's schedule, as the API server reads it. The cron libraries on npm take what it refuses (seconds, L, #,
// 7 for Sunday) and refuse `@every`.
import { Refusal, scalar } from './shapes.js';

interface Field {
  readonly least: number;
  readonly most: number;
  readonly words?: readonly string[];
}

const FIELDS: readonly Field[] = [
  { least: 0, most: 59 },
  { least: 0, most: 23 },
  { least: 1, most: 31 },
  { least: 1, most: 12, words: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ') },
  { least: 0, most: 6, words: 'sun mon tue wed thu fri sat'.split(' ') },
];
const TERM = /^(?:[*?](?:-[\w-]*)?|(\+?\d+|[a-z]+)(?:-(\+?\d+|[a-z]+))?)(?:\/\+?0*([1-9]\d{0,17}))?$/;
const NAMED = /^@(hourly|daily|midnight|weekly|monthly|yearly|annually)$/;
/** With a duration as Go writes it, such as `1h30m`. The digits are bounded because Go's overflows at 292 years. */
const EVERY = /^@every [-+]?(0|((\d{1,5}(\.\d*)?|\.\d+)h|(\d{1,7}(\.\d*)?|\.\d+)([nuµμm]?s|m)){1,6})$/;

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
  const isSound = parts.length === FIELDS.length && !terms.flat().includes(undefined);
  return isSound ? terms.map((field) => field.flatMap((values) => values ?? [])) : undefined;
}

export const schedule = scalar(['string'], (text) => {
  const line = text.trim().split(/\s+/).join(' ');
  return NAMED.test(line) || EVERY.test(line) || cronFields(line)
    ? line
    : new Refusal('is no cron schedule; write five fields, such as "*/5 * * * *", or "@hourly" or "@every 5m"');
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
