// Most objects differ from the previous caller's only in their metadata, so the rest is converted and written once.
import type { Fields } from '../core/fields.js';

interface Converter<Props> {
  manifest(props: Props): object;
}

const MOST_IDS = 500;
const previous = new Map<string, { Class: object; rest: object; body: object }>();

/** An object's manifest without its metadata. Its parts are frozen, which lets the YAML writer remember their text. */
export function bodyOf<Props>(id: string, Class: Converter<Props>, props: Props): object {
  const rest = { ...props, metadata: undefined };
  const last = previous.get(id);
  if (last?.Class === Class && isSame(last.rest, rest)) return last.body;
  if (previous.size >= MOST_IDS) previous.clear();
  const body = Class.manifest(rest);
  for (const part of Object.values(body)) Object.freeze(part);
  previous.set(id, { Class, rest, body });
  return body;
}

/** For plain data. `isDeepStrictEqual` takes as long as the work that this saves. */
function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b || a.constructor !== b.constructor) return false;
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, index) => isSame(item, b[index]));
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length &&
    keys.every((key) => key in b && isSame((a as Fields)[key], (b as Fields)[key]))
  );
}
