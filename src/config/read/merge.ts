// Lays what a config folder says over what it extends: maps merge by key, all else replaces, and `null` removes.
import { isFields } from '../../core/fields.js';
import { type Path, Place, type Written } from '../place.js';

/** A map that several files have a part in. A spot below it is in the file that has the last word there. */
class MergedPlace extends Place {
  constructor(override readonly parts: readonly Written[]) {
    const { source, problems, path } = (parts.at(-1) as Written).place;
    super(source, problems, path);
  }

  override at(...[key, ...rest]: Path): Place {
    if (key === undefined) return this;
    return (merge(partsAt(this.parts, String(key)))?.place ?? super.at(key)).at(...rest);
  }
}

/** The base comes first. Undefined where nothing is left. */
export function merge(all: readonly Written[]): Written | undefined {
  const parts = all.reduce(layOver, []);
  if (parts.length < 2) return parts[0];
  const keys = new Set(parts.flatMap(({ value }) => Object.keys(value as object)));
  const entries = [...keys].flatMap((key) => {
    const merged = merge(partsAt(parts, key));
    return merged ? [[key, merged.value] as const] : [];
  });
  return { value: Object.fromEntries(entries), place: new MergedPlace(parts) };
}

/** The parts that still count. A `null` that removes nothing stays, for a schema or a lower layer to judge. */
function layOver(parts: Written[], above: Written): Written[] {
  const below = parts.at(-1)?.value ?? null;
  if (below === null) return [above];
  if (above.value === null) return [];
  // A key with nothing after it counts as not written.
  if (above.value === '' && typeof below === 'object') return parts;
  return isFields(below) && isFields(above.value) ? [...parts, above] : [above];
}

function partsAt(parts: readonly Written[], key: string): Written[] {
  return parts.flatMap(({ value, place }) =>
    isFields(value) && Object.hasOwn(value, key) ? { value: value[key], place: place.at(key) } : [],
  );
}
