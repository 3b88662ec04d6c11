// The first step of every command that writes, and the last of those that edit the config.
import { existsSync } from 'node:fs';
import { writeOverlay } from '../config/edit/write.js';
import type { Overlay } from '../config/read/folder.js';
import { printable } from '../core/text.js';
import { lockOutput } from '../output/lock.js';
import type { FolderOptions } from './options.js';
import { type OutputPlan, writeOutput } from './output-plan.js';
import { planCounts } from './plan-report.js';
import { paint, printError } from './print.js';

/** Until the process ends. It comes before the config is read, since a plan holds only while no one else writes. */
export function holdLock({ out }: FolderOptions): void {
  const release = lockOutput(out, () => process.stderr.isTTY && printError('waiting for another paddock command'));
  process.once('exit', release);
}

/**
 * Writes an overlay and the output that was planned for it, and gives the lines that say so. The config goes first:
 * after an interruption, synth makes the rest.
 */
export function applyEdit(overlay: Overlay, output: OutputPlan): string[] {
  const lines = describeEdit(overlay);
  writeOverlay(overlay);
  writeOutput(output);
  return [...lines, `${printable(output.existing.root)}: ${planCounts(output.plan)}`];
}

/** A line for each file of an overlay that is not yet written. */
export function describeEdit(overlay: Overlay): string[] {
  return [...overlay].map(([file, text]) => {
    if (text === null) return paint('red', 'removed ') + printable(file);
    return (existsSync(file) ? paint('yellow', 'changed ') : paint('green', 'added   ')) + printable(file);
  });
}
