import { expect, test } from 'vitest';
import { configOf, CONTEXT, podOf, render, runOf } from '../support/config.js';

const enforced = { networkPolicy: 'enforced' };
const { go } = runOf().tasks;
const containersOf = ({ spec }) => [...(spec.initContainers ?? []), ...spec.containers];
const variablesOf = (pod) =>
  Object.fromEntries(pod.spec.initContainers.at(-1).env?.map(({ name, value }) => [name, value]) ?? []);

test('a task is one Job that never retries or expires, with its deadline on the pod', async () => {
  const { spec } = (await render(configOf({ runs: { job: runOf({ timeout: '90s' }) } }))).find('Job');
  expect(Object.keys(spec)).toEqual(['backoffLimit', 'podFailurePolicy', 'template']);
  expect(spec).toMatchObject({
    backoffLimit: 0,
    template: {
      spec: {
        activeDeadlineSeconds: 90,
        restartPolicy: 'Never',
        serviceAccountName: 'paddock-task',
        automountServiceAccountToken: false,
      },
    },
  });
});

test('the gate comes first, then the services as written, then the steps in their images', async () => {
  const services = { db: { image: 'postgres:17' }, api: { image: 'api:1' } };
  const pod = await podOf(
    { services, cmds: ['a', { run: 'b', image: 'node:22' }] },
    { main: { ...enforced, images: { busybox: 'own:1' } } },
  );
  expect(containersOf(pod).map(({ name, image, restartPolicy }) => [name, image, restartPolicy])).toEqual([
    ['gate', 'own:1', undefined],
    ['tools', 'own:1', undefined],
    ['service-db', 'postgres:17', 'Always'],
    ['service-api', 'api:1', 'Always'],
    ['step-1', 'busybox:1', undefined],
    ['step-2', 'node:22', undefined],
    ['done', 'own:1', undefined],
  ]);
  expect(pod.spec.containers).toHaveLength(1);
});

test('the last container asks for what a step does, so that the pod needs no more, and gets no secret', async () => {
  const resources = { requests: { cpu: '1m' }, limits: { memory: '16Mi', 'example.com/gpu': '1' } };
  const secrets = [
    { env: 'A', secret: 's', key: 'a' },
    { path: '/b', secret: 's', key: 'b' },
  ];
  const { spec } = await podOf({ resources, secrets, user: 7 });
  expect(spec.containers).toEqual([
    {
      name: 'done',
      image: expect.stringContaining('/busybox:'),
      command: ['true'],
      resources: { requests: { cpu: '1m' }, limits: { memory: '16Mi' } },
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['NET_RAW'] }, runAsUser: 7 },
    },
  ]);
});

test('a dollar is doubled only where the kubelet would act on it', async () => {
  const { spec } = await podOf({ cmds: ['echo $A ${B} $(date) $$'] });
  expect(spec.initContainers.at(-1).args).toEqual(['sh', '-ec', 'echo $A ${B} $$(date) $$$']);
});

test('a wave is the longest chain of needs, and only linked tasks share the workspace and its node', async () => {
  const tasks = { a: go, b: { ...go, needs: ['a'] }, c: { ...go, needs: ['a', 'b'] }, alone: go };
  const { all, find } = await render(configOf({ runs: { job: { tasks } } }));
  const claim = find('PersistentVolumeClaim').metadata;
  const summary = ({ metadata, spec: { template } }) => [
    metadata.labels['paddock.dev/id'],
    metadata.annotations['argocd.argoproj.io/sync-wave'],
    template.spec.volumes[0].persistentVolumeClaim?.claimName,
    template.spec.affinity?.podAffinity.requiredDuringSchedulingIgnoredDuringExecution,
  ];
  const together = [
    { labelSelector: { matchLabels: { 'paddock.dev/workspace': claim.name } }, topologyKey: 'kubernetes.io/hostname' },
  ];

  expect(all('Job').map(summary)).toEqual([
    ['a', undefined, claim.name, together],
    ['alone', undefined, undefined, undefined],
    ['b', '1', claim.name, together],
    ['c', '2', claim.name, together],
  ]);
  expect([claim.labels['paddock.dev/run'], claim.annotations['argocd.argoproj.io/sync-wave']]).toEqual([
    'job',
    undefined,
  ]);
});

