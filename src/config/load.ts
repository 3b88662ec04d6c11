// Reads a config folder. Whatever is wrong in it is thrown at once, as one InputError.
import { InputError, orNothing } from '../core/errors.js';
import { LIMITS } from '../core/limits.js';
import { Problems } from '../core/problems.js';
import { folderKeys, installationSchema, type InstallationInput } from '../core/schema/installation.js';
import { object } from '../core/schema/shapes.js';
import { suggest } from '../core/suggest.js';
import { compareText } from '../core/text.js';
import type { Config, Installation } from './model.js';
import { refuseVastRuns } from './output-size.js';
import { parseFields, type ParsedFields } from './parse.js';
import type { Written } from './place.js';
import { appFileOf } from './read/app-key.js';
import { merge, readCallers, readLevels, type Level, type WrittenCaller } from './read/extends.js';
import { ConfigFolder, type ConfigSource, type Overlay, type OwnedFile } from './read/folder.js';
import { CallerRegistry } from './resolve/callers.js';
import { resolveInstallation } from './resolve/installation.js';
import { resolveWork, type WrittenFile } from './resolve/work.js';

export type { ConfigSource };

interface MainFile extends Written {
  readonly fields: ParsedFields<InstallationInput>;
  readonly installation: Installation;
}

export interface FolderConfig extends Config {
  /** The config folder, and then those that it extends. */
  readonly folders: readonly string[];
  /** All that were read. */
  readonly files: ReadonlySet<string>;
}

/**
 * With an `overlay`, loads the config as it would be after those changes. With `only`, it reads no other callers but
 * those at the far end of their links, and so finds no problem of the rest or with them.
 */
export function loadConfig(root: string, overlay?: Overlay, only?: ReadonlySet<string>): FolderConfig {
  const problems = new Problems();
  const folder = new ConfigFolder(root, problems, overlay, only);
  const withOnly = (names: ReadonlySet<string>): ConfigSource => new ConfigFolder(root, problems, overlay, names);
  return { ...readConfig(folder, problems, root, only && withOnly), folders: folder.roots, files: folder.files };
}

/** A config with this caller and its runs. The files of other callers are not read, which is faster. */
export function loadCaller(root: string, name: string, overlay?: Overlay): Config {
  const config = orNothing(() => loadConfig(root, overlay, new Set([name])));
  // On any problem, read the whole config, so that the error can suggest another caller's name.
  return config?.callers.length ? config : loadConfig(root, overlay);
}

/** `problems` are those that the folder reports to. Where it has only some callers, `withOnly` gives it with others. */
export function readConfig(
  folder: ConfigSource,
  problems: Problems,
  root: string,
  withOnly?: (callers: ReadonlySet<string>) => ConfigSource,
): Config {
  const levels = readLevels(folder, problems);
  const main = resolveMainFile(levels);
  const app = folder.baseOf && appFileOf(main);
  const [runFiles, scheduleFiles] = [folder.runFiles(), folder.scheduleFiles()];
  refuseMoreThan(LIMITS.runs, runFiles.length, 'runs', root);
  refuseMoreThan(LIMITS.runs, scheduleFiles.length, 'schedules', root);
  const writtenCallers = readCallers(levels, (amount) => refuseMoreThan(LIMITS.callers, amount, 'callers', root));
  const readAll = (files: OwnedFile[]): WrittenFile[] =>
    files.map((each) => ({ ...each, read: folder.read(each.file) }));
  const [writtenRuns, writtenSchedules] = [readAll(runFiles), readAll(scheduleFiles)];
  refuseVastRuns([...writtenRuns, ...writtenSchedules].flatMap(({ read }) => read ?? []));

  const registry = registryOf(main, writtenCallers);
  if (!wasRefused(main, 'callers')) {
    const linked = [...registry.valid.values()].flatMap(({ links }) => links.map(({ caller }) => caller));
    const unread = new Set(linked.filter((name) => !registry.declared.has(name)));
    const others = unread.size > 0 ? withOnly?.(unread) : undefined;
    registry.checkLinks(others && registryOf(main, readCallers(readLevels(others, problems))));
    for (const { caller, file } of [...writtenRuns, ...writtenSchedules]) {
      if (registry.declared.has(caller)) continue;
      const mend = suggest(caller, registry.declared.keys(), `add callers/${caller}.yaml`);
      folder.report(file, `no caller is named ${caller}; ${mend}`);
    }
  }
  // If networkPolicy is misspelt, checking the runs would give a false error for each limited network.
  if (wasRefused(main, 'networkPolicy')) registry.valid.clear();
  const work = resolveWork({ runs: writtenRuns, schedules: writtenSchedules }, main.installation, registry);
  problems.throwIfAny();

  const callers = [...registry.valid.values()].sort((a, b) => compareText(a.name, b.name));
  return { installation: main.installation, app, callers, ...work, warnings: [...problems.warnings.values()] };
}

function registryOf({ installation, fields, place }: MainFile, callers: readonly WrittenCaller[]): CallerRegistry {
  const registry = new CallerRegistry(installation, fields, place);
  for (const { name, read } of callers) {
    if (read) registry.add(name, read.value, read.place);
    else registry.declared.set(name, undefined);
  }
  return registry;
}

/** Reads the top-level keys of paddock.yaml, and no caller or run. */
export function loadInstallation(root: string): Installation {
  const problems = new Problems();
  const { installation } = resolveMainFile(readLevels(new ConfigFolder(root, problems), problems));
  problems.throwIfAny();
  return installation;
}

const folderSchema = object({ ...installationSchema.shape, ...folderKeys });

function resolveMainFile(levels: readonly Level[]): MainFile {
  // A file that is `null` removes all, and the schema refuses that.
  const read = merge(levels.map(({ main }) => main)) ?? (levels.at(-1) as Level).main;
  const fields = parseFields(levels[0]?.folder.baseOf ? folderSchema : installationSchema, read.value, read.place);
  return { ...read, fields, installation: resolveInstallation(fields.value, read.place) };
}

function wasRefused({ fields }: MainFile, key: string): boolean {
  return fields.refused.has(key) || fields.refused.has('*');
}

function refuseMoreThan(most: number, amount: number, what: string, root: string): void {
  if (amount > most)
    throw InputError.at(root, `holds ${amount} ${what}, over the limit of ${most}; split it by cluster`);
}
