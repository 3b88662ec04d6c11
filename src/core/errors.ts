/** One thing wrong with the input. */
export interface Problem {
  /** `file:line:column`, a file, or a flag. */
  readonly place: string;
  /** What is wrong, then how to mend it. */
  readonly message: string;
}

/** Bad input or usage: exit code 2. It carries every problem that was found, one a line. */
export class InputError extends Error {
  override readonly name = 'InputError';

  constructor(readonly problems: readonly Problem[]) {
    super(problems.map(({ place, message }) => (place ? `${place} ${message}` : message)).join('\n'));
  }

  static at(place: string, message: string): InputError {
    return new InputError([{ place, message }]);
  }
}

/** For input whose problems are reported from elsewhere. */
export function orNothing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** The cluster could not be reached, or a wait timed out: exit code 3. */
export class NoAnswerError extends Error {
  override readonly name = 'NoAnswerError';
}

/** Work that was understood but could not be done, such as a write to a full disk: exit code 1. */
export class FailureError extends Error {
  override readonly name = 'FailureError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
