// What verify says of the settings that give up a part of the fence.
import { expect, test } from 'vitest';
import { configOf, runOf } from '../../support/config.js';
import { workspace } from '../../support/workspace.js';

const NETWORK = ['callers-apart', 'metadata', 'limited-pods', 'proxies', 'services', 'named-traffic'];
const synthesized = (settings) => workspace(configOf({ runs: { job: runOf() }, ...settings })).synth();
const reportOf = (folder) => JSON.parse(folder.paddock('verify', '--format', 'json').stdout);

test('the smallest config keeps every guarantee, with no exception', () => {
  expect(synthesized({}).paddock('verify').stdout).toMatch(/\nAll 11 guarantees hold\n$/);
});

test('under unenforced, no network guarantee is said to hold', () => {
  const folder = synthesized({ main: { networkPolicy: 'unenforced' } });
  const { status, stdout } = folder.paddock('verify');

  expect([status, stdout.match(/^NOT ENFORCED /gm).length, stdout.match(/^holds /gm).length]).toEqual([0, 6, 5]);
  expect(stdout).toMatch(/\n5 of 11 guarantees hold.*\nThe 6 network guarantees are not enforced\n$/);
  expect(reportOf(folder).guarantees.filter(({ holds }) => !holds)).toMatchObject(
    NETWORK.map((id) => ({ id, enforced: false })),
  );
});

test("a hammerkit server's form is an exception, and so is what it leaves open", () => {
  const { ok, exceptions } = reportOf(synthesized({ main: { policyForm: 'hammerkit' } }));
  expect([ok, ...exceptions.map(({ setting, summary }) => `${setting}: ${summary}`).sort()]).toEqual([
    true,
    expect.stringMatching(/^dns: any: /),
    expect.stringMatching(/^policyForm: hammerkit: .*168\.63\.129\.16/),
    expect.stringMatching(/^policyForm: hammerkit: .*::\/0/),
  ]);
});

test('a block that is widened by hand to a public metadata address breaks the guarantee', () => {
  const folder = synthesized({});
  const [path, text] = Object.entries(folder.files()).find(([name]) => name.endsWith('network-policies.yaml'));
  folder.write({ [`dist/${path}`]: text.replace('168.63.129.17/32', '168.63.129.16/31') });
  expect(reportOf(folder).broken).toMatchObject([
    { guarantee: 'metadata', witness: expect.stringContaining('168.63.129.16') },
  ]);
});

test.each(['pull', 'db-root'])('a Job that is edited to read the Secret %s breaks the ceilings', (name) => {
  const secrets = (secret) => [{ secret, key: 'value', env: 'VALUE' }];
  const db = { image: 'postgres:17', ports: [5432], secrets: secrets('db-root') };
  const runs = { job: runOf({ secrets: secrets('own-secret') }) };
  const folder = synthesized({ ana: { imagePullSecrets: ['pull'], services: { db } }, runs });
  expect(reportOf(folder).broken).toEqual([]);

  const [path, text] = Object.entries(folder.files()).find(([each]) => each.endsWith('task-go.yaml'));
  folder.write({ [`dist/${path}`]: text.replaceAll('own-secret', name) });
  expect(reportOf(folder).broken).toMatchObject([
    {
      guarantee: 'ceilings',
      witness: expect.stringContaining(`the Secret ${name} is a pull Secret or belongs to a shared service`),
    },
  ]);
});
