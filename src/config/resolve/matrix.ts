import { fullImageName } from '../../core/images.js';
import { digest, MAX_NAME } from '../../core/names.js';
import { quote, type TextMap } from '../../core/text.js';
import { LIMITS } from '../limits.js';
import type { Place } from '../place.js';
import { MATRIX_VALUE } from '../schema/process.js';
import type { TaskInput } from '../schema/run.js';
import { suggest } from '../suggest.js';

const DIGITS = 6;

/** A task for each combination of its matrix, by name. Without one, the task itself. */
export function expandMatrix(name: string, task: TaskInput, place: Place): [name: string, task: TaskInput][] {
  const axes = Object.entries(task.matrix ?? {});
  const size = axes.reduce((product, [, values]) => product * values.length, 1);
  if (size > LIMITS.combinations) {
    place.at('matrix').report(`has ${size} combinations, over the limit of ${LIMITS.combinations}; split it`);
    return [];
  }
  const combinations = axes.reduce<TextMap[]>(
    (earlier, [variable, values]) => earlier.flatMap((each) => values.map((value) => ({ ...each, [variable]: value }))),
    [{}],
  );
  if (axes.length === 0) return [[name, withValues(task, {}, place)]];
  const readable = combinations.map((values) => readableName(name, values));
  return combinations.map((values, index) => {
    const own = readable[index] ?? '';
    const isTelling = own.length <= MAX_NAME && readable.indexOf(own) === readable.lastIndexOf(own);
    const hashed = `${own.slice(0, MAX_NAME - DIGITS - 1)}-${digest(valuesOf(values), DIGITS)}`;
    return [isTelling ? own : hashed, withValues(task, values, place)];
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

function withValues(task: TaskInput, values: TextMap, place: Place): TaskInput {
  const fill = (template: string, here: Place): string => {
    if (!template.includes('${{')) return template;
    const unknown = [...template.matchAll(MATRIX_VALUE)].find(
      ([, variable = '']) => !Object.hasOwn(values, variable),
    )?.[1];
    const image = template.replace(MATRIX_VALUE, (_whole, variable: string) => values[variable] ?? '');
    if (unknown) here.report(`the task's matrix has no ${unknown}; ${suggest(unknown, Object.keys(values), 'add it')}`);
    else if (!fullImageName(image))
      here.report(`the matrix makes it ${quote(image)}, which is no image; mend the value`);
    return image;
  };
  const services = Object.entries(task.services ?? {}).map(
    ([name, service]) =>
      [name, { ...service, image: fill(service.image, place.at('services', name, 'image')) }] as const,
  );
  return {
    ...task,
    env: task.matrix ? { ...task.env, ...values } : task.env,
    image: fill(task.image, place.at('image')),
    cmds: task.cmds.map((step, index) =>
      step.image ? { ...step, image: fill(step.image, place.at('cmds', index, 'image')) } : step,
    ),
    services: Object.fromEntries(services),
  };
}
