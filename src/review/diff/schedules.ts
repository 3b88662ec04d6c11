// Unlike a run, a schedule can be edited. Its task is held to the ceilings, so it gains no more than a new run could.
import { at, textOf } from '../../core/fields.js';
import { labelOf, type Manifest } from '../../manifests/manifest.js';
import { taskOf } from '../../manifests/workloads.js';
import { type Phrase, say } from '../phrase.js';
import type { Change, Effect } from './change.js';
import { type CallerPair, type Context, nameOf } from './context.js';
import { describeEdit, type Edit, editsOutside } from './edits.js';
import { editsNotInterpreted, type Pair } from './pairs.js';
import { directionOf } from './quotas.js';
import { taskEditOf } from './task-keys.js';
import { describeTasks } from './tasks.js';

/** In a Job, what the keys of a task decide. */
const OF_TASK = ['template', 'podFailurePolicy', 'backoffLimit'].map((key) => ['spec', 'jobTemplate', 'spec', key]);
/** The CronJob controller makes up for the last time that it missed. */
const CATCHES_UP = say`if a scheduled time was missed within ${'maxPending'}, a Job starts at once`;

export function scheduleChanges(pair: Pair, caller: CallerPair, context: Context): Change[] {
  const { keys } = context.installation;
  const { before, after, manifest } = pair;
  const name = say`${`${nameOf(caller)}/${labelOf(manifest, keys.schedule) ?? manifest.name}`}`;
  const change = (effect: Effect, text: Phrase, detail = name): Change => ({
    area: 'run',
    effect,
    text,
    details: [detail],
  });
  if (!after) return [change('destroy', say`schedules leave git, and Argo CD stops and deletes their Jobs and logs`)];
  const task = taskOf(after, keys);
  const withReach = say`${name} (${describeTimes(after)}; ${describeTasks([task], caller.after, context)})`;
  if (!before) return [change('neutral', say`schedules are added`, withReach)];

  const others = editsOutside(pair.edits, ...OF_TASK);
  const changes = others.flatMap((edit) => {
    const timing = timingEffect(edit);
    return timing ? [change(...timing)] : editsNotInterpreted(pair, [edit]);
  });
  const ofTask = pair.edits
    .filter((edit) => !others.includes(edit))
    .map((edit) => ({ ...edit, path: edit.path.slice(2) }));
  if (ofTask.length === 0) return changes;
  const oldTask = taskOf(before, keys);
  const edited = taskEditOf([oldTask, task], ofTask, caller, keys);
  const what = edited.keys.length > 0 ? edited.text : say`definition`;
  changes.push(change('neutral', say`schedules change their ${what}, starting with their next Job`, withReach));
  if (oldTask.hasLimitedNetwork && !task.hasLimitedNetwork)
    changes.push({
      ...change('widen', say`schedules with a limited network get an open network, starting with their next Job`),
      area: 'network',
    });
  return changes;
}

function describeTimes({ body }: Manifest): Phrase {
  const [times = '', zone = ''] = ['schedule', 'timeZone'].map((key) => textOf(at(body, 'spec', key)));
  return say`${times} in ${zone}${at(body, 'spec', 'suspend') === true ? say`, suspended` : []}`;
}

function timingEffect(edit: Edit): [Effect, Phrase] | undefined {
  const [spec, key] = edit.path;
  if (spec !== 'spec' || edit.after === undefined) return undefined;
  const direction = directionOf(edit, Number);
  switch (key) {
    case 'schedule':
    case 'timeZone':
      return ['neutral', say`${describeEdit(edit, say`${key}`)}; ${CATCHES_UP}`];
    case 'suspend':
      return [
        'neutral',
        edit.after === true
          ? say`schedules are suspended; a Job that has started goes on`
          : say`schedules resume; ${CATCHES_UP}`,
      ];
    case 'successfulJobsHistoryLimit':
    case 'failedJobsHistoryLimit': {
      const text = describeEdit(edit, say`${'history'}`);
      return direction === 'narrow'
        ? ['destroy', say`${text}, so older Jobs are deleted with their logs`]
        : ['neutral', text];
    }
    case 'startingDeadlineSeconds':
      return direction && [direction, describeEdit(edit, say`how late a Job may start, in seconds,`)];
    default:
      return undefined;
  }
}
