// Runs that are added, edited or removed.
import { groupBy } from '../../core/collections.js';
import { SYNC_OPTIONS, SYNC_WAVE } from '../../core/sync-options.js';
import { parseTime } from '../../core/time.js';
import { INDEX_FIELDS } from '../../manifests/job.js';
import { type Manifest, TYPES } from '../../manifests/manifest.js';
import { type CallerOutput, runsOf } from '../../manifests/output.js';
import { type Task, taskOf, tasksIn } from '../../manifests/workloads.js';
import { listed, type Phrase, say } from '../phrase.js';
import type { Change, Effect } from './change.js';
import type { CallerPair, Context } from './context.js';
import { describeEdit, type Edit, editsOutside, isUnder } from './edits.js';
import { editsNotInterpreted, type Pair } from './pairs.js';
import { ignoredClaimEdit } from './storage.js';
import { taskEditOf } from './task-keys.js';
import { describeTasks } from './tasks.js';

const TEMPLATE = ['spec', 'template'];
const RETRIES = ['spec', 'backoffLimit'];
const WAVE = ['metadata', 'annotations', SYNC_WAVE];
/** A sync stays on the commit that it began with, and so do the Jobs that it has yet to create. */
const BEGUN_RUNS = say`runs that Argo CD has begun`;
const WAY_OUT = say`to change a run, cancel it and add it under a new id`;

/** `pairs` are the Jobs and workspace claims that differ. */
export function runChanges(pairs: readonly Pair[], caller: CallerPair, context: Context): Change[] {
  const { before, after } = caller;
  const [was, is] = [runsOf(before), runsOf(after)];
  const name = after.files.length > 0 ? after.name : before.name;
  return [...groupBy(pairs, ({ location }) => location.run ?? '')].flatMap(([id, own]): Change[] => {
    const run = `${name}/${id}`;
    const objects = is.get(id);
    if (!objects) {
      const text = say`runs leave git, and the pruner stops and deletes their Jobs, logs and workspaces`;
      return [{ area: 'run', effect: 'destroy', text, details: [say`${run}`] }];
    }
    if (!was.has(id)) return [newRunChange(id, objects, after, context)];
    return own.flatMap((pair) =>
      pair.manifest.type === TYPES.job ? jobChanges(pair, run, caller, context) : workspaceChanges(pair, run),
    );
  });
}

