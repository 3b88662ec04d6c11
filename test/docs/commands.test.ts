// Runs every `paddock` command that the manual shows, page by page and in order.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { runOf } from '../support/config.js';
import { PADDOCK, PROJECT, workspace } from '../support/workspace.js';
import { blocks, page, PAGES } from './pages.js';

/** The cluster tests run these for real. Here they must take their arguments, and get as far as connecting. */
const NEEDS_CLUSTER = /paddock (doctor|status|wait|logs|retire|prune|run cancel|caller purge)\b/;

const linesOf = (path) => blocks(path, 'sh').flatMap((code) => code.split('\n').map((line) => line.trim()));
const commandsOf = (path) => linesOf(path).filter((line) => /^(paddock |scripts\/paddock-push |run=)/.test(line));

async function kubeconfigOfNoCluster() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return {
    'current-context': 'eu',
    clusters: [{ name: 'closed', cluster: { server: `https://127.0.0.1:${port}` } }],
    users: [{ name: 'nobody', user: { token: 'none' } }],
    contexts: ['eu', 'hub'].map((name) => ({ name, context: { cluster: 'closed', user: 'nobody' } })),
  };
}

/** A clone with a remote: empty for a page that starts with `init`, and otherwise holding the project's example. */
async function reader(isNew) {
  const folder = workspace({
    kubeconfig: await kubeconfigOfNoCluster(),
    'shop/build.yaml': runOf({ checkout: { repo: 'https://git.example.com/acme/shop.git' } }),
  });
  const cwd = folder.path('gitops');
  const git = (...args) => execFileSync('git', args, { cwd, stdio: 'ignore' });
  for (const name of ['bin', 'gitops']) mkdirSync(folder.path(name));
  symlinkSync(PADDOCK, folder.path('bin/paddock'));
  if (!isNew) {
    for (const name of ['config', 'dist']) cpSync(join(PROJECT, name), join(cwd, name), { recursive: true });
    folder.paddock('init', '--repo-url', 'https://git.example.com/x.git');
    cpSync(folder.path('scripts'), join(cwd, 'scripts'), { recursive: true });
  }
  git('init', '-q', '--bare', '-b', 'main', '../remote.git');
  git('init', '-q', '-b', 'main');
  git('config', 'user.name', 'Reader');
  git('config', 'user.email', 'reader@example.com');
  git('remote', 'add', 'origin', '../remote.git');
  git('add', '-A');
  git('commit', '-q', '--allow-empty', '-m', 'Start');
  git('push', '-q', 'origin', 'main');
  const variables = { KUBECONFIG: folder.path('kubeconfig'), BUILD_NUMBER: '7', ATTEMPT: '1', COMMIT: '4f2a9c1' };
  return { cwd, env: { ...process.env, ...variables, PATH: folder.path('bin') + delimiter + process.env.PATH } };
}

test.each(PAGES.filter((path) => commandsOf(path).length > 0))('the commands of %s work', async (path) => {
  const commands = commandsOf(path);
  const options = await reader(commands[0].startsWith('paddock init'));
  const assignments = commands.filter((line) => line.startsWith('run='));

  for (const command of commands.filter((line) => !assignments.includes(line))) {
    const { status, stderr } = spawnSync('sh', ['-c', [...assignments, command].join('\n')], {
      ...options,
      encoding: 'utf8',
    });
    expect(status, `${command}\n${stderr}`).toBe(NEEDS_CLUSTER.test(command) ? 3 : 0);
  }
});

test('every npm script that the manual names exists', () => {
  const { scripts } = JSON.parse(page('package.json'));
  const named = PAGES.flatMap((path) => [...page(path).matchAll(/npm run ([\w:]+)/g)].map(([, script]) => script));
  expect(named.length).toBeGreaterThan(0);
  expect(named.filter((script) => !(script in scripts))).toEqual([]);
});

test("the library's example of one namespace runs", () => {
  const folder = workspace({ 'main.mjs': blocks('docs/how-to/customize-with-cdk8s.md', 'ts').at(-1) });
  mkdirSync(folder.path('node_modules'));
  symlinkSync(PROJECT, folder.path('node_modules/cdk8s-paddock'));
  symlinkSync(join(PROJECT, 'node_modules/cdk8s'), folder.path('node_modules/cdk8s'));

  expect(execFileSync(process.execPath, ['main.mjs'], { cwd: folder.root, encoding: 'utf8' })).toBe(
    'paddock-56e87625cc5d403e paddock-task\n',
  );
  expect(folder.objects().map(({ kind }) => kind)).toContain('NetworkPolicy');
});
