// Jobs keep this digest, so the same file must give the same one in every release. It is therefore taken from the
// text's own values, and not from what a schema makes of them.
import { isFields } from '../../core/fields.js';
import { digest } from '../../core/names.js';
import { sortedEntries } from '../../core/text.js';

const DIGITS = 16;

export function definitionDigest(written: unknown): string {
  return digest([JSON.stringify(canonical(written, []))], DIGITS);
}

function canonical(value: unknown, path: readonly string[]): unknown {
  if (Array.isArray(value)) return value.map((item, index) => canonical(item, [...path, String(index)]));
  // A file gives text where a program gives numbers.
  if (!isFields(value)) return String(value);
  // Services start in the order written. No other map's order means anything.
  const isOrdered = path.length === 3 && path[2] === 'services';
  const entries = (isOrdered ? Object.entries(value) : sortedEntries(value)).filter(([, each]) => each !== undefined);
  return { map: entries.map(([key, each]) => [key, canonical(each, [...path, key])]) };
}
