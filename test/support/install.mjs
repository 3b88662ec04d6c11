// Installs this checkout into a new project in FOLDER, as a user would.
//   node install.mjs pack|git FOLDER
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const [way, folder] = process.argv.slice(2);
const project = fileURLToPath(new URL('../..', import.meta.url));
// `npm test --ignore-scripts` hands that flag on, and the package is built by a script.
const env = { ...process.env, npm_config_ignore_scripts: 'false' };
const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });

// Packing builds lib/ anew, which other tests are using, so it happens in a copy.
const copy = mkdtempSync(join(tmpdir(), 'paddock-source-'));
try {
  for (const file of run(project, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0')) {
    if (file && existsSync(join(project, file))) cpSync(join(project, file), join(copy, file));
  }
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "private": true }\n');
  run(folder, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', way === 'pack' ? packed() : committed());
} catch (error) {
  console.error(error.stderr ? `${error.stdout}${error.stderr}` : error);
  process.exitCode = 1;
} finally {
  rmSync(copy, { recursive: true, force: true });
}

function packed() {
  symlinkSync(join(project, 'node_modules'), join(copy, 'node_modules'), 'junction');
  return join(folder, run(copy, 'npm', 'pack', '--silent', '--pack-destination', folder).trim().split('\n').at(-1));
}

function committed() {
  run(copy, 'git', 'init', '-q');
  run(copy, 'git', 'add', '-A');
  run(copy, 'git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-q', '-m', 'All');
  return `git+${pathToFileURL(copy).href}`;
}
