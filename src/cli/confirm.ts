import { createInterface } from 'node:readline/promises';
import { FailureError, InputError } from '../core/errors.js';

/** Throws unless the user types `answer`. `otherwise` says what has then not happened. */
export async function confirm(question: string, answer: string, otherwise: string): Promise<void> {
  if (!process.stdin.isTTY) throw InputError.at('--yes', `is needed, as there is no terminal to ask on; ${otherwise}`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D close the interface, and are a no.
  const typed = await new Promise<string>((resolve) => {
    terminal.once('close', () => resolve(''));
    terminal.question(`${question}: `).then(resolve, () => resolve(''));
  });
  terminal.close();
  if (typed.trim() !== answer) throw new FailureError(otherwise);
}
