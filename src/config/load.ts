// Reads a config folder. Whatever is wrong in it is thrown at once, as one InputError.
import { InputError } from '../core/errors.js';
import { compareNumbered, compareText } from '../core/text.js';
import { hasGate } from './helpers.js';
import { LIMITS } from './limits.js';
import type { Config, Installation, Run } from './model.js';
import { refuseVastOutput } from './output-size.js';
import { type Place, Problems, type Written } from './place.js';
import { ConfigFolder, type Overlay, type OwnedFile } from './read/folder.js';
import { resolveInstallation } from './resolve/installation.js';
import { ObjectTally } from './resolve/object-quota.js';
import { checkPodQuota } from './resolve/pod-quota.js';
import { Roster } from './resolve/roster.js';
import { readRun, resolveRun } from './resolve/run.js';
import { DEFAULT_POOL } from './resolve/settings.js';
import { type InstallationInput, installationSchema } from './schema/installation.js';
import { type Fields, parseFields } from './schema/issues.js';
import { runsByCaller, sharedBy } from './shared.js';
import { suggest } from './suggest.js';

interface MainFile extends Written {
  readonly fields: Fields<InstallationInput>;
  readonly installation: Installation;
}

/** Without `read` where it could not be parsed. */
type WrittenFile = OwnedFile & { readonly read?: Written };

/** With an `overlay`, loads the config as it would be after those changes. */
export function loadConfig(root: string, overlay?: Overlay): Config {
  const problems = new Problems();
  return readConfig(new ConfigFolder(root, problems, overlay), problems, root);
}

/** A config folder, or what stands in for one. `problems` are those that it reports to. */
export type ConfigSource = Pick<ConfigFolder, 'mainFile' | 'callerFiles' | 'runFiles' | 'read' | 'report'> &
  Partial<Pick<ConfigFolder, 'scheduleFiles'>>;

export function readConfig(folder: ConfigSource, problems: Problems, root: string): Config {
  const main = readMainFile(folder, problems);
  const inline = Object.entries(main.fields.value.callers ?? {});
  const [callerFiles, runFiles] = [folder.callerFiles(), folder.runFiles()];
  const scheduleFiles = folder.scheduleFiles?.() ?? [];
  refuseMoreThan(LIMITS.callers, inline.length + callerFiles.length, 'callers', root);
  refuseMoreThan(LIMITS.runs, runFiles.length, 'runs', root);
  refuseMoreThan(LIMITS.runs, scheduleFiles.length, 'schedules', root);
  const writtenCallers = [
    ...inline.map(([name, value]) => ({ name, read: { value, place: main.place.at('callers', name) } })),
    ...callerFiles.map(({ name, file }) => ({ name, read: folder.read(file) })),
  ];
  const readAll = (files: OwnedFile[]): WrittenFile[] =>
    files.map((each) => ({ ...each, read: folder.read(each.file) }));
  const [writtenRuns, writtenSchedules] = [readAll(runFiles), readAll(scheduleFiles)];
  refuseVastOutput(main, writtenCallers, writtenRuns);

  const roster = new Roster(main.installation, main.fields, main.place);
  for (const { name, read } of writtenCallers) {
    if (read) roster.add(name, read.value, read.place);
    else roster.declared.set(name, undefined);
  }
  if (!wasRefused(main, 'callers')) {
    for (const { caller, file } of [...writtenRuns, ...writtenSchedules]) {
      if (roster.declared.has(caller)) continue;
      const mend = suggest(caller, roster.declared.keys(), `add callers/${caller}.yaml`);
      folder.report(file, `no caller is named ${caller}; ${mend}`);
    }
  }
  const runs = resolveRuns(writtenRuns, main, roster);
  problems.throwIfAny();

  const callers = [...roster.sound.values()].sort((a, b) => compareText(a.name, b.name));
  return { installation: main.installation, callers, runs, warnings: [...problems.warnings.values()] };
}

/** Reads the top-level keys of paddock.yaml, and no caller or run. */
export function loadInstallation(root: string): Installation {
  const problems = new Problems();
  const { installation } = readMainFile(new ConfigFolder(root, problems), problems);
  problems.throwIfAny();
  return installation;
}

function readMainFile(folder: ConfigSource, problems: Problems): MainFile {
  const read = folder.read(folder.mainFile());
  if (!read) throw new InputError(problems.list());
  const fields = parseFields(installationSchema, read.value, read.place);
  return { ...read, fields, installation: resolveInstallation(fields.value, read.place) };
}

function wasRefused({ fields }: MainFile, key: string): boolean {
  return fields.refused.has(key) || fields.refused.has('*');
}

function resolveRuns(files: readonly WrittenFile[], main: MainFile, roster: Roster): Run[] {
  const { installation } = main;
  const places = new Map<Run, Place>();
  for (const { caller: name, name: id, read } of files) {
    const input = read && readRun(id, read.value, read.place);
    const caller = roster.sound.get(name);
    if (input && caller && !wasRefused(main, 'networkPolicy')) {
      places.set(resolveRun(input, installation, caller, read.place), read.place);
    }
  }
  const runs = [...places.keys()];
  const added = new Set(files.filter(({ isNew }) => isNew).map(({ file }) => file));
  // Oldest first, so that the run that does not fit into the quota is the new one.
  const byAge = (a: Run, b: Run): number =>
    Number(added.has(a.file)) - Number(added.has(b.file)) ||
    (a.startBy ?? Number.MAX_VALUE) - (b.startBy ?? Number.MAX_VALUE) ||
    compareNumbered(a.id, b.id);
  for (const group of runsByCaller(runs).values()) checkQuota(group.sort(byAge), places, installation);
  return runs;
}

/** For the runs of one caller. */
function checkQuota(runs: readonly [Run, ...Run[]], places: ReadonlyMap<Run, Place>, installation: Installation): void {
  const { enforced, pools, cluster } = installation;
  const { caller } = runs[0];
  const proxies = sharedBy(runs).proxies.size;
  const tally = new ObjectTally(caller, cluster);
  for (const run of runs) {
    const place = places.get(run) as Place;
    const surroundings = { caller, proxies, proxyPool: pools.get(DEFAULT_POOL), gated: hasGate(enforced, run.startBy) };
    tally.add(run, place);
    for (const task of run.tasks) checkPodQuota(task, surroundings, place.at('tasks', task.matrixOf ?? task.name));
  }
  tally.report();
}

function refuseMoreThan(most: number, amount: number, what: string, root: string): void {
  if (amount > most)
    throw InputError.at(root, `holds ${amount} ${what}, over the limit of ${most}; split it by cluster`);
}
