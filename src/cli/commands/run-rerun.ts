import type { Command } from 'commander';
import { callerNamed, parseArgument, parseRunAddress } from '../../config/edit/arguments.js';
import { filesOf } from '../../config/edit/draft.js';
import { addRun, rerunId } from '../../config/edit/runs.js';
import { loadCaller } from '../../config/load.js';
import { readText } from '../../config/read/folder.js';
import { dnsLabel } from '../../core/schema/names.js';
import { suggest } from '../../core/suggest.js';
import { InputError } from '../../core/errors.js';
import { applyEdit, holdLock } from '../edit.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { configOption, examples, type FolderOptions, outOption } from '../options.js';
import { planOutput } from '../output-plan.js';
import { print } from '../print.js';
import { refuseUsedId } from '../used-id.js';

interface RerunOptions extends FolderOptions {
  readonly id?: string;
}

export function define(command: Command): void {
  command
    .argument('<caller/run>', 'the run to copy, which must still be in the config')
    .option('--id <id>', 'the id of the copy (default: the old id, with a suffix made from the current time)')
    .addOption(configOption())
    .addOption(outOption())
    .addHelpText(
      'after',
      examples('paddock run rerun shop-ci/build-1843', 'paddock run rerun shop-ci/build-1843 --id build-1843-b'),
    )
    .action(exitWith(rerun));
}

async function rerun(address: string, options: RerunOptions): Promise<ExitCode> {
  holdLock(options);
  const { caller, id: earlier } = parseRunAddress(address);
  const files = filesOf(options.config, 'run', caller);
  const origin = files.get(earlier);
  if (origin === undefined) {
    callerNamed(loadCaller(options.config, caller), caller);
    throw InputError.at(
      '',
      `the config has no run ${address}; ${suggest(earlier, files.keys(), 'a retired one is in the history of git')}`,
    );
  }
  const now = Date.now() / 1000;
  const id = parseArgument(dnsLabel, '--id', options.id ?? rerunId(earlier, now));
  const overlay = addRun(
    options.config,
    { caller, id, origin, text: readText(origin), variables: new Map(), isRerun: true },
    now,
  );
  const output = await planOutput(options, overlay, { caller, id });
  // An id that is made of the time is new.
  if (options.id !== undefined) refuseUsedId({ caller, id }, output);
  for (const line of applyEdit(overlay, output)) print(line);
  print(`${caller}/${id} runs once this is pushed.`);
  return EXIT.fine;
}
