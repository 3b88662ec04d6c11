// After a change to the wording, write the comments again with `npx vitest run FILE --update`, and read the difference.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readManifests } from '../../../src/manifests/manifest.js';
import { diff } from '../../../src/review/diff/diff.js';
import { changesJson } from '../../../src/review/report/changes.js';
import { changesMarkdown } from '../../../src/review/report/markdown.js';
import { workspace } from '../../support/workspace.js';
import { outputOf } from '../diff/in-process.js';
import { fileOf } from '../support/manifests.js';
import { installation, PULL_REQUESTS } from './pull-requests.js';

/** Those that fail `--fail-on widen`. It stands here so that writing the comments again cannot change it. */
const WIDENING = [
  'unknown-label-on-everything',
  'mesh-label',
  'label-that-a-link-selects',
  'annotation-with-a-token',
  'larger-quota',
  'host-in-a-profile',
  'new-team',
  'link',
  'admission-off',
  'debug-access',
  'several-at-once',
];

function treeAfter(...changes) {
  const files = installation();
  for (const change of changes) change?.(files);
  return outputOf(workspace(files).root);
}

function patched(file, patch) {
  const objects = readManifests([file]).map(({ body }) => JSON.parse(JSON.stringify(body)));
  objects.forEach(patch);
  return objects.length > 0 ? fileOf(file.path, objects.map((each) => JSON.stringify(each)).join('\n---\n')) : file;
}

let usual;

test.each(Object.entries(PULL_REQUESTS))('the comment on %s', async (name, { before, change, patch }) => {
  const base = before ? treeAfter(before) : (usual ??= treeAfter());
  const head = patch ? base.map((file) => patched(file, patch)) : treeAfter(before, change);
  const entries = diff({ folder: 'dist', tree: base }, { folder: 'dist', tree: head });
  const [comment, { changes }] = [changesMarkdown(entries), changesJson(entries)];

  await expect(`${comment}\n`).toMatchFileSnapshot(`comments/${name}.md`);
  expect(changes.some(({ effect }) => effect === 'widen')).toBe(WIDENING.includes(name));
  expect(comment + JSON.stringify(changes)).not.toContain('hunter');
  for (const each of changes) expect(Object.keys(each)).toEqual(['area', 'effect', 'callers', 'summary', 'details']);
});

test('each pull request has a comment, and no comment is left over', () => {
  const names = Object.keys(PULL_REQUESTS).map((name) => `${name}.md`);
  expect(readdirSync(join(__dirname, 'comments')).toSorted()).toEqual(names.toSorted());
});
