// The variables, secrets and resources of a task, a step or a service, within its caller's limits.
import { posix } from 'node:path';
import { WORKSPACE } from '../../core/containers.js';
import type { ProcessInput, TaskInput } from '../../core/schema/run.js';
import type { Provider } from '../../core/schema/transfers.js';
import { hasOtherExpansion, isExpanded, withEarlier } from '../../core/shell.js';
import { suggest } from '../../core/suggest.js';
import type { TextMap } from '../../core/text.js';
import type { Process, TaskContext } from '../model.js';
import type { Place } from '../place.js';
import { checkSecret } from './ceilings.js';
import { checkResources } from './resources.js';

const SHELL_NAME = /^[A-Za-z_]\w*$/;
/** A shell sets these itself when it starts, whatever it was given. */
const SET_BY_SHELLS = ['IFS', 'LINENO', 'OLDPWD', 'OPTIND', 'PPID', 'PS1', 'PS2', 'PS4', 'PWD', 'RANDOM', 'SHLVL', '_'];

/** For a step, `below` is its task, and the step's own values win. */
export function resolveProcess(input: ProcessInput, context: TaskContext, place: Place, below?: Process): Process {
  const { installation, caller } = context;
  const { env, secrets = [], user = below?.user } = input;
  const resources = {
    requests: { ...below?.resources.requests, ...input.resources?.requests },
    limits: { ...below?.resources.limits, ...input.resources?.limits },
  };
  if (!below || input.resources)
    checkResources(resources, caller.defaultResources, (...path) => place.at('resources', ...path));
  if (input.user?.uid === 0 && caller.podSecurity === 'restricted') {
    place.at('user').report(`0 is root, which ${caller.name}'s podSecurity: restricted forbids; choose another id`);
  } else if (input.user && installation.cluster.userIds === 'assigned') {
    place.at('user').warn("the cluster assigns user ids, and refuses one outside its namespace's range; remove it");
  }

  for (const [index, secret] of secrets.entries()) checkSource(secret, context, place.at('secrets', index));
  const taken = new Set([...Object.keys(env ?? {}), ...secrets.map((secret) => secret.env ?? secret.path)]);
  return {
    env:
      taken.size === 0
        ? (below?.env ?? {})
        : { ...without(below?.env ?? {}, taken), ...builtOn(below?.env ?? {}, env ?? {}) },
    secrets: [...(below?.secrets.filter((secret) => !taken.has(secret.env ?? secret.path)) ?? []), ...secrets],
    resources,
    user,
  };
}

function without(env: TextMap, names: ReadonlySet<string | undefined>): TextMap {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.has(name)));
}

function checkSource(
  { secret, provider, env }: Process['secrets'][number],
  { caller }: TaskContext,
  place: Place,
): void {
  if (secret !== undefined) checkSecret(secret, caller, place.at('secret'));
  if (provider === undefined) return;
  if (!caller.allowedProviders.includes(provider)) {
    const mend = suggest(provider, caller.allowedProviders, 'add it to allowedProviders');
    place.at('provider').report(`${provider} is not among ${caller.name}'s allowedProviders; ${mend}`);
  }
  if (env !== undefined && !SHELL_NAME.test(env))
    place.at('env').report("a provider's value needs a name of letters, digits and _; choose one");
}

function builtOn(below: TextMap, env: TextMap): TextMap {
  const built = Object.entries(env).map(([name, typed]): [string, string] => {
    // Few programs expand ~ when they search the PATH.
    const value = name === 'PATH' ? typed.replace(/(?<=^|:)~(?=[/:]|$)/g, () => '$HOME') : typed;
    return [name, Object.hasOwn(below, name) ? withEarlier(name, value, below[name] ?? '') : value];
  });
  return Object.fromEntries(built);
}

