// The paddock.yaml and the callers of a config folder, together with those of the folders that it extends.
import { InputError } from '../../core/errors.js';
import { isFields } from '../../core/fields.js';
import { groupBy } from '../../core/collections.js';
import type { Problems, Written } from '../place.js';
import { installationSchema } from '../../core/schema/installation.js';
import { parse, valueAt } from '../parse.js';
import type { ConfigSource } from './folder.js';
import { merge } from './merge.js';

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

/** A name that one folder has twice stays twice, to be refused. */
function callersOver(base: readonly WrittenCaller[], own: readonly WrittenCaller[]): WrittenCaller[] {
  const [inherited, written] = [groupBy(base, ({ name }) => name), groupBy(own, ({ name }) => name)];
  const merged = own.flatMap((caller) => {
    const [below, twin] = inherited.get(caller.name) ?? [];
    if (!below?.read || !caller.read || twin) return caller;
    inherited.delete(caller.name);
    if (written.get(caller.name)?.[1]) return caller;
    const read = merge([...(below.read.place.parts ?? [below.read]), caller.read]);
    return read ? { name: caller.name, read } : [];
  });
  return [...[...inherited.values()].flat(), ...merged];
}
