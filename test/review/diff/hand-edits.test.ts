import { expect, test } from 'vitest';
import { add, binding, edit, extraPolicy, fence, NETWORK, own, shared, squid } from '../support/hand-edits.js';
import { ANA, BOB } from '../support/repository.js';
import { changesAfter } from '../support/review.js';

const ana = (settings) => (repo) => repo.setCaller('ana', settings);

test.each([
  [
    'a range split in two',
    fence('egress', (spec) =>
      spec.egress[2].to.splice(0, 1, { ipBlock: { cidr: '4.0.0.0/6' } }, { ipBlock: { cidr: '0.0.0.0/6' } }),
    ),
  ],
  [
    'a rule split by protocol',
    fence(
      'ingress',
      (spec) =>
        (spec.ingress = ['TCP', 'UDP', 'SCTP'].map((protocol) => ({ ...spec.ingress[0], ports: [{ protocol }] }))),
    ),
  ],
  [
    'a label as an expression',
    fence(
      'proxy-ingress',
      (spec) => (spec.podSelector = { matchExpressions: [{ key: NETWORK, operator: 'In', values: ['proxy'] }] }),
    ),
  ],
  [
    '4000m for 4, and bytes for 8Gi',
    own('ResourceQuota', '^acme$', ({ spec }) =>
      Object.assign(spec.hard, { 'requests.cpu': '4000m', 'requests.memory': 8 * 2 ** 30 }),
    ),
  ],
  [
    '120m for 2h',
    own('Namespace', '', ({ metadata }) => (metadata.annotations['fence.example.org/max-pending'] = '120m')),
  ],
  ['rules of a role in another order', edit('platform', 'ClusterRole', 'acme-view', ({ rules }) => rules.reverse())],
  ['a renamed entry of access', ana({ access: { me: { user: 'ana@example.com', role: 'view' } } })],
  ['an exception for what is not denied', (repo) => repo.setCaller('bob', { allowedEgress: ['203.0.113.0/24'] })],
  [
    'a renamed file',
    (repo) =>
      repo.write({
        [`dist/callers/${ANA}/q.yml`]: repo.read(`dist/callers/${ANA}/quotas.yaml`),
        [`dist/callers/${ANA}/quotas.yaml`]: null,
      }),
  ],
  [
    'CRLF and byte-order marks',
    (repo) =>
      repo.write(
        Object.fromEntries(
          Object.entries(repo.files()).map(([path, text]) => [
            `dist/${path}`,
            `\ufeff${text.replaceAll('\n', '\r\n')}`,
          ]),
        ),
      ),
  ],
])('%s is no change', (_name, change) => {
  expect(changesAfter(change)).toEqual([]);
});

test.each([
  [
    'a broken guarantee',
    own('NetworkPolicy', 'fail-closed', () => 'remove'),
    /^widen security \[ana\] breaks the guarantee "A limited task/,
  ],
  [
    'a lost backstop',
    own('NetworkPolicy', 'fail-closed', () => 'remove'),
    /^widen network \[ana\] .*can now reach 0.0.0.0\/0, ::\/0 on all ports/,
  ],
  [
    'a policy for some pods',
    extraPolicy({ podSelector: { matchLabels: { debug: 'all' } }, egress: [{}] }),
    /^widen network \[ana\] some pods, such as one with debug=all, can now reach 10.0.0.0\/8/,
  ],
  [
    'a host in a proxy',
    squid('acl port_8443', 'acl hosts_8443 dstdom_regex -n -i ^evil\\.test$$\nacl port_8443'),
    /^widen network \[ana\] allow lists gain evil.test:8443$/,
  ],
  [
    "a proxy's setting",
    squid('cache deny all', 'cache allow all'),
    /^widen network \[ana\] Not interpreted.*cache allow all/,
  ],
  [
    'a wider ClusterRole',
    edit('platform', 'ClusterRole', 'acme-view', ({ rules }) => rules[0].resources.push('secrets')),
    /^widen platform \[ana\] ClusterRole acme-view gains get\/list\/watch on secrets$/,
  ],
  [
    'a ClusterRoleBinding',
    add('platform/x.yaml', binding(undefined, 'x', 'admin', { kind: 'User', name: 'eve' })),
    /^widen platform \[\] User eve gains the role admin in the whole cluster/,
  ],
  [
    'a wider project',
    edit('argocd', 'AppProject', 'runs', ({ spec }) => spec.namespaceResourceWhitelist.push({ kind: 'Secret' })),
    /^widen platform \[\] in AppProject acme-runs, namespaceResourceWhitelist gains {kind:Secret}/,
  ],
  [
    'a narrower project',
    edit('argocd', 'AppProject', 'runs', ({ spec }) => spec.namespaceResourceWhitelist.pop()),
    /^narrow platform \[\] in AppProject acme-runs, .* loses .*Job/,
  ],
  [
    'a Job that is replaced at each sync',
    edit(
      `runs/${BOB}`,
      'Job',
      '',
      ({ metadata }) => (metadata.annotations['argocd.argoproj.io/sync-options'] = 'Force=true,Replace=true'),
    ),
    /^rerun run \[bob\]/,
  ],
  [
    'a Job that deletes itself',
    edit(`runs/${BOB}`, 'Job', '', ({ spec }) => (spec.ttlSecondsAfterFinished = 1)),
    /^widen run \[bob\] Not interpreted.*ttlSecondsAfterFinished is set to 1/,
  ],
  [
    "a quota's scope",
    own('ResourceQuota', '^acme$', ({ spec }) => (spec.scopes = ['BestEffort'])),
    /^widen quota \[ana\] Not interpreted.*spec.scopes is set/,
  ],
  [
    'a quota that is no quantity',
    own('ResourceQuota', '^acme$', ({ spec }) => (spec.hard['requests.cpu'] = 'few')),
    /^widen quota \[ana\] Not interpreted/,
  ],
  [
    'more ports to a proxy',
    shared('NetworkPolicy', ({ spec }) => delete spec.egress[0].ports),
    /^widen network \[ana\] some pods.* can now reach pods with .*proxy-docs/,
  ],
  [
    'a proxy without its Service',
    shared('Service', () => 'remove'),
    /^neutral network \[ana\] proxies are removed: proxy-docs/,
  ],
  [
    'a removed quota',
    own('ResourceQuota', 'running', () => 'remove'),
    /^widen quota \[ana\] maxRunningTasks is removed/,
  ],
  [
    'a label of the namespace',
    own('Namespace', '', ({ metadata }) => (metadata.labels.mesh = 'on')),
    /^widen caller \[ana\] Not interpreted.*namespaceLabels.mesh is set to on/,
  ],
  [
    'a file that is no manifest',
    add(`callers/${ANA}/x.jsonnet`, '{}'),
    /^widen platform \[ana\] Not interpreted.*x.jsonnet/,
  ],
  [
    'a document that is no object',
    add('platform/x.yaml', '- 1'),
    /^widen platform \[\] Not interpreted.*without a kind is added/,
  ],
])('a hand edit is reported: %s', (_name, change, entry) => {
  expect(changesAfter(change)).toContainEqual(expect.stringMatching(entry));
});

test("a Secret's value is never shown", () => {
  const secret = (token) =>
    add(`callers/${ANA}/x.yaml`, {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 's', namespace: ANA },
      stringData: { token },
    });
  const changes = changesAfter(secret('hunter3'), secret('hunter2'));
  expect(changes).toEqual([
    `widen security [ana] Not interpreted, so read it yourself: Secret s changes: callers/${ANA}/x.yaml`,
  ]);
});
