// The key `app`, through the built command, which has its own copy of cdk8s.
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { App } from 'cdk8s';
import { describe, expect, test } from 'vitest';
import { Paddock } from '../../src/index.js';
import { checkout } from '../support/checkout.js';
import { ANA, configOf, problemsOf, runOf } from '../support/config.js';
import { PROJECT, workspace } from '../support/workspace.js';

const PAGE = readFileSync(join(PROJECT, 'docs/how-to/customize-with-cdk8s.md'), 'utf8');
const [LOW_PRIORITY] = /(?<=```ts\n)[^]*?(?=```)/.exec(PAGE);
const ADD = ['run', 'add', 'ana/new', '--image', 'busybox:1', '--', 'ls'];
const MARK = 'dist/.written-by-a-program';

const withModule = (text, app = 'app.ts', main = {}) => ({
  ...configOf({ main: { app, ...main }, runs: { hello: runOf() } }),
  [`config/${app}`]: text,
});
const priorities = (space) =>
  space.objects().flatMap(({ kind, spec }) => (kind === 'Job' ? spec.template.spec.priorityClassName : []));

test("the manual's module is part of synth, run add, check and diff", () => {
  const space = checkout(withModule(LOW_PRIORITY)).synth().commit();
  expect(space.paddock(...ADD).status).toBe(0);
  expect(priorities(space)).toEqual(['low', 'low']);
  expect(new Set(space.objects().map(({ metadata }) => metadata.labels['example.com/cost-center']))).toEqual(
    new Set(['platform']),
  );
  expect(space.paddock('check')).toMatchObject({ status: 0 });
  // It would fail for an output that is not what the config gives.
  expect(space.paddock('diff', '--base', 'HEAD', '--fail-on', 'widen')).toMatchObject({ status: 0 });
});

test('a module that does nothing changes no byte', () => {
  const plain = workspace(configOf({ runs: { hello: runOf() } })).synth();
  expect(workspace(withModule('module.exports = () => {};', 'app.cjs')).synth().files()).toEqual(plain.files());
});

test('among many callers, run add still shows the module all of them', () => {
  const callers = Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`c${index}`, { subject: `s${index}` }]));
  const counting = `export default async ({ callers }) => {
    await null;
    console.log('counting');
    for (const { runs } of callers) for (const run of runs) run.jobs[0].metadata.addLabel('of', \`n\${callers.length}\`);
  };`;
  const space = checkout({ ...withModule(counting, 'app.mjs', { callers }), 'config/runs/ana/hello.yaml': null });
  const { stdout, stderr } = space
    .synth()
    .commit()
    .paddock(...ADD);
  expect(space.read(`dist/runs/${ANA}/new/task-main.yaml`)).toContain('of: n61');
  expect([stdout.includes('counting'), stderr]).toEqual([false, 'counting\n']);
});

test("a base's module is found from the base, and can use cdk8s-plus and patch a quantity", () => {
  const { 'config/paddock.yaml': main, ...rest } = configOf({ runs: { hello: runOf() } });
  const space = workspace({
    ...rest,
    'base/paddock.yaml': { ...main, app: 'app.ts' },
    'config/paddock.yaml': { extends: '../base' },
    'base/app.ts': `import { JsonPatch } from 'cdk8s';
      import { ConfigMap } from 'cdk8s-plus-28';
      export default (paddock) => {
        const ana = paddock.caller('ana');
        new ConfigMap(ana, 'note', { metadata: { name: 'note' } }).addData('added', 'later');
        ana.run('hello').job('go').addJsonPatch(JsonPatch.add('/spec/template/spec/overhead', { memory: '1Gi' }));
      };`,
  });
  symlinkSync(join(PROJECT, 'node_modules'), space.path('node_modules'));
  expect(space.synth().read(`dist/callers/${ANA}/note.yaml`)).toContain('added: later');
  expect(space.objects().find(({ kind }) => kind === 'Job').spec.template.spec.overhead).toEqual({ memory: '1Gi' });
});

