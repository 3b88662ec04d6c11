import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bundlePruner } from '../../scripts/bundle-pruner.mjs';
import { PROJECT, readTree, workspace } from '../support/workspace.js';

const built = readTree(join(PROJECT, 'lib/bundle'));

function checkout() {
  const elsewhere = workspace();
  for (const name of ['src', 'tsconfig.json', 'package.json']) {
    cpSync(join(PROJECT, name), elsewhere.path(name), { recursive: true });
  }
  symlinkSync(join(PROJECT, 'node_modules'), elsewhere.path('node_modules'));
  return elsewhere;
}

/** The bundle of a checkout in which `addition` follows `anchor` in one source file. */
function bundleWith(file, anchor, addition) {
  const edited = checkout();
  const source = readFileSync(edited.path(file), 'utf8');
  expect(source).toContain(anchor);
  writeFileSync(edited.path(file), source.replace(anchor, `${anchor}\n${addition}`));
  return bundlePruner(edited.root);
}

test('a checkout in another folder, with linked packages, builds the same bytes', () => {
  expect(bundlePruner(checkout().root)).toEqual(built);
});

test.each([
  ['label', 'src/core/labels.ts', 'const OTHER_KEYS = {', "queue: 'queue',"],
  ['object name', 'src/core/names.ts', 'class ObjectNames extends PrunerNames {', "readonly queue = 'queue';"],
  ['kind', 'src/core/kinds.ts', "'v1', 'Service');", "export const QUEUES = kindNamed('v1', 'Queue');"],
  ['folder', 'src/core/folders.ts', 'export const FOLDERS = {', "queues: { name: 'queues', holds: {} },"],
])('a new %s that the pruner does not use leaves its bundle as it is', (_what, file, anchor, addition) => {
  expect(bundleWith(file, anchor, addition)).toEqual(built);
});

test('a new pruned kind reaches the bundle from the catalog', () => {
  const bundle = bundleWith(
    'src/core/pruner-settings.ts',
    'PRUNED_KINDS: readonly kinds.Kind[] = [',
    'kinds.LIMIT_RANGES,',
  );
  expect([built, bundle].map((files) => files['pruner.js'].includes('"LimitRange"'))).toEqual([false, true]);
});

test("the bundle needs only Node's own modules, and carries the licence of what it includes", () => {
  const required = [
    ...Object.values(built)
      .join('')
      .matchAll(/\brequire\("(.*?)"\)/g),
  ].map(([, name]) => name);
  expect(required.filter((name) => !name.startsWith('node:'))).toEqual(['./yaml.js']);
  for (const text of Object.values(built)) expect(text).toMatch(/Permission (is hereby granted|to use, copy)/);
});
