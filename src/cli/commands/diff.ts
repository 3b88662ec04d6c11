import { type Command, InvalidArgumentError } from 'commander';
import type { Problem } from '../../core/errors.js';
import { diff as compare } from '../../review/diff/diff.js';
import { type Effect, EFFECTS } from '../../review/diff/change.js';
import { readBase } from '../../review/git/base.js';
import { readFolder } from '../../review/manifests/tree.js';
import { changesJson, changesText } from '../../review/report/changes.js';
import { changesMarkdown } from '../../review/report/markdown.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { examples, formatOption, type FormatOptions, outOption } from '../options.js';
import { paint, print, printJson, printWarning } from '../print.js';

interface DiffOptions extends FormatOptions<'text' | 'json' | 'markdown'> {
  readonly base: string;
  readonly out: string;
  readonly failOn?: readonly Effect[];
}

export function define(command: Command): void {
  command
    .requiredOption('--base <ref-or-dir>', 'the git ref or the folder to compare with')
    .option('--fail-on <effects>', `exit 1 on any of these, with commas between: ${EFFECTS.join(', ')}`, addEffects)
    .addOption(outOption())
    .addOption(formatOption('markdown'))
    .addHelpText(
      'after',
      examples('paddock diff --base origin/main', 'paddock diff --base HEAD --fail-on widen,destroy,rerun'),
    )
    .action(exitWith(diff));
}

function diff({ base, out, failOn = [], format }: DiffOptions): ExitCode {
  const warnings: Problem[] = [];
  const tree = readFolder(out);
  const before = readBase(base, out, tree, (warning) => warnings.push(warning));
  const entries = compare({ ...before, folder: base }, { tree, folder: out });
  for (const { place, message } of warnings) printWarning(`${place} ${message}`);
  if (format === 'json') printJson(changesJson(entries, warnings));
  else print(format === 'markdown' ? changesMarkdown(entries, warnings) : changesText(entries, paint));
  return entries.some(({ effect }) => failOn.includes(effect)) ? EXIT.finding : EXIT.fine;
}

function addEffects(text: string, earlier: readonly Effect[] = []): Effect[] {
  const effects = text.split(',').map((name) => {
    const effect = EFFECTS.find((known) => known === name.trim());
    if (!effect) throw new InvalidArgumentError(`Choose from ${EFFECTS.join(', ')}.`);
    return effect;
  });
  return [...earlier, ...effects];
}
