// defaults, x- keys, if, when and network: learn, as synth reads them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { changeRunText, refuseCheckoutWithoutRef } from '../../src/config/edit/run-text.js';
import { configOf, load, podOf, problemsOf, render, runOf } from '../support/config.js';
import { PROJECT } from '../support/workspace.js';

const files = (run, ana = {}, id = 'r') => configOf({ ana, runs: { [id]: run } });

const WITH_DEFAULTS = `
x-lines: &lines [make]
defaults:
  image: node:22
  cmds: *lines
  timeout: 5m
  env: { A: a, B: b }
  network: { allow: [a.test] }
tasks:
  plain:
  own: { cmds: [test], timeout: null, env: { A: null, C: c }, network: none }
`;

describe('defaults', () => {
  test('give the same Jobs as the tasks written out', async () => {
    const plain = {
      image: 'node:22',
      cmds: ['make'],
      timeout: '5m',
      env: { A: 'a', B: 'b' },
      network: { allow: ['a.test'] },
    };
    const own = { image: 'node:22', cmds: ['test'], env: { B: 'b', C: 'c' }, network: 'none' };
    const [merged, written] = await Promise.all(
      [WITH_DEFAULTS, { tasks: { plain, own } }].map((run) => render(files(run))),
    );
    expect(merged.all('Job')).toHaveLength(2);
    expect(merged.all('Job')).toEqual(written.all('Job'));
  });

  test('have their mistakes reported at their own line, and are held to the ceilings', () => {
    expect(problemsOf(files(WITH_DEFAULTS.replace('5m', 'soon')))).toEqual([
      expect.stringMatching(/r.yaml:6:3.*timeout/),
    ]);
    expect(problemsOf(files(WITH_DEFAULTS, { maxNetwork: 'none', defaultNetwork: 'none' }))).toEqual([
      expect.stringMatching(/r.yaml:8:3.*beyond ana's maxNetwork/),
    ]);
    expect(problemsOf(files(WITH_DEFAULTS.replace('timeout: null', 'timeout: soon')))).toEqual([
      expect.stringMatching(/r.yaml:11:/),
    ]);
  });

  test("pass the editor's schema, which still misses an image elsewhere", () => {
    const isValid = new Ajv({ strict: false }).compile(
      JSON.parse(readFileSync(join(PROJECT, 'lib/schemas/run.json'), 'utf8')),
    );
    expect(isValid(parse(WITH_DEFAULTS))).toBe(true);
    expect(isValid({ tasks: { go: { cmds: ['true'] } } })).toBe(false);
    expect(isValid({ ...parse(WITH_DEFAULTS), defaults: { imag: 'a' } })).toBe(false);
  });

  test('with a checkout need --ref, and get it', () => {
    const text =
      'defaults: { image: a:1, checkout: { repo: "https://g.test/a.git" } }\ntasks:\n  go: { cmds: [make] }\n';
    expect(() => refuseCheckoutWithoutRef('r.yaml', text)).toThrow('has no ref');
    const changed = changeRunText('r.yaml', text, { keys: {}, variables: new Map(), ref: 'abc' });
    expect(load(files(changed)).runs[0].tasks[0].checkout).toMatchObject({ repo: 'https://g.test/a.git', ref: 'abc' });
  });
});

test.each([
  [{ when: 'always' }, {}, 'this task has no needs'],
  [{ if: 'test ${{ matrix.A }}', matrix: { A: ['a'] } }, {}, 'is not filled into a shell line'],
  [{ if: 'true', env: { JOB_COMPLETION_INDEX: '1' } }, {}, 'Kubernetes sets JOB_COMPLETION_INDEX'],
  [
    { if: 'true', cmds: [{ run: 'a', image: 'a:1' }] },
    { allowedImages: ['docker.io/library/a'] },
    "is not among ana's allowedImages",
  ],
  [{ network: 'learn' }, { maxNetwork: { allow: ['*.test'] } }, 'learn, which counts as an open network'],
  [{ network: { allow: ['*'] } }, {}, 'is no host'],
  [{}, { maxNetwork: 'learn' }, 'write open or none'],
])('the task %j of the caller %j is refused', (task, ana, message) => {
  expect(problemsOf(files(runOf(task), ana))).toEqual([expect.stringContaining(message)]);
});

test("an Indexed Job's name leaves room for its index in a host name", () => {
  expect(problemsOf(files(runOf({ if: 'true' }), {}, 'r'.repeat(47)))).toEqual([]);
  expect(problemsOf(files(runOf({ if: 'true' }), {}, 'r'.repeat(48)))).toEqual([
    expect.stringContaining('by 1 character'),
  ]);
});

test('a task that nothing links keeps its own files, and does not hold up a task with when', async () => {
  const checkout = { repo: 'https://g.test/a.git' };
  const tasks = { build: { checkout }, lint: { checkout }, report: { needs: ['build'], when: 'always' } };
  const { find } = await render(files({ defaults: { image: 'a:1', cmds: ['true'] }, tasks }));
  const folderOf = (name) =>
    find('Job', `r-${name}-.*`)
      .spec.template.spec.initContainers.at(-1)
      .volumeMounts.find(({ mountPath }) => mountPath === '/workspace').subPath;
  expect(Object.keys(tasks).map(folderOf)).toEqual(['workspace', 'workspace-lint', 'workspace']);
  expect(JSON.stringify(find('Job', 'r-lint-.*').spec.podFailurePolicy)).not.toContain('FailJob');
});

test("under an allow list, a JVM and Node get the proxy, and the task's own options win", async () => {
  const stepOf = async (task) => (await podOf(task)).spec.initContainers.at(-1);
  const { command, env } = await stepOf({ network: { allow: ['a.test'] }, env: { NODE_USE_ENV_PROXY: '0' } });
  expect(command).toContainEqual(
    expect.stringMatching(/^expand=JAVA_TOOL_OPTIONS=.*-Dhttps.proxyPort=3128 .* \$JAVA_TOOL_OPTIONS$/),
  );
  expect(env.filter(({ name }) => name === 'NODE_USE_ENV_PROXY')).toEqual([{ name: 'NODE_USE_ENV_PROXY', value: '0' }]);
  expect((await stepOf({ network: 'learn' })).env).toContainEqual({ name: 'NODE_USE_ENV_PROXY', value: '1' });
  expect(JSON.stringify(await stepOf({}))).not.toMatch(/JAVA|NODE_USE/);
});
