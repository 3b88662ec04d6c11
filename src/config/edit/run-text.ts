// Sets keys, variables and refs in the text of a valid run or schedule. Comments stay, and so does each scalar as typed.
import { isDeepStrictEqual } from 'node:util';
import { isMap, Pair, parseAllDocuments, Scalar, YAMLMap, type Document } from 'yaml';
import { InputError } from '../../core/errors.js';
import { parseRepository } from '../../core/repositories.js';
import { YamlSource } from '../read/source.js';
import { tasksWithDefaults } from '../resolve/defaults.js';

export interface TaskChanges {
  /** For every task. */
  readonly variables: ReadonlyMap<string, string>;
  /** For every checkout. Where they name several repositories, only for those without a ref. */
  readonly ref?: string;
}

interface RunChanges extends TaskChanges {
  /** At the top of the file. */
  readonly keys: Readonly<Record<string, string | undefined>>;
}

type Tasks = Record<string, { readonly env?: Record<string, string> | ''; readonly checkout?: Record<string, string> }>;

export function changeRunText(file: string, text: string, { keys, variables, ref }: RunChanges): string {
  const before = new YamlSource(file, text).value() as { readonly tasks?: Tasks; readonly task?: Tasks[string] };
  const document = parseAllDocuments(text, { schema: 'failsafe' }).find(({ contents }) => isMap(contents)) as Document;
  const top = Object.entries(keys).filter((entry): entry is [string, string] => entry[1] !== undefined);
  for (const [key, value] of top) document.set(key, quoted(value));

  // A schedule's one task stands at the top.
  const tasks: Tasks = before.task ? { task: before.task } : { ...before.tasks };
  const parent: unknown = before.task ? document.contents : document.get('tasks');
  const takingRef =
    ref === undefined
      ? []
      : tasksTakingRef(before.task ? tasks : (tasksWithDefaults(before) as Tasks), before.task ? 'schedule' : 'run');
  const setIn = (name: string, section: 'env' | 'checkout', values: ReadonlyMap<string, string>): void => {
    // A map in its place would bring back what null has removed from the run's defaults.
    if (tasks[name]?.[section] === null)
      throw InputError.at(
        file,
        `tasks.${name}.${section} is null, so nothing can be set there; remove single entries instead`,
      );
    const earlier = tasks[name]?.[section] || {};
    tasks[name] = { ...tasks[name], [section]: { ...earlier, ...Object.fromEntries(values) } };
    const node = ownMap(parent, name);
    const inherited = node?.has(section) ? [] : Object.entries(earlier);
    const map = ownMap(node, section);
    for (const [key, value] of [...inherited, ...values]) map?.set(key, quoted(value));
  };
  for (const name of Object.keys(tasks)) {
    if (variables.size > 0) setIn(name, 'env', variables);
    if (ref !== undefined && takingRef.includes(name)) setIn(name, 'checkout', new Map([['ref', ref]]));
  }

  const changed = document.toString({ lineWidth: 0 });
  const meant = { ...before, ...(before.task ? tasks : { tasks }), ...Object.fromEntries(top) };
  if (isDeepStrictEqual(new YamlSource(file, changed).value(), meant)) return changed;
  throw InputError.at(file, 'cannot be changed without changing its meaning; write its tasks out, without anchors');
}

function tasksTakingRef(tasks: Tasks, kind: 'run' | 'schedule'): string[] {
  const checkouts = Object.entries(tasks).flatMap(([name, { checkout }]) => (checkout ? { name, checkout } : []));
  const repositories = checkouts.map(({ checkout }) => checkout.repo ?? '');
  // A matrix can make several of one text.
  const isOne = new Set(repositories.map(repositoryName)).size === 1 && !repositories.join().includes('${{');
  const taking = checkouts.filter(({ checkout }) => isOne || !checkout.ref).map(({ name }) => name);
  if (taking.length > 0) return taking;
  const why =
    checkouts.length === 0
      ? `no task of the ${kind} has a checkout; remove it`
      : `the ${kind} names several repositories, each with a ref of its own; remove the ref that it is to set`;
  throw InputError.at('--ref', `would do nothing, as ${why}`);
}

/** The same over HTTPS and ssh, and with or without `.git`. */
function repositoryName(url: string): string {
  const parsed = parseRepository(url);
  return parsed ? `${parsed.host}/${parsed.path.replace(/^\/|(\.git)?\/?$/g, '')}` : url;
}

/** A checkout without a ref would test the default branch, and not the commit of the pipeline that submits the run. */
export function refuseCheckoutWithoutRef(file: string, text: string): void {
  const source = new YamlSource(file, text);
  const problems = Object.entries(tasksWithDefaults(source.value()) as Tasks)
    .filter(([, { checkout }]) => checkout && !checkout.ref)
    .map(([name]) => ({
      place: source.locate(['tasks', name, 'checkout']),
      message: `tasks.${name}.checkout: has no ref; name the commit with --ref, or the default branch with --ref HEAD`,
    }));
  if (problems.length > 0) throw new InputError(problems);
}

function quoted(text: string): Scalar {
  return Object.assign(new Scalar(text), { type: Scalar.QUOTE_DOUBLE });
}

/** The map under a key, which can be changed without changing what shares its anchor. */
function ownMap(parent: unknown, key: string): YAMLMap | undefined {
  if (!isMap(parent)) return undefined;
  const node = parent.get(key, true) as unknown;
  if (isMap(node) && node.anchor === undefined) return node;
  const own = new YAMLMap();
  if (node !== undefined && !(node instanceof Scalar)) own.add(new Pair(new Scalar('<<'), node));
  // `set` alone would put the map inside an empty scalar.
  const entry = parent.items.find((item) => String(item.key) === key);
  if (entry) entry.value = own;
  else parent.set(key, own);
  return own;
}
