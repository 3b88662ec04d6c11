// What may stand only once in a task. These checks need no caller, so they run even where the caller is broken.
import { posix } from 'node:path';
import { WORKSPACE } from '../../core/containers.js';
import type { Place } from '../place.js';
import type { ProcessInput, TaskInput } from '../schema/run.js';

export function checkClashes(task: TaskInput, place: Place): void {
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
