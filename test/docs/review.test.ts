// What the manual shows is what the commands print for the project's own config.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { GUARANTEES } from '../../src/review/verify/findings.js';
import { installation } from '../review/support/repository.js';
import { PROJECT, readTree } from '../support/workspace.js';

const manual = ['review', 'design/guarantees', 'reference/connections']
  .map((page) => readFileSync(join(PROJECT, `docs/${page}.md`), 'utf8'))
  .join('');

function example() {
  const files = Object.entries(readTree(join(PROJECT, 'config'))).map(([path, text]) => [`config/${path}`, text]);
  return installation().write({ config: null, dist: null }).write(Object.fromEntries(files)).synth();
}

test('the report is that of the change that the manual describes', () => {
  const repo = example();
  repo.git('init', '-q');
  repo.commit().write({ 'config/runs/shop-ci/build-1842.yaml': null });
  repo.configure('paddock.yaml', ({ defaults }) => {
    defaults.allowedEgress = { database: { cidr: '10.30.0.0/24', ports: [5432] } };
    defaults.quota['requests.cpu'] = 1;
  });
  repo.configure('callers/shop-ci.yaml', ({ access }) => (access.developers.role = 'debug'));
  const shown = manual.split('<!-- report -->')[1].split('<!-- end of report -->')[0];
  expect(shown.trim().replace(/^> ?/gm, '')).toBe(
    repo.paddock('diff', '--base', 'HEAD', '--format', 'markdown').stdout.trim(),
  );
});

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
