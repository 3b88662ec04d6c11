// What the manual shows is what the commands print for the project's own config.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { GUARANTEES } from '../../src/review/verify/findings.js';
import { installation } from '../review/support/repository.js';
import { PROJECT, readTree } from '../support/workspace.js';

const manual = ['design/guarantees', 'reference/connections']
  .map((page) => readFileSync(join(PROJECT, `docs/${page}.md`), 'utf8'))
  .join('');

function example() {
  const files = Object.entries(readTree(join(PROJECT, 'config'))).map(([path, text]) => [`config/${path}`, text]);
  return installation().write({ config: null, dist: null }).write(Object.fromEntries(files)).synth();
}

test('each command with a prompt prints what follows it', () => {
  const repo = example();
  const sessions = [...manual.matchAll(/^\$ paddock (.*)\n([^$`]*)/gm)];
  expect(sessions.length).toBeGreaterThan(1);
  for (const [, command, output] of sessions)
    expect(repo.paddock(...command.split(' ')).stdout.trim()).toBe(output.trim());
});

test('each guarantee has an entry', () => {
  expect(Object.keys(GUARANTEES).filter((id) => !manual.includes(`\n### \`${id}\`\n`))).toEqual([]);
});
