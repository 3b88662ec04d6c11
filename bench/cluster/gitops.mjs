// A repository that the lab's Argo CD can follow. For scripts that run inside the lab.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const PADDOCK = resolve('lib/cli/main.js');
const cwd = mkdtempSync(join(process.env.LAB_INSIDE, 'bench-'));
export const REPOSITORY = `git://127.0.0.1/${basename(cwd)}.git`;

export const run = (command, ...args) => execFileSync(command, args, { cwd, encoding: 'utf8', maxBuffer: 1 << 28 });
export const paddock = (...args) => run(process.execPath, PADDOCK, ...args);
export const rows = (...args) =>
  run('kubectl', 'get', ...args, '--no-headers', '--ignore-not-found')
    .split('\n')
    .filter(Boolean);

/** Writes files below config/. Gives the time at which the push began. */
export function push(files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, 'config', name)), { recursive: true });
    writeFileSync(join(cwd, 'config', name), JSON.stringify(content));
  }
  paddock('synth');
  run('git', 'add', '-A');
  run('git', '-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', 'commit', '-qm', 'Change');
  const start = Date.now();
  run('git', 'push', '-q', REPOSITORY, 'main');
  return start;
}

export async function until(isDone, pause) {
  const deadline = Date.now() + 30 * 60_000;
  while (!isDone()) {
    if (Date.now() > deadline) throw new Error('Not done after 30 minutes');
    await sleep(pause);
  }
}

run('git', 'init', '-q', '--initial-branch', 'main');
run('git', 'init', '-q', '--bare', '--initial-branch', 'main', `../git/${basename(cwd)}.git`);
