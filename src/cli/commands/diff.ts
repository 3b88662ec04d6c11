import { type Command, InvalidArgumentError } from 'commander';
import type { Problem } from '../../core/errors.js';
import { diff as compare } from '../../review/diff/diff.js';
import { type Effect, EFFECTS } from '../../review/diff/change.js';
import { readBase } from '../../review/git/base.js';
import { listFolder } from '../../manifests/tree.js';
import { changesJson, changesText } from '../../review/report/changes.js';
import { changesMarkdown } from '../../review/report/markdown.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { examples, formatOption, type FormatOptions, outOption } from '../options.js';
import { paint, print, printJson, printWarning } from '../print.js';
import { keepHeapSmall } from '../small-heap.js';

interface DiffOptions extends FormatOptions<'text' | 'json' | 'markdown'> {
  readonly base: string;
  readonly config?: string | false;
  readonly out: string;
  readonly failOn?: readonly Effect[];
}

export function define(command: Command): void {
  command
    .requiredOption('--base <ref-or-dir>', 'the git ref or the folder that holds the output before the change')
    .option(
      '--fail-on <effects>',
      `exit with 1 if the report is incomplete or has one of these effects, separated by commas: ${EFFECTS.slice(1).join(', ')}`,
      addEffects,
    )
    .option(
      '--config <dir>',
      'the config folder, to check that the output is up to date (default: the folder config beside the output)',
    )
    .option('--no-config', 'compare only the manifests, and do not check that the output is up to date')
    .addOption(outOption())
    .addOption(formatOption('markdown'))
    .addHelpText(
      'after',
      examples('paddock diff --base origin/main', 'paddock diff --base HEAD --fail-on widen,destroy,rerun'),
    )
    .action(exitWith(diff));
}

async function diff({ base, config, out, failOn, format }: DiffOptions): Promise<ExitCode> {
  keepHeapSmall();
  const warnings: Problem[] = [];
  const tree = listFolder(out);
  const before = readBase(base, out, tree, (warning) => warnings.push(warning));
  const unseen = config === false ? [] : await (await import('../unsynthesized.js')).unsynthesized(config, out);
  const entries = compare({ ...before, folder: base }, { tree, folder: out }, unseen);
  for (const { place, message } of warnings) printWarning(`${place} ${message}`);
  if (format === 'json') printJson(changesJson(entries, warnings));
  else print(format === 'markdown' ? changesMarkdown(entries, warnings) : changesText(entries, paint));
  // The one warning is that the history is too short to show the runs that return.
  const effects = [...entries.map(({ effect }) => effect), ...warnings.map((): Effect => 'rerun')];
  return failOn && effects.some((effect) => effect === 'unknown' || failOn.includes(effect)) ? EXIT.finding : EXIT.fine;
}

function addEffects(text: string, earlier: readonly Effect[] = []): Effect[] {
  const effects = text.split(',').map((name) => {
    const effect = EFFECTS.find((known) => known === name.trim());
    if (!effect) throw new InvalidArgumentError(`Choose from ${EFFECTS.join(', ')}.`);
    return effect;
  });
  return [...earlier, ...effects];
}
