import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readManifests } from '../../../src/manifests/manifest.js';
import { workspace } from '../../support/workspace.js';
import { add, edit, own, shared } from '../support/hand-edits.js';
import { policy } from '../support/manifests.js';
import { ANA, installation, task } from '../support/repository.js';
import { brokenAfter, sideOf, verified } from '../support/review.js';

const annotate = (key, value) =>
  own('NetworkPolicy', 'acme-egress', ({ metadata }) => (metadata.annotations[key] = value));
const set = (name, change) => edit('argocd', 'ApplicationSet', `acme-${name}`, ({ spec }) => change(spec));
const project = (name, change) => edit('argocd', 'AppProject', `acme-${name}`, ({ spec }) => change(spec));
const WATCHED = 'argocd.argoproj.io/manifest-generate-paths';
const POLICIES = `dist/callers/${ANA}/network-policies.yaml`;
const moved = (to) => (repo) => repo.write({ [`dist/callers/${ANA}/${to}`]: repo.read(POLICIES), [POLICIES]: null });

test.each([
  ['a policy that Argo CD skips', annotate('argocd.argoproj.io/hook', 'Skip'), /^delivery: argocd.argoproj.io\/hook/],
  ["a policy that is Helm's hook", annotate('helm.sh/hook', 'post-delete'), /^delivery/],
  ['a file that Argo CD skips', annotate('note', '+argocd:skip-file-rendering'), /^delivery: Argo CD skips/],
  ['a policy after the accounts', annotate('argocd.argoproj.io/sync-wave', '1'), /^delivery: .*later sync wave/],
  [
    'a policy that leaves with its caller',
    annotate('argocd.argoproj.io/sync-options', undefined),
    /^delivery: it lacks Delete=false/,
  ],
  ['an annotation that the API server refuses', annotate('note', 1), /^delivery: the API server refuses/],
  [
    'a policy that is collected as garbage',
    own('NetworkPolicy', '', ({ metadata }) => (metadata.ownerReferences = [])),
    /^delivery: .*ownerReferences/,
  ],
  [
    'a policy that is read as a list',
    own('NetworkPolicy', 'acme-egress', (object) => (object.items = [])),
    /^metadata/,
  ],
  [
    'a policy that is read as an empty list',
    own('NetworkPolicy', '', (object) => (object.items = null)),
    /^delivery: .*items/,
  ],
  [
    'a policy of an old version',
    own('NetworkPolicy', '', (object) => (object.apiVersion = 'networking.k8s.io/v1beta1')),
    /^callers-apart/,
  ],
  [
    'a policy given twice',
    add(`callers/${ANA}/a.yaml`, policy(ANA, 'acme-egress', { podSelector: {} })),
    /^delivery: it is also in/,
  ],
  [
    "a plugin's own policy",
    add(`callers/${ANA}/x.yaml`, { ...policy(ANA, 'x', {}), apiVersion: 'cilium.io/v2', kind: 'CiliumNetworkPolicy' }),
    /^delivery: .*not modelled.*CiliumNetworkPolicy/,
  ],
  ['policies in a subfolder', moved('more/policies.yaml'), /^metadata/],
  ['policies in a file that is not YAML by its name', moved('policies.txt'), /^metadata/],
  ['policies in a file of Kustomize', moved('kustomization.yaml'), /^delivery: .*with a tool/],
  [
    "an override of the Application's source",
    add(`callers/${ANA}/.argocd-source.yaml`, ''),
    /^delivery: .*with a tool/,
  ],
  ['Jsonnet', add(`runs/${ANA}/docs/x.jsonnet`, '{}'), /^delivery: .*with a tool/],
  [
    'a link',
    (repo) => symlinkSync('../../../config/paddock.yaml', repo.path(`dist/callers/${ANA}/x.yaml`)),
    /^delivery: .*link/,
  ],
  [
    'a Job that needs no account',
    edit(`runs/${ANA}`, 'Job', '', ({ spec }) => delete spec.template.spec.serviceAccountName),
    /^delivery: .*none of the caller's accounts/,
  ],
  [
    'a Service that takes an outside address',
    shared('Service', ({ spec }) => (spec.externalIPs = ['203.0.113.1'])),
    /^delivery: .*externalIPs/,
  ],
  [
    'a claim on a chosen volume',
    shared('PersistentVolumeClaim', ({ spec }) => (spec.volumeName = 'bobs'), ''),
    /^delivery: .*volumeName/,
  ],

  ['no bootstrap', add('bootstrap.yaml', null), /^delivery: there is no root Application/],
  [
    "no callers' ApplicationSet",
    edit('argocd', 'ApplicationSet', 'callers', () => 'remove'),
    /^delivery: .*acme-callers is missing/,
  ],
  [
    'a source that leaves the policies out',
    set('callers', ({ template }) => (template.spec.source.directory = { exclude: 'net*' })),
    /^delivery: source is/,
  ],
  [
    'another branch',
    set('runs', ({ template }) => (template.spec.source.targetRevision = 'dev')),
    /^delivery: source is/,
  ],
  ['a second generator', set('runs', ({ generators }) => generators.push({ list: {} })), /^delivery: generators/],
  ['a patch of the template', set('runs', (spec) => (spec.templatePatch = 'x')), /^delivery: .*templatePatch/],
  [
    'runs in the default project',
    set('runs', ({ template }) => (template.spec.project = 'default')),
    /^delivery: project is/,
  ],
  [
    'fences on another cluster',
    set('callers', ({ template }) => (template.spec.destination.server = 'https://other.example.com')),
    /^delivery: the destination/,
  ],
  [
    'no self-heal',
    set('callers', ({ template }) => delete template.spec.syncPolicy.automated.selfHeal),
    /^delivery: syncPolicy.automated/,
  ],
  [
    'policies that are not healed',
    set('callers', ({ template }) => (template.spec.ignoreDifferences = [{ kind: 'NetworkPolicy' }])),
    /does not undo such edits/,
  ],
  ['a project that permits any kind', project('runs', (spec) => delete spec.namespaceResourceWhitelist), /permits all/],
  [
    'a project that lets runs bring policies',
    project('runs', (spec) =>
      spec.namespaceResourceWhitelist.push({ group: 'networking.k8s.io', kind: 'NetworkPolicy' }),
    ),
    /permits NetworkPolicy/,
  ],
  [
    'a project for any namespace',
    project('runs', (spec) => (spec.destinations[0].namespace = 'acme-*')),
    /^delivery: .*destination/,
  ],
  [
    'a project that does not admit the policies',
    project('callers', (spec) => {
      spec.namespaceResourceWhitelist = spec.namespaceResourceWhitelist.filter(({ kind }) => kind !== 'NetworkPolicy');
    }),
    /^delivery: it does not permit NetworkPolicy/,
  ],
  [
    'a project that admits every kind of a group',
    project('runs', (spec) => spec.namespaceResourceWhitelist.push({ group: 'example.com', kind: '*' })),
    /permits \*.example.com/,
  ],
  [
    'a project for any ClusterRole',
    project('platform', (spec) => delete spec.clusterResourceWhitelist.find(({ kind }) => kind === 'ClusterRole').name),
    /^delivery: the name of a ClusterRole/,
  ],
  [
    "one name for all callers' Applications",
    set('callers', ({ template }) => (template.metadata.name = 'acme-caller')),
    /^delivery: template.metadata.name/,
  ],
  [
    'Applications for another namespace',
    set('callers', ({ template }) => (template.spec.destination.namespace = 'default')),
    /^delivery: the destination/,
  ],
  [
    'an ApplicationSet in another namespace',
    edit('argocd', 'ApplicationSet', 'callers', ({ metadata }) => (metadata.namespace = 'default')),
    /^delivery: .*acme-callers is missing/,
  ],
  [
    'Applications that watch no file of theirs',
    set('callers', ({ template }) => (template.metadata.annotations[WATCHED] = '/nowhere')),
    /^delivery: .*nowhere/,
  ],
  [
    'a platform that watches no file of its own',
    edit('argocd', 'Application', 'platform', ({ metadata }) => (metadata.annotations[WATCHED] = '/nowhere')),
    /^delivery: .*nowhere/,
  ],
  ...['Replace=true', 'Force=true'].map((option) => [
    `runs that are synced with ${option}`,
    set('runs', ({ template }) => template.spec.syncPolicy.syncOptions.push(option)),
    new RegExp(`^delivery: ${option}`),
  ]),
  [
    'a Job of which nothing is healed',
    set('runs', ({ template }) => template.spec.ignoreDifferences[0].jsonPointers.push('/metadata')),
    /does not undo such edits/,
  ],
  [
    'one more Application',
    add('argocd/x.yaml', {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name: 'x', namespace: 'argocd' },
    }),
    /not one of Paddock's/,
  ],
])('verify catches %s', (_name, change, witness) => {
  expect(brokenAfter(change)).toContainEqual(expect.stringMatching(witness));
});

