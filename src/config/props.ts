// Reads a construct's props as if they were config, so that the library refuses what the command refuses.
import * as z from 'zod';
import { Problems } from '../core/problems.js';
import { callerSchema, CEILINGS, type CeilingKey } from '../core/schema/caller-settings.js';
import { namingSchema } from '../core/schema/installation.js';
import { callerName, text } from '../core/schema/names.js';
import { mapOf } from '../core/schema/shapes.js';
import { readConfig, type ConfigSource } from './load.js';
import type { Caller, Config, Naming } from './model.js';
import { parse, parseFields, valueAt } from './parse.js';
import { Place } from './place.js';
import type { OwnedFile } from './read/folder.js';
import { resolveIdentity, type Identity } from './resolve/callers.js';
import { resolveNaming } from './resolve/installation.js';
import { Layers } from './resolve/layers.js';
import { resolveSettings } from './resolve/settings.js';

const ownedSchema = mapOf(callerName, z.record(z.string(), z.unknown())).optional();

/** Settings that act when runs are synthesized. Someone who gave `maxNetwork` here would trust a limit that is none. */
export const ONLY_IN_CONFIG = [...(Object.keys(CEILINGS) as CeilingKey[]), 'profiles', 'services', 'objects'] as const;

function placeOf(constructPath: string): Place {
  return new Place({ file: constructPath, locate: () => constructPath }, new Problems());
}

function readNaming(installation: unknown, place: Place): Naming {
  const here = place.at('installation');
  return resolveNaming(parseFields(namingSchema, installation ?? {}, here).value, here);
}

export function namingFromProps(constructPath: string, installation: unknown): Naming {
  const place = placeOf(constructPath);
  const naming = readNaming(installation, place);
  place.problems.throwIfAny();
  return naming;
}

export function callerFromProps(
  constructPath: string,
  { callerName: name, installation, ...settings }: { readonly callerName: string; readonly installation?: unknown },
): { naming: Naming; caller: Caller } {
  const place = placeOf(constructPath);
  const naming = readNaming(installation, place);
  parse(text, name, place.at('callerName'));
  const own = parseFields(callerSchema, settings, place);
  for (const key of ONLY_IN_CONFIG) {
    if (own.value[key] !== undefined) place.at(key).report('has no effect on a namespace alone; remove it');
  }
  const layers = new Layers([{ ...own, place }]);
  const identity = resolveIdentity(own, layers, naming, place);
  const resolved = resolveSettings(layers, naming);
  place.problems.throwIfAny();
  return {
    naming,
    caller: { name, file: constructPath, ...resolved, ...(identity as Identity), services: [], objects: [] },
  };
}

/** The keys of paddock.yaml, and `runs` and `schedules` by caller and name. */
export function configFromProps(
  constructPath: string,
  { runs, schedules, ...main }: { readonly runs?: unknown; readonly schedules?: unknown },
): Config {
  const place = placeOf(constructPath);
  const [owned, paths] = [{ runs, schedules }, new Map<string, string[]>()];
  const filesIn = (key: keyof typeof owned): OwnedFile[] =>
    Object.entries(parse(ownedSchema, owned[key], place.at(key)) ?? {}).flatMap(([caller, own]) =>
      Object.keys(own).map((name) => {
        const file = `${constructPath}/${key}/${caller}/${name}`;
        paths.set(file, [key, caller, name]);
        return { caller, name, file };
      }),
    );
  const source: ConfigSource = {
    mainFile: () => constructPath,
    callerFiles: () => [],
    runFiles: () => filesIn('runs'),
    scheduleFiles: () => filesIn('schedules'),
    read: (file) => {
      const path = paths.get(file);
      return path ? { value: valueAt(owned, path), place: place.at(...path) } : { value: main, place };
    },
    report: (file, message) => place.at(...(paths.get(file) ?? [])).report(message),
  };
  return readConfig(source, place.problems, constructPath);
}
