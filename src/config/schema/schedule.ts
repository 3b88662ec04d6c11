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
const TERM = /^(?:[*?](?:-[\w-]*)?|(\+?\d+|[a-z]+)(?:-(\+?\d+|[a-z]+))?)(?:\/\+?0*[1-9]\d{0,17})?$/;
const NAMED = /^@(hourly|daily|midnight|weekly|monthly|yearly|annually)$/;
/** With a duration as Go writes it, such as `1h30m`. The digits are bounded because Go's overflows at 292 years. */
const EVERY = /^@every [-+]?(0|((\d{1,5}(\.\d*)?|\.\d+)h|(\d{1,7}(\.\d*)?|\.\d+)([nuµμm]?s|m)){1,6})$/;

function isTerm(term: string, { least, most, words = [] }: Field): boolean {
  const match = TERM.exec(term);
  const number = (word: string): number => (words.includes(word) ? least + words.indexOf(word) : Number(word));
  const [, from = String(least), to = from] = match ?? [];
  return match !== null && least <= number(from) && number(from) <= number(to) && number(to) <= most;
}

export const schedule = scalar(['string'], (text) => {
  const parts = text.trim().split(/\s+/);
  const line = parts.join(' ');
  const fits = (field: Field, index: number): boolean =>
    (parts[index] ?? '')
      .toLowerCase()
      .split(',')
      .every((term) => term === '' || isTerm(term, field));
  return NAMED.test(line) || EVERY.test(line) || (parts.length === FIELDS.length && FIELDS.every(fits))
    ? line
    : new Refusal('is no cron schedule; write five fields, such as "*/5 * * * *", or "@hourly" or "@every 5m"');
});

/** The API server takes only a name of the time zone database, in its own case. `Intl` takes any case, and offsets. */
export const timeZone = scalar(['string'], (text) => {
  try {
    const known = new Intl.DateTimeFormat('en', { timeZone: text }).resolvedOptions().timeZone;
    const isAlias = known.toLowerCase() !== text.toLowerCase();
    if (/^[A-Z][-+\w]*(\/[A-Z][-+\w]*)*$/.test(text) && (isAlias || known === text)) return text;
  } catch {
    // Refused below.
  }
  return new Refusal('is no time zone; write one such as Europe/Berlin or Etc/UTC, in that case');
});
