// Every page is followed from top to bottom: its files are saved and synthesized, and its `sh` blocks are run. A `shell`
// block is not run, since it needs a registry or an account somewhere.
import { once } from 'node:events';
import { chmodSync, cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { PADDOCK, PROJECT, QUICK_START, Workspace, workspace } from '../support/workspace.js';
import { examples, page, PAGES, shows } from './pages.js';
import { Reader } from './reader.js';

const TUTORIAL = 'docs/tutorial.md';
/** The other pages are for looking things up, so their commands do not follow one another. */
const GUIDES = PAGES.filter((path) => /^(README|docs\/(tutorial|concepts|how-to\/))/.test(path));
const WITH_CONFIG = PAGES.filter((path) => examples(path).some(({ file }) => file?.startsWith('config/')));

/** The cluster tests run these for real. Here they must take their arguments, and get as far as connecting. */
const ON_A_CLUSTER = ['doctor', 'status', 'wait', 'logs', 'retire', 'prune', 'run cancel', 'caller purge'];
const PROGRAMS = {
  'bin/kubectl': '#!/bin/sh\n',
  'bin/paddock': `#!/bin/sh
    case "$*" in
      ${ON_A_CLUSTER.map((command) => `'${command}'*`).join('|')}) '${process.execPath}' '${PADDOCK}' "$@"; [ $? = 3 ] ;;
      *) exec '${process.execPath}' '${PADDOCK}' "$@" ;;
    esac`,
};

/** What a page asks its reader to set. */
const VARIABLES = { BUILD_NUMBER: '7', ATTEMPT: '1', COMMIT: '4f2a9c1' };

const SYNTHESIZE_ALL = `grep '^[^#]' .github/paddock-folders | while IFS=, read -r config out _; do
  paddock synth --config "$config" --out "$out"
done`;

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

/** To git, the manual's server is the folder `server`. */
async function readerIn(home) {
  home.write({
    ...PROGRAMS,
    kubeconfig: await kubeconfigOfNoCluster(),
    gitconfig: `[user]
      name = Reader
      email = reader@example.com
      [url "${home.path('server')}/"]
      insteadOf = https://git.example.com/platform/`,
  });
  for (const program of Object.keys(PROGRAMS)) chmodSync(home.path(program), 0o755);
  return new Reader(home, {
    ...QUICK_START,
    ...VARIABLES,
    KUBECONFIG: home.path('kubeconfig'),
    GIT_CONFIG_GLOBAL: home.path('gitconfig'),
    PATH: home.path('bin') + delimiter + process.env.PATH,
  });
}

async function succeeds(reader, commands) {
  const result = await reader.type(commands);
  expect(result.status, `${commands}\n${result.stdout}${result.stderr}`).toBe(0);
  return result;
}

const NEW_SERVER = 'git init -q --bare -b main server/gitops.git';

/** What the other pages start from: the tutorial's repository, with the caller ana and her first run. */
const afterTutorial = new Workspace();
beforeAll(async () => {
  const reader = await readerIn(afterTutorial);
  const commands = examples(TUTORIAL).flatMap(({ language, code }) => (language === 'sh' ? code : []));
  const untilFirstPush = commands.slice(0, commands.findIndex((code) => code.includes('git push')) + 1);
  await succeeds(reader, [NEW_SERVER, ...untilFirstPush.filter((code) => !code.includes('doctor'))].join('\n'));
  // For the examples in TypeScript.
  mkdirSync(afterTutorial.path('gitops/node_modules'));
  symlinkSync(join(PROJECT, 'node_modules/cdk8s'), afterTutorial.path('gitops/node_modules/cdk8s'));
}, 120_000);
afterAll(() => afterTutorial.remove());

async function readerOf(path) {
  const reader = await readerIn(workspace());
  const startsAnew = /^paddock init --(name|config|platform)/m.test(page(path));
  if (path === TUTORIAL) await succeeds(reader, NEW_SERVER);
  else if (startsAnew) {
    await succeeds(reader, `${NEW_SERVER}; git clone -q https://git.example.com/platform/gitops.git; cd gitops`);
  } else {
    for (const name of ['server', 'gitops'])
      cpSync(afterTutorial.path(name), reader.home.path(name), { recursive: true });
    await succeeds(reader, 'cd gitops');
  }
  return reader;
}

test.for([...new Set([...GUIDES, ...WITH_CONFIG])])('the examples of %s work', { timeout: 240_000 }, async (path) => {
  const reader = await readerOf(path);
  const unchecked = new Set();
  const synthesize = async () => {
    if (unchecked.size > 0) expect((await succeeds(reader, SYNTHESIZE_ALL)).stderr, [...unchecked].join()).toBe('');
    unchecked.clear();
  };

  for (const example of examples(path)) {
    const { language, code, file, output } = example;
    if (file) {
      // A later example of a file could hide a mistake in an earlier one.
      if (unchecked.has(file)) await synthesize();
      reader.save(example);
      if (file.includes('config/')) unchecked.add(file);
    } else if (language === 'sh' && GUIDES.includes(path)) {
      const { stdout } = await succeeds(reader, code);
      if (/^paddock synth$/m.test(code)) unchecked.clear();
      const isCompared = output && !ON_A_CLUSTER.some((command) => code.includes(`paddock ${command}`));
      if (isCompared && !shows(output, stdout)) expect(stdout, code).toBe(output);
    }
  }
  await synthesize();
});

test.each(GUIDES)('each YAML example of %s names its file, and so is checked', (path) => {
  const yaml = examples(path).filter(({ language }) => language === 'yaml');
  expect(yaml.filter(({ file }) => !file).map(({ code }) => code)).toEqual([]);
  expect(yaml.flatMap(({ code }) => parseAllDocuments(code).flatMap(({ errors }) => errors))).toEqual([]);
});

test.each([
  ['b\nc\n', true],
  ['a\n...\nc\n', true],
  ['a\n...\n', true],
  ['a\nb\n', false],
  ['a\nc\n', false],
  ['c\n...\na\n', false],
])('the output %j is taken for the lines a, b and c: %s', (shown, isTaken) => {
  expect(shows(shown, 'a\nb\nc\n')).toBe(isTaken);
});
