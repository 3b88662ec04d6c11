// Schedules, shared services, own objects, patches and the queue.
import { describe, expect, test } from 'vitest';
import { readManifests } from '../../../src/manifests/manifest.js';
import { readOutput } from '../../../src/manifests/output.js';
import { guaranteesJson } from '../../../src/review/report/guarantees.js';
import { verifyLive } from '../../../src/review/verify/live.js';
import { verify } from '../../../src/review/verify/verify.js';
import { ANA } from '../../support/config.js';
import {
  edited,
  lastingTree,
  NETWORK,
  QUEUE_NAME,
  SERVICE,
  templateOf,
  USES,
  usualTree,
  withOpenCache,
} from '../support/lasting.js';
import { fileOf, policy } from '../support/manifests.js';

function linesOf(findings) {
  const { broken, exceptions } = guaranteesJson(findings);
  return {
    broken: broken.map(({ guarantee, witness }) => `${guarantee}: ${witness}`),
    exceptions: exceptions.map(({ guarantee, setting, summary }) => `${guarantee} by ${setting}: ${summary}`),
  };
}

const verified = (tree) => linesOf(verify(readOutput(tree, 'dist')));
const expectBroken = (tree, witness) => expect(verified(tree).broken).toContainEqual(expect.stringMatching(witness));
const pod = (kind, name, change) => edited(kind, name, (object) => void change(templateOf(object)));

test('what synth writes holds, with the patch, the objects and the queue as exceptions', () => {
  expect(verified(usualTree())).toEqual({
    broken: [],
    exceptions: [
      "ceilings by pools.default.podPatch: the pool's pods get hostAliases, priorityClassName, tolerations, volumes, env, volumeMounts, which no ceiling limits",
      'proxies by pools.default.podPatch: proxies get hostAliases, env, volumeMounts, which can change where Squid connects',
      'delivery by objects.token: what the ExternalSecret.external-secrets.io token does is not verified',
      expect.stringMatching(/^ceilings by queue: the ClusterQueue research, which is not in the repository/),
    ],
  });
});

