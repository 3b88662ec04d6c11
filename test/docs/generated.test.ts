// The generated pages of docs/reference/ against the source that they come from.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT, readTree, workspace } from '../support/workspace.js';

// The generator itself fails on a key or a command that lacks a description or an example.
test('the generated pages are up to date', () => {
  const { root } = workspace();
  execFileSync(process.execPath, ['scripts/reference/write.mjs', root], { cwd: PROJECT });

  const committed = Object.entries(readTree(join(PROJECT, 'docs/reference')));
  const generated = committed.filter(([, text]) => text.startsWith('<!-- Generated'));
  expect(Object.fromEntries(generated), 'run npm run reference, and commit the result').toEqual(readTree(root));
});