function jobChanges(
  pair: Pair,
  run: string,
  caller: CallerPair,
  { installation: { keys }, isUpgrade }: Context,
): Change[] {
  const after = taskOf(pair.manifest, keys);
  const task = `${run}/${after.task}`;
  const details = [say`${task}`];
  const change = (effect: Effect, text: Phrase): Change => ({ area: 'run', effect, text, details });
  if (!pair.before) {
    const text = say`existing runs get new Jobs, which will run; the tasks of ${BEGUN_RUNS} do not wait for them`;
    return [change('rerun', text)];
  }
  if (!pair.after) {
    const text = say`Jobs leave their runs, and the pruner deletes them with their logs; until then, ${BEGUN_RUNS} keep these Jobs and may still start them`;
    return [change('destroy', text)];
  }

  const before = taskOf(pair.before, keys);
  const fixed = [TEMPLATE, ...['podFailurePolicy', ...INDEX_FIELDS].map((key) => ['spec', key]), WAVE];
  const notes = [keys.tasks, keys.startBy].map((key) => ['metadata', 'annotations', key]);
  const under = (...paths: string[][]): Edit[] =>
    pair.edits.filter((edit) => paths.some((path) => isUnder(edit, ...path)));
  const others = editsOutside(pair.edits, ...fixed, ...notes, RETRIES);
  const changes = [
    ...others.flatMap((edit) =>
      replacesJob(edit)
        ? [change('rerun', say`Argo CD runs Jobs again, since ${describeEdit(edit)}`)]
        : editsNotInterpreted(pair, [edit]),
    ),
    // That of an Indexed Job also counts the pods that record the outcome.
    ...(after.retries === before.retries ? [] : under(RETRIES)).map((edit) =>
      change(...retryEffect(edit, after.retries > before.retries)),
    ),
    ...under(...notes).map((edit) => change('neutral', describeEdit(edit, say`the annotation ${edit.path[2] ?? ''}`))),
  ];

  const edited = taskEditOf([before, after], under(...fixed), caller, keys);
  const isRedefined = before.definition !== undefined && before.definition !== after.definition;
  if (edited.keys.length > 0) {
    // A new release changes most fields of every pod, and the run itself is as it was written.
    const text =
      isUpgrade && !isRedefined
        ? say`${BEGUN_RUNS} keep the pods and the settings of the earlier release, even in tasks that still wait`
        : say`${BEGUN_RUNS} keep their old ${listed(edited.keys)}, even in tasks that still wait${isRedefined ? say`; ${WAY_OUT}` : []}`;
    changes.push({
      ...change('ignored', text),
      ...(isRedefined && edited.hasValues && { details: [say`${task}, whose file has a new ${edited.text}`] }),
      ...(!isRedefined && before.definition !== undefined && { section: 'begun' }),
    });
  }
  if (isRedefined) {
    const text = say`the definitions of runs change, so ${'wait'} and ${'status'} report a run as failed if it has a Job from the old definition; ${WAY_OUT}`;
    changes.push({ ...change('ignored', text), details: [say`${run}`] });
  }
  if (before.hasLimitedNetwork && !after.hasLimitedNetwork) {
    const text = say`tasks with a limited network become open, in runs that Argo CD has yet to begin`;
    changes.push({ ...change('widen', text), area: 'network' });
  }
  return changes;
}

function retryEffect(edit: Edit, hasMore: boolean): [Effect, Phrase] {
  const what = say`${describeEdit(edit, say`the number of ${'retries'}`)} in runs that Argo CD has yet to begin`;
  return hasMore ? ['rerun', say`${what}, so a task may run more than once`] : ['narrow', what];
}

function replacesJob({ path: [, map, key = ''], after }: Edit): boolean {
  if (map !== 'annotations' || after === undefined) return false;
  return key.endsWith('/hook') || (key === SYNC_OPTIONS && /Replace=true|Force=true/.test(JSON.stringify(after)));
}

function workspaceChanges(pair: Pair, run: string): Change[] {
  const details = [say`${run}`];
  const change = (effect: Effect, text: Phrase): Change[] => [{ area: 'storage', effect, text, details }];
  if (!pair.before) return change('neutral', say`existing runs get a workspace claim`);
  if (!pair.after)
    return change(
      'destroy',
      say`workspace claims leave git; ${BEGUN_RUNS} keep using them until those runs leave git too`,
    );
  return pair.edits.flatMap((edit) => {
    if (isUnder(edit, 'spec')) return [ignoredClaimEdit(edit, details)];
    if (!isUnder(edit, ...WAVE)) return editsNotInterpreted(pair, [edit]);
    return change('neutral', say`workspace claims move to another sync wave`);
  });
}

function newRunChange(id: string, objects: readonly Manifest[], caller: CallerOutput, context: Context): Change {
  const tasks = tasksIn(objects, context.installation.keys);
  const details = [say`${`${caller.name}/${id}`} (${describeTasks(tasks, caller, context)})`];
  const isTooLate = ({ startBy = '' }: Task): boolean => (parseTime(startBy) ?? Infinity) < context.now;
  if (tasks.length > 0 && tasks.every(isTooLate)) {
    const text = say`runs are added that will not start, since their ${'startBy'} has passed`;
    return { area: 'run', effect: 'ignored', text, details };
  }
  if (context.wasInGit?.(caller.namespace, id)) {
    const text = say`runs return that were in git before, and start again unless their Jobs are still on the cluster`;
    return { area: 'run', effect: 'rerun', text, details };
  }
  return { area: 'run', effect: 'neutral', text: say`runs are added`, details };
}