describe.each([
  ['CronJob', 'nightly'],
  ['Deployment', 'service-db'],
  ['Job', 'build'],
])('the pod of a %s', (kind, name) => {
  test.each([
    ['another image', ({ spec }) => (spec.containers[0].image = 'ghcr.io/x/y'), /^ceilings: .*allowedImages/],
    ['an open network', ({ metadata }) => delete metadata.labels[NETWORK], /^ceilings: .*beyond maxNetwork/],
    ['a chosen node', ({ spec }) => (spec.nodeName = 'a'), /^ceilings: .*allowedPools/],
    ["a loss of the pool's patch", ({ spec }) => delete spec.priorityClassName, /^ceilings: .*allowedPools/],
    ['privileges', ({ spec }) => delete spec.containers[0].securityContext, /^ceilings: .*may gain privileges/],
    [
      "the store's Secret",
      ({ spec }) => spec.volumes.push({ name: 'x', secret: { secretName: 'store' } }),
      /^ceilings: the Secret store of the artifactStore/,
    ],
    ['no gate', ({ spec }) => spec.initContainers.shift(), /^delivery: its pods do not start with the gate/],
    ['a late gate', ({ spec }) => spec.initContainers.unshift({ name: 'x' }), /^delivery: .*with the gate/],
    ['a gate that is a sidecar', ({ spec }) => (spec.initContainers[0].restartPolicy = 'Always'), /with the gate/],
    ["another service's label", ({ metadata }) => (metadata.labels[SERVICE] = 'cache'), /^services: its pods' label/],
  ])('breaks a guarantee with %s', (_title, change, witness) => expectBroken(pod(kind, name, change), witness));
});

test.each(['Prune=false', 'Delete=false', undefined])(
  'a kept claim with the sync options %s is reported',
  (options) => {
    const change = ({ metadata }) => void (metadata.annotations['argocd.argoproj.io/sync-options'] = options);
    expectBroken(edited('PersistentVolumeClaim', 'keep-', change), /^delivery: .*Argo CD deletes it with its data/);
  },
);

describe.each([
  ['CronJob', 'nightly'],
  ['Job', 'build'],
])('the task of a %s', (kind, name) => {
  test.each([
    ['ttlSecondsAfterFinished', (spec) => (spec.ttlSecondsAfterFinished = 60)],
    ['completions', (spec) => (spec.completions = 2)],
    ['backoffLimit', (spec) => delete spec.backoffLimit],
    ['restartPolicy', (spec) => (spec.template.spec.restartPolicy = 'OnFailure')],
  ])('may run twice by its %s', (field, change) => {
    const tree = edited(kind, name, ({ spec }) => void change(spec.jobTemplate?.spec ?? spec));
    expectBroken(tree, new RegExp(`^ceilings: .*${field}.*may run twice`));
  });

  const volume =
    (source) =>
    ({ spec }) =>
      spec.volumes.push({ name: 'x', ...source });
  test.each([
    ['no deadline', ({ spec }) => delete spec.activeDeadlineSeconds, /^ceilings: its pod may run for ever/],
    ["a service's Secret", volume({ secret: { secretName: 'db-admin' } }), /^ceilings: .*db-admin is not among/],
    [
      "a service's data",
      volume({ persistentVolumeClaim: { claimName: 'keep--db-data-0123456789' } }),
      /^services: .*holds the data of a service/,
    ],
    ['no queue', ({ metadata }) => delete metadata.labels[QUEUE_NAME], /^ceilings: its pod's label kueue/],
    ['no wait for Kueue', ({ spec }) => delete spec.schedulingGates, /^ceilings: .*schedulingGates/],
  ])('breaks a guarantee with %s', (_title, change, witness) => expectBroken(pod(kind, name, change), witness));

  test("breaks a guarantee with the queue's label on its Job, with or without a queue", () => {
    const label = (object) => void ((object.spec.jobTemplate ?? object).metadata.labels[QUEUE_NAME] = 'a');
    for (const tree of [usualTree(), lastingTree(({ ana }) => delete ana.queue)])
      expectBroken(edited(kind, name, label, tree), /^ceilings: .*its steps may run twice/);
  });
});

test("a tick's upload may take no other variable into its folder", () => {
  const upload = (change) => pod('CronJob', 'nightly', ({ spec }) => change(spec.initContainers.at(-1)));
  for (const change of [
    (container) => (container.env.at(-2).valueFrom.fieldRef.fieldPath = "metadata.annotations['x']"),
    (container) => (container.args = container.args.map((word) => word.replace('PADDOCK_TICK', 'HOME'))),
  ])
    expectBroken(upload(change), /is given to something other than the upload/);
});

describe('a service', () => {
  const spec = (name, change) => edited('NetworkPolicy', `^${name}$`, (object) => void change(object.spec));
  test.each([
    ['one more port in', () => spec('service-db', ({ ingress }) => ingress[0].ports.push({ port: 22 })), /^services/],
    ['one more port out', () => spec('uses-db', ({ egress }) => delete egress[0].ports), /^limited-pods/],
    [
      'all pods as users',
      () => spec('service-db', ({ ingress }) => (ingress[0].from[0].podSelector = {})),
      /^services/,
    ],
    [
      'users in any namespace',
      () => spec('service-db', ({ ingress }) => (ingress[0].from[0].namespaceSelector = {})),
      /^services/,
    ],
    [
      "another service's users",
      () =>
        spec(
          'service-db',
          ({ ingress }) => (ingress[0].from[0].podSelector.matchLabels = { [`${USES}cache`]: 'true' }),
        ),
      /^services/,
    ],
    [
      'users that reach all pods',
      () => spec('uses-db', ({ egress }) => (egress[0].to[0].podSelector = {})),
      /^limited-pods/,
    ],
    [
      'no network label',
      () => pod('Deployment', 'service-db', ({ metadata }) => delete metadata.labels[NETWORK]),
      /^services: .*other pods reach it/,
    ],
    [
      'a way to another',
      () => pod('Deployment', 'service-db', ({ metadata }) => (metadata.labels[`${USES}cache`] = 'true')),
      /^services: .*which only tasks may do/,
    ],
    [
      'an address that leads to other pods',
      () => edited('Service', 'service-db', (each) => void (each.spec.selector = { a: 'b' })),
      /^services: its spec/,
    ],
    [
      'its label on a proxy',
      () => pod('Deployment', 'proxy-git', ({ metadata }) => (metadata.labels[SERVICE] = 'db')),
      /^services/,
    ],
  ])('breaks a guarantee with %s', (_title, tree, witness) => expectBroken(tree(), witness));

  test('that is open lets in nobody else, not even those of allowedIngress', () => {
    const tree = lastingTree((parts) => {
      withOpenCache(parts);
      parts.ana.allowedIngress = { metrics: { namespace: 'monitoring' } };
    });
    expect(verified(tree).broken).toEqual([]);
    const forAllButTasks = ({ spec: own }) => void (own.podSelector = { matchLabels: { [NETWORK]: 'service' } });
    expectBroken(
      edited('NetworkPolicy', 'paddock-ingress', forAllButTasks, tree),
      /^services: a service is reached by/,
    );
  });

  test.each([
    ['an allow list', 'none', undefined, 'registry.example.com:443'],
    ['an allow list', { allow: ['*.example.com:443'] }, undefined, undefined],
    ['an open network', { allow: ['*.example.com:443'] }, withOpenCache, 'the open network'],
    ['an open network', 'open', withOpenCache, undefined],
  ])(
    'with %s, used by a task with the network %j, is an exception only if it reaches more',
    (_title, network, change, more) => {
      const { broken, exceptions } = verified(
        lastingTree((parts) => {
          change?.(parts);
          Object.assign(parts.runs.lint.tasks.go, { uses: ['cache'], network });
        }),
      );
      expect(broken).toEqual([]);
      expect(exceptions.filter((line) => line.startsWith('limited-pods'))).toEqual(
        more
          ? [expect.stringContaining(`by services.cache: limited tasks use this service, which reaches ${more} and`)]
          : [],
      );
    },
  );

  test('is proved among as many as a caller may have', () => {
    const services = Array.from({ length: 50 }, (_, index) => [`s${index}`, { image: 'redis:7', ports: [6379] }]);
    const tree = lastingTree(({ ana, runs, schedules }) => {
      ana.services = Object.fromEntries(services);
      runs.build.tasks.go.uses = schedules.nightly.task.uses = Object.keys(ana.services);
    });
    expect(verified(tree).broken).toEqual([]);
  });

  test('is proved on a cluster, where only the ports of git count', () => {
    const live = (tree, ...more) => {
      const objects = readManifests(tree.filter(({ path }) => /^(callers|shared|platform)/.test(path)));
      return linesOf(verifyLive(readOutput(usualTree(), 'dist'), [...objects.map(({ body }) => body), ...more])).broken;
    };
    const isOfServices = expect.stringMatching(/^services: .* is reached by /);
    expect(live(usualTree())).toEqual([]);
    expect(live(spec('service-db', ({ ingress }) => ingress[0].ports.push({ port: 22 })))).toContainEqual(isOfServices);
    const stray = policy(ANA, 'stray', {
      podSelector: { matchLabels: { [SERVICE]: 'db' } },
      ingress: [{ from: [{ podSelector: {} }] }],
    });
    expect(live(usualTree(), stray)).toContainEqual(isOfServices);
  });
});

describe("a caller's own object", () => {
  /** With its kind in the project. */
  function withObject(apiVersion, kind, { metadata, ...fields } = {}) {
    const group = apiVersion.includes('/') ? apiVersion.split('/')[0] : '';
    const admit = ({ spec }) => void spec.namespaceResourceWhitelist.push({ group, kind });
    const object = { apiVersion, kind, metadata: { name: 'x', namespace: ANA, ...metadata }, ...fields };
    return [...edited('AppProject', 'objects', admit), fileOf(`objects/${ANA}/object-x.yaml`, JSON.stringify(object))];
  }

  const syncing = (options) => ({ metadata: { annotations: { 'argocd.argoproj.io/sync-options': options } } });
  const STAYING = syncing('Prune=false,Delete=false');

  test.each([
    ['postgresql.cnpg.io/v1', 'Cluster', {}],
    ['postgresql.cnpg.io/v1', 'Cluster', syncing('Prune=false')],
    ['postgresql.cnpg.io/v1', 'Cluster', syncing('Delete=false')],
    ['v1', 'Secret', {}],
    ['external-secrets.io/v1', 'ExternalSecret', { spec: { dataFrom: [{ sourceRef: { generatorRef: {} } }] } }],
  ])('of the kind %s %s with %j could lose data', (apiVersion, kind, fields) => {
    expect(verified(withObject(apiVersion, kind, fields)).broken).toEqual([
      expect.stringMatching(/^delivery: it may hold data/),
    ]);
  });

  test.each([
    ['v1', 'Service', { spec: { selector: { a: 'b' } } }],
    ['v1', 'Secret', STAYING],
    ['v1', 'PersistentVolumeClaim', { ...STAYING, spec: { resources: { requests: { storage: '10Gi' } } } }],
    ['networking.k8s.io/v1', 'Ingress', {}],
    ['postgresql.cnpg.io/v1', 'Cluster', { ...STAYING, spec: { image: 'a' } }],
  ])('of the kind %s %s is an exception', (apiVersion, kind, fields) => {
    const { broken, exceptions } = verified(withObject(apiVersion, kind, fields));
    expect(broken).toEqual([]);
    expect(exceptions).toContainEqual(expect.stringMatching(`^delivery by objects.x: what the ${kind}`));
  });

  test.each([
    ['networking.k8s.io/v1', 'NetworkPolicy', {}, 'part of the fence'],
    ['cilium.io/v2', 'CiliumLocalRedirectPolicy', {}, 'part of the fence'],
    ['v1', 'ResourceQuota', {}, 'part of the fence'],
    ['v1', 'ServiceAccount', {}, 'part of the fence'],
    ['rbac.authorization.k8s.io/v1', 'Role', {}, 'gives rights'],
    ['v1', 'PersistentVolume', {}, 'has no namespace'],
    ['apps/v1', 'StatefulSet', {}, 'makes pods'],
    ['example.com/v1', 'Widget', { spec: { a: [{ containers: [] }] } }, 'describes pods'],
    ['argoproj.io/v1alpha1', 'Application', {}, 'can bring anything'],
    ['kueue.x-k8s.io/v1beta2', 'Workload', {}, 'run a task twice'],
    ['kueue.x-k8s.io/v1beta2', 'LocalQueue', { metadata: { name: 'default' } }, 'not the LocalQueue of'],
    ['v1', 'Endpoints', {}, "another caller's pod"],
    ['v1', 'Service', { spec: { externalIPs: ['203.0.113.1'] } }, 'externalIPs'],
    ['v1', 'Service', { metadata: { name: 'kubernetes' } }, "name is one of Paddock's"],
    ['v1', 'ConfigMap', { metadata: { name: 'proxy-a-0123456789' } }, "name is one of Paddock's"],
    ['v1', 'ConfigMap', { metadata: { namespace: 'kube-system' } }, 'is for the namespace kube-system'],
    ['v1', 'ConfigMap', { metadata: { labels: { 'paddock.dev/run': 'a' } } }, 'label paddock.dev/run'],
    ['v1', 'ConfigMap', { metadata: { annotations: { 'argocd.argoproj.io/hook': 'Sync' } } }, 'how Argo CD applies'],
    ['v1', 'Secret', { stringData: { a: 'b' } }, "a secret's value"],
    ['v1', '*', {}, 'it permits *'],
  ])('of the kind %s %s with %j breaks a guarantee', (apiVersion, kind, fields, witness) => {
    expect(verified(withObject(apiVersion, kind, fields)).broken).toContainEqual(expect.stringContaining(witness));
  });
});

test.each([
  ['objects', 'ExternalSecret'],
  ['shared', 'CronJob'],
])('the project of %s must admit a %s that is in use', (name, kind) => {
  const drop = ({ spec }) => {
    spec.namespaceResourceWhitelist = spec.namespaceResourceWhitelist.filter((each) => each.kind !== kind);
  };
  expectBroken(edited('AppProject', name, drop), /^delivery: .* does not (admit its kind|permit CronJob)/);
});

test.each([
  ['AppProject', 'objects', /AppProject.* is missing/],
  ['ApplicationSet', 'objects', /ApplicationSet.* is missing/],
  ['LocalQueue', 'research', /LocalQueue .* is missing/],
])('the %s %s may not be missing', (kind, name, witness) => {
  expectBroken(
    edited(kind, name, () => 'remove'),
    witness,
  );
});

test.each([
  ['a field that no patch may set', 'hostNetwork: true'],
  ["the account's token", 'topologySpreadConstraints: [{ serviceAccountToken: {} }]'],
])('a recorded patch with %s is not taken off the pods', (_title, line) => {
  const record = ({ metadata: { annotations } }) => {
    const key = 'paddock.dev/run-settings';
    annotations[key] = annotations[key].replace('    podPatch:\n', `$&      ${line}\n`);
  };
  expectBroken(edited('Namespace', 'system', record), /cannot be read/);
});

test.each(['platform', `callers/${ANA}`, `shared/${ANA}`, `objects/${ANA}`, `runs/${ANA}/build`])(
  'in %s, the items of any object are judged in its place, as Argo CD applies them',
  (folder) => {
    const configMap = (namespace) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'x', namespace } });
    const wrapper = { ...configMap(ANA), items: [{ items: [configMap('paddock-0123456789abcdef')] }] };
    const { broken } = guaranteesJson(
      verify(readOutput([...usualTree(), fileOf(`${folder}/x.yaml`, JSON.stringify(wrapper))], 'dist')),
    );
    expect(broken[0].witness).toMatch(/is for the namespace|does not belong/);
  },
);

test('an own object may have a key containers that lists none', () => {
  const tree = edited('ExternalSecret', 'token', ({ spec }) => void (spec.containers = 'web,db'));
  expect(verified(tree).broken).toEqual([]);
});
