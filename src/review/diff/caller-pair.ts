import { type CallerOutput, inPart } from '../../manifests/output.js';

/** One namespace, as it was and as it is. A side on which it does not exist has no files. */
export interface CallerPair {
  readonly before: CallerOutput;
  readonly after: CallerOutput;
}

export function isDeclared(caller: CallerOutput): boolean {
  return inPart(caller.manifests, 'callers').length > 0;
}

export const isAdded = ({ before, after }: CallerPair): boolean => !isDeclared(before) && isDeclared(after);
export const isRemoved = ({ before, after }: CallerPair): boolean => isDeclared(before) && !isDeclared(after);

export function nameOf({ before, after }: CallerPair): string {
  return after.namespaceObject ? after.name : before.name;
}
