// A task's matrix. Its values are filled in before the schema reads the task, so each is checked as if it were typed there.
import { isFields } from '../../core/fields.js';
import { LIMITS } from '../../core/limits.js';
import { digest, MAX_NAME } from '../../core/names.js';
import { MATRIX_VALUE } from '../../core/schema/process.js';
import { taskSchema, type TaskInput } from '../../core/schema/run.js';
import { suggest } from '../../core/suggest.js';
import type { TextMap } from '../../core/text.js';
import { parse, valueAt } from '../parse.js';
import type { Path, Place } from '../place.js';
import { refuseClashes } from './process.js';

const DIGITS = 6;
const STEP_LINE = /^(if|cmds\/\d+(\/run)?)$/;
const SERVICE_LINE = /^services\/[^/]+\/cmd$/;
const HEALTHCHECK = /^services\/[^/]+\/healthcheck$/;
/** No shell gives these characters a meaning, in quotes or outside. */
const PLAIN_WORD = /^[-\w.,:/@%+]+$/;
/** What can hide a quote from the shell: a backslash, a comment, or quotes, which may still be open. */
const QUOTING = /\\.|(?<!\S)#[^\n]*|"(?:\\.|[^"\\])*"?|'[^']*'?/gs;

export type NamedTask = [name: string, task: TaskInput];

/** A task for each combination of its matrix, or else the task itself. Those with a problem are reported and left out. */
export function readTask(name: string, written: unknown, place: Place): NamedTask[] {
  // The task's schema reports what is wrong with the matrix.
  const combinations = combinationsOf(taskSchema.shape.matrix.safeParse(valueAt(written, ['matrix'])).data, place);
  const names = namesOf(name, combinations);
  return combinations.flatMap((values, index): NamedTask[] => {
    const before = place.problems.reports;
    const filled = Object.keys(values).length > 0 ? fill(written, [], values, place) : written;
    const task = place.problems.reports === before ? parse(taskSchema, filled, place) : undefined;
    if (!task) return [];
    refuseClashes(task, place);
    // The digest of skipIfUnchanged tells an empty map of services from none.
    const services = task.services ?? {};
    return [[names[index] ?? name, { ...task, services, env: task.matrix ? { ...task.env, ...values } : task.env }]];
  });
}

function combinationsOf(matrix: TaskInput['matrix'], place: Place): TextMap[] {
  const axes = Object.entries(matrix ?? {});
  const size = axes.reduce((product, [, values]) => product * values.length, 1);
  if (size > LIMITS.combinations) {
    place.at('matrix').report(`has ${size} combinations, over the limit of ${LIMITS.combinations}; split it`);
    return [];
  }
  return axes.reduce<TextMap[]>(
    (earlier, [variable, values]) => earlier.flatMap((each) => values.map((value) => ({ ...each, [variable]: value }))),
    [{}],
  );
}

function namesOf(task: string, combinations: readonly TextMap[]): string[] {
  const readable = combinations.map((values) => readableName(task, values));
  return combinations.map((values, index) => {
    const own = readable[index] ?? '';
    const isUsable = own.length <= MAX_NAME && readable.indexOf(own) === readable.lastIndexOf(own);
    return isUsable ? own : `${own.slice(0, MAX_NAME - DIGITS - 1)}-${digest(valuesOf(values), DIGITS)}`;
  });
}

/** By the variables' names, so that a name does not depend on the order in which they are written. */
function valuesOf(values: TextMap): string[] {
  return Object.keys(values)
    .sort()
    .map((variable) => values[variable] ?? '');
}

function readableName(task: string, values: TextMap): string {
  const words = valuesOf(values).map(
    (value) =>
      value
        .toLowerCase()
        .match(/[a-z0-9]+/g)
        ?.join('-') ?? 'none',
  );
  return [task, ...words].join('-');
}

/** The part of a task at `path`, with the values in its texts and its keys. */
function fill(written: unknown, path: Path, values: TextMap, task: Place): unknown {
  if (path[0] === 'matrix') return written;
  if (typeof written === 'string') return fillText(written, path, values, task);
  if (Array.isArray(written)) return written.map((item, index) => fill(item, [...path, index], values, task));
  if (!isFields(written)) return written;
  const filled = new Map<string, unknown>();
  for (const [typed, value] of Object.entries(written)) {
    const key = fillText(typed, [...path, typed], values, task);
    if (filled.has(key))
      task.at(...path, typed).report(`with the matrix filled in, the key ${key} occurs twice; keep one`);
    filled.set(key, fill(value, [...path, typed], values, task));
  }
  return Object.fromEntries(filled);
}

function fillText(text: string, path: Path, values: TextMap, task: Place): string {
  const variables = [...text.matchAll(MATRIX_VALUE)].map(([, variable = '']) => variable);
  if (variables.length === 0) return text;
  const [place, where] = [task.at(...path), path.join('/')];
  const unknown = variables.find((variable) => !Object.hasOwn(values, variable));
  if (unknown) {
    place.report(`the task's matrix has no ${unknown}; ${suggest(unknown, Object.keys(values), 'add it')}`);
  } else if (STEP_LINE.test(where) || SERVICE_LINE.test(where)) {
    const first = SERVICE_LINE.test(where) ? `set ${variables[0]} to it in the service's env, and ` : '';
    place.report(`a value of the matrix is not filled into a shell line; ${first}read the variable $${variables[0]}`);
  }
  if (HEALTHCHECK.test(where)) return fillShellLine(text, values);
  return text.replace(MATRIX_VALUE, (_whole, variable: string) => values[variable] ?? '');
}

/** Any value but a plain word goes into a variable first, so that the shell never reads it as code. */
function fillShellLine(line: string, values: TextMap): string {
  const assignments = new Set<string>();
  const filled = line.replace(MATRIX_VALUE, (_whole, variable: string, offset: number) => {
    const [name, value = ''] = [`matrix_${variable}`, values[variable]];
    if (PLAIN_WORD.test(value)) return value;
    assignments.add(`${name}='${value.replaceAll("'", String.raw`'\''`)}'; `);
    // One word, both in double quotes and outside.
    const word = `\${${name}+"$${name}"}`;
    return /^'[^']*$/.test(line.slice(0, offset).match(QUOTING)?.at(-1) ?? '') ? `'${word}'` : word;
  });
  return [...assignments, filled].join('');
}
