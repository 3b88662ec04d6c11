// The package as users get it, outside the checkout. It needs the npm registry, or a cache that holds the dependencies.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { start } from '../support/command.js';
import { REPO_URL } from '../support/repository.js';
import { ANA } from '../support/config.js';
import { PROJECT, workspace } from '../support/workspace.js';

const NO_REGISTRY = /npm (error|ERR!) code (ENOTCACHED|ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ENETUNREACH|ETIMEDOUT)/;

const APP = `import { App, Chart } from 'cdk8s';
import { CallerNamespace, type CallerNamespaceProps } from 'cdk8s-paddock';

const props: CallerNamespaceProps = { issuer: 'https://login.example.com', subject: '00417' };
// @ts-expect-error A subject is a text, so the types are not \`any\`.
export const wrong: CallerNamespaceProps = { issuer: 'https://login.example.com', subject: 417 };

const app = new App();
new CallerNamespace(new Chart(app, 'chart'), 'ana', props);
console.log(app.synthYaml());
`;

const PAGE = readFileSync(join(PROJECT, 'docs/how-to/customize-with-cdk8s.md'), 'utf8');
const [MODULE, VALIDATION, PROGRAM, ONE_NAMESPACE] = PAGE.match(/(?<=```ts\n)[^]*?(?=```)/g);

test.for(['pack', 'git'])(
  'installed by way of %s, the command runs and the typed library imports',
  { timeout: 600_000 },
  async (way, { skip }) => {
    const space = workspace();
    const run = (...command) => start(space.root, command, { npm_config_fetch_retries: '0' }).ended;
    const installed = await run(process.execPath, join(__dirname, '../support/install.mjs'), way, space.root);
    skip(
      !process.env.CI && NO_REGISTRY.test(installed.stderr),
      'neither the npm registry nor its cache has the dependencies',
    );
    expect(installed).toMatchObject({ status: 0 });
    expect(existsSync(space.path('node_modules/cdk8s-paddock/src'))).toBe(false);

    const paddock = (...args) => run('npx', '--no', '--', 'paddock', ...args);
    expect(await paddock('init', '--repo-url', REPO_URL)).toMatchObject({ status: 0 });
    expect(await paddock('check')).toMatchObject({ status: 0 });

    const props = readFileSync(join(PROJECT, 'test/fixtures/library/props.ts'));
    const sources = {
      'common.cts': APP,
      'module.mts': APP,
      'props.mts': props,
      'app.mts': MODULE,
      'validation.mts': VALIDATION,
      'own/program.mts': PROGRAM,
      'own/namespace.mts': ONE_NAMESPACE,
    };
    space.write(sources);
    const flags = ['--strict', '--module', 'nodenext', '--lib', 'es2023,dom'];
    expect(await run(join(PROJECT, 'node_modules/.bin/tsc'), ...flags, ...Object.keys(sources))).toMatchObject({
      status: 0,
      stdout: '',
    });
    for (const file of ['common.cjs', 'module.mjs']) {
      expect((await run(process.execPath, file)).stdout).toContain('name: paddock-56e87625cc5d403e');
    }

    const greet = { image: 'busybox:1', cmds: ['echo hello'] };
    space.write({
      'config/paddock.yaml': `${space.read('config/paddock.yaml')}app: ../app.mts\n`,
      'config/callers/ana.yaml': { issuer: 'https://login.example.com', subject: '00417' },
      'config/runs/ana/hello.yaml': { tasks: { greet } },
    });
    expect(await paddock('synth')).toMatchObject({ status: 0 });
    expect(space.read(`dist/runs/${ANA}/hello/task-greet.yaml`)).toContain('priorityClassName: low');

    const own = (file) => start(space.path('own'), [process.execPath, file]).ended;
    expect(await own('program.mjs')).toMatchObject({ status: 0 });
    expect(space.read(`own/dist/callers/${ANA}/namespace.yaml`)).toContain('kind: Namespace');
    expect(await own('namespace.mjs')).toMatchObject({ status: 0, stdout: `${ANA} paddock-task\n` });
  },
);
