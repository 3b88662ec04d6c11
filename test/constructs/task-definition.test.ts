import { join } from 'node:path';
import { expect, test } from 'vitest';
import { configOf, render } from '../support/config.js';
import { PROJECT, readTree } from '../support/workspace.js';

const TEXT = `tasks:
  go:
    image: busybox:1
    cmds: ['true']
    user: 7
    env:
    services: { web: { image: a }, db: { image: b } }
`;

async function definitionOf(text, more = {}) {
  const { find } = await render(configOf({ ...more, runs: { job: text } }));
  return find('Job').spec.template.metadata.annotations['paddock.dev/definition'];
}

test('the digest of a run stays what Jobs on clusters already carry', async () => {
  const released = readTree(join(PROJECT, 'test/fixtures/5222c36/smallest'));
  const run = released['config/runs/ana/under-way.yaml'];
  const [job] = Object.keys(released).filter((path) => path.endsWith('/under-way/task-first.yaml'));
  expect(released[job]).toMatch(new RegExp(`/definition: "?${await definitionOf(run)}"?\\n`));
  // Recorded, for a run with an empty key, a number and services.
  expect(await definitionOf(TEXT)).toBe('ef2c519b19ff8059');
});

test.each([
  ['comments and line ends', `# A note.\n${TEXT}`.replaceAll('\n', '\r\n')],
  [
    'quotes and the order of keys',
    TEXT.replace('    user: 7\n', '').replace('    image', '    "user": "7"\n    image'),
  ],
  ['a merge key', TEXT.replace('user: 7', '<<: { user: 7 }')],
  ["the caller's defaults", TEXT, { ana: { maxTaskDuration: '5m', podSecurity: 'restricted' } }],
  [
    "the installation's settings",
    TEXT,
    { main: { networkPolicy: 'enforced', imageRewrites: { 'docker.io/': 'm.test/' } } },
  ],
])('it does not depend on %s', async (_what, text, more = undefined) => {
  expect(await definitionOf(text, more)).toBe(await definitionOf(TEXT));
});

test.each([
  ['a step', TEXT.replace("'true'", "'false'")],
  ['startBy', `${TEXT}startBy: 2099-01-01T00:00:00Z\n`],
  ['the order of services', TEXT.replace('web: { image: a }, db: { image: b }', 'db: { image: b }, web: { image: a }')],
  ['another task', `${TEXT}  more: { image: a, cmds: [b] }\n`],
])('it depends on %s', async (_what, text) => {
  expect(await definitionOf(text)).not.toBe(await definitionOf(TEXT));
});
