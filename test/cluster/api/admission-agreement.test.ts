// Synth and the admission policies must allow the same. The API server judges generated images and pods.
import fc from 'fast-check';
import pMap from 'p-map';
import { describe, expect, onTestFinished, test } from 'vitest';
import { permittedImage } from '../../../src/config/resolve/ceilings.js';
import { fullImageName, rewriteImage } from '../../../src/core/images.js';
import { imagePattern } from '../../../src/core/schema/values.js';
import { workspace } from '../../support/workspace.js';
import { ADMITTED, container, install, podsOf, requestsOf } from '../support/admission.js';
import { BUSYBOX, Installation } from '../support/installation.js';
import { apply, kubectl } from '../support/kubectl.js';

const { create } = requestsOf();
const AT_ONCE = { concurrency: 4 };
const sample = (arbitrary, numRuns, seed = 1) => fc.sample(arbitrary, { seed, numRuns });
const joined = (...parts) => fc.tuple(...parts.map((each) => fc.constantFrom(...each))).map((all) => all.join(''));
const DIGEST = `@sha256:${'a'.repeat(64)}`;

async function installed(name, settings) {
  const paddock = new Installation(name);
  onTestFinished(() => paddock.remove());
  await install(paddock.configure(settings).synth());
  return paddock;
}

const podWith = (paddock, caller, images) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'probe', namespace: paddock.namespaceOf(caller) },
  spec: {
    serviceAccountName: `${paddock.name}-task`,
    containers: images.map((image, index) => container(image, { name: `c${index}` })),
  },
});

describe('images', () => {
  const images = joined(
    [
      '',
      '',
      'docker.io/',
      'index.docker.io/',
      'ghcr.io/',
      'ghcrxio/',
      'x.ghcr.io/',
      'localhost/',
      'a.test:5000/',
      'Reg/',
    ],
    [
      'node',
      'library/node',
      'nodejs',
      'acme/app',
      'acme/app/x',
      'acme-evil/app',
      'x.ghcr.io/app',
      'postgres',
      'postgrest',
    ],
    ['', '', ':1', ':1.2', ':latest', ':1x2'],
    ['', '', DIGEST, `@sha256:${'b'.repeat(64)}`],
  );
  const patterns = joined(
    ['docker.io/', 'docker.io/', 'ghcr.io/', '*.ghcr.io/', '*/', 'a.test:5000/', 'localhost/', 'mirror.test/'],
    ['*', '*', 'library/*', 'library/node', 'library/postgres', 'acme/*', 'acme*', '*/app', 'hub/*'],
    ['', '', '', ':*', ':1', ':1.*', ':lat*'],
    ['', '', '', '@*', '@sha256:*', DIGEST],
  ).filter((pattern) => imagePattern.safeParse(pattern).success);

  function synthAllows(typed, imageRewrites, ceilings) {
    const problems = [];
    permittedImage(typed, { imageRewrites }, ceilings, { report: (problem) => problems.push(problem) });
    return problems.length === 0;
  }

  test.each([
    ['agree-a', {}],
    [
      'agree-b',
      { 'docker.io/': 'mirror.test/hub/', 'docker.io/postgres': 'mirror.test/db', 'ghcr.io/acme': 'mirror.test/acme' },
    ],
  ])('%s: with the rewrites %j', async (name, imageRewrites) => {
    const ceilings = [[], ['*'], ...sample(fc.array(patterns, { minLength: 1, maxLength: 4 }), 18)].map(
      (allowedImages, index) => ({ allowedImages, requireDigests: index % 5 === 4 }),
    );
    const callers = Object.fromEntries(ceilings.map((each, index) => [`c${index}`, { subject: `c${index}`, ...each }]));
    const paddock = await installed(name, { imageRewrites, callers });

    const cases = Object.keys(callers).flatMap((caller, seed) =>
      sample(images.filter(fullImageName), 60, seed).map((typed) => ({ caller, typed })),
    );
    const results = await pMap(
      cases,
      async ({ caller, typed }) => ({
        typed,
        ...callers[caller],
        synth: synthAllows(typed, imageRewrites, callers[caller]),
        cluster: (await create(podWith(paddock, caller, [rewriteImage(typed, imageRewrites)]))) === ADMITTED,
      }),
      AT_ONCE,
    );
    expect(results.filter(({ synth, cluster }) => synth !== cluster)).toEqual([]);
    const allowed = results.filter(({ synth }) => synth).length;
    expect(Math.min(allowed, results.length - allowed)).toBeGreaterThan(100);
  });

  test("the most patterns and containers that a config may have stay within the API server's budget", async () => {
    const nameOf = (index) => `registry.example.com/platform/teams/team-${index}/`;
    const allowedImages = Array.from({ length: 200 }, (_, index) => `${nameOf(index)}*`);
    const imageRewrites = { 'registry.example.com/': 'mirror.test/all/' };
    const paddock = await installed('agree-most', {
      imageRewrites,
      callers: { big: { subject: 'big', allowedImages } },
    });
    const most = Array.from({ length: 130 }, (_, index) =>
      rewriteImage(`${nameOf(199)}app-${index}${DIGEST}`, imageRewrites),
    );
    expect(await create(podWith(paddock, 'big', most))).toBe(ADMITTED);
    expect(await create(podWith(paddock, 'big', [...most, 'node']))).toContain('allowedImages');
  });
});

