import type { Command } from 'commander';
import { parseRunAddress } from '../../config/edit/arguments.js';
import { removeSchedule } from '../../config/edit/schedules.js';
import { applyEdit, holdLock } from '../edit.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { configOption, examples, type FolderOptions, outOption } from '../options.js';
import { planOutput } from '../output-plan.js';
import { print } from '../print.js';

export function define(command: Command): void {
  command
    .argument('<caller/name>', "the caller's name, a slash, and the schedule's name")
    .addOption(configOption())
    .addOption(outOption())
    .addHelpText('after', examples('paddock schedule remove ana/hourly'))
    .action(exitWith(scheduleRemove));
}

async function scheduleRemove(address: string, options: FolderOptions): Promise<ExitCode> {
  holdLock(options);
  const overlay = removeSchedule(options.config, parseRunAddress(address, 'schedule'));
  for (const line of applyEdit(overlay, await planOutput(options, overlay))) print(line);
  print(`Once this is pushed, ${address} goes with its ticks and their logs. One that is running is ended.`);
  return EXIT.fine;
}
