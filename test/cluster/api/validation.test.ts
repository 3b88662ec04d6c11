// The API server takes all that synth writes, as it is written. The suite `oldest` runs this too.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { configOf, ARGOCD, runOf } from '../../support/config.js';
import { PROJECT, workspace } from '../../support/workspace.js';
import { podsOf } from '../support/admission.js';
import { apply, kubectl, tryKubectl } from '../support/kubectl.js';

const secrets = [
  { env: 'TOKEN', secret: 'api', key: 'token' },
  { path: '/etc/api/token', secret: 'api', key: 'token' },
];
const EVERYTHING = {
  'config/paddock.yaml': {
    name: `all-${'x'.repeat(26)}`,
    argocd: { ...ARGOCD, destination: { name: 'east' } },
    policyForm: 'hammerkit',
    upstreamProxy: { url: 'http://proxy.example.com:8080', noProxy: ['.corp'] },
    pruner: {
      schedule: '5,35 1-5/2 * jan-dec mon',
      imagePullSecrets: ['pull'],
      argocdKubeconfig: { secret: 'argo', key: 'config' },
    },
    pools: {
      default: {
        tolerations: [{ key: 'a', value: 'b', effect: 'NoExecute', tolerationSeconds: 5 }, { operator: 'Exists' }],
      },
    },
    defaults: {
      issuer: 'on',
      quota: {
        'requests.cpu': 10.5,
        'limits.memory': '31.5Gi',
        'count/jobs.batch': 1000,
        'requests.nvidia.com/gpu': 1,
      },
      defaultResources: { requests: { cpu: 0.1 }, limits: { memory: '0.3Gi', 'ephemeral-storage': '1e9' } },
      maxRunningTasks: 1000,
      extraDeniedEgress: ['2001:DB8::/32', '10.1.0.0/16'],
      allowedEgress: { logs: { cidr: 'fd00::/64', ports: ['5000-5010/UDP', '9/SCTP'] } },
      allowedIngress: { metrics: { namespace: 'monitoring', podLabels: { app: '007' }, ports: [9090] } },
      access: { robot: { serviceAccount: 'ci/robot', role: 'system:aggregate-to-view' } },
      accounts: { cloud: { annotations: { 'example.com/role': '1e3' } } },
      imagePullSecrets: ['pull'],
      podLabels: { empty: '' },
    },
    callers: {
      strict: { subject: '0o17', podSecurity: 'restricted', dns: ['10.0.0.2/32'] },
      closed: { subject: 'closed', dns: [], deniedEgress: ['0.0.0.0/0', '::/0'] },
    },
  },
  [`config/runs/strict/${'r'.repeat(63)}.yaml`]: {
    startBy: '2030-01-01T00:00:00Z',
    volumeScope: 'Any text: é/'.repeat(20),
    tasks: {
      ['t'.repeat(63)]: runOf({
        keep: [{ path: '/Cache Dir' }],
        network: { allow: [`*.${'h'.repeat(63)}.example.com`] },
        env: { A: '' },
      }).tasks.go,
      next: runOf({
        needs: ['t'.repeat(63)],
        account: 'cloud',
        secrets,
        resources: { limits: { 'nvidia.com/gpu': 1 } },
        services: {
          db: { image: 'postgres', ports: [5432], secrets, user: 999 },
          web: { image: 'x', cmd: 'a', healthcheck: 'b' },
        },
      }).tasks.go,
    },
  },
  'config/runs/closed/1.yaml': runOf(
    { user: 0, network: 'none' },
    { workspace: { claim: `${'c'.repeat(70)}.home`, subPath: 'a/b' } },
  ),
};

const PLATFORMS = ['eks', 'gke', 'aks', 'openshift', 'k3s'];

/** Every key of a pipeline, on both families. */
function pipelineOn(platform) {
  const key = { path: '/keys/deploy', secret: 'keys', key: 'deploy', mode: '0400' };
  const hook = { env: 'HOOK', provider: 'vault', key: 'ci/hook' };
  const run = runOf({
    account: 'cloud',
    network: { allow: ['git.example.com:22', 's3.example.com'] },
    checkout: { repo: 'git@git.example.com:acme/shop.git', secret: 'git' },
    keep: [{ path: 'node_modules' }],
    skipIfUnchanged: ['lock'],
    shm: '1Gi',
    scratch: { '/scratch': '1Gi' },
    retries: platform === 'eks' ? { onEviction: 1 } : { onFailure: 1 },
    services: { db: { image: 'postgres', args: ['-c', 'fsync=off'], secrets: [key] } },
    cmds: [
      { command: ['app'], secrets: [key, hook] },
      { run: '#!/bin/awk -f\n', when: 'always' },
    ],
    artifacts: { paths: ['out'], when: 'always' },
  });
  const main = {
    name: `on-${platform}`,
    platform,
    ipFamilies: ['IPv4', 'IPv6'],
    networkPolicy: 'enforced',
    providers: { vault: { image: 'vault', command: 'fetch', audience: 'vault' } },
  };
  const ana = {
    dns: 'cluster',
    podSecurity: 'restricted',
    accounts: { cloud: {} },
    allowedProviders: ['vault'],
    artifactStore: { url: 's3://builds', endpoint: 'https://s3.example.com', secret: 'store' },
    defaultResources: { limits: { memory: '1Gi', 'nvidia.com/gpu': 1, 'hugepages-2Mi': '2Mi' } },
  };
  return configOf({ main, ana, runs: { build: run } });
}

