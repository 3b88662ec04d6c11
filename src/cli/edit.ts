// The last step of every command that edits the config.
import { existsSync } from 'node:fs';
import { writeOverlay } from '../config/edit/write.js';
import type { Overlay } from '../config/read/folder.js';
import { printable } from '../core/text.js';
import { type OutputPlan, writeOutput } from './output-plan.js';
import { planCounts } from './plan-report.js';
import { paint } from './print.js';

/**
 * Writes an overlay and the output that was planned for it, and gives the lines that say so. The config goes first:
 * after an interruption, synth makes the rest.
 */
export function applyEdit(overlay: Overlay, output: OutputPlan): string[] {
  const lines = [...overlay].map(([file, text]) => {
    if (text === null) return paint('red', 'removed ') + printable(file);
    return (existsSync(file) ? paint('yellow', 'changed ') : paint('green', 'added   ')) + printable(file);
  });
  writeOverlay(overlay);
  writeOutput(output);
  return [...lines, `${printable(output.existing.root)}: ${planCounts(output.plan)}`];
}
