import { groupBy } from '../../core/collections.js';
import { canonical } from '../../core/fields.js';
import type { LabelKeys } from '../../core/labels.js';
import { compareText } from '../../core/text.js';
import type { Manifest } from '../../manifests/manifest.js';
import { tasksIn } from '../../manifests/workloads.js';

type Runs = readonly (readonly [id: string, objects: readonly Manifest[]])[];

interface Work {
  readonly id: string;
  /** The tasks' names, order and start. */
  readonly outline: string;
  /** The digest of the run's file, which knows nothing of its id. */
  readonly definition?: string;
  /** As JSON, without the names of the run's own objects. */
  readonly pods: string;
}

/**
 * The ids of the added runs that do just what a removed one did. Where their files differ, their Jobs are compared,
 * since a file can say the same in many ways.
 */
export function renamedRuns(removed: Runs, added: Runs, keys: LabelKeys): string[] {
  const [gone = [], come = []] = [removed, added].map((runs) => runs.map(([id, objects]) => workOf(id, objects, keys)));
  const alike = groupBy(gone, ({ outline }) => outline);
  return come.filter((run) => alike.get(run.outline)?.some((old) => isSameWork(old, run))).map(({ id }) => id);
}

function isSameWork(a: Work, b: Work): boolean {
  if (a.definition !== undefined && a.definition === b.definition) return true;
  // An id is a whole value, or a folder in a path. Both go from both, since a task may mention either by chance.
  const withoutIds = ({ pods }: Work): string =>
    pods.replace(/(?<=["/])[^"/]+(?=["/])/g, (part) => (part === a.id || part === b.id ? '' : part));
  return withoutIds(a) === withoutIds(b);
}

function workOf(id: string, objects: readonly Manifest[], keys: LabelKeys): Work {
  const tasks = tasksIn(objects, keys).toSorted((a, b) => compareText(a.task, b.task));
  // The affinities select on labels that are made from the id.
  const pods = tasks.map(({ hasLimitedNetwork, pod }) => [hasLimitedNetwork, { ...pod.spec, affinity: undefined }]);
  return {
    id,
    outline: canonical(tasks.map(({ task, syncWave, startBy }) => [task, syncWave, startBy])),
    definition: tasks[0]?.definition,
    pods: objects.reduce((text, { name }) => text.replaceAll(name, ''), canonical(pods)),
  };
}
