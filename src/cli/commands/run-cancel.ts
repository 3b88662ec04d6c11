import type { Command } from 'commander';
import { cancelRun, isFullyStopped } from '../../operations/runs/cancel.js';
import type { RunStatus } from '../../operations/runs/state.js';
import { readRunStatus } from '../../operations/runs/watch.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { configOption, contextOption, examples } from '../options.js';
import { print, withProgress } from '../print.js';
import { outcomeLine } from '../run-report.js';
import { findRun, ofAnyDefinition, type RunOptions } from '../run-target.js';

export function define(command: Command): void {
  command
    .argument('<caller/run>', "the caller's name, a slash, and the run's id")
    .addOption(configOption())
    .addOption(contextOption())
    .addHelpText('after', examples('paddock run cancel shop-ci/build-1842'))
    .action(exitWith(runCancel));
}

async function runCancel(address: string, options: RunOptions): Promise<ExitCode> {
  const run = await findRun(address, options);
  const target = ofAnyDefinition(run);
  const status = await readRunStatus(target);
  if (status.tasks.length === 0) throw run.unknown;
  if (isFullyStopped(status)) print(`nothing to cancel: ${outcomeLine(address, status)}`);
  else {
    const cancel = (): Promise<RunStatus> => cancelRun(target, status, run.declared?.definition);
    print(outcomeLine(address, await withProgress(`stopping ${address}`, cancel)));
  }
  return EXIT.fine;
}
