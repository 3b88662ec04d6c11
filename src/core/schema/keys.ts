// A key of the config is declared once, with its schema, its description, an example and its default.
// The editor schemas, the library's types and the reference are made from these declarations.
import type * as z from 'zod';

/** The example and the default are values as a user writes them, such as `'24h'`. */
export interface KeyDocs {
  readonly description: string;
  readonly example: unknown;
  readonly default?: unknown;
  /** What holds when the key is left out, in words, where no fixed value says it. */
  readonly unset?: string;
}

/** `fallback` is the default as the schema reads it, such as 86400 for `'24h'`. */
export type Key<Schema, Docs = KeyDocs> = Schema & { readonly docs: Docs; readonly fallback: unknown };

export function required<Schema extends z.ZodType, Docs extends KeyDocs>(
  schema: Schema,
  docs: Docs,
): Key<Schema, Docs> {
  const { description, default: written, unset } = docs;
  const shown = unset ?? (typeof written === 'string' ? written : JSON.stringify(written));
  const described = schema.describe(shown ? `${description} Default: ${shown}.` : description);
  return Object.assign(described, { docs, fallback: written === undefined ? undefined : schema.parse(written) });
}

export function optional<Schema extends z.ZodType, Docs extends KeyDocs>(
  schema: Schema,
  docs: Docs,
): Key<z.ZodOptional<Schema>, Docs> {
  return required(schema.optional(), docs);
}

/** A key of caller settings, where `null` removes what a lower layer has set. */
export function removable<Schema extends z.ZodType, Docs extends KeyDocs>(
  schema: Schema,
  docs: Docs,
): Key<z.ZodOptional<z.ZodNullable<Schema>>, Docs> {
  return required(schema.nullish(), docs);
}

export function docsOf(schema: object): KeyDocs | undefined {
  return (schema as Partial<Key<object>>).docs;
}

type KeysWithDefault<Shape> = {
  [Name in keyof Shape]: Shape[Name] extends { readonly docs: { readonly default: unknown } } ? Name : never;
}[keyof Shape];

export type WithDefaults<Shape, Written> = Written & {
  readonly [Name in KeysWithDefault<Shape> & keyof Written]: NonNullable<Written[Name]>;
};

/**
 * Fills in the keys that are left out. zod's own `default()` would do that while parsing, which is too early: a profile,
 * a base folder or a platform may still give the key, and digests are taken of what the user wrote.
 */
export function withDefaults<Shape extends z.ZodRawShape, Written extends object>(
  { shape }: { readonly shape: Shape },
  written: Written | undefined,
): WithDefaults<Shape, Written> {
  const filled: Record<string, unknown> = { ...written };
  for (const [name, key] of Object.entries(shape)) {
    const { fallback } = key as Partial<Key<object>>;
    if (fallback !== undefined) filled[name] ??= fallback;
  }
  return filled as WithDefaults<Shape, Written>;
}
