// One line on a terminal that says what is going on. In a pipe there is none.
import { printable } from '../core/text.js';
import { paint } from './print.js';

export const showsProgress = (): boolean => process.stderr.isTTY && process.env.TERM !== 'dumb';
let isOnScreen = false;

function eraseLine(): void {
  process.stderr.cursorTo(0);
  process.stderr.clearLine(1);
}

export function showProgress(text: string): void {
  if (!showsProgress()) return;
  // A line that wraps cannot be taken back.
  const line = printable(text).slice(0, (process.stderr.columns || 80) - 1);
  eraseLine();
  process.stderr.write(paint('dim', line, process.stderr));
  isOnScreen = true;
}

/** Before anything else is printed. */
export function clearProgress(): void {
  if (isOnScreen) eraseLine();
  isOnScreen = false;
}

export async function withProgress<Result>(text: string, work: () => Promise<Result>): Promise<Result> {
  showProgress(text);
  try {
    return await work();
  } finally {
    clearProgress();
  }
}
