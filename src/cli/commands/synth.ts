import type { Command } from 'commander';
import { count, printable } from '../../core/text.js';
import { holdLock } from '../edit.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { configOption, examples, type FolderOptions, formatOption, type FormatOptions, outOption } from '../options.js';
import { planOutput, writeOutput } from '../output-plan.js';
import { planCounts, planJson, planLines } from '../plan-report.js';
import { print, printJson } from '../print.js';
import { refuseToUndoProgram } from '../render.js';

export function define(command: Command): void {
  command
    .addOption(configOption())
    .addOption(outOption())
    .addOption(formatOption())
    .addHelpText('after', examples('paddock synth', 'paddock synth --config prod/config --out prod/dist'))
    .action(exitWith(synth));
}

async function synth(options: FolderOptions & FormatOptions): Promise<ExitCode> {
  holdLock(options);
  const output = await planOutput(options);
  refuseToUndoProgram(output);
  writeOutput(output);

  const { config, plan } = output;
  if (options.format === 'json') {
    printJson(planJson(plan));
  } else {
    const holds = `${count(config.callers.length, 'caller')} and ${count(config.runs.length, 'run')}`;
    print(
      [...planLines(plan, options.out), `${printable(options.out)} holds ${holds}: ${planCounts(plan)}`].join('\n'),
    );
  }
  return EXIT.fine;
}
