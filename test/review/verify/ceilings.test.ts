import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { edit, NETWORK, own, shared } from '../support/hand-edits.js';
import { ANA, installation, task } from '../support/repository.js';
import { brokenAfter, verified } from '../support/review.js';

const KEY = 'fence.example.org/run-settings';
const DIGEST = `@sha256:${'0'.repeat(64)}`;

const recorded = (change) => (namespace) => {
  const settings = parse(namespace.metadata.annotations[KEY]);
  change(settings);
  namespace.metadata.annotations[KEY] = stringify(settings);
};
const ceilings = (settings) =>
  own(
    'Namespace',
    '',
    recorded((all) => Object.assign(all, settings)),
  );
const pools = (value) =>
  edit(
    'platform',
    'Namespace',
    '',
    recorded((all) => (all.pools = value)),
  );
const template = (change) => edit(`runs/${ANA}/docs`, 'Job', '', ({ spec }) => change(spec.template));
const pod = (fields) => template(({ spec }) => Object.assign(spec, fields));
const container = (fields) => template(({ spec }) => Object.assign(spec.containers[0], fields));
const both =
  (...changes) =>
  (repo) =>
    changes.forEach((change) => change(repo));
const secrets = (change) => both(ceilings({ allowedSecrets: ['ci-*'] }), change);
const unrecorded = ({ metadata }) => delete metadata.annotations[KEY];

test.each([
  ['a longer deadline', pod({ activeDeadlineSeconds: 3601 }), /may run for 3601s, and maxTaskDuration is 1h/],
  ['no deadline', pod({ activeDeadlineSeconds: undefined }), /may run for ever/],
  [
    'an open network',
    both(
      ceilings({ maxNetwork: { allow: ['*.com:443'] } }),
      template(({ metadata }) => delete metadata.labels[NETWORK]),
    ),
    /an open network/,
  ],
  ['a host beyond the list', ceilings({ maxNetwork: { allow: ['*.example.com:443'] } }), /docs.example.com:8443/],
  ['any host under none', ceilings({ maxNetwork: 'none' }), /docs.example.com:8443/],
  ["a proxy's label", template(({ metadata }) => (metadata.labels[NETWORK] = 'proxy')), /a proxy's network/],
  ["no runtime class in a sandbox's pool", pools({ default: { runtimeClass: 'gvisor' } }), /allowedPools/],
  ["nodes beyond the pool's", pools({ default: { nodeSelector: { pool: 'work' } } }), /allowedPools/],
  ['one more toleration', pod({ tolerations: [{ operator: 'Exists' }] }), /allowedPools/],
  ['a chosen node', pod({ nodeName: 'control-1' }), /allowedPools/],
  ['another image', ceilings({ allowedImages: ['ghcr.io/acme/*'] }), /busybox:1.37 is not among allowedImages/],
  [
    "another image under the gate's name",
    both(ceilings({ allowedImages: ['docker.io/*'] }), container({ name: 'gate', image: 'ghcr.io/x/y' })),
    /ghcr.io\/x\/y is not among/,
  ],
  ['a step that may gain privileges', container({ securityContext: {} }), /done may gain privileges/],
  ['an image without a digest', ceilings({ requireDigests: true }), /has no digest/],
  [
    'a Secret in a variable',
    secrets(container({ env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'prod-db', key: 'a' } } }] })),
    /prod-db is not among allowedSecrets/,
  ],
  ['a whole Secret in variables', secrets(container({ envFrom: [{ secretRef: { name: 'prod-db' } }] })), /prod-db/],
  ['a Secret in a volume', secrets(pod({ volumes: [{ secret: { secretName: 'prod-db' } }] })), /prod-db/],
  [
    'a Secret in a projected volume',
    secrets(pod({ volumes: [{ projected: { sources: [{ secret: { name: 'prod-db' } }] } }] })),
    /prod-db/,
  ],
  ['a Secret for pulls', secrets(pod({ imagePullSecrets: [{ name: 'prod-db' }] })), /prod-db/],
  [
    'a larger claim',
    shared('PersistentVolumeClaim', ({ spec }) => (spec.resources.requests.storage = '1Pi'), ''),
    /1Pi is beyond maxVolumeSize/,
  ],
  [
    'a larger claim that the pod brings',
    pod({
      volumes: [{ ephemeral: { volumeClaimTemplate: { spec: { resources: { requests: { storage: '1Pi' } } } } } }],
    }),
    /1Pi is beyond/,
  ],
  ['ceilings of another form', ceilings({ allowedImages: 'none' }), /cannot be read/],
  ['a caller that lost its record', own('Namespace', '', unrecorded), /is missing.*dist\/callers/],
  ['a platform that lost its record', edit('platform', 'Namespace', '', unrecorded), /is missing.*dist\/platform/],
])('verify catches %s', (_name, change, witness) => {
  expect(brokenAfter(change).filter((line) => line.startsWith('ceilings: '))).toContainEqual(
    expect.stringMatching(witness),
  );
});

test('runs that synth accepts at their ceilings pass, with their images rewritten', () => {
  const services = { db: { image: `postgres:17${DIGEST}` } };
  const secret = { secret: 'ci-token', key: 'token' };
  const tight = task({
    image: `ghcr.io/acme/build${DIGEST}`,
    pool: 'sandbox',
    services,
    secrets: [
      { ...secret, env: 'TOKEN' },
      { ...secret, path: '/token' },
    ],
    keep: [{ path: '/cache', size: '2Gi' }],
    network: { allow: ['git.example.com:443'] },
  });
  const repo = installation()
    .write({ 'config/runs/bob/hello.yaml': { tasks: { tight } } })
    .configure('paddock.yaml', (config) => {
      config.imageRewrites = { 'ghcr.io/': 'mirror.example.com/gh', 'docker.io/postgres': 'mirror.example.com/pg' };
      config.pools = {
        sandbox: { runtimeClass: 'gvisor', nodeSelector: { a: 'b' }, tolerations: [{ key: 'c', operator: 'Exists' }] },
      };
      config.defaults.allowedPools = ['default', 'sandbox'];
    })
    .setCaller('bob', {
      allowedPools: ['sandbox'],
      allowedImages: ['ghcr.io/acme/*', 'docker.io/library/postgres'],
      requireDigests: true,
      allowedSecrets: ['ci-*'],
      imagePullSecrets: ['mirror'],
      maxVolumeSize: '2Gi',
      defaultNetwork: 'none',
      maxNetwork: { allow: ['*.example.com:443'] },
    });
  expect(verified(repo).broken).toEqual([]);
});

test('ceilings that no namespace records are broken, also for a caller that has no run yet', () => {
  const repo = installation().write({ 'config/runs': null }).synth();
  for (const { metadata } of repo.objects().filter(({ kind }) => kind === 'Namespace'))
    repo.edit('', 'Namespace', metadata.name, unrecorded);
  expect(
    verified(repo)
      .broken.filter(({ guarantee }) => guarantee === 'ceilings')
      .map(({ guarantee, caller }) => `${guarantee} ${caller ?? 'platform'}`)
      .sort(),
  ).toEqual(['ceilings ana', 'ceilings bob', 'ceilings platform']);
});
