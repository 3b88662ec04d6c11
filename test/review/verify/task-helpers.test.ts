import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { blocks } from '../../docs/pages.js';
import { configOf, render } from '../../support/config.js';
import { verifiedOutput } from '../support/rendered.js';

const example = parse(`
tasks:
  install:
    image: node:22
    checkout: { repo: https://git.example.com/acme/shop.git, ref: main, secret: shop-git }
    keep: [{ path: /workspace/node_modules }]
    skipIfUnchanged: [package-lock.json]
    cmds: [npm ci]
  test:
    needs: [install]
    matrix: { NODE: [20, 22] }
    image: node:\${{ matrix.NODE }}
    shm: 1Gi
    retries: { onEviction: 2 }
    cmds:
      - npm test
      - { run: ./notify, when: failure, secrets: [{ env: HOOK, provider: vault, key: ci/hook }] }
    artifacts: { paths: [junit.xml, coverage/], when: always }
`);
const { providers } = parse(blocks('docs/how-to/use-secrets.md', 'yaml').find((code) => /^providers:/m.test(code)));

const others = {
  tasks: {
    all: {
      image: 'node:22',
      checkout: { repo: 'git@git.example.com:acme/shop.git', secret: 'shop-key', submodules: true, lfs: false },
      network: { allow: ['git.example.com:22', 'vault.example.com', 's3.example.com'] },
      keep: [{ path: 'out' }],
      skipIfUnchanged: ['lock'],
      scratch: { '/scratch': '1Gi' },
      services: {
        db: {
          image: 'node:20',
          args: ['--help'],
          secrets: [{ secret: 'shop-db', key: 'a', path: '/a', mode: '0400' }],
        },
      },
      cmds: [
        { command: ['node', '--version'], secrets: [{ provider: 'listed', key: 'a$(b)', path: '/b', mode: '0400' }] },
        '#!/usr/bin/env node\nconsole.log(1)',
      ],
      artifacts: { paths: ['.', '!$(a)'], optional: true },
    },
  },
};

const synthesized = ({ platform, podSecurity } = {}) =>
  render(
    configOf({
      main: {
        platform,
        networkPolicy: 'enforced',
        providers: {
          ...providers,
          listed: { image: 'example.com/fetch:1', audience: 'fetch', command: ['fetch', '$(x)'] },
        },
      },
      ana: {
        podSecurity,
        allowPrivilegeEscalation: false,
        allowedImages: ['docker.io/library/node'],
        allowedSecrets: ['shop-*'],
        allowedRepos: ['https://git.example.com/acme/*', 'git@git.example.com:acme/*'],
        allowedProviders: ['vault', 'listed'],
        artifactStore: {
          url: 's3://builds/ci',
          endpoint: 'https://s3.example.com',
          region: 'eu-west-1',
          secret: 'store',
        },
      },
      runs: { example, others },
    }),
  );

test.each([
  { podSecurity: 'baseline' },
  { podSecurity: 'restricted' },
  { platform: 'openshift', podSecurity: 'restricted' },
])('a whole pipeline and the other keys of a task pass under tight ceilings, with %j', async (settings) =>
  expect(verifiedOutput(await synthesized(settings)).broken).toEqual([]),
);

/** `change` gets the container of that name in each Job of the example, and a way to find its neighbours. */
const container = (name, change) => (object) => {
  if (object.kind !== 'Job' || !object.metadata.name.startsWith('example')) return;
  const { spec } = object.spec.template;
  const find = (wanted) => spec.initContainers.find((each) => each.name === wanted);
  if (find(name)) change(find(name), find, spec);
};
const variable = ({ env }, name) => env.find((each) => each.name === name);

test.each([
  [
    'another repository',
    container('checkout', (own) => (variable(own, 'REPO').value = 'https://evil.example/x')),
    /allowedRepos/,
  ],
  [
    'submodules from anywhere',
    container('checkout', ({ env }) => env.push({ name: 'SUBMODULES_FROM', value: '*' })),
    /submodules may come from \*/,
  ],
  ["a helper's name on another image", container('tools', (own) => (own.image = 'evil.example/x')), /allowedImages/],
  [
    "a helper's image in a step",
    container('checkout', (own, find) => (find('step-1').image = own.image)),
    /allowedImages/,
  ],
  [
    "a provider's token in a step",
    container('secret-1', (own, find) => find('step-1').volumeMounts.push(own.volumeMounts.at(-1))),
    /step-1 gets a token for vault/,
  ],
  ['another command for a provider', container('secret-1', ({ args }) => (args[2] = 'env')), /secret-1 gets a token/],
  ['another image for a provider', container('secret-1', (own) => (own.image = 'node:22')), /secret-1 gets a token/],
  [
    'another server for a provider',
    container('secret-1', (own) => (variable(own, 'VAULT_ADDR').value = 'https://evil.example')),
    /secret-1 gets a token/,
  ],
  [
    'another audience',
    container('secret-1', (_own, _find, { volumes }) => {
      volumes.find(({ projected }) => projected).projected.sources[0].serviceAccountToken.audience = 'sts.example.com';
    }),
    /a token for sts.example.com/,
  ],
  [
    'a provider that the caller may not use',
    ({ kind, metadata: { annotations } }) => {
      const key = 'paddock.dev/run-settings';
      if (kind === 'Namespace') annotations[key] = annotations[key].replace('- vault', '- other');
    },
    /not one of the allowedProviders/,
  ],
  [
    "the store's Secret in a step",
    container('artifacts', (own, find) => find('step-1').env.push(variable(own, 'AWS_ACCESS_KEY_ID'))),
    /Secret store of the artifactStore/,
  ],
  [
    "an upload to another caller's part",
    container('artifacts', ({ args }) => (args[args.indexOf('/workspace') + 1] = ':s3:builds/ci/other/')),
    /Secret store/,
  ],
  [
    'another script for the upload',
    container('artifacts', ({ args }) => (args[args.indexOf('-c') + 1] = 'env')),
    /Secret store/,
  ],
  [
    'an upload to another server',
    container('artifacts', ({ args }) => args.push('--s3-endpoint=https://evil.example')),
    /Secret store/,
  ],
])('verify catches %s', async (_name, change, witness) => {
  const { broken } = verifiedOutput(await synthesized(), change);
  expect(broken).toContainEqual(
    expect.objectContaining({ guarantee: 'ceilings', witness: expect.stringMatching(witness) }),
  );
});
