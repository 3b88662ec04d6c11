// The lists on the pages that are not generated, against the source.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { labelKeys } from '../../src/core/labels.js';
import { CHECKS } from '../../src/operations/doctor/examine.js';
import { PROJECT } from '../support/workspace.js';
import { page } from './pages.js';

const firstColumnOf = (path) => [...page(path).matchAll(/^\| `([^`]+)` /gm)].map(([, cell]) => cell);

test('the page of labels has every key under the label domain, and no other', () => {
  const listed = firstColumnOf('docs/reference/labels.md').filter((key) => key.startsWith('paddock.dev/'));
  expect(listed.map((key) => key.replace(/NAME$/, '')).sort()).toEqual(Object.values(labelKeys('paddock.dev')).sort());
});

test("the page of doctor's checks has them all, in the order of the report", () => {
  expect(firstColumnOf('docs/reference/doctor.md')).toEqual(Object.keys(CHECKS));
});

test('each path of the project that CONTRIBUTING.md names exists', () => {
  const paths = page('CONTRIBUTING.md').match(/(?<=^|`)(src|test|scripts|docs)\/[-\w./]*/gm);
  expect(paths.length).toBeGreaterThan(10);
  expect(paths.filter((path) => !existsSync(join(PROJECT, path)))).toEqual([]);
});
