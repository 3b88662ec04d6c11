import { CommanderError } from 'commander';
import { codeOf, FailureError, InputError, messageOf, NoAnswerError } from '../core/errors.js';
import { EXIT, type ExitCode } from './exit-codes.js';
import { printError } from './print.js';

/** The operating system's codes, such as ENOSPC, and those with which Node says that something does not fit. */
const OF_THE_MACHINE =
  /^(?:E[A-Z0-9]+|EAI_\w+|UNKNOWN|ERR_(?:SYSTEM_ERROR|FS_FILE_TOO_LARGE|STRING_TOO_LONG|MEMORY_ALLOCATION_FAILED))$/;

/** Prints what a command threw, and gives the exit code for it. A fault of Paddock's own is thrown on, with its stack. */
export function reportFailure(error: unknown): ExitCode {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.fine : EXIT.badInput;
  if (error instanceof InputError) {
    for (const { place, message } of error.problems) printError(place ? `${place} ${message}` : message);
    return EXIT.badInput;
  }
  if (error instanceof NoAnswerError || error instanceof FailureError) {
    printError(error.message);
    return error instanceof NoAnswerError ? EXIT.noAnswer : EXIT.finding;
  }
  if (!OF_THE_MACHINE.test(codeOf(error) ?? '')) throw error;
  printError(`this machine has failed: ${messageOf(error)}; mend that, and run the command again`);
  return EXIT.finding;
}

/**
 * Lets the command finish after a write has failed, so that it leaves no edit half done. A reader such as `head` may
 * leave early, and the exit code then holds. Output that is lost in any other way must not pass for a success.
 */
export function watchOutput(): void {
  let isLost = false;
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error) => {
      if (isLost || codeOf(error) === 'EPIPE') return;
      isLost = true;
      if (stream === process.stdout) printError(`could not write to standard output: ${messageOf(error)}`);
    });
  }
  process.on('exit', () => {
    if (isLost) process.exitCode ||= EXIT.finding;
  });
}