/** `verify` compares a provider's variables with the record, so none may refer to a variable of the image. */
export function checkProviderVariables({ env = {}, command }: Provider, place: Place): void {
  const built = Object.entries(builtOn({}, env)).filter(([name, value]) => isExpanded(name, value));
  for (const [name] of built)
    place.at('env', name).report('refers to a variable of the image; write the whole value, or set it in the command');
  if (built.length === 0) checkVariables({ env }, typeof command === 'string' ? 'shell' : 'runner', place);
}

/** Refuses variables that would not reach the program as written. That depends on what starts the program. */
export function checkVariables(
  { env = {}, secrets = [] }: ProcessInput,
  startedBy: 'entry point' | 'runner' | 'shell',
  place: Place,
): void {
  const checkName = (name: string | undefined, here: Place): void => {
    if (name === undefined || startedBy === 'entry point') return;
    if (SET_BY_SHELLS.includes(name))
      here.report(`a shell sets ${name} itself when it starts; set it in the shell line`);
    if (startedBy === 'shell' && !SHELL_NAME.test(name))
      here.report(
        `sh drops ${name}, since it is not a valid name for a shell variable; start the program in the line as env ${name}=VALUE PROGRAM`,
      );
  };
  for (const [index, secret] of secrets.entries()) checkName(secret.env, place.at('secrets', index, 'env'));
  for (const [name, value] of Object.entries(builtOn({}, env))) {
    const here = place.at('env', name);
    checkName(name, here);
    if (!isExpanded(name, value)) continue;
    if (startedBy === 'entry point')
      here.report('refers to a variable of the image, which works only with cmd; write the whole value, or add cmd');
    else if (hasOtherExpansion(value))
      here.report('only $NAME and ${NAME} are filled in; write it with those, or set it in the shell line');
  }
}

/** Refuses a variable, a path or a port that a task uses twice. It needs no caller, so it runs even if that is invalid. */
export function refuseClashes(task: TaskInput, place: Place): void {
  checkProcess(task, place);
  for (const [index, step] of task.cmds.entries()) {
    if (step.secrets) checkProcess({ keep: task.keep, scratch: task.scratch, ...step }, place.at('cmds', index));
  }
  const owners = new Map<number, string>();
  for (const [name, service] of Object.entries(task.services ?? {})) {
    const here = place.at('services', name);
    if (name === 'localhost') here.report('localhost is taken; choose another name');
    checkProcess(service, here);
    for (const [index, port] of (service.ports ?? []).entries()) {
      const owner = owners.get(port);
      if (owner) {
        here
          .at('ports', index)
          .report(`port ${port} is also ${owner}'s, and a task's services share one network; move one of them`);
      }
      owners.set(port, name);
    }
  }
}

export function checkProcess(
  {
    env = {},
    secrets = [],
    keep = [],
    scratch = {},
    matrix = {},
  }: ProcessInput & Pick<TaskInput, 'keep' | 'scratch' | 'matrix'>,
  place: Place,
): void {
  const variables = new Set(Object.keys(env));
  const paths = new Set<string>();
  const take = (taken: Set<string>, name: string | undefined, here: Place): void => {
    if (name === undefined) return;
    if (taken.has(name)) here.report(`${name} is set twice; keep one`);
    taken.add(name);
  };
  for (const [index, { path }] of keep.entries()) take(paths, path, place.at('keep', index, 'path'));
  for (const path of Object.keys(scratch)) take(paths, posix.resolve(WORKSPACE, path), place.at('scratch', path));
  for (const name of Object.keys(matrix)) take(variables, name, place.at('matrix', name));
  for (const [index, secret] of secrets.entries()) {
    take(variables, secret.env, place.at('secrets', index, 'env'));
    take(paths, secret.path, place.at('secrets', index, 'path'));
  }
  for (const [index, { path: file }] of secrets.entries()) {
    const below = file && [...paths].find((path) => path.startsWith(`${file}/`));
    if (below)
      place.at('secrets', index, 'path').report(`${file} is a file, so ${below} cannot be inside it; move one of them`);
  }
}
