import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ANA, configOf, problemsOf, render, runOf } from '../support/config.js';

const OWN = 'ghcr.io/acme/shop:1';
const PINNED = `${OWN}@sha256:${'a'.repeat(64)}`;
const refusals = (ana, task, main = {}) => problemsOf(configOf({ main, ana, runs: { job: runOf(task) } }));
const secrets = (secret) => [{ env: 'A', secret, key: 'k' }];

const everywhere = (good, bad) => [
  ['image', { image: bad }],
  ['cmds[0]', { image: good, cmds: [{ run: 'true', image: bad }] }],
  ['services.db.image', { image: good, services: { db: { image: bad } } }],
];

test.each(everywhere(OWN, 'postgres:17'))('allowedImages binds %s', (key, task) => {
  expect(refusals({ allowedImages: ['ghcr.io/acme/*'] }, task)).toEqual([
    expect.stringContaining(
      `tasks.go.${key}: docker.io/library/postgres:17 is not among ana's allowedImages (ghcr.io/acme/*)`,
    ),
  ]);
});

test.each(everywhere(PINNED, OWN))('requireDigests binds %s', (key, task) => {
  expect(refusals({ requireDigests: true }, task)).toEqual([
    expect.stringContaining(`tasks.go.${key}: ${OWN} has no digest`),
  ]);
});

test.each([
  ['secrets[0]', { secrets: secrets('prod-db') }],
  ['secrets[0]', { secrets: [{ path: '/key', secret: 'prod-db', key: 'k' }] }],
  [
    'services.db.secrets[0]',
    { secrets: secrets('ci-db'), services: { db: { image: OWN, secrets: secrets('prod-db') } } },
  ],
])('allowedSecrets binds %s', (key, task) => {
  expect(refusals({ allowedSecrets: ['ci-*'] }, task)).toEqual([
    expect.stringContaining(`tasks.go.${key}.secret: prod-db is not among ana's allowedSecrets (ci-*)`),
  ]);
});

test('an empty list admits nothing, and a key with nothing after it is an error', () => {
  expect(refusals({ allowedImages: [], allowedSecrets: [] }, { secrets: secrets('a') })).toHaveLength(2);
  expect(refusals('subject: a\nallowedImages:\nallowedSecrets:\n', {})).toEqual(
    Array(2).fill(expect.stringContaining('is empty')),
  );
});

test.each(['ghcr.io/acme/*', 'mirror.example.com/acme/*'])('%s admits an image that is rewritten', (pattern) => {
  const main = { networkPolicy: 'enforced', imageRewrites: { 'ghcr.io/': 'mirror.example.com/' } };
  expect(refusals({ allowedImages: [pattern] }, { image: OWN }, main)).toEqual([]);
});

test.each([
  ['node:*', 'docker.io/library/node:*'],
  ['acme/*', 'docker.io/acme/*'],
  ['docker.io/node', 'docker.io/library/node'],
  ['ghcr.io', 'ghcr.io/*'],
])('the pattern %s would match nothing, and is mended to %s', (pattern, mend) => {
  expect(problemsOf(configOf({ ana: { allowedImages: [pattern] } }))[0].split('; write ')[1]).toBe(mend);
  expect(
    problemsOf(configOf({ ana: { allowedImages: [mend, '*', 'docker.io/*', '*/acme/*', 'ghcr.io/a@sha256:*'] } })),
  ).toEqual([]);
});

test.each([
  ['View', 'view'],
  ['veiw', 'view'],
  ['viewer', 'view'],
  ['debugger', 'debug'],
  ['debgu', 'debug'],
  ['Admin', 'admin'],
  ['view', undefined],
  ['edit', undefined],
  ['Auditor', undefined],
  ['developer', undefined],
  ['log-viewer', undefined],
])('the role %s is refused as a slip for %s', (role, meant) => {
  expect(problemsOf(configOf({ ana: { access: { a: { user: 'a', role } } } }))).toEqual(
    meant ? [expect.stringContaining(`access.a.role: ${role} would grant nothing; did you mean ${meant}?`)] : [],
  );
});

test.each([
  ['a.example:8443', true],
  ['10.0.0.1:8443', true],
  ['[fd00::1]:8443', true],
  ['fd00::1', true],
  ['a.example:65536', false],
  ['10.0.0.0/8:80', false],
])('noProxy takes %s: %s', (entry, isTaken) => {
  const upstreamProxy = { url: 'http://proxy.example.com:3128', noProxy: [entry] };
  expect(problemsOf(configOf({ main: { upstreamProxy } })).length === 0).toBe(isTaken);
});

test('what governs future runs stands on the Namespace, with the settings that the caller overrides', async () => {
  const main = { profiles: { ci: { maxNetwork: 'none', maxVolumeSize: '5Gi' } } };
  const ana = {
    profiles: ['ci'],
    maxNetwork: 'none',
    allowedSecrets: [],
    podAnnotations: { long: 'x'.repeat(100_000) },
  };
  const { find } = await render(configOf({ main, ana }));
  expect(parse(find('Namespace', ANA).metadata.annotations['paddock.dev/run-settings'])).toEqual({
    profiles: ['ci'],
    overrides: ['allowedSecrets', 'podAnnotations'],
    defaultNetwork: 'open',
    maxNetwork: 'none',
    volumeSize: '1Gi',
    maxVolumeSize: '5Gi',
    allowedPools: ['default'],
    allowedSecrets: [],
    allowPrivilegeEscalation: false,
    retention: { maxAge: '24h', maxRuns: 20 },
    podAnnotations: { long: expect.stringMatching(/^sha256:[0-9a-f]{64}$/) },
  });
});