test('verify needs no config, and takes a CRLF checkout with byte-order marks', () => {
  const files = Object.entries(installation().files()).map(([path, text]) => [
    `out/${path}`,
    `\ufeff${text.replaceAll('\n', '\r\n')}`,
  ]);
  const { status, stdout } = workspace(Object.fromEntries(files)).paddock('verify', 'out');
  expect({ status, verdict: stdout.split('\n').at(-2) }).toEqual({ status: 0, verdict: 'All 11 guarantees hold' });
});

test('the guarantees hold with other names, another cluster and an upstream proxy', () => {
  const repo = installation()
    .write({ dist: null })
    .configure('paddock.yaml', (config) => {
      Object.assign(config, {
        name: 'a--view',
        namespacePrefix: 'x',
        upstreamProxy: { url: 'http://proxy.example.com:8080', noProxy: ['corp.example.com', '10.9.0.0/16'] },
      });
      Object.assign(config.argocd, {
        namePrefix: 'eu',
        namespace: 'gitops',
        path: 'clusters/eu',
        destination: { name: 'eu' },
      });
      Object.assign(config.defaults, {
        extraDeniedEgress: ['::/0'],
        allowedEgress: { corp: { cidr: '10.9.0.0/16', ports: [443] } },
      });
    });
  expect(repo.paddock('verify')).toMatchObject({ status: 0 });
});

