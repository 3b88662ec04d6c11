// The judgement of a cluster's objects. That they are read as a real cluster has them is a cluster test.
import { expect, test } from 'vitest';
import { readOutput } from '../../../src/manifests/output.js';
import { guaranteesJson } from '../../../src/review/report/guarantees.js';
import { verifyLive } from '../../../src/review/verify/live.js';
import { binding, block } from '../support/hand-edits.js';
import { ANA, BOB, installation } from '../support/repository.js';
import { sideOf } from '../support/review.js';

const RBAC = 'rbac.authorization.k8s.io/v1';
const role = (name, rule) => ({ apiVersion: RBAC, kind: 'ClusterRole', metadata: { name }, rules: [rule] });
const group = (name) => ({ kind: 'Group', name });
const [EVE, USER_ANA] = ['eve', 'ana@example.com'].map((name) => ({ kind: 'User', name }));
const SECRETS = { apiGroups: [''], resources: ['secrets'], verbs: ['get'] };

function defaultBinding(name, subject) {
  const metadata = { name, labels: { 'kubernetes.io/bootstrapping': 'rbac-defaults' } };
  return { ...binding(undefined, name, name, subject), metadata };
}

/** `change` gets the objects of a cluster that is as git says, and a way to find one. */
function live(change, tree = (files) => files) {
  const repo = installation();
  const objects = [
    ...['callers', 'shared'].flatMap((folder) => repo.objects(`dist/${folder}`)),
    ...repo.objects('dist/platform'),
    role('cluster-admin', { apiGroups: ['*'], resources: ['*'], verbs: ['*'] }),
    role('system:discovery', { nonResourceURLs: ['/api', '/version'], verbs: ['get'] }),
    defaultBinding('cluster-admin', group('system:masters')),
    defaultBinding('system:discovery', group('system:authenticated')),
  ];
  const find = (kind, name) =>
    objects.find((each) => each.kind === kind && each.metadata.name === name && each.metadata.namespace !== BOB);
  change(objects, find);
  const { broken, exceptions } = guaranteesJson(verifyLive(readOutput(tree(sideOf(repo).tree), 'dist'), objects));
  return {
    broken: broken.map(({ guarantee, caller, witness }) => `${guarantee} ${caller}: ${witness}`),
    exceptions: exceptions.map(({ setting, summary }) => `${setting}: ${summary}`),
  };
}

const plant = (object) => (objects) => objects.push(object);
const admin = (namespace, subject) => plant(binding(namespace, 'x', 'cluster-admin', subject));

test('a cluster that is as git says has nothing to report', () => {
  expect(live(() => {})).toEqual({ broken: [], exceptions: [] });
});

test.each([
  [
    'a rule that names a setting which git lacks',
    (_objects, find) => {
      const { metadata, spec } = find('NetworkPolicy', 'acme-egress');
      metadata.annotations['fence.example.org/rules'] += ',allowedEgress:db';
      spec.egress.push({ to: [block('10.1.0.0/16')] });
    },
    /^named-traffic ana: an open pod reaches 10.1.0.0/,
  ],
  [
    'a private range that is no longer denied',
    (_objects, find) => find('NetworkPolicy', 'acme-egress').spec.egress[2].to.push(block('10.0.0.0/8')),
    /^named-traffic ana: an open pod reaches 10\./,
  ],
  [
    'a deleted policy',
    (objects, find) => objects.splice(objects.indexOf(find('NetworkPolicy', 'acme-ingress')), 1),
    /^callers-apart ana/,
  ],
  [
    'a namespace that lost its level',
    (_objects, find) => delete find('Namespace', ANA).metadata.labels['pod-security.kubernetes.io/enforce'],
    /^pod-security ana/,
  ],
  [
    'a namespace that is missing',
    (objects, find) => objects.splice(objects.indexOf(find('Namespace', BOB)), 1),
    /^delivery bob: its namespace is not on the cluster/,
  ],
  [
    'a cluster-wide policy that is not modelled',
    plant({ apiVersion: 'cilium.io/v2', kind: 'CiliumClusterwideNetworkPolicy', metadata: { name: 'x' } }),
    /^delivery .*cilium.io\/v2.*not modelled/,
  ],
  [
    "more in one of Paddock's roles",
    (_objects, find) => find('ClusterRole', 'acme-view').rules.push(SECRETS),
    /get on secrets/,
  ],
  [
    'more in a default role that everyone has',
    (_objects, find) => find('ClusterRole', 'system:discovery').rules.push(SECRETS),
    /^rights .*every caller's pods can get on secrets$/,
  ],
  [
    'everyone in a default binding',
    (_objects, find) => find('ClusterRoleBinding', 'cluster-admin').subjects.push(group('system:serviceaccounts')),
    /^rights .*Group system:serviceaccounts has the ClusterRole cluster-admin/,
  ],
  [
    "a second subject in one of git's bindings",
    (_objects, find) => find('ClusterRoleBinding', 'acme-pruner-namespaces').subjects.push(EVE),
    /^rights .*User eve/,
  ],
  ["a binding in a caller's namespace", admin(ANA, EVE), /^rights ana: User eve .*git lacks that/],
  ['a binding in the system namespace', admin('acme-system', EVE), /^rights .*User eve/],
  ["a caller's accounts with rights elsewhere", admin('shop', group(`system:serviceaccounts:${BOB}`)), /^rights bob/],
  ["a caller's user with rights everywhere", admin(undefined, USER_ANA), /^rights ana: .*the whole cluster/],
  ["a caller's user with rights over Argo CD", admin('argocd', USER_ANA), /^rights ana: .* in argocd/],
  [
    'more for the pruner',
    admin('shop', { kind: 'ServiceAccount', namespace: 'acme-system', name: 'acme-pruner' }),
    /^rights .*acme-pruner has the ClusterRole cluster-admin in shop/,
  ],
])('verify --live catches %s', (_name, change, witness) => {
  expect(live(change).broken).toContainEqual(expect.stringMatching(witness));
});

test.each([
  [
    "a caller's user with rights in a namespace of no caller",
    admin('shop', USER_ANA),
    /^cluster: User ana@.* in shop \(/,
  ],
  ['an administrator', admin(undefined, EVE), /^cluster: User eve .*can alter any fence \(ClusterRoleBinding x /],
  [
    'an administrator in a default binding',
    (_objects, find) => find('ClusterRoleBinding', 'cluster-admin').subjects.push(EVE),
    /^cluster: User eve/,
  ],
])('%s is an exception', (_name, change, summary) => {
  expect(live(change)).toEqual({ broken: [], exceptions: [expect.stringMatching(summary)] });
});

test('the namespace of a caller that has left git is proved too', () => {
  const withoutBob = (files) => files.filter(({ path }) => !path.includes(BOB));
  const unfenced = (objects) => {
    const index = objects.findIndex(({ metadata }) => metadata.namespace === BOB && metadata.name === 'acme-ingress');
    objects.splice(index, 1);
  };
  expect(live(() => {}, withoutBob).broken).toEqual([]);
  expect(live(unfenced, withoutBob).broken).toEqual([expect.stringMatching(/^callers-apart bob/)]);
});

test('a cluster without the installation is an error, and never a pass', () => {
  expect(() => live((objects) => objects.splice(0))).toThrow('the cluster has no namespace acme-system');
});

test('--context without --live is refused, since no cluster would be asked', () => {
  expect(installation().paddock('verify', '--context', 'production')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('add --live'),
  });
});