/** Schedules, shared services, own objects and a podPatch, with the longest names. `more` adds to the caller. */
function lasting(name, more = {}) {
  const [db, nightly] = ['d'.repeat(40), 'n'.repeat(43)];
  const podPatch = Object.entries({
    '/terminationGracePeriodSeconds': 60,
    '/tolerations/-': { key: 'spot', operator: 'Exists' },
    '/securityContext/supplementalGroups/-': 2000,
    '/volumes/-': { name: 'ca', configMap: { name: 'ca', defaultMode: 0o444 } },
    '/containers/*/volumeMounts/-': { name: 'ca', mountPath: '/etc/ca', readOnly: true },
  }).map(([path, value]) => ({ op: 'add', path, value }));
  const network = { allow: ['git.example.com', 's3.example.com'] };
  const ana = {
    podSecurity: 'restricted',
    artifactStore: { url: 's3://builds', endpoint: 'https://s3.example.com', secret: 'store' },
    services: {
      [db]: { image: 'postgres', ports: [5432, 65_535], network: 'none', keep: [{ path: '/data', size: '5Gi' }] },
      cache: { image: 'x', ports: [80], network, healthcheck: 'b', secrets: [{ ...secrets[1], mode: '0400' }] },
      web: { image: 'x', ports: [80], secrets },
    },
    objects: {
      ca: { apiVersion: 'v1', kind: 'ConfigMap', data: { '007': '${{ caller.namespace }}' } },
      budget: { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', spec: { maxUnavailable: 1, selector: {} } },
    },
    ...more,
  };
  const run = runOf({ uses: [db, 'cache'], network, keep: [{ path: '/cache' }], retries: { onEviction: 1 } });
  const task = { ...run.tasks.go, checkout: { repo: 'https://git.example.com/a.git' }, artifacts: { paths: ['out'] } };
  const main = { name, networkPolicy: 'enforced', pools: { default: { podPatch } } };
  return workspace({
    ...configOf({ main, ana, runs: { build: run } }),
    [`config/schedules/ana/${nightly}.yaml`]: { schedule: '0 3 * * *', timeZone: 'Europe/Berlin', history: 100, task },
    'config/schedules/ana/1.yaml': { schedule: '@every 1h', suspend: true, task: runOf().tasks.go },
  }).synth();
}

function synthesized(source) {
  if (source === 'lasting') return lasting('lasting');
  if (PLATFORMS.includes(source)) return workspace(pipelineOn(source)).synth();
  if (source === 'everything') return workspace(EVERYTHING).synth();
  const folder = workspace();
  cpSync(join(PROJECT, source), folder.path('config'), { recursive: true });
  return folder.synth();
}

/** The API server leaves out an empty list. */
const withoutEmptyLists = (object) =>
  JSON.parse(JSON.stringify(object), (_key, value) => (value?.length === 0 && value !== '' ? undefined : value));

function expectAccepted(folder) {
  const objects = folder.objects();
  apply(
    ...objects
      .filter(({ kind }) => kind === 'Namespace' || kind === 'ServiceAccount')
      .sort((a, b) => a.kind.localeCompare(b.kind)),
  );
  const dryRun = (input) =>
    tryKubectl(['apply', '--dry-run=server', '--validate=strict', '-o', 'json', '-f', '-'], input);

  const { status, stdout, stderr } = dryRun(
    Object.entries(folder.files())
      .flatMap(([path, text]) => (path.endsWith('.yaml') ? text : []))
      .join('---\n'),
  );
  expect([status, stderr]).toEqual([0, '']);
  expect(withoutEmptyLists(JSON.parse(stdout).items)).toMatchObject(withoutEmptyLists(objects));

  // Pod Security refuses pods, not the Jobs that make them. The lab has no RuntimeClass.
  const pods = podsOf(objects).map((pod) => ({ ...pod, spec: { ...pod.spec, runtimeClassName: undefined } }));
  expect(pods.length).toBeGreaterThan(0);
  expect(dryRun(JSON.stringify({ apiVersion: 'v1', kind: 'List', items: pods }))).toMatchObject({
    status: 0,
    stderr: '',
  });
}

test.each([
  'config',
  'test/fixtures/examples/minimal',
  'test/fixtures/examples/hammerkit',
  'test/fixtures/examples/team',
  'everything',
  'lasting',
  ...PLATFORMS,
])('%s passes strict validation with no warning, comes back unchanged, and its pods pass Pod Security', (source) => {
  expectAccepted(synthesized(source));
});

test("so does a queue, under Kueue's own definition", ({ skip }) => {
  skip(!process.env.KUEUE_CRDS, "KUEUE_CRDS does not name the folder of Kueue's definitions");
  const definition = join(process.env.KUEUE_CRDS, 'kueue.x-k8s.io_localqueues.yaml');
  kubectl(['apply', '--server-side', '-f', definition]);
  kubectl(['wait', '--for=condition=Established', '-f', definition]);
  const folder = lasting('queued', { queue: { clusterQueue: `${'q'.repeat(63)}.research` } });
  expect(folder.objects().map(({ kind }) => kind)).toContain('LocalQueue');
  expectAccepted(folder);
});

test('the same check refuses a field that the API server does not know', () => {
  const policy = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    metadata: { name: 'x' },
    spec: { ingress: [{ _from: [] }] },
  };
  expect(() => kubectl(['apply', '--dry-run=server', '--validate=strict', '-f', '-'], JSON.stringify(policy))).toThrow(
    /unknown field/,
  );
});
