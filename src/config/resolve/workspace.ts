// What the tasks of a run have to do with one another in /workspace.
import { WORKSPACE } from '../../core/containers.js';
import { groupBy } from '../../core/collections.js';
import { digest } from '../../core/names.js';
import { formatQuantity, millisOf } from '../../core/quantity.js';
import type { Caller, Inherited, Task } from '../model.js';
import type { Place } from '../place.js';
import { stepsAndIf } from './flow.js';

type Unlinked = Omit<Task, 'inherited' | 'handedOn'>;

/** A folder on the run's claim. */
interface Copy {
  readonly name: string;
  /** Where tasks see it. */
  readonly path: string;
  /** The most that it can hold, as a quantity's thousandths. */
  readonly size: bigint;
}

/**
 * Gives each task the folders below /workspace that its `needs`, and theirs, keep. It gets copies, since another run
 * may change a kept claim between two tasks. `size` is that of a claim with room for the workspace and for the copies.
 */
export function withInherited(tasks: readonly Unlinked[], caller: Caller): { tasks: Task[]; size: string } {
  // Oldest first, so that in a merge the files of a later task win.
  const copies: Copy[] = [];
  const used = new Set<Copy>();
  const offered = new Map<string, Copy[]>();
  const linked = tasks
    .toSorted((a, b) => a.depth - b.depth)
    .map((task) => {
      const copyOf = (path: string, size: bigint): Copy => {
        const copy = { name: `kept-${task.name}-${digest([path], 10)}`, path, size };
        copies.push(copy);
        return copy;
      };
      const given = new Set(task.needs.flatMap((needed) => offered.get(needed) ?? []));
      const byPath = groupBy(
        copies.filter((copy) => given.has(copy)),
        ({ path }) => path,
      );
      const kept = task.keep
        .filter(({ path }) => path.startsWith(`${WORKSPACE}/`))
        .map(({ path, size }) => copyOf(path, millisOf(size)));
      const covered = [...task.scratch, ...stepsAndIf(task).flatMap((step) => step.secrets)].map(({ path }) => path);
      const offers = [...kept];
      const inherited = [...byPath].flatMap(([path, sources]): Inherited[] => {
        if (covered.includes(path)) {
          offers.push(...sources);
          return [];
        }
        for (const source of sources) used.add(source);
        const merged = sources.map(({ name }) => name);
        if (kept.some((own) => own.path === path)) return [{ path, merged }];
        const copy = sources.length === 1 ? sources[0] : copyOf(path, totalOf(sources));
        used.add(copy);
        offers.push(copy);
        return [{ path, copy: copy.name, merged: sources.length === 1 ? [] : merged }];
      });
      offered.set(task.name, offers);
      return { task, inherited, kept };
    });

  const wanted = millisOf(caller.volumeSize) + totalOf([...used]);
  const size =
    wanted > millisOf(caller.maxVolumeSize) ? caller.maxVolumeSize : formatQuantity({ millis: wanted, binary: true });
  return {
    tasks: linked.map(({ task, inherited, kept }) => ({
      ...task,
      inherited,
      handedOn: kept.filter((copy) => used.has(copy)).map(({ path, name }) => ({ path, copy: name })),
    })),
    size: used.size === 0 ? caller.volumeSize : size,
  };
}

function totalOf(copies: readonly Copy[]): bigint {
  return copies.reduce((total, { size }) => total + size, 0n);
}

/** Tasks of one depth run at the same time. */
export function checkCheckouts(tasks: readonly Unlinked[], placeOf: (task: Unlinked) => Place): void {
  const sharing = tasks.filter(({ checkout, workspace }) => checkout && workspace);
  for (const [first, second] of groupBy(
    sharing,
    ({ depth, workspace, checkout }) => `${depth} ${workspace?.subPath} ${checkout?.path}`,
  ).values()) {
    if (!second) continue;
    placeOf(second)
      .at('checkout')
      .report(
        `${first.name} and ${second.name} would check out into one folder at once; do it in a task that both need`,
      );
  }
}
