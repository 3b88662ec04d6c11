// What a shared service becomes. Who reaches it is proved by verify, and tested on the cluster.
import { expect, test } from 'vitest';
import { configOf, problemsOf, render, runOf } from '../support/config.js';

const DB = { image: 'postgres:17', ports: [5432], network: 'none', keep: [{ path: '/data', size: '5Gi' }] };
const MAIN = { networkPolicy: 'enforced' };

const configWith = (db = {}, { main = MAIN, ana = {}, runs = {} } = {}) =>
  configOf({ main, ana: { services: { db: { ...DB, ...db } }, ...ana }, runs });
const podOf = async (config) => (await render(config)).find('Deployment', 'service-db').spec.template;
const variables = ({ env = [] }) => Object.fromEntries(env.map(({ name, value }) => [name, value]));

test('is one gated pod that is replaced, never doubled, and has no deadline and no token', async () => {
  const { spec } = (await render(configWith({ healthcheck: 'pg_isready' }))).find('Deployment', 'service-db');
  expect(spec).toMatchObject({ replicas: 1, strategy: { type: 'Recreate' } });
  expect(spec.template.spec.initContainers.map(({ name }) => name)).toEqual(['gate', 'tools']);
  expect(spec.template.spec.containers[0].readinessProbe.exec.command.at(-1)).toMatch(/; pg_isready$/);
  expect(spec.template.spec.automountServiceAccountToken).toBe(false);
  expect(spec.template.spec).not.toHaveProperty('activeDeadlineSeconds');
});

test.each([
  ['none', 'limited'],
  [{ allow: ['example.com'] }, 'limited'],
  ['open', 'service'],
])('with the network %j its label keeps it out of the ingress policy', async (network, label) => {
  expect((await podOf(configWith({ network }))).metadata.labels['paddock.dev/network']).toBe(label);
});

test('with an allow list it has a proxy, without any run', async () => {
  const { find } = await render(configWith({ network: { allow: ['example.com'] } }));
  const { name } = find('Deployment', 'proxy-.*').metadata;
  expect(find('Deployment', 'service-db').spec.template.metadata.labels['paddock.dev/proxy']).toBe(name);
});

test('its claim keeps its name through an edit, and outlives git', async () => {
  const claimOf = async (db) => (await render(configWith(db))).find('PersistentVolumeClaim').metadata;
  const claim = await claimOf({});
  // printf 'db\000/data' | sha256sum
  expect(claim.name).toBe('keep--db-data-3ce0097056');
  expect(claim.annotations['argocd.argoproj.io/sync-options']).toBe('Prune=false,Delete=false');
  expect((await claimOf({ image: 'postgres:18', ports: [5433], network: 'open' })).name).toBe(claim.name);
});

test("its data lies below the claim's top, where a new disk has lost+found", async () => {
  const [{ volumeMounts }] = (await podOf(configWith())).spec.containers;
  expect(volumeMounts).toEqual([{ name: 'keep-1', mountPath: '/data', subPath: 'data' }]);
});

test('no run can mount its claim', () => {
  const runs = { job: runOf({}, { workspace: { claim: 'keep--db-data-3ce0097056' } }) };
  expect(problemsOf(configWith({}, { runs }))).toEqual([expect.stringContaining('is named like a claim that Paddock')]);
});

test('a task that uses it gets its address past any proxy, and waits for it in the gate', async () => {
  const runs = { job: runOf({ uses: ['db'], network: { allow: ['example.com'] } }) };
  const { metadata, spec } = (await render(configWith({}, { runs }))).find('Job').spec.template;
  expect(metadata.labels['paddock.dev/uses-db']).toBe('true');
  expect(variables(spec.initContainers.at(-1))).toMatchObject({
    DB_HOST: '$(SERVICE_DB_SERVICE_HOST)',
    no_proxy: 'localhost,127.0.0.1,$(SERVICE_DB_SERVICE_HOST)',
  });
  expect(spec.initContainers[0].command).toContain('SERVICE_DB_SERVICE_HOST:5432:the service db');
});

test('without enforcement a task still waits for it, and the wait costs no attempt', async () => {
  const { spec } = (
    await render(
      configWith(
        { network: 'open' },
        { main: { networkPolicy: 'unenforced' }, runs: { job: runOf({ uses: ['db'] }) } },
      ),
    )
  ).find('Job');
  expect(spec.template.spec.enableServiceLinks).toBe(true);
  expect(spec.template.spec.initContainers[0].command.slice(4)).toEqual([
    '--helper-patience=45',
    'SERVICE_DB_SERVICE_HOST:5432:the service db',
  ]);
  expect(spec.podFailurePolicy.rules[0]).toMatchObject({ action: 'Ignore', onExitCodes: { values: [75] } });
});

