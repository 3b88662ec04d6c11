// Past a limit the command refuses quickly, and within a small heap.
import { spawnSync } from 'node:child_process';
import { linkSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { synthesize } from '../../src/charts/synthesize.js';
import { LIMITS } from '../../src/core/limits.js';
import { ARGOCD, configOf, load, problemsOf, runOf } from '../support/config.js';
import { PADDOCK, workspace } from '../support/workspace.js';

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const named = (length, value) => Object.fromEntries(times(length, (index) => [`n${index}`, value]));
const ana = (text) => configOf({ ana: text });
const run = (task) => configOf({ main: { networkPolicy: 'enforced' }, runs: { job: runOf(task) } });
const doubling = (open, close) =>
  times(30, (index) => `k${index + 1}: &k${index + 1} ${open}*k${index}, *k${index}${close}`).join('\n');
const nine = times(9, (index) => `k${index + 1}: &k${index + 1} [${times(9, () => `*k${index}`)}]`).join('\n');
const aliases = (length, anchor) => times(length, (index) => `  t${index}: ${anchor}\n`).join('');
/** One task with its steps and variables, and its copies. */
const copiedTask = (tasks, steps, variables, copy = '*a') =>
  `tasks:\n  a: &a ${JSON.stringify({ image: 'x', cmds: times(steps, () => 'ls'), env: named(variables, 'v') })}\n${aliases(tasks - 1, copy)}`;
const manyRuns = (length, text, main = {}) => configOf({ main, runs: named(length, text) });
const manyCallers = (length, main) =>
  configOf({
    main: { ...main, callers: Object.fromEntries(times(length, (index) => [`c${index}`, { subject: `s${index}` }])) },
  });
const ranges = (length) => times(length, (index) => `10.${index >> 8}.${index % 256}.0/24`);
const MATRIX = JSON.stringify(runOf({ matrix: { N: times(200, String) } }));
const notes = named(100, 'x'.repeat(1000));

test.each([
  ['a large file', () => ana('#'.repeat(9 << 20)), 'over the limit of 8388608'],
  ['deep brackets', () => ana(`a: ${'['.repeat(1e6)}`), 'nested deeper than 32'],
  ['deep maps in brackets', () => ana(`a: ${'{a: '.repeat(1e5)}`), 'nested deeper than 32'],
  ['deep dashes', () => ana('- '.repeat(1e6)), 'nested deeper than 32'],
  ['deep indentation', () => ana(times(3000, (index) => `${' '.repeat(index)}a:`).join('\n')), 'nested deeper than 32'],
  ['millions of small values', () => ana(`a: [${'1,'.repeat(4e6)}]`), 'more than 500000 values'],
  ['aliases that multiply', () => ana(`k0: &k0 [a]\n${nine}`), 'with its aliases expanded'],
  [
    'a long text under many aliases',
    () => ana(`k0: &k0 ${'x'.repeat(1e5)}\n${doubling('[', ']')}`),
    'with its aliases expanded',
  ],
  ['a very long list of merges', () => ana(`a: &a {}\nb: {<<: [${'*a,'.repeat(150_000)}]}`), 'unknown key'],
  ['a map that merges itself', () => ana('a: &a {<<: *a}'), 'inside itself'],
  [
    'too many callers',
    () => ({ 'config/paddock.yaml': JSON.stringify({ argocd: ARGOCD, callers: named(50_001, {}) }) }),
    '50001 callers',
  ],
  [
    'too many tasks',
    () => configOf({ runs: { job: { tasks: named(201, runOf().tasks.go) } } }),
    '201 tasks are over the limit of 200',
  ],
  [
    'too many hosts',
    () => run({ network: { allow: times(501, (index) => `h${index}.example.com`) } }),
    'more than 500 items',
  ],
  ['a text that no process could take', () => run({ cmds: ['x'.repeat(130_000)] }), 'has 130000 bytes'],
  [
    'a Job that Argo CD could not apply',
    () => run({ cmds: times(3, () => 'x'.repeat(100_000)) }),
    'and Argo CD can apply 256000',
  ],
  [
    'a Job that grows past that when applied',
    () => run({ cmds: ['>'.repeat(50_000)] }),
    'and Argo CD can apply 256000',
  ],
  [
    'a folder that Argo CD would not read',
    () =>
      configOf({
        runs: { job: { tasks: named(60, { image: 'x', cmds: ['a', 'b', 'c'], env: { A: 'x'.repeat(60_000) } }) } },
      }),
    'and one Application takes',
  ],
  ['aliases times steps times variables', () => manyRuns(1, copiedTask(200, 100, 1000)), 'and one Application takes'],
  ['steps times variables in many files', () => manyRuns(300, copiedTask(2, 100, 500)), 'Argo CD can apply 256000'],
  ['Jobs in many files', () => manyRuns(900, MATRIX), 'over the limit of 1000 MB'],
  ['aliases in many files', () => manyRuns(100, copiedTask(200, 1, 1000)), 'more than 5000000 values'],
  ['merges in many files', () => manyRuns(100, copiedTask(200, 1, 1000, '{<<: *a}')), 'more than 5000000 values'],
  [
    'a long chain of merges',
    () => ana(`k0: &k0 {}\n${times(5000, (index) => `k${index + 1}: &k${index + 1} {<<: *k${index}}\n`).join('')}`),
    'with its aliases expanded',
  ],
  ['merges that multiply', () => ana(`k0: &k0 {}\n${doubling('{<<: [', ']}')}`), 'with its aliases expanded'],
  [
    'a pool times tasks',
    () => manyRuns(1, copiedTask(200, 1, 0), { pools: { default: { podAnnotations: notes } } }),
    'and one Application takes',
  ],
  [
    'denied ranges times proxies',
    () => {
      const tasks = (run) =>
        Object.fromEntries(
          times(200, (task) => [`t${task}`, runOf({ network: { allow: [`h${run}-${task}.example.com`] } }).tasks.go]),
        );
      const runs = Object.fromEntries(times(3, (index) => [`r${index}`, { tasks: tasks(index) }]));
      return configOf({ main: { networkPolicy: 'enforced' }, ana: { extraDeniedEgress: ranges(1000) }, runs });
    },
    'and one Application takes',
  ],
])('%s is refused', (_what, files, message) => {
  const folder = workspace(files());
  const options = { cwd: folder.root, encoding: 'utf8', timeout: 60_000 } as const;
  const { status, stderr } = spawnSync(process.execPath, ['--max-old-space-size=300', PADDOCK, 'synth'], options);
  expect([status, stderr.slice(0, 500)]).toEqual([2, expect.stringContaining(message)]);
});

test('the output is counted as it is written, and refused at the caller that passes its limit', () => {
  const config = load(manyCallers(30, { defaults: { namespaceAnnotations: notes } }));
  const limit = vi.spyOn(LIMITS, 'outputBytes', 'get').mockReturnValue(2_000_000);
  onTestFinished(() => limit.mockRestore());
  expect(() => [...synthesize(config)]).toThrow(/paddock.yaml:1:1 here the output grows over the limit of 2 MB/);
});

test('files that are too large together are refused unread', () => {
  const folder = workspace(configOf({ runs: { r: '['.repeat(8 << 20) } }));
  for (const name of times(32, (index) => `r${index}.yaml`))
    linkSync(folder.path('config/runs/ana/r.yaml'), folder.path('config/runs/ana', name));
  expect(folder.paddock('synth')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^config holds more than the limit of 268435456 bytes/),
  });
});

test('a run whose folder is near the limit is not refused by the estimate', () => {
  const folder = workspace(manyRuns(1, copiedTask(31, 50, 100))).synth();
  const jobs = Object.entries(folder.files()).filter(([path]) => path.startsWith('runs/'));
  expect(jobs.map(([, text]) => text).join('').length).toBeGreaterThan(8_000_000);
});

test('a chain of merges is no nesting', () => {
  const chain = times(100, (index) => `  t${index + 1}: &t${index + 1} {<<: *t${index}}\n`).join('');
  expect(load(manyRuns(1, `tasks:\n  t0: &t0 {image: x, cmds: [ls]}\n${chain}`)).runs[0].tasks).toHaveLength(101);
});

test.each([
  ['unknown keys', () => ana(JSON.stringify(named(100_000, 'x')))],
  ['repeated keys', () => ana('a: x\n'.repeat(100_000))],
  ['bad values under aliases', () => manyRuns(1, copiedTask(100, 1, 1000).replaceAll('"v"', '[]'))],
])('of 100,000 %s, 100 are reported', (_what, files) => {
  const problems = problemsOf(files());
  expect([problems.length, problems.at(-1)]).toEqual([101, 'there are more problems than these 100']);
});
