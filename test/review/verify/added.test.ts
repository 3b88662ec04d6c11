// What a program adds to the output, or patches in it, through the library.
import { describe, expect, test } from 'vitest';
import { edit, own, shared } from '../support/hand-edits.js';
import { ANA, BOB, installation } from '../support/repository.js';
import { brokenAfter, verified } from '../support/review.js';

const FOLDERS = { callers: `callers/${ANA}`, shared: `shared/${ANA}`, runs: `runs/${ANA}/docs`, platform: 'platform' };

const object = (apiVersion, kind, fields = {}) => ({ apiVersion, kind, ...fields });
const NOTE = object('v1', 'ConfigMap', { data: { text: 'hello' } });

function adding(part, { metadata, ...fields }, { admitted = true } = {}) {
  const namespace = part === 'platform' ? 'acme-system' : ANA;
  const entry = { group: fields.apiVersion.replace(/\/?v\w+$/, ''), kind: fields.kind };
  return (repo) => {
    repo.write({
      [`dist/${FOLDERS[part]}/own.yaml`]: { ...fields, metadata: { name: 'own', namespace, ...metadata } },
    });
    if (admitted) repo.edit('argocd', 'AppProject', part, ({ spec }) => spec.namespaceResourceWhitelist.push(entry));
  };
}

test.each([
  ...Object.keys(FOLDERS).map((part) => [`the ConfigMap own is added to ${part}/`, part, NOTE]),
  ['the Secret own is added to callers/', 'callers', object('v1', 'Secret')],
  ['the PodDisruptionBudget.policy own is added to runs/', 'runs', object('policy/v1', 'PodDisruptionBudget')],
  [
    'the PodMonitor.monitoring.coreos.com own is added to callers/; what its controller does is not verified',
    'callers',
    object('monitoring.coreos.com/v1', 'PodMonitor', { spec: { selector: {} } }),
  ],
])('an exception says that %s', (summary, part, added) => {
  const repo = installation();
  adding(part, added)(repo);
  expect(verified(repo)).toMatchObject({
    broken: [],
    exceptions: [{ guarantee: 'delivery', setting: 'library', summary, callers: part === 'platform' ? [] : ['ana'] }],
  });
});

test.each([
  ['a workload that describes no pod', object('apps/v1', 'StatefulSet')],
  [
    'a custom workload',
    object('apps.kruise.io/v1alpha1', 'CloneSet', { spec: { template: { spec: { containers: [] } } } }),
  ],
  ["a plugin's policy", object('cilium.io/v2', 'CiliumNetworkPolicy')],
  ['a role', object('rbac.authorization.k8s.io/v1', 'Role')],
  ['a Service', object('v1', 'Service')],
  ['an Ingress', object('networking.k8s.io/v1', 'Ingress')],
  ['a custom route', object('route.openshift.io/v1', 'Route')],
  ['a Secret with data', object('v1', 'Secret', { stringData: { key: 'value' } })],
  ["a Secret that gets an account's token", object('v1', 'Secret', { type: 'kubernetes.io/service-account-token' })],
  ['an Application', object('argoproj.io/v1alpha1', 'Application')],
  ['a cluster-wide kind', object('scheduling.k8s.io/v1', 'PriorityClass')],
  ["an object in another caller's namespace", { ...NOTE, metadata: { namespace: BOB } }],
  ["a ConfigMap in a proxy's place", { ...NOTE, metadata: { name: 'proxy-docs-example-com-0123456789' } }],
  ['a hook', { ...NOTE, metadata: { annotations: { 'argocd.argoproj.io/hook': 'PreSync' } } }],
])('%s fails, though the project admits it', (_name, added) => {
  expect(brokenAfter(adding('callers', added))).toContainEqual(expect.stringMatching(/^delivery: .*own\.yaml/));
});

test("a ConfigMap in Argo CD's namespace fails", () => {
  const settings = { ...NOTE, metadata: { name: 'argocd-cm', namespace: 'argocd' } };
  expect(brokenAfter(adding('platform', settings))).toEqual([expect.stringContaining('is for the namespace argocd')]);
});

test('an object that its project does not admit fails', () => {
  expect(brokenAfter(adding('callers', NOTE, { admitted: false }))).toEqual([
    expect.stringContaining('does not admit its kind'),
  ]);
});

test('a proxy cannot take its configuration from an added ConfigMap', () => {
  const broken = brokenAfter((repo) => {
    adding('shared', NOTE)(repo);
    shared('Deployment', ({ metadata, spec: { template } }) => {
      metadata.name = template.metadata.labels['fence.example.org/proxy'] = 'own';
      template.spec.volumes[0].configMap.name = 'own';
    })(repo);
  });
  expect(broken).toContainEqual(expect.stringMatching(/^proxies: its pods do not just run Squid/));
});

test('a patched Job and extra labels pass', () => {
  const label = ({ metadata }) => (metadata.labels.team = 'shop');
  const changes = [
    edit(`runs/${ANA}`, 'Job', '', ({ spec }) => (spec.template.spec.priorityClassName = 'low')),
    edit(`runs/${ANA}`, 'Job', '', ({ spec }) => label(spec.template)),
    edit('argocd', 'ApplicationSet', '', label),
    own('Namespace', '', label),
    own('NetworkPolicy', '', label),
    shared('Deployment', label),
  ];
  expect(brokenAfter((repo) => changes.forEach((change) => change(repo)))).toEqual([]);
});

