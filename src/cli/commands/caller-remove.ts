import type { Command } from 'commander';
import { callerNamed } from '../../config/edit/arguments.js';
import { removeCaller } from '../../config/edit/callers.js';
import { withoutLinksTo } from '../../config/edit/links.js';
import { loadConfig } from '../../config/load.js';
import { unique } from '../../core/collections.js';
import { someOf } from '../../core/text.js';
import { applyEdit, holdLock } from '../edit.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { configOption, examples, type FolderOptions, outOption } from '../options.js';
import { planOutput } from '../output-plan.js';
import { print } from '../print.js';

export function define(command: Command): void {
  command
    .argument('<name>', "the caller's name in the config")
    .addOption(configOption())
    .addOption(outOption())
    .addHelpText('after', examples('paddock caller remove ana'))
    .action(exitWith(callerRemove));
}

async function callerRemove(name: string, options: FolderOptions): Promise<ExitCode> {
  holdLock(options);
  const config = loadConfig(options.config);
  const caller = callerNamed(config, name);
  const overlay = withoutLinksTo(options.config, config, caller, removeCaller(options.config, config, caller));
  for (const line of applyEdit(overlay, await planOutput(options, overlay))) print(line);
  print(`Once this is pushed, ${name} loses its access, runs, schedules and services.`);
  const linked = unique(caller.links.map((half) => half.caller));
  if (linked.length > 0) print(`Its links with ${someOf(linked)} close too.`);
  if (caller.apps) print('Its apps keep running with their data, but Argo CD no longer syncs them.');
  const deleted = caller.objects.filter(({ isKept }) => !isKept).map((own) => `${own.kind} ${own.name}`);
  if (deleted.length > 0) print(`Argo CD deletes these own objects, which hold no data: ${deleted.join(', ')}.`);
  print(`Its namespace, its volumes and its ${deleted.length > 0 ? 'other ' : ''}own objects stay until you run`);
  print(`  paddock caller purge ${caller.namespace}`);
  return EXIT.fine;
}
