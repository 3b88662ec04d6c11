// Commands that write in one checkout take turns.
import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { checkout } from '../support/checkout.js';
import { paddock, start } from '../support/command.js';
import { configOf } from '../support/config.js';
import { PROJECT, workspace } from '../support/workspace.js';

/** Loaded into a command, it hides the library's binary, as Alpine does. */
const WITHOUT_ADDON = `
const Module = require('node:module');
const load = Module._load;
Module._load = (name, ...rest) => {
  if (name === 'fs-native-extensions') throw Object.assign(new Error(), { code: 'ADDON_NOT_FOUND' });
  return load(name, ...rest);
};`;

describe.each([
  ['in a repository', checkout, {}],
  ['outside one', workspace, {}],
  ['without the native library', checkout, { NODE_OPTIONS: '--require ./alpine.cjs' }],
])('%s', (_where, make, env) => {
  test('one command gets an id that several want, and no run loses its output', async () => {
    const space = make({ ...configOf(), 'alpine.cjs': WITHOUT_ADDON }).synth();
    const ids = ['same', 'same', 'same', 'a', 'b', 'c'];
    const results = await Promise.all(
      ids.map((id, index) => paddock(space, ['run', 'add', `ana/${id}`, '--image', 'a', `echo ${index}`], env)),
    );
    const exits = results.map(({ status }) => status);
    expect([exits.slice(0, 3).sort(), exits.slice(3)]).toEqual([
      [0, 2, 2],
      [0, 0, 0],
    ]);
    expect(space.read('config/runs/ana/same.yaml')).toContain(`echo ${exits.indexOf(0)}`);
    expect(space.paddock('check').status).toBe(0);
  });
});

test('a holder that is killed leaves no lock, and nothing for git', async () => {
  const space = checkout(configOf());
  const hold = `require('${PROJECT}/lib/output/lock.js').lockOutput('dist'); console.log('held'); process.stdin.resume()`;
  const { child } = start(space.root, [process.execPath, '-e', hold]);
  await once(child.stdout, 'data');
  expect(space.git('status', '--porcelain', '--ignored')).toBe('?? config/');
  const synth = paddock(space, ['synth']);
  child.kill('SIGKILL');
  expect(await synth).toMatchObject({ status: 0 });
});