test.each([
  ['unparsable YAML', add(`callers/${ANA}/x.yaml`, 'a: 1\n b: 2'), `dist/callers/${ANA}/x.yaml:1:4 is not valid YAML`],
  [
    'a folder of something else',
    (repo) => repo.write({ dist: null }).write({ 'dist/x.yaml': 'a: 1' }),
    'is not the output of paddock synth',
  ],
])('%s is bad input, and never a pass', (_name, change, message) => {
  const repo = installation();
  change(repo);
  expect(repo.paddock('verify')).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test('any text in a config comes back from the manifests as it was', () => {
  const texts = [
    'a\n---\nb: 1\n...\n',
    'x\u0085y\u2028z\r',
    '&a *a <<',
    'on',
    '0443',
    `\n  namespace: ${ANA}\n`,
    '\x7f\ufffe😀',
  ];
  const env = Object.fromEntries(texts.map((text, index) => [`V${index}`, text]));
  const repo = installation()
    .write({
      'config/runs/bob/odd.json': JSON.stringify({ tasks: { a: task({ env }) } }).replace(
        /[^ -~]/g,
        (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
      ),
    })
    .synth();
  const job = readManifests(sideOf(repo).tree).find(({ name }) => name.startsWith('odd-a'));
  const { initContainers, containers } = job.body.spec.template.spec;
  const step = [...initContainers, ...containers].find(({ name }) => name === 'step-1');
  expect(step.env.flatMap(({ name, value }) => (name in env ? [value] : []))).toEqual(texts);
  expect(verified(repo).broken).toEqual([]);
});
