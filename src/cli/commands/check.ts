import type { Command } from 'commander';
import { loadConfig } from '../../config/load.js';
import { InputError, orNothing, type Problem } from '../../core/errors.js';
import { printable } from '../../core/text.js';
import { changesBeyondRuns } from '../../review/git/only-runs.js';
import { readOutput } from '../../manifests/output.js';
import { listFolder } from '../../manifests/tree.js';
import { guaranteesJson, guaranteesText } from '../../review/report/guarantees.js';
import { type Finding, isBreach } from '../../review/verify/findings.js';
import { verify } from '../../review/verify/verify.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { configOption, examples, type FolderOptions, formatOption, type FormatOptions, outOption } from '../options.js';
import { planOutput } from '../output-plan.js';
import { isStale, planCounts, planJson, planLines, strayMessage } from '../plan-report.js';
import { paint, print, printJson } from '../print.js';
import { keepHeapSmall } from '../small-heap.js';

interface CheckOptions extends FolderOptions, FormatOptions {
  readonly base?: string;
  readonly onlyRunsOf?: string;
}

export function define(command: Command): void {
  command
    .option('--base <ref>', 'the git ref that --only-runs-of compares with')
    .option(
      '--only-runs-of <caller>',
      'also fail if the change does anything but add or remove runs of this caller; needs --base',
    )
    .addOption(configOption())
    .addOption(outOption())
    .addOption(formatOption())
    .addHelpText('after', examples('paddock check', 'paddock check --base origin/main --only-runs-of shop-ci'))
    .action(exitWith(check));
}

async function check(options: CheckOptions): Promise<ExitCode> {
  keepHeapSmall();
  const beyondRuns = gate(options);
  // The gate lets only runs and manifests change. Where it objects, the change may include code that the module runs.
  if (beyondRuns?.length && loadConfig(options.config).app !== undefined) return refuseUnrendered(beyondRuns, options);
  const { plan, warnings } = await planOutput(options);
  const isCurrent = !isStale(plan) && plan.strays.length === 0;
  const prove = (): Finding[] => verify(readOutput(listFolder(options.out), options.out));
  // A stale folder fails the check anyway, and synth mends one that is missing or holds a merge conflict.
  const findings = isCurrent ? prove() : orNothing(prove);
  const ok = isCurrent && !findings?.some(isBreach) && !beyondRuns?.length;

  if (options.format === 'json') {
    printJson({
      ok,
      ...planJson(plan),
      ...(findings && guaranteesJson(findings)),
      beyondRuns,
      warnings,
    });
  } else {
    const out = printable(options.out);
    for (const line of planLines(plan, options.out)) print(line);
    for (const path of plan.strays) print(printable(strayMessage(options.out, path)));
    if (isStale(plan)) print(`${out} is stale; run paddock synth and commit the result (${planCounts(plan)})`);
    else if (isCurrent) print(`${out} is up to date`);
    if (findings) print(guaranteesText(findings, paint, { brief: true }));
    if (beyondRuns) printGate(beyondRuns, options.onlyRunsOf ?? '');
  }
  return ok ? EXIT.fine : EXIT.finding;
}

/** An unset variable in a script gives an empty flag, which must not turn the gate off. */
function gate({ base, onlyRunsOf, config, out }: CheckOptions): Problem[] | undefined {
  if (base === undefined && onlyRunsOf === undefined) return undefined;
  if (!base) throw InputError.at('--base', 'is missing or empty; with --only-runs-of, name the commit to compare with');
  if (!onlyRunsOf) throw InputError.at('--only-runs-of', 'is missing or empty; with --base, name the caller');
  return changesBeyondRuns({ base, caller: onlyRunsOf, config, out });
}

function refuseUnrendered(beyondRuns: readonly Problem[], { format, out, onlyRunsOf = '' }: CheckOptions): ExitCode {
  if (format === 'json') {
    printJson({ ok: false, beyondRuns });
  } else {
    print(`${printable(out)} was not checked, since that would run the config's app module before its review`);
    printGate(beyondRuns, onlyRunsOf);
  }
  return EXIT.finding;
}

function printGate(beyondRuns: readonly Problem[], caller: string): void {
  for (const { place, message } of beyondRuns) print(printable(`${place} ${message}`));
  if (beyondRuns.length > 0)
    print(paint('red', `The change is more than adding or removing runs of ${caller}, and needs review`));
  else print(paint('green', `The change does no more than add or remove runs of ${caller}`));
}
