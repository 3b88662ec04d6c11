// The runs and schedules of all callers, with the checks that need all that one caller has.
import { isOpen } from '../../core/hosts.js';
import { proxyName } from '../../core/names.js';
import { DEFAULT_POOL } from '../../core/schema/caller-settings.js';
import { compareNumbered } from '../../core/text.js';
import type { Caller, Config, Installation, Network, Run, Task } from '../model.js';
import type { Path, Place, Written } from '../place.js';
import type { OwnedFile } from '../read/folder.js';
import { byCaller, hasGate, sharedBy, taskOf } from '../shared.js';
import { warnOfUnreachableHosts } from './caller-network.js';
import type { CallerRegistry } from './callers.js';
import { withoutExtensions, withTaskDefaults } from './defaults.js';
import { ObjectQuota } from './object-quota.js';
import { checkPodQuota, checkServiceQuota } from './pod-quota.js';
import { readRun, readSchedule, resolveRun, resolveSchedule } from './run.js';

/** `read` is missing if the file could not be parsed. */
export type WrittenFile = OwnedFile & { readonly read?: Written };

export function resolveWork(
  files: Record<'runs' | 'schedules', readonly WrittenFile[]>,
  installation: Installation,
  { valid: callers, places: settings }: Pick<CallerRegistry, 'valid' | 'places'>,
): Pick<Config, 'runs' | 'schedules'> {
  const places = new Map<Run, Place>();
  const resolveAll = <Input, Resolved extends Run>(
    written: readonly WrittenFile[],
    readOne: (id: string, value: unknown, place: Place) => Input | undefined,
    resolveOne: (input: Input, installation: Installation, caller: Caller, place: Place) => Resolved,
    prepare: (read: Written) => Written,
  ): Resolved[] =>
    written.flatMap(({ caller: name, name: id, read: typed }) => {
      const read = typed && prepare(typed);
      const [input, caller] = [read && readOne(id, read.value, read.place), callers.get(name)];
      if (!read || !input || !caller) return [];
      const resolved = resolveOne(input, installation, caller, read.place);
      if (caller.server) {
        const mend = `remove this ${resolved.timing ? 'schedule' : 'run'}, or the server`;
        read.place.report(`${name} has a server, which drives its runs from outside git; ${mend}`);
      }
      places.set(resolved, read.place);
      return [resolved];
    });
  const schedules = resolveAll(files.schedules, readSchedule, resolveSchedule, ({ value, place }) => ({
    value: withoutExtensions(value),
    place,
  }));
  const runs = resolveAll(files.runs, readRun, resolveRun, withTaskDefaults);

  const added = new Set([...files.runs, ...files.schedules].filter(({ isNew }) => isNew).map(({ file }) => file));
  // Oldest first, so that the run that does not fit is the new one.
  const byAge = (a: Run, b: Run): number =>
    Number(added.has(a.file)) - Number(added.has(b.file)) ||
    Number(!a.timing) - Number(!b.timing) ||
    (a.startBy ?? Number.MAX_VALUE) - (b.startBy ?? Number.MAX_VALUE) ||
    compareNumbered(a.id, b.id);
  const work = byCaller([...schedules, ...runs]);
  for (const caller of callers.values()) {
    const own = (work.get(caller.name)?.sort(byAge) ?? []).map((run) => ({ run, place: places.get(run) as Place }));
    if (own.length === 0 && !settings.has(caller.name)) continue;
    const at = (...path: Path): Place => (settings.get(caller.name) as Place).at(...path);
    refuseDuplicateNames(own);
    checkProxies(caller, own, at, installation);
    checkQuota(caller, own, at, installation);
  }
  return { runs, schedules };
}

interface Placed {
  readonly run: Run;
  readonly place: Place;
}

/** A run and a schedule cannot share a name, since `logs CALLER/NAME` must mean one of them. */
function refuseDuplicateNames(own: readonly Placed[]): void {
  const files = new Map<string, string>();
  for (const { run, place } of own) {
    if (files.has(run.id)) place.report(`${files.get(run.id)} has this name too; rename one of them`);
    files.set(run.id, run.file);
  }
}

function placeOfTask({ run, place }: Placed, { name, matrixOf }: Task): Place {
  return run.timing ? place.at('task') : place.at('tasks', matrixOf ?? name);
}

/** Checks each allow list once, at the first service or task that has it. */
function checkProxies(
  caller: Caller,
  own: readonly Placed[],
  at: (...path: Path) => Place,
  installation: Installation,
): void {
  const checked = new Set<string>();
  const check = (network: Network, place: Place): void => {
    if (typeof network !== 'object' || checked.has(proxyName(network.allow))) return;
    checked.add(proxyName(network.allow));
    warnOfUnreachableHosts(isOpen(network) ? [] : network.allow, installation, caller, place.at('network'));
  };
  for (const { name, network } of caller.services) check(network, at('services', name));
  for (const placed of own) for (const task of placed.run.tasks) check(task.network, placeOfTask(placed, task));
}

function checkQuota(
  caller: Caller,
  own: readonly Placed[],
  at: (...path: Path) => Place,
  { enforced, pools, cluster }: Installation,
): void {
  const { proxies } = sharedBy(
    caller,
    own.map(({ run }) => run),
  );
  const longRunning = { caller, enforced, proxies: proxies.size, proxyPool: pools.get(DEFAULT_POOL) };
  const objects = new ObjectQuota(caller, cluster);
  for (const object of caller.objects) objects.addOwn(object, at('objects', object.key));
  for (const service of caller.services) {
    objects.addService(taskOf(service), at('services', service.name));
    checkServiceQuota(service, longRunning, at('services', service.name));
  }
  for (const { run, place } of own) {
    const placeOf = (task: Task): Place => placeOfTask({ run, place }, task);
    objects.addRun(run, place, placeOf);
    for (const task of run.tasks) checkPodQuota(task, hasGate(enforced, run, task), longRunning, placeOf(task));
  }
  objects.report();
}