test('layers complete it, change it and remove it', async () => {
  const main = { ...MAIN, defaults: { services: { db: { ...DB, user: '5:6', env: { A: '1', B: '2' } }, cache: DB } } };
  const ana = { services: { db: { user: 7, env: { A: null, C: '3' } }, cache: null } };
  const { find } = await render(configOf({ main, ana }));
  const [container] = find('Deployment', 'service-db').spec.template.spec.containers;
  expect(variables(container)).toEqual({ B: '2', C: '3' });
  expect([container.securityContext.runAsUser, container.securityContext.runAsGroup]).toEqual([7, undefined]);
  expect(find('Deployment', 'service-cache')).toBeUndefined();
});

test('may have a Secret that no run may read', async () => {
  const secrets = [{ path: '/key', mode: '0400', secret: 'db-admin', key: 'key' }];
  const { spec } = await podOf(configWith({ secrets }, { ana: { allowedSecrets: [] } }));
  expect(spec.initContainers.map(({ name }) => name)).toEqual(['gate', 'tools', 'secret-1']);
  const mounted = [...spec.initContainers, ...spec.containers].flatMap(({ volumeMounts = [] }) => volumeMounts);
  expect(spec.volumes.map(({ name }) => name)).toEqual(expect.arrayContaining(mounted.map(({ name }) => name)));
});

const cpu = (amount) => ({ resources: { requests: { cpu: amount } } });
const quota = { 'requests.cpu': 2 };

test('tasks cannot take its room in the quota while its pod is replaced', async () => {
  const resources = { requests: { cpu: '500m', memory: '1Gi' } };
  const ana = { maxRunningTasks: 9, quota: { ...quota, 'requests.memory': '4Gi', pods: 4, secrets: 3 } };
  const { find } = await render(configWith({ resources }, { ana }));
  expect(find('ResourceQuota', 'paddock-running').spec).toEqual({
    hard: { pods: '3', 'requests.cpu': '1500m', 'requests.memory': '3Gi' },
    scopes: ['Terminating'],
  });
});

test('a small run that would repeat many addresses in every step is refused at its first Job', async () => {
  const uses = Array.from({ length: 50 }, (_, index) => `s${index}`);
  const task = { uses, cmds: Array(100).fill('true'), matrix: { N: [...Array(200).keys()] } };
  const ana = { services: Object.fromEntries(uses.map((name) => [name, DB])) };
  await expect(render(configOf({ main: MAIN, ana, runs: { job: runOf(task) } }))).rejects.toThrow(
    /job.yaml:1:1 Job job-go-0-\w+ would take \d+ bytes/,
  );
});

test.each([
  ['no image', configWith({ image: undefined }), /services\.db\.image: is missing/],
  ['no port', configWith({ ports: undefined }), /services\.db\.ports: is missing/],
  ['cmd and args', configWith({ cmd: 'a', args: ['b'] }), /has cmd and args/],
  ['a wider network', configWith({ network: 'open' }, { ana: { maxNetwork: 'none' } }), /db\.network: .*maxNetwork/],
  ['a foreign image', configWith({}, { ana: { allowedImages: ['ghcr.io/*'] } }), /db\.image: .*allowedImages/],
  ['a foreign pool', configWith({ pool: 'gpu' }), /db\.pool: .*allowedPools/],
  ['a larger claim', configWith({}, { ana: { maxVolumeSize: '1Gi' } }), /db\.keep\[0\]\.size: .*maxVolumeSize/],
  [
    'a claim over the quota',
    configWith({}, { ana: { quota: { 'requests.storage': '4Gi' } } }),
    /needs 5Gi of requests/,
  ],
  ['one that the quota never admits', configWith(cpu(3), { ana: { quota } }), /services\.db: can never start/],
  [
    'a task that would never fit beside it',
    configWith(cpu(1), { ana: { quota }, runs: { job: runOf(cpu('1500m')) } }),
    /tasks\.go: can never start.*1 for the caller's 1 service/,
  ],
  [
    'a task with no pod left beside it',
    configWith({}, { ana: { quota: { pods: 1 } }, runs: { job: runOf() } }),
    /tasks\.go: with 0 proxies and 1 service it needs 2 pods/,
  ],
  ['a use of none', configWith({}, { runs: { job: runOf({ uses: ['bd'] }) } }), /uses\[0\]: ana has no service bd/],
  [
    "the artifact store's Secret",
    configWith(
      { secrets: [{ env: 'A', secret: 'store', key: 'a' }] },
      { ana: { artifactStore: { url: 's3://builds', secret: 'store' } } },
    ),
    /is the credential of ana's artifactStore/,
  ],
])('refuses %s', (_name, config, message) => {
  expect(problemsOf(config)).toEqual([expect.stringMatching(message)]);
});

test('a problem points into the layer that wrote the value', () => {
  const main = { ...MAIN, defaults: { services: { db: DB } } };
  const ana = { services: { db: { ports: [1] } }, allowedImages: ['ghcr.io/*'] };
  expect(problemsOf(configOf({ main, ana }))).toEqual([expect.stringMatching(/^config\/paddock.yaml:.*db\.image/)]);
});
