// Turns zod's issues into problems that say what is wrong and how to mend it.
import type * as z from 'zod';
import { isFields } from '../core/fields.js';
import { suggest } from '../core/suggest.js';
import type { Path, Place } from './place.js';

type Issue = z.core.$ZodIssue;

const SHAPES: Record<string, string> = { string: 'a single value', array: 'a list', object: 'a map', record: 'a map' };

/** What Kubernetes and CI systems call a task's `cmds` or a service's `cmd`. */
const COMMAND_ELSEWHERE = ['command', 'commands', 'script', 'steps'];

/** Compiling a parser for each schema costs more than it saves, since most run once. */
const INTERPRETED = { jitless: true };

/** The value as the schema reads it, or undefined once its problems are reported. */
export function parse<Value>(schema: z.ZodType<Value>, input: unknown, place: Place): Value | undefined {
  const result = schema.safeParse(input, INTERPRETED);
  if (!result.success) describeIssues(result.error.issues, input, place);
  return result.data;
}

export interface ParsedFields<Value> {
  readonly value: Partial<Value>;
  /** The keys that were refused; `*` where the whole was. */
  readonly refused: ReadonlySet<string>;
}

/** Keeps the valid keys, so that the checks between files can go on and find their problems in the same pass. */
export function parseFields<Schema extends z.ZodObject>(
  schema: Schema,
  written: unknown,
  place: Place,
): ParsedFields<z.output<Schema>> {
  const input = written === '' ? {} : written;
  const result = schema.safeParse(input, INTERPRETED);
  if (result.success) return { value: result.data, refused: new Set() };
  describeIssues(result.error.issues, input, place);
  if (!isFields(input)) return { value: {}, refused: new Set('*') };

  const refused = new Set(result.error.issues.map(({ path }) => String(path[0] ?? 'an unknown key')));
  const valid = Object.entries<z.ZodType>(schema.shape).filter(([key]) => !refused.has(key) && key in input);
  const value = Object.fromEntries(valid.map(([key, field]) => [key, field.parse(input[key])]));
  return { value: value as Partial<z.output<Schema>>, refused };
}

export function valueAt(root: unknown, path: Path): unknown {
  const step = (value: unknown, key: string | number): unknown =>
    typeof value === 'object' && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;
  return path.reduce(step, root);
}

function describeIssues(issues: readonly Issue[], root: unknown, rootPlace: Place): void {
  for (const issue of issues) {
    const [input, place] = [valueAt(root, issue.path as Path), rootPlace.at(...(issue.path as Path))];
    if (issue.code === 'unrecognized_keys') {
      const known = issue.message.split(' ');
      const commandKey = known.find((key) => key === 'cmds' || key === 'cmd');
      for (const key of issue.keys) {
        const meant = commandKey && COMMAND_ELSEWHERE.includes(key) ? commandKey : key;
        place.at(key).report(`unknown key; ${suggest(meant, known)}`);
      }
    } else if ((issue.code === 'too_small' || issue.code === 'too_big') && !Array.isArray(input)) {
      continue; // zod measures text where a list belongs, and the wrong shape is reported already
    } else if (issue.code === 'invalid_key') {
      for (const { message } of issue.issues) place.report(message);
    } else if (issue.code === 'invalid_union') {
      const meant = issue.errors.find((branch) => branch.flatMap(expectedShapes).length === 0);
      if (meant) describeIssues(meant, input, place);
      else place.report(wrongShape(input, issue.errors.flat().flatMap(expectedShapes)));
    } else {
      place.report(issue.code === 'invalid_type' ? wrongShape(input, [SHAPES[issue.expected] ?? '']) : issue.message);
    }
  }
}

/** The shape that an issue misses in the value as a whole, if that is what it is about. */
function expectedShapes(issue: Issue): string[] {
  return issue.code === 'invalid_type' && issue.path.length === 0 ? [SHAPES[issue.expected] ?? ''] : [];
}

function wrongShape(input: unknown, expected: readonly string[]): string {
  const wanted = [...new Set(expected)].join(' or ');
  if (input === undefined) return 'is missing; add it';
  if (input === '') return `is empty; give it ${wanted}, or remove it`;
  if (input === null) return `null removes nothing here; give it ${wanted}, or write "null" in quotes for the text`;
  const found = Array.isArray(input) ? 'a list' : isFields(input) ? 'a map' : 'a single value';
  const quoting = isFields(input) && wanted === SHAPES.string ? ', in quotes if it holds ": " or starts with {' : '';
  return `is ${found}; write ${wanted}${wanted === SHAPES.array ? ', such as [a, b]' : quoting}`;
}
