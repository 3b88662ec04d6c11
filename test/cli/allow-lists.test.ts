import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { allowListsText } from '../../src/cli/run-report.js';

test('what a task has asked for gets into the list only as a plain host', () => {
  const hosts = ['b.test:8443', 'a.test', 'a.test', 'null', '*.test', '[x,evil.test]', 'c.test\x1b[2J'];
  const text = allowListsText(hosts.map((host, index) => ({ task: 'go', host, isRefused: index === 2, requests: 1 })));
  expect(parse(text)).toEqual({ network: { allow: ['a.test', 'b.test:8443', 'null'] } });
  expect(text).toContain('- a.test # refused\n');
  expect(text).not.toContain('\x1b');
});
