// Reads parsed values that are whatever someone wrote, and takes nothing about their form for granted.
import { compareText } from './text.js';

export type Fields = Readonly<Record<string, unknown>>;

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function at(value: unknown, ...path: readonly string[]): unknown {
  let found = value;
  for (const key of path) found = isFields(found) && Object.hasOwn(found, key) ? found[key] : undefined;
  return found ?? undefined;
}

export function textAt(value: unknown, ...path: readonly string[]): string | undefined {
  const found = at(value, ...path);
  return typeof found === 'string' ? found : undefined;
}

export function listAt(value: unknown, ...path: readonly string[]): readonly unknown[] {
  const found = at(value, ...path);
  return Array.isArray(found) ? found : [];
}

export function textsAt(value: unknown, ...path: readonly string[]): string[] {
  return listAt(value, ...path).map(textOf);
}

export function fieldsAt(value: unknown, ...path: readonly string[]): Fields {
  const found = at(value, ...path);
  return isFields(found) ? found : {};
}

export function textMapAt(value: unknown, ...path: readonly string[]): Map<string, string> {
  return new Map(Object.entries(fieldsAt(value, ...path)).map(([key, entry]) => [key, textOf(entry)]));
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : canonical(value);
}

/** JSON with sorted keys: equal for values that differ only in the order of their keys. */
export function canonical(value: unknown): string {
  return JSON.stringify(value ?? null, (_key, entry: unknown) =>
    isFields(entry) ? Object.fromEntries(Object.entries(entry).sort(([a], [b]) => compareText(a, b))) : entry,
  );
}

/** The keys of a map that are not among the known ones. */
export function otherKeys(value: unknown, known: readonly string[]): string[] {
  return Object.keys(fieldsAt(value)).filter((key) => !known.includes(key));
}
