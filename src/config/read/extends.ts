// The paddock.yaml and the callers of a config folder, together with those of the folders that it extends.
import { groupBy } from '../../core/collections.js';
import { InputError } from '../../core/errors.js';
import { isFields } from '../../core/fields.js';
import type { Problems } from '../../core/problems.js';
import { installationSchema } from '../../core/schema/installation.js';
import { parse, valueAt } from '../parse.js';
import { Place, type Path, type Written } from '../place.js';
import type { ConfigSource } from './folder.js';

export interface Level {
  readonly folder: ConfigSource;
  readonly main: Written;
}

export interface WrittenCaller {
  readonly name: string;
  /** Undefined where its file could not be parsed. */
  readonly read?: Written;
}

/** The folder and those that it extends, the base first. */
export function readLevels(folder: ConfigSource, problems: Problems): Level[] {
  const main = folder.read(folder.mainFile());
  if (!main) throw new InputError(problems.list());
  const base = folder.baseOf?.(main);
  return [...(base ? readLevels(base, problems) : []), { folder, main }];
}

/** `checkCount` hears how many are declared, before their files are read. */
export function readCallers(levels: readonly Level[], checkCount?: (callers: number) => void): WrittenCaller[] {
  let callers: WrittenCaller[] = [];
  for (const { folder, main } of levels) {
    const [written, place] = [valueAt(main.value, ['callers']), main.place.at('callers')];
    if (written === null) callers = [];
    // Also checked with the merged file, from which a later folder may have replaced it.
    else if (!isFields(written)) parse(installationSchema.shape.callers, written, place);
    const inline = Object.entries(isFields(written) ? written : {}).filter(([name]) => folder.only?.has(name) ?? true);
    const files = folder.callerFiles();
    checkCount?.(callers.length + inline.length + files.length);
    callers = callersOver(callers, [
      ...inline.map(([name, value]) => ({ name, read: { value, place: place.at(name) } })),
      ...files.map(({ name, file }) => ({ name, read: folder.read(file) })),
    ]);
  }
  return callers;
}

/** A name that one folder declares twice stays twice in the result, so that it is refused later. */
function callersOver(base: readonly WrittenCaller[], own: readonly WrittenCaller[]): WrittenCaller[] {
  const [inherited, written] = [groupBy(base, ({ name }) => name), groupBy(own, ({ name }) => name)];
  const merged = own.flatMap((caller) => {
    const [below, duplicate] = inherited.get(caller.name) ?? [];
    if (!below?.read || !caller.read || duplicate) return caller;
    inherited.delete(caller.name);
    if (written.get(caller.name)?.[1]) return caller;
    const read = merge([...(below.read.place.parts ?? [below.read]), caller.read]);
    return read ? { name: caller.name, read } : [];
  });
  return [...[...inherited.values()].flat(), ...merged];
}

/** The place of a map that is merged from several files. A place below it is in the last file that sets that key. */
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

/**
 * Lays each value over the ones before it: maps merge by key, `null` removes, and anything else replaces.
 * Undefined if nothing is left.
 */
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

/** The parts that are not replaced. A `null` that removes nothing here stays, since it may remove a default. */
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
