import { expect, test } from 'vitest';
import { add, binding, edit, own } from '../support/hand-edits.js';
import { ANA, BOB } from '../support/repository.js';
import { brokenAfter } from '../support/review.js';

const LEVEL = 'pod-security.kubernetes.io/enforce';
const EVE = { kind: 'User', name: 'eve' };
const BOBS_ACCOUNT = { kind: 'ServiceAccount', name: 'acme-task', namespace: BOB };
const PRUNER = { kind: 'ServiceAccount', name: 'acme-pruner', namespace: 'acme-system' };
const access = (change) => own('RoleBinding', 'access-ana', change);
const role = (name, change) => edit('platform', 'ClusterRole', `^acme-${name}$`, change);
const grant = (name, apiGroups, resources, verbs) =>
  role(name, ({ rules }) => rules.push({ apiGroups, resources, verbs }));
const label = (key, value) => own('Namespace', '', ({ metadata }) => (metadata.labels[key] = value));

test.each([
  [
    'a ClusterRoleBinding in the platform',
    add('platform/x.yaml', binding(undefined, 'acme-x', 'acme-view', EVE)),
    /^rights: User eve has the ClusterRole acme-view in the whole cluster/,
  ],
  [
    "a ClusterRoleBinding in a caller's folder",
    add(`callers/${ANA}/x.yaml`, binding(undefined, 'acme-access-x-0123456789', 'acme-view', EVE)),
    /^rights: .*the whole cluster/,
  ],
  [
    "a second subject in the pruner's ClusterRoleBinding",
    edit('platform', 'ClusterRoleBinding', '', ({ subjects }) => subjects.push(EVE)),
    /^rights: User eve/,
  ],
  [
    "another role in the pruner's ClusterRoleBinding",
    edit('platform', 'ClusterRoleBinding', '', ({ roleRef }) => (roleRef.name = 'acme-pruner')),
    /^rights: .*acme-pruner in the whole cluster/,
  ],
  [
    'a binding in kube-system',
    add('platform/x.yaml', binding('kube-system', 'x', 'admin', EVE)),
    /^rights: .*admin in kube-system/,
  ],
  [
    'a binding that no setting names',
    add(`callers/${ANA}/x.yaml`, binding(ANA, 'x', 'edit', EVE)),
    /^rights: User eve has the ClusterRole edit/,
  ],
  [
    "a binding in a run's folder",
    add(`runs/${ANA}/docs/x.yaml`, binding(ANA, 'acme-access-x-0123456789', 'acme-view', EVE)),
    /^delivery: .*does not belong/,
  ],
  [
    "a binding for another caller's namespace",
    add(`callers/${BOB}/x.yaml`, binding(ANA, 'acme-access-x-0123456789', 'acme-view', EVE)),
    /^rights: User eve/,
  ],
  [
    "a server's binding with no server",
    add(`callers/${ANA}/x.yaml`, binding(ANA, 'acme-runs', 'acme-runs', EVE)),
    /^rights: User eve/,
  ],
  [
    'a swapped role',
    access(({ roleRef }) => (roleRef.name = 'cluster-admin')),
    /^rights: User ana@example.com has the ClusterRole cluster-admin/,
  ],
  ['view swapped for debug', access(({ roleRef }) => (roleRef.name = 'acme-debug')), /^rights/],
  ['a second subject', access(({ subjects }) => subjects.push(EVE)), /^rights: User eve/],
  [
    "another caller's account",
    access((object) => (object.subjects = [BOBS_ACCOUNT])),
    /^rights: .*belongs to the caller bob/,
  ],
  [
    'that account named as a user',
    access(({ subjects }) => (subjects[0].name = `system:serviceaccount:${BOB}:default`)),
    /belongs to the caller bob/,
  ],
  [
    'all accounts of another caller',
    access((object) => (object.subjects = [{ kind: 'Group', name: `system:serviceaccounts:${BOB}` }])),
    /belongs to the caller bob/,
  ],
  [
    'everyone',
    access((object) => (object.subjects = [{ kind: 'Group', name: 'system:authenticated' }])),
    /every caller's pods/,
  ],
  [
    "the pruner's rights for a person",
    own('RoleBinding', 'acme-pruner', (object) => (object.subjects = [EVE])),
    /^rights: User eve/,
  ],
  [
    'Secrets in view',
    grant('view', [''], ['secrets'], ['list']),
    /^rights: whoever holds it can list on secrets .*acme-view rules\[\d+\]/,
  ],
  ['exec in view', grant('view', [''], ['pods/exec'], ['get']), /^rights: .*pods\/exec/],
  ['labelling pods in debug', grant('debug', [''], ['pods'], ['patch']), /^rights: .*patch on pods/],
  ['deleting policies in debug', grant('debug', ['networking.k8s.io'], ['networkpolicies'], ['delete']), /^rights/],
  ['a wildcard', grant('view', ['*'], ['pods'], ['get']), /^rights/],
  ['more for the pruner in the whole cluster', grant('pruner-namespaces', [''], ['secrets'], ['get']), /^rights/],
  [
    "Secrets for the pruner in every caller's namespace",
    grant('pruner', [''], ['secrets'], ['list']),
    /^rights: .*list on secrets/,
  ],
  [
    "the pruner's binding for Secrets with no server",
    add(`callers/${ANA}/x.yaml`, binding(ANA, 'acme-pruner-secrets', 'acme-pruner-secrets', PRUNER)),
    /^rights: .*acme-pruner has the ClusterRole acme-pruner-secrets/,
  ],
  [
    'ApplicationSets that the pruner can rewrite',
    edit('platform', 'Role', '', ({ rules }) =>
      rules.push({ apiGroups: ['argoproj.io'], resources: ['applicationsets'], verbs: ['patch'] }),
    ),
    /^rights: .*patch on applicationsets.argoproj.io /,
  ],
  [
    'an aggregated role',
    role('view', (object) => (object.aggregationRule = { clusterRoleSelectors: [{}] })),
    /^delivery: .*aggregationRule/,
  ],
  [
    'a role that joins another',
    role('pruner', ({ metadata }) => (metadata.labels['rbac.authorization.k8s.io/aggregate-to-view'] = 'true')),
    /^rights: .*aggregate-to-view/,
  ],
  [
    "the pruner's account for the canary",
    edit('platform', 'Deployment', '', ({ spec }) => (spec.template.spec.serviceAccountName = 'acme-pruner')),
    /^rights: it is not the pruner/,
  ],

  ['a privileged namespace', label(LEVEL, 'privileged'), /^pod-security: the level is privileged/],
  ['no level', label(LEVEL, undefined), /^pod-security: the level is not set/],
  ['a misspelt level', label(LEVEL, 'Restricted'), /^pod-security/],
  ['an old version of the level', label(`${LEVEL}-version`, 'v1.0'), /^pod-security: .*v1.0/],
  ['no Namespace', own('Namespace', '', () => 'remove'), /^pod-security: there is no Namespace/],
  [
    'a privileged system namespace',
    edit('platform', 'Namespace', '', ({ metadata }) => delete metadata.labels[LEVEL]),
    /^pod-security/,
  ],
  [
    "another caller's Namespace",
    add(`callers/${ANA}/x.yaml`, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: BOB } }),
    /^delivery: it is not the namespace of this folder/,
  ],
])('verify catches %s', (_name, change, witness) => {
  expect(brokenAfter(change)).toContainEqual(expect.stringMatching(witness));
});
