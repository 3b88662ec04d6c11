// The generated pages of docs/reference/ against the source that they come from.
import { expect, test } from 'vitest';
import { referencePages } from '../../scripts/reference/pages.mjs';
import { page } from './pages.js';

const generated = await referencePages();

test.each(Object.entries(generated))('%s is up to date', (path, text) => {
  expect(page(path), 'run npm run reference, and commit the result').toBe(text);
});
