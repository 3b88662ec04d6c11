// Commands that run beside the test, which meanwhile serves, waits or starts others.
import { spawn } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { delimiter } from 'node:path';
import { shellLine } from '../../src/config/edit/arguments.js';
import { PADDOCK, QUICK_START } from './workspace.js';

/** `seen` grows as the command prints; `ended` gives all of it, and the exit code. */
export function start(cwd, [program, ...args], env = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, FORCE_COLOR: undefined, ...env } });
  const seen = { stdout: '', stderr: '' };
  for (const name of Object.keys(seen)) child[name].setEncoding('utf8').on('data', (text) => (seen[name] += text));
  const ended = new Promise((resolve) => child.on('close', (status) => resolve({ status, ...seen })));
  return { child, seen, ended };
}

export function paddock({ root }, args, env = {}) {
  return start(root, [process.execPath, PADDOCK, ...args], { ...QUICK_START, ...env }).ended;
}

/** An environment in which `paddock` is a command, with its launcher in the workspace. */
export function withPaddockOnPath(space) {
  space.write({ 'bin/paddock': `#!/bin/sh\nexec '${process.execPath}' '${PADDOCK}' "$@"\n` });
  chmodSync(space.path('bin/paddock'), 0o755);
  return { ...QUICK_START, PATH: space.path('bin') + delimiter + process.env.PATH };
}

/** Writes a kubeconfig, and gives the environment that names it. */
export function kubeconfigIn(space, file, server, token = 'none') {
  space.write({
    [file]: {
      'current-context': 'test',
      clusters: [{ name: 'test', cluster: { server, 'insecure-skip-tls-verify': true } }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    },
  });
  return { KUBECONFIG: space.path(file) };
}

/** Starts the command on a pseudo-terminal, whose screen is `stdout`. */
export function onTerminal({ root }, args, env = {}) {
  const command = shellLine([process.execPath, PADDOCK, ...args]);
  return start(root, ['script', '--quiet', '--return', '--command', command, '/dev/null'], env);
}
