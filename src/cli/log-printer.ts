// Prints what tasks have written. That is untrusted text: it may keep its colours, and do nothing else to the terminal.
import { printable } from '../core/text.js';
import type { LogSink } from '../operations/runs/logs.js';
import { clearProgress, paint, printWarning, wantsColour } from './print.js';

const COLOUR_OR_TAB = /(\x1b\[[\d;]*m|\t)/;
/** Progress bars erase their line and move the cursor. Each state that they draw becomes a line of its own. */
const REDRAWING = /\x1b\[[\d;?]*[A-HJKhl]/g;

export class LogPrinter implements LogSink {
  /** Whether a line says which task it is from. */
  namesTasks = false;
  isIncomplete = false;

  constructor(private readonly stream: NodeJS.WriteStream) {}

  async line(task: string, helper: string | undefined, text: string): Promise<void> {
    const source = [this.namesTasks ? task : undefined, helper].filter(Boolean).join(' ');
    const prefix = source && `${paint('dim', `[${source}]`, this.stream)} `;
    const lines = safeLines(text, wantsColour(this.stream)).map((line) => `${prefix}${line}\n`);
    clearProgress();
    // A slow reader holds the log back in the cluster, and not in this process.
    await new Promise<void>((resolve) => this.stream.write(lines.join(''), () => resolve()) && resolve());
  }

  lost(task: string, error: Error): void {
    this.isIncomplete = true;
    clearProgress();
    printWarning(`the log of the task ${task} is incomplete: ${error.message}`);
  }

  doubt(task: string, note: string): void {
    clearProgress();
    printWarning(`in the task ${task}, ${note}`);
  }
}

export function safeLines(text: string, withColour: boolean): string[] {
  return text
    .replace(REDRAWING, '')
    .split('\r')
    .filter((line, index, all) => line !== '' || (index === 0 && all.every((each) => each === '')))
    .map((line) => {
      const parts = line.split(COLOUR_OR_TAB);
      const kept = parts.map((part, index) =>
        index % 2 === 0 ? printable(part) : withColour || part === '\t' ? part : '',
      );
      return kept.join('') + (withColour && line.includes('\x1b[') ? '\x1b[0m' : '');
    });
}
