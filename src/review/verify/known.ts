// Witnesses of a value that is not the one known to be safe.
import { canonical, otherKeys } from '../../core/fields.js';

export function differs(what: string, found: unknown, wanted: unknown): string[] {
  const [is, must] = [canonical(found), canonical(wanted)];
  return is === must ? [] : [`${what} is ${is}, and must be ${must}`];
}

export function unknownFields(value: unknown, path: string, known: readonly string[]): string[] {
  return otherKeys(value, known).map((key) => `it has the field ${path}${key}, which Paddock never writes`);
}
