import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { configOf, runOf } from '../support/config.js';
import { workspace } from '../support/workspace.js';

const [SHOP, TOOLS] = ['shop', 'tools'].map((name) => `https://git.example.com/${name}.git`);
const fileOf = (checkouts) => ({
  tasks: Object.fromEntries(checkouts.map((checkout, index) => [`t${index}`, runOf({ checkout }).tasks.go])),
});
const space = (files) => workspace({ ...configOf({ ana: { allowedRepos: ['*'] } }), ...files });
const add = (folder, ...flags) => folder.paddock('run', 'add', 'ana/one', '--file', 'ci.yaml', ...flags);

test('run add refuses a checkout without a ref, at its place', () => {
  const folder = space({ 'ci.yaml': fileOf([{ repo: SHOP, ref: 'main' }, { repo: SHOP }]) });
  expect(add(folder)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^ci.yaml:\d+:5 tasks.t1.checkout: has no ref; .* --ref HEAD\n$/),
  });
});

test.each([
  ['HEAD', [{ repo: SHOP }], ['HEAD']],
  ['abc', [{ repo: SHOP, ref: 'main' }, { repo: 'https://git.example.com/shop' }], ['abc', 'abc']],
  ['abc', [{ repo: SHOP }, { repo: TOOLS, ref: 'v2' }], ['abc', 'v2']],
])('--ref %s makes of %j the refs %j', (ref, checkouts, refs) => {
  const folder = space({ 'ci.yaml': fileOf(checkouts) });
  expect(add(folder, '--ref', ref).status).toBe(0);
  const { tasks } = parse(folder.read('config/runs/ana/one.yaml'));
  expect(Object.values(tasks).map(({ checkout }) => checkout.ref)).toEqual(refs);
});

test('--ref is refused where several repositories all have their own', () => {
  const folder = space({ 'ci.yaml': fileOf([SHOP, TOOLS].map((repo) => ({ repo, ref: 'main' }))) });
  expect(add(folder, '--ref', 'abc')).toMatchObject({ status: 2, stderr: expect.stringContaining('would do nothing') });
});

test('a run that is in git, its rerun and a schedule may follow the default branch', () => {
  const run = fileOf([{ repo: SHOP }]);
  const folder = space({ 'config/runs/ana/old.yaml': run, 'nightly.yaml': { schedule: '@daily', task: run.tasks.t0 } });
  expect(folder.paddock('run', 'rerun', 'ana/old').status).toBe(0);
  expect(folder.paddock('schedule', 'add', 'ana/nightly', '--file', 'nightly.yaml').status).toBe(0);
});