test('the pod of a task is admitted just where synth would take that task', async () => {
  const main = {
    pools: {
      gpu: { nodeSelector: { pool: 'gpu' }, tolerations: [{ key: 'gpu', value: 'a', effect: 'NoSchedule' }] },
      big: { nodeSelector: { size: 'big' } },
      // Without a selector it would hold the nodes of `default` too, and so rightly admit that pool's pods.
      spot: {
        nodeSelector: { spot: 'yes' },
        podPatch: [{ op: 'add', path: '/tolerations/-', value: { key: 'spot', operator: 'Exists' } }],
      },
      boxed: { runtimeClass: 'agree' },
    },
    providers: { vault: { image: 'tools.test/vault:1', command: ['get'], audience: 'vault' } },
  };
  const usual = { allowedProviders: ['vault'], artifactStore: { url: 's3://a' }, accounts: { deploy: {} } };
  const pools = ['default', ...Object.keys(main.pools)];
  const anImage = fc.constantFrom(
    `ghcr.io/acme/app${DIGEST}`,
    `ghcr.io/acme/app${DIGEST}`,
    'ghcr.io/acme/app:1',
    BUSYBOX,
  );
  const list = { allow: ['example.com'] };
  const helpers = {
    checkout: { repo: 'https://example.com/a.git' },
    artifacts: { paths: ['a'] },
    if: 'true',
    secrets: [{ provider: 'vault', key: 'a', path: '/a', mode: '0400' }],
  };
  const tasks = sample(
    fc.record(
      {
        image: anImage,
        cmds: fc.constant(['true']),
        network: fc.constantFrom('open', 'none', 'learn', list),
        pool: fc.constantFrom(...pools),
        services: anImage.map((image) => ({ db: { image } })),
        account: fc.constant('deploy'),
        keep: fc.constantFrom('1Gi', '3Gi').map((size) => [{ path: '/cache', size }]),
      },
      { requiredKeys: ['image', 'cmds', 'network', 'pool'] },
    ),
    24,
  ).map((task) => (task.network === 'open' ? { ...task, ...helpers } : task));
  const strict = [
    { allowedImages: ['ghcr.io/acme/*'] },
    { requireDigests: true, maxVolumeSize: '2Gi' },
    { allowedPools: ['default', 'gpu'] },
    { allowedPools: ['big', 'spot', 'boxed'] },
    { maxNetwork: 'none', defaultNetwork: 'none' },
    { maxNetwork: list, defaultNetwork: 'none' },
  ];
  const callersWith = (ceilings) =>
    Object.fromEntries(
      ceilings.map((each, index) => [`c${index}`, { subject: `c${index}`, ...usual, allowedPools: pools, ...each }]),
    );
  const runs = Object.fromEntries(
    strict.flatMap((_, caller) =>
      tasks.map((go, id) => [`config/runs/c${caller}/r${id}.yaml`, { volumeScope: `r${id}`, tasks: { go } }]),
    ),
  );

  apply({ apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', metadata: { name: 'agree' }, handler: 'runc' });
  onTestFinished(() => void kubectl(['delete', 'runtimeclass', 'agree']));
  const paddock = await installed('agree-pods', { ...main, callers: callersWith(strict) });
  // One caller at a time, since synth stops at a hundred problems.
  const refusedBySynth = strict.flatMap((_, caller) => {
    const own = Object.entries(runs).filter(([path]) => path.includes(`/c${caller}/`));
    const folder = workspace({
      'config/paddock.yaml': paddock.read('config/paddock.yaml'),
      ...Object.fromEntries(own),
    });
    return folder.paddock('synth').stderr.match(/c\d\/r\d+(?=\.yaml)/g) ?? [];
  });

  // Without the ceilings, synth writes the pod of every task.
  paddock
    .configure({ ...main, callers: callersWith(strict.map(() => ({}))) })
    .write(runs)
    .synth();
  const kept = paddock.objects('dist/shared').filter(({ kind }) => kind === 'PersistentVolumeClaim');
  const refusedByCluster = await pMap(
    Object.keys(runs),
    async (path) => {
      const [, caller, id] = /(c\d)\/(r\d+)/.exec(path);
      const namespace = paddock.namespaceOf(caller);
      const [pod] = podsOf(paddock.objects(`dist/runs/${namespace}/${id}`));
      const mounted = pod.spec.volumes.map(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName);
      const claims = kept.filter(({ metadata }) => metadata.namespace === namespace && mounted.includes(metadata.name));
      const verdicts = await Promise.all([pod, ...claims].map(create));
      return verdicts.every((each) => each === ADMITTED) ? [] : `${caller}/${id}`;
    },
    AT_ONCE,
  );
  expect(refusedByCluster.flat().sort()).toEqual([...new Set(refusedBySynth)].sort());
  for (const caller of strict.keys()) {
    const refused = refusedByCluster.flat().filter((run) => run.startsWith(`c${caller}/`)).length;
    expect([refused > 0, refused < tasks.length]).toEqual([true, true]);
  }
});
