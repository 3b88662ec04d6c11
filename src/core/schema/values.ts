// Scalars that stand for numbers, durations, times and images.
import type * as z from 'zod';
import { parseDuration } from '../duration.js';
import { fullImageName } from '../images.js';
import { parseTime } from '../time.js';
import { patterned } from './names.js';
import { Refusal, scalar } from './shapes.js';

export function integer(least: number, most = 2 ** 31 - 1): z.ZodType<number> {
  const refusal = new Refusal(`is not valid here; write a whole number from ${least} to ${most}`);
  return scalar(['integer'], (text) =>
    /^(0|[1-9]\d{0,9})$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : refusal,
  );
}

export const flag = scalar(['boolean'], (text) => {
  if (/^(true|yes|on)$/i.test(text)) return true;
  return /^(false|no|off)$/i.test(text) ? false : new Refusal('is not valid here; write true or false');
});

function readDuration(text: string): number | Refusal {
  const seconds = parseDuration(text);
  if (seconds !== undefined) return seconds;
  return new Refusal(
    /^\d{1,9}$/.test(text) ? `has no unit; write ${text}s or ${text}m` : 'is no duration; write 90s, 1h30m or 7d',
  );
}

export const duration = scalar(['string'], readDuration);

export const positiveDuration = scalar(['string'], (text) => {
  const seconds = readDuration(text);
  return seconds === 0 ? new Refusal('is zero; write 1s or more') : seconds;
});

export const durationOrForever = scalar(['string'], (text) => (text === 'forever' ? text : readDuration(text)));

export const time = scalar(['string'], (text) => {
  const seconds = parseTime(text);
  if (seconds !== undefined) return seconds;
  const zoned = [`${text}Z`, `${text}T00:00:00Z`].find((guess) => parseTime(guess) !== undefined);
  return new Refusal(zoned ? `has no time zone; for UTC write ${zoned}` : 'is no time; write 2030-01-31T12:00:00Z');
});

export const NO_IMAGE = new Refusal('is no image; write [registry/]name[:tag][@sha256:digest], the name in lower case');

export const image = scalar(['string'], (text) => (fullImageName(text) ? text : NO_IMAGE));

/** A password, or a user name as long as a token. */
export const URL_CREDENTIALS =
  /^[a-z+]+:\/\/[^/@:]*:(?!\d{1,5}\/)[^@]*@|^https?:\/\/(?:gh[pousr]_|glpat-|[^/@]{32})[^/@]*@/i;

export const secretPattern = patterned(/^[-a-z0-9.*]+$/, 253, "a Secret's name in lower case, with * for any text");

export const imagePattern = scalar(['string'], (pattern) => {
  // Make a sample image from the pattern, to check that it is well formed and a full name.
  const sample = pattern
    .replace(/^\*\//, 'x.x/')
    .replace(/@(sha256:)?\*$/, '')
    .replaceAll('*', 'x');
  const full = pattern.length <= 500 ? fullImageName(sample) : undefined;
  if (pattern === '*' || full === sample || /^docker\.io\/[^/:@]*\*[^/]*$/.test(pattern)) return pattern;
  if (!full) return new Refusal('is no image; write a full name with *, such as ghcr.io/acme/*');
  const mend = /^[^/]+\.[^/:]+$/.test(pattern)
    ? `${pattern}/*`
    : `${/^docker\.io\/(library\/)?/.exec(full)?.[0]}${pattern.replace(/^(index\.)?docker\.io\/(library\/)?/, '')}`;
  return new Refusal(`is no full name, so it would match nothing; write ${mend}`);
});
