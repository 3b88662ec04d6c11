import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseHostEntry } from '../../src/core/hosts.js';

test.each([
  ['Example.COM.', ['example.com:80', 'example.com:443']],
  ['*.example.com', ['*.example.com:80', '*.example.com:443']],
  ['git.example.com:22', ['git.example.com:22']],
  ['192.0.2.1:8080', ['192.0.2.1:8080']],
])('%s stands for %j', (text, entries) => {
  expect(parseHostEntry(text)).toEqual(entries);
});

test.each([
  '*',
  '*.',
  '.a.com',
  'a.*.com',
  'https://a.com',
  'a.com/x',
  'a.com:0',
  'a.com:65536',
  'a..com',
  '-n',
  'a b',
  'a\n',
  '"f"',
  '0x7f.1',
  '2130706433',
  '*.192.0.2.1',
  'bücher.de',
])('%j is no host', (text) => {
  expect(parseHostEntry(text)).toBeUndefined();
});

test('nothing that is accepted holds a character that means something to the proxy', () => {
  const noise = fc.string({ unit: fc.constantFrom(...'ab0.*:-_ \n\r\t"#\\$|(/K\u212a'), maxLength: 8 });
  const property = fc.property(fc.oneof(noise, fc.domain(), fc.string()), (text) => {
    for (const entry of parseHostEntry(text) ?? []) expect(entry).toMatch(/^(\*\.)?[a-z0-9_][a-z0-9_.-]*:\d{1,5}$/);
  });
  fc.assert(property, { seed: 1, numRuns: 20_000 });
});