const classIn =
  (kind, apiVersion, entryName = 'own') =>
  (repo) => {
    repo.write({ 'dist/platform/own.yaml': { apiVersion, kind, metadata: { name: 'own' } } });
    const entry = { group: apiVersion.replace(/\/?v1$/, ''), kind, name: entryName };
    repo.edit('argocd', 'AppProject', 'platform', ({ spec }) => spec.clusterResourceWhitelist.push(entry));
  };

test.each([
  ['PriorityClass', 'scheduling.k8s.io'],
  ['StorageClass', 'storage.k8s.io'],
  ['RuntimeClass', 'node.k8s.io'],
])('a %s in the platform is a named exception', (kind, group) => {
  const repo = installation();
  classIn(kind, `${group}/v1`)(repo);
  expect(verified(repo)).toMatchObject({
    broken: [],
    exceptions: [{ setting: 'library', summary: `the ${kind}.${group} own is added to platform/` }],
  });
});

test.each([
  ['a webhook', classIn('MutatingWebhookConfiguration', 'admissionregistration.k8s.io/v1'), 'does not belong'],
  ['a PersistentVolume', classIn('PersistentVolume', 'v1'), 'does not belong'],
  ['a project that admits every PriorityClass', classIn('PriorityClass', 'scheduling.k8s.io/v1', '*'), 'exactly one'],
  [
    'a PriorityClass that the project does not name',
    classIn('PriorityClass', 'scheduling.k8s.io/v1', 'x'),
    'not admit',
  ],
])('%s in the platform fails', (_name, change, witness) => {
  expect(brokenAfter(change)).toContainEqual(expect.stringContaining(witness));
});

/** `change` gets its pod template and its spec. */
function workload(kind, change = () => {}) {
  const template = {
    metadata: { labels: { 'fence.example.org/managed': 'true' } },
    spec: {
      serviceAccountName: 'acme-task',
      containers: [{ name: 'web', image: 'nginx:1', securityContext: { allowPrivilegeEscalation: false } }],
    },
  };
  const spec = { template };
  change(template, spec);
  return kind === 'Pod' ? object('v1', kind, template) : object('apps/v1', kind, { spec });
}

test.each([
  ['Deployment', 'callers'],
  ['Deployment', 'shared'],
  ['StatefulSet', 'shared'],
  ['DaemonSet', 'callers'],
  ['Pod', 'runs'],
])('a %s in %s/ that keeps the ceilings passes, and its missing gate is a named exception', (kind, part) => {
  const repo = installation();
  adding(part, workload(kind))(repo);
  const { broken, exceptions } = verified(repo);
  expect(broken).toEqual([]);
  expect(exceptions.map(({ summary }) => summary)).toEqual([
    expect.stringContaining(`own is added to ${part}/`),
    expect.stringContaining('own have no gate'),
  ]);
});

const labelled =
  (key, value) =>
  ({ metadata }) =>
    (metadata.labels[`fence.example.org/${key}`] = value);
const mounting =
  (volume) =>
  ({ spec }) =>
    (spec.volumes = [{ name: 'data', ...volume }]);
const claiming = (claim) => (_template, spec) => (spec.volumeClaimTemplates = [{ spec: claim }]);

describe.each([
  ['Deployment', 'shared'],
  ['StatefulSet', 'callers'],
])('an added %s in %s/', (kind, part) => {
  test.each([
    ['may gain privileges', ({ spec }) => delete spec.containers[0].securityContext],
    ["none of the caller's accounts, such as acme-task", ({ spec }) => delete spec.serviceAccountName],
    ['none of the allowedPools', ({ spec }) => (spec.tolerations = [{ operator: 'Exists' }])],
    ["a proxy's label", labelled('network', 'proxy')],
    ['reach the service db', labelled('uses-db', 'true')],
    ['label fence.example.org/service', labelled('service', 'db')],
    ['label fence.example.org/account', labelled('account', 'deploy')],
    ['the data of a service', mounting({ persistentVolumeClaim: { claimName: 'keep--db-data-0123456789' } })],
    ['maxVolumeSize', claiming({ resources: { requests: { storage: '1Pi' } } })],
    ['volumeName', claiming({ volumeName: 'of-another-caller' })],
    ["Paddock's script", ({ spec }) => (spec.initContainers = [{ name: 'gate', image: 'nginx:1' }])],
  ])('fails with "%s"', (witness, change) => {
    expect(brokenAfter(adding(part, workload(kind, change)))).toContainEqual(expect.stringContaining(witness));
  });
});

test("an added workload is held to its caller's own ceilings", () => {
  const broken = brokenAfter((repo) => {
    repo.setCaller('ana', {
      allowedImages: ['docker.io/library/busybox*'],
      allowedSecrets: [],
      maxNetwork: { allow: ['*.example.com:443', 'docs.example.com:8443', 'registry.example.com'] },
    });
    adding('callers', workload('Deployment', mounting({ secret: { secretName: 'admin' } })))(repo);
  });
  expect(broken).toEqual(['maxNetwork', 'allowedImages', 'allowedSecrets'].map((key) => expect.stringContaining(key)));
});

test("a workload in the platform passes, unless it has the pruner's account or the canary's label", () => {
  const broken = (change) => brokenAfter(adding('platform', workload('StatefulSet', change)));
  expect(broken()).toEqual([]);
  expect(broken(({ spec }) => (spec.serviceAccountName = 'acme-pruner'))).toContainEqual(
    expect.stringContaining('it is not the pruner'),
  );
  expect(broken(labelled('component', 'canary'))).toEqual([expect.stringContaining("the canary's label")]);
});
