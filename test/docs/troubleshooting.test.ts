// The headings of the troubleshooting page against the texts that Paddock prints.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HEADINGS } from '../../src/operations/runs/reason.js';
import { CODES } from '../../src/operations/status/check.js';
import { PROJECT, readTree } from '../support/workspace.js';
import { page } from './pages.js';

function headingsUnder(...sections) {
  return sections.flatMap((section) => {
    const [text] = page('docs/troubleshooting.md').split(`\n## ${section}\n`)[1].split('\n## ');
    return [...text.matchAll(/^### `(.*)`$/gm)].map(([, heading]) => heading);
  });
}

test('each blocker has a heading, in the order in which status lists them', () => {
  expect(headingsUnder('Blockers')).toEqual(CODES);
});

test('each reason has a heading, and no other text has', () => {
  expect(headingsUnder('Why a task waits', 'Why a task has failed').sort()).toEqual(Object.values(HEADINGS).sort());
});

test('each error with a heading is a text of the source', () => {
  const lines = Object.values(readTree(join(PROJECT, 'src')))
    .flatMap((text) => text.replaceAll("\\'", "'").split('\n'))
    .filter((line) => !/^\s*(\/\/|\/?\*)/.test(line));
  // In a heading, … stands for a value.
  const isPrinted = (heading) => lines.some((line) => heading.split(' … ').every((part) => line.includes(part)));

  const headings = headingsUnder(
    'A command refuses to write',
    'A review reports a problem',
    'A command fails on the cluster',
  );
  expect(headings.length).toBeGreaterThan(10);
  expect(headings.filter((heading) => !isPrinted(heading))).toEqual([]);
});
