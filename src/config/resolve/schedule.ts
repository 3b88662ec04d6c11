import { cronJobName } from '../../core/names.js';
import { count } from '../../core/text.js';
import type { Caller, Installation, Schedule } from '../model.js';
import type { Place } from '../place.js';
import { parse, valueAt } from '../schema/issues.js';
import { dnsLabel } from '../schema/names.js';
import { type ScheduleInput, scheduleSchema } from '../schema/run.js';
import { checkClashes } from './clashes.js';
import { definitionDigest } from './definition.js';
import { resolveTask } from './task.js';

/** Kubernetes leaves this much of a Job's name for the hyphen and the number of the tick. */
const TICK_DIGITS = 11;

export interface ReadSchedule extends ScheduleInput {
  readonly id: string;
  readonly definition: string;
}

/** Checks all that can be checked without the schedule's caller. */
export function readSchedule(id: string, written: unknown, place: Place): ReadSchedule | undefined {
  const badName = dnsLabel.safeParse(id).error?.issues[0];
  if (badName) place.report(`the file's name is the schedule's, and ${badName.message}`);
  const input = parse(scheduleSchema, written === '' ? {} : written, place);
  if (!input) return undefined;
  checkClashes(input.task, place.at('task'));
  return { ...input, id, definition: definitionDigest({ tasks: { [id]: valueAt(written, ['task']) } }) };
}

export function resolveSchedule(
  input: ReadSchedule,
  installation: Installation,
  caller: Caller,
  place: Place,
): Schedule {
  const { id, definition, schedule, timeZone = 'Etc/UTC', suspend = false, history = 3 } = input;
  const { volumeScope = 'default' } = input;
  const excess = cronJobName(id).length + TICK_DIGITS - Math.min(63, installation.cluster.maxJobNameLength);
  if (excess > 0)
    place.report(`the names of its Jobs would be too long; shorten the file's name by ${count(excess, 'character')}`);
  const task = resolveTask(id, input.task, { installation, caller }, volumeScope, place.at('task'));
  return {
    caller,
    id,
    file: place.source.file,
    definition,
    volumeScope,
    tasks: [{ ...task, depth: 0, inherited: [], handedOn: [] }],
    timing: { schedule, timeZone, suspend, history },
  };
}
