import type { Command } from 'commander';
import { parseArgument, parseRunAddress } from '../../config/edit/arguments.js';
import { addSchedule } from '../../config/edit/schedules.js';
import { schedule, timeZone } from '../../core/schema/cron.js';
import { InputError } from '../../core/errors.js';
import { applyEdit, holdLock } from '../edit.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { examples } from '../options.js';
import { planOutput } from '../output-plan.js';
import { print } from '../print.js';
import { addTaskOptions, changesOf, type TaskOptions, textOf } from '../task-options.js';

interface ScheduleAddOptions extends TaskOptions {
  readonly schedule?: string;
  readonly timeZone?: string;
}

export function define(command: Command): void {
  command
    .argument('<caller/name>', "the caller's name, a slash, and a name for the schedule")
    .option('--schedule <cron>', 'when the task runs, as a cron expression; required unless --file has one')
    .option('--time-zone <zone>', 'the time zone of the cron expression (default: the timeZone in --file, or Etc/UTC)');
  addTaskOptions(command, 'schedule')
    .addHelpText(
      'after',
      examples(
        "paddock schedule add ana/hourly --schedule '0 * * * *' --image busybox:1.37.0 -- date",
        'paddock schedule add shop-ci/audit --file audit.yaml --time-zone Europe/Berlin',
      ),
    )
    .action(exitWith(scheduleAdd));
}

async function scheduleAdd(
  address: string,
  command: readonly string[],
  options: ScheduleAddOptions,
): Promise<ExitCode> {
  holdLock(options);
  const timing = {
    schedule: parseArgument(schedule.optional(), '--schedule', options.schedule),
    timeZone: parseArgument(timeZone.optional(), '--time-zone', options.timeZone),
  };
  if (options.file === undefined && !timing.schedule) {
    throw InputError.at('--schedule', "is missing; say when to run, such as '0 3 * * *'");
  }
  const draft = {
    ...parseRunAddress(address, 'schedule'),
    ...changesOf(options),
    text: textOf(command, options, (task) => ({ schedule: timing.schedule, task })),
    origin: options.file,
  };
  const overlay = addSchedule(options.config, draft, timing);
  const output = await planOutput(options, overlay);
  for (const line of applyEdit(overlay, output)) print(line);
  const added = output.config.schedules.find(({ file }) => overlay.has(file))?.timing;
  const state = added?.suspend ? 'is suspended' : `runs at "${added?.schedule}" in ${added?.timeZone}`;
  print(`${address} ${state} once this is pushed.`);
  return EXIT.fine;
}