describe('a command names the line, and writes nothing, after', () => {
  const module = (...lines) =>
    [
      "import { ApiObject, Chart, JsonPatch } from 'cdk8s';",
      "import { fail } from './helper.js';",
      'interface Erased {',
      '}',
      'export default function (paddock: Erased) {',
      ...lines,
      '}',
    ].join('\n');
  const NOTE = "{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'kube-system' } }";

  test.each([
    ['an error in an imported file', module('fail();'), /^config\/helper.ts:2 too dear\n$/],
    ['a syntax error', module('', 'const = 1;'), /^config\/app.ts:7 ParseError: .*\n$/],
    ['an unknown caller', module("paddock.caller('anna');"), /^config\/app.ts:6 paddock has no caller anna; did you/],
    [
      'failed validations',
      module(...['a', 'b'].map((text) => `paddock.node.addValidation({ validate: () => ['no ${text}'] });`)),
      /^config\/app.ts:6 paddock no a\nconfig\/app.ts:7 paddock no b\n$/,
    ],
    [
      'a patch that cannot be applied',
      module("paddock.caller('ana').runs[0].jobs[0].addJsonPatch(JsonPatch.add('/no/such/path', 1));"),
      /^config\/app.ts:6 paddock\/callers\/ana\/runs\/hello\/task-go\/job cannot be rendered/,
    ],
    [
      'a misplaced object',
      module('', `new ApiObject(paddock.caller('ana'), 'note', ${NOTE});`),
      /^config\/app.ts:7 paddock\/callers\/ana\/note names the namespace kube-system/,
    ],
    ['a chart beside it', module("new Chart(paddock.node.root, 'own');"), /^config\/app.ts:6 own is in no Application/],
    ['a call of write', module("paddock.write('dist');"), /^config\/app.ts:6 .*remove the call of write/],
    ['no default export', 'export const a = 1;', /^config\/app.ts:1 has no function as its default export/],
    ['a promise that never settles', module('return new Promise(() => {});'), /^config\/app.ts ended the process/],
  ])('%s', (_what, text, message) => {
    const helper = "export function fail(): never {\n  throw new Error('too dear');\n}";
    const space = workspace({ ...withModule(text), 'config/helper.ts': helper });
    expect(space.paddock(...ADD)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
    expect(['dist', 'config/runs/ana/new.yaml'].filter((path) => existsSync(space.path(path)))).toEqual([]);
  });
});

test.each([
  ['app.ts', 'config/app.ts is no file'],
  ['runs/ana/hello.yaml', 'is no TypeScript or JavaScript file'],
  ['/app.ts', 'would not be the same file on every machine'],
])('the key refuses %s', (app, message) => {
  expect(problemsOf(configOf({ main: { app } }))).toEqual([expect.stringContaining(message)]);
});

test('--only-runs-of runs the module for a new run, and not once a file that it imports has changed', () => {
  const space = checkout({ ...withModule("export { default } from '../code.js';"), 'code.ts': LOW_PRIORITY });
  space.synth().commit();
  const base = space.git('rev-parse', 'HEAD');
  const gate = () => space.commit().paddock('check', '--base', base, '--only-runs-of', 'ana');
  space.paddock(...ADD);
  expect(gate().stdout).toMatch(/dist is up to date[^]*does no more than add or remove runs/);

  space.write({ 'code.ts': `require('node:fs').writeFileSync('ran', '');\n${LOW_PRIORITY}` });
  expect(gate()).toMatchObject({ status: 1, stdout: expect.stringContaining('code.ts is no run of ana') });
  expect(existsSync(space.path('ran'))).toBe(false);
  space.synth();
  expect(existsSync(space.path('ran'))).toBe(true);
});

test("no command overwrites a program's output until the config names a module", () => {
  const space = workspace(configOf({ runs: { hello: runOf() } }));
  const paddock = Paddock.fromConfig(new App(), 'paddock', space.path('config'));
  paddock.caller('ana').run('hello').job('go').metadata.addLabel('team', 'shop');
  paddock.write(space.path('dist'));
  const before = space.files('.');
  for (const command of [['synth'], ADD]) {
    expect(space.paddock(...command)).toMatchObject({ status: 2, stderr: expect.stringContaining('the key app') });
  }
  expect(space.files('.')).toEqual(before);
  expect(space.paddock('verify').status).toBe(0);

  space.write(withModule(LOW_PRIORITY)).synth();
  expect([existsSync(space.path(MARK)), priorities(space)]).toEqual([false, ['low']]);
});
