import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT, workspace } from '../support/workspace.js';
import { blocks, page, PAGES } from './pages.js';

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
  expect(folder.objects('manifests').map(({ kind }) => kind)).toContain('NetworkPolicy');
});
