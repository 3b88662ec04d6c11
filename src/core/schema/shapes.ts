// The building blocks of the schemas. Files give text for every scalar; a construct's props give numbers too.
import * as z from 'zod';
import { quote } from '../text.js';

/** The types that editors accept. Text lists `string` first, and then the types that YAML may give to unquoted text. */
type JsonType = 'string' | 'number' | 'integer' | 'boolean';

/** What a scalar's reader returns for invalid text. In the error, `reason` follows the quoted text. */
export class Refusal {
  constructor(readonly reason: string) {}
}

/** `null` or a container is refused here; `read` sees everything else as text. */
export function anyScalar<Value>(
  types: readonly JsonType[],
  read: (text: string) => Value | Refusal,
): z.ZodType<Value, unknown> {
  const transform = (input: unknown, context: z.RefinementCtx): Value => {
    if (typeof input !== 'string' && typeof input !== 'number' && typeof input !== 'boolean') {
      context.addIssue({ code: 'invalid_type', expected: 'string', input });
      return z.NEVER;
    }
    const text = String(input);
    const value = read(text);
    if (!(value instanceof Refusal)) return value;
    const message = text === '' ? 'is empty; give it a value, or remove it' : `${quote(text)} ${value.reason}`;
    context.addIssue({ code: 'custom', message, input });
    return z.NEVER;
  };
  return z
    .unknown()
    .transform(transform)
    .meta({ type: types.length === 1 ? types[0] : types });
}

/** A scalar that may not be empty. */
export function scalar<Value>(
  types: readonly JsonType[],
  read: (text: string) => Value | Refusal,
): z.ZodType<Value, unknown> {
  return anyScalar(types, (text) => (text === '' ? new Refusal('is empty') : read(text)));
}

export function oneOf<const Word extends string>(...words: Word[]): z.ZodType<Word, unknown> {
  const refusal = new Refusal(`is not known; write ${words.join(' or ')}`);
  return scalar(['string'], (text) => words.find((word) => word === text) ?? refusal).meta({ enum: words });
}

/** A map with fixed keys. For an unknown key the issue's message lists the known ones, for `describeIssues`. */
export function object<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape).join(' ');
  return z.strictObject(shape, { error: (issue) => (issue.code === 'unrecognized_keys' ? known : undefined) });
}

/** A key with nothing after it counts as not written. Not for keys whose absence opens something, such as `ports`. */
export function unlessEmpty<Schema extends z.ZodType>(
  schema: Schema,
): z.ZodOptional<z.ZodType<z.output<Schema> | undefined>> {
  return z.preprocess((input) => (input === '' ? undefined : input), schema.optional()).optional();
}

/** A named entry with nothing after it is an entry with no settings. */
export function orNoSettings<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>> {
  return z.preprocess((input) => (input === '' ? {} : input), schema);
}

export function list<Item extends z.ZodType>(item: Item, most: number): z.ZodArray<Item> {
  return z.array(item).max(most, `has more than ${most} items, which is the limit; shorten it`);
}

export function mapOf<Value extends z.ZodType>(
  key: z.ZodType<string>,
  value: Value,
): z.ZodType<Record<string, z.output<Value>>> {
  const checkedKey = z.string().superRefine((name, context) => {
    for (const { message } of key.safeParse(name).error?.issues ?? []) context.addIssue({ code: 'custom', message });
  });
  return z.record(checkedKey, value);
}

/** Runs before the schema, whose errors quote the text and would print the password. */
export function withoutCredentials<Value>(schema: z.ZodType<Value>, pattern: RegExp, mend: string): z.ZodType<Value> {
  const check = (input: unknown, context: z.RefinementCtx): unknown => {
    if (typeof input === 'string' && pattern.test(input)) {
      context.addIssue({ code: 'custom', message: `holds credentials, which would be written to git; ${mend}` });
    }
    return input;
  };
  return z.preprocess(check, schema);
}

/** Bounds the entries of a map. */
export function atMost(most: number, what: string): (named: object, context: z.RefinementCtx) => void {
  return (named, context) => {
    const { length } = Object.keys(named);
    if (length > most)
      context.addIssue({ code: 'custom', message: `${length} ${what} are over the limit of ${most}; split them` });
  };
}