test('a kept claim belongs to no run, carries its keep time, and outlives git', async () => {
  const ana = { keepVolumes: '7d', storageClass: 'fast' };
  const { metadata, spec } = (
    await render(configOf({ ana, runs: { job: runOf({ keep: [{ path: '/c', size: '1.5Gi' }] }) } }))
  ).find('PersistentVolumeClaim');
  expect(Object.keys(metadata.labels)).toEqual([
    'app.kubernetes.io/managed-by',
    'paddock.dev/managed',
    'paddock.dev/volume-scope',
  ]);
  expect(metadata.annotations).toEqual({
    'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
    'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
    'paddock.dev/keep-for': '168h',
  });
  expect(spec).toEqual({
    accessModes: ['ReadWriteOnce'],
    storageClassName: 'fast',
    resources: { requests: { storage: '1536Mi' } },
  });
});

test("a pod gets its pool, and its caller's pull secrets, labels and annotations", async () => {
  const tolerations = [{ key: 'gpu', operator: 'Exists' }];
  const gpu = { nodeSelector: { gpu: 'a100' }, tolerations, runtimeClass: 'nvidia', podLabels: { cost: 'high' } };
  const ana = {
    allowedPools: ['gpu'],
    imagePullSecrets: ['pull'],
    podLabels: { cost: 'low', team: 'ml' },
    podAnnotations: { note: 'on' },
  };
  expect(await podOf({ pool: 'gpu' }, { main: { pools: { gpu } }, ana })).toMatchObject({
    metadata: { labels: { cost: 'high', team: 'ml' }, annotations: { note: 'on' } },
    spec: {
      nodeSelector: { gpu: 'a100' },
      tolerations,
      runtimeClassName: 'nvidia',
      imagePullSecrets: [{ name: 'pull' }],
    },
  });
});

test("imageRewrites reaches every image, the helpers' too, and every helper has requests and limits", async () => {
  const run = runOf({
    network: { allow: ['example.com'] },
    services: { db: { image: 'postgres' } },
    cmds: ['a', { run: 'b', image: 'node' }],
  });
  const { objects } = await render(
    configOf({ main: { ...enforced, imageRewrites: { 'docker.io/': 'mirror.example.com/' } }, runs: { run } }),
  );
  const containers = objects.flatMap(({ spec }) => {
    const pod = spec?.jobTemplate?.spec.template ?? spec?.template;
    return pod?.spec.containers ? containersOf(pod) : [];
  });
  const helpers = containers.filter(({ name }) => !/^(step-|service-|done$|tools$)/.test(name));
  const sized = { cpu: expect.any(String), memory: expect.any(String) };

  expect(new Set(containers.map(({ image }) => image.split('/')[0]))).toEqual(new Set(['mirror.example.com']));
  expect(helpers.map(({ name }) => name).sort()).toEqual(['canary', 'gate', 'gate', 'gate-canary', 'pruner', 'squid']);
  expect(helpers).toMatchObject(
    helpers.map(() => ({ resources: { requests: sized, limits: { memory: expect.any(String) } } })),
  );
});

test('an open task gets the company proxy in both cases, and a task without a network gets none', async () => {
  const main = { ...enforced, upstreamProxy: { url: 'http://proxy.example.com:8080', noProxy: '.corp, 10.0.0.0/8' } };
  const [url, direct] = ['http://proxy.example.com:8080', 'localhost,127.0.0.1,db,.corp,10.0.0.0/8'];

  expect(variablesOf(await podOf({ services: { db: { image: 'x' } } }, { main }))).toEqual({
    ...CONTEXT,
    http_proxy: url,
    https_proxy: url,
    no_proxy: direct,
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    NO_PROXY: direct,
  });
  expect(variablesOf(await podOf({ network: 'none' }, { main }))).toEqual(CONTEXT);
});

test.each([
  ['an empty allow list', { network: { allow: [] } }, {}],
  ["the caller's defaultNetwork", {}, { defaultNetwork: 'none' }],
])('%s closes the network', async (_what, task, ana) => {
  const { labels } = (await podOf(task, { main: enforced, ana })).metadata;
  expect([labels['paddock.dev/network'], labels['paddock.dev/proxy']]).toEqual(['limited', undefined]);
});

test("the files of an existing claim change their group only for a task's own user", async () => {
  const groupFor = async (task) =>
    (await podOf(task, { run: { workspace: { claim: 'home' } } })).spec.securityContext.fsGroup;
  expect([await groupFor({}), await groupFor({ user: 0 }), await groupFor({ user: '500:600' })]).toEqual([
    undefined,
    undefined,
    600,
  ]);
});
