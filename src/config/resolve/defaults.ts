// A run's `defaults`, laid under each of its tasks before a schema reads them.
import { type Fields, fieldsAt, isFields } from '../../core/fields.js';
import { valueAt } from '../parse.js';
import { type Path, Place, type Written } from '../place.js';
import { overlay } from './layers.js';

/** Keys that start with `x-` only hold anchors. */
export function withoutExtensions(file: unknown): unknown {
  return isFields(file) ? Object.fromEntries(Object.entries(file).filter(([key]) => !key.startsWith('x-'))) : file;
}

/** The run as it would be written without `defaults`, and a place that finds each key where it does stand. */
export function withTaskDefaults({ value, place }: Written): Written {
  const run = withoutExtensions(value);
  if (!isFields(run) || !isFields(run.defaults) || !isFields(run.tasks)) return { value: run, place };
  const { source, problems, path: top } = place;
  const locate = (path: Path): string => {
    const own = path.slice(top.length);
    const inDefaults = ['defaults', ...own.slice(2)];
    const isInherited = own[0] === 'tasks' && depthIn(run, inDefaults) - 1 > Math.max(depthIn(run, own) - 2, 0);
    return source.locate(isInherited ? [...top, ...inDefaults] : path);
  };
  return {
    value: { ...run, defaults: undefined, tasks: tasksWithDefaults(run) },
    place: new Place({ file: source.file, locate }, problems, top),
  };
}

export function tasksWithDefaults(run: unknown): Fields {
  const [defaults, tasks] = [valueAt(run, ['defaults']), fieldsAt(run, 'tasks')];
  if (!isFields(defaults)) return tasks;
  const merge = (task: unknown): unknown => {
    if (!isFields(task)) return task === '' ? defaults : task;
    // A key with nothing after it counts as not written.
    const own = Object.entries(task).filter(([key, each]) => each !== '' || !isFields(defaults[key]));
    return overlay(defaults, Object.fromEntries(own));
  };
  return Object.fromEntries(Object.entries(tasks).map(([name, task]) => [name, merge(task)]));
}

/** How many keys of the path exist. */
function depthIn(root: unknown, path: Path): number {
  return path.findLastIndex((_key, index) => valueAt(root, path.slice(0, index + 1)) !== undefined) + 1;
}
