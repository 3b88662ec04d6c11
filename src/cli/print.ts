// All that the commands write to the terminal goes through here.
import { stripVTControlCharacters, styleText } from 'node:util';
import { printable } from '../core/text.js';

export type Colour = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** For text that brings colours of its own, such as a task's log. */
export function wantsColour(stream: NodeJS.WriteStream = process.stdout): boolean {
  return styleText('red', 'text', { stream }) !== 'text';
}

/** Makes text safe for the terminal, and colours it where colour is wanted. */
export function paint(colour: Colour, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return styleText(colour, printable(text), { stream });
}

/** For text that is safe already: fixed, or through `paint` or `printable`. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2).split('\n').map(printable).join('\n'));
}

export function printError(line: string): void {
  process.stderr.write(`${printable(line)}\n`);
}

export function printWarning(line: string): void {
  process.stderr.write(`${paint('yellow', 'warning:', process.stderr)} ${printable(line)}\n`);
}

export const showsProgress = (): boolean => process.stderr.isTTY && process.env.TERM !== 'dumb';
let isOnScreen = false;

function eraseLine(): void {
  process.stderr.cursorTo(0);
  process.stderr.clearLine(1);
}

/** Shows one line on a terminal that says what is going on. A pipe gets nothing. */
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

export type Cell = string | readonly [Colour, string];

/** Columns as kubectl prints them. Node's `console.table` draws borders, and quotes each text. */
export function table(headings: readonly string[], rows: readonly (readonly Cell[])[]): string {
  const cells = [
    headings.map((heading) => paint('bold', heading)),
    ...rows.map((row) => row.map((cell) => (typeof cell === 'string' ? printable(cell) : paint(...cell)))),
  ];
  const widthOf = (cell = ''): number => stripVTControlCharacters(cell).length;
  const widths = headings.map((_heading, column) =>
    cells.reduce((most, row) => Math.max(most, widthOf(row[column])), 0),
  );
  const padded = (cell: string, column: number): string => cell + ' '.repeat((widths[column] ?? 0) - widthOf(cell));
  return cells.map((row) => row.map(padded).join('  ').trimEnd()).join('\n');
}
