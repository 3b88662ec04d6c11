// The review must read a manifest as kubectl and the API server do, or it proves things of another policy.
import { expect, test } from 'vitest';
import { labelsOf, readManifests } from '../../../src/manifests/manifest.js';
import { nameRefusal, readPolicies } from '../../../src/review/network/policy.js';
import { fileOf } from '../../review/support/manifests.js';
import { tryKubectl } from '../support/kubectl.js';

const to = (peer) => `egress: [{to: [${peer}]}]`;
const ports = (port) => `egress: [{ports: [${port}]}]`;

test.each([
  'egress: []',
  'egress: [null]',
  'egress: [{}]\npolicyTypes: []',
  'egress: [{}]\npolicyTypes: [Ingress]',
  'ingress: [{_from: [{podSelector: {}}]}]',
  'Egress: [{}]',
  'policyTypes: [egress]',
  'policyTypes: [Ingress, Egress, Egress]',
  'podSelector: null',
  'podSelector: {matchLabels: {a: on}}',
  'podSelector: {matchLabels: {a: 1_0}}',
  'podSelector: {matchLabels: {a: 2027-01-31}}',
  'podSelector: {matchLabels: {a: "", example.com/b: c}}',
  'podSelector: {matchLabels: {a: null}}',
  'podSelector: {matchExpressions: [{key: a, operator: In, values: [null]}]}',
  'podSelector: {matchLabels: {a: "b c"}}',
  'podSelector: {matchLabels: {Example.com/a: b}}',
  'podSelector: {matchExpressions: [{key: a, operator: In, values: []}]}',
  'podSelector: {matchExpressions: [{key: a, operator: Exists, values: [b]}]}',
  'podSelector: {matchExpressions: [{key: a, operator: Exists, values: []}]}',
  'podSelector: {<<: [{matchLabels: {a: b}}, {matchLabels: {a: c}}]}',
  'podSelector: {<<: {matchLabels: {a: b}}, matchLabels: {a: c}}',
  to('{}'),
  to('null'),
  to('{podSelector: {}, namespaceSelector: null}'),
  to('{podSelector: {}, ipBlock: {cidr: 10.0.0.0/8}}'),
  to('{ipBlock: {cidr: 10.0.0.1}}'),
  to('{ipBlock: {cidr: 10.0.0.0/8, except: [10.0.0.0/8]}}'),
  to('{ipBlock: {cidr: 10.0.0.0/8, except: [11.0.0.0/16]}}'),
  to('{ipBlock: {cidr: "::/0", except: [10.0.0.0/8]}}'),
  to('{ipBlock: {cidr: "::/0", except: ["::ffff:10.0.0.0/104"]}}'),
  ports('null'),
  ports('{port: 0443}'),
  ports('{port: 0x50, endPort: 1e3}'),
  ports('{port: 0}'),
  ports('{port: "80"}'),
  ports('{port: web, protocol: SCTP}'),
  ports('{port: web, endPort: 90}'),
  ports('{port: 90, endPort: 80}'),
  ports('{endPort: 80}'),
  ports('{protocol: tcp}'),
])('the review reads %j as the API server does', (spec) => {
  const head =
    'apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: read, namespace: default}\nspec:\n';
  const text = head + spec.replace(/^/gm, '  ');
  const read = (content) => readPolicies(readManifests([fileOf('policy.yaml', content)]))[0];
  const { pods, rules, refusal } = read(text);
  const { status, stdout, stderr } = tryKubectl(
    ['create', '--dry-run=server', '--validate=false', '-o', 'json', '-f', '-'],
    text,
  );

  expect(refusal === undefined, `${refusal} / ${stderr}`).toBe(status === 0);
  if (status !== 0) return;
  const stored = read(stdout);
  expect({ pods, rules }).toEqual({ pods: stored.pods, rules: stored.rules });
  expect(Object.keys(rules).sort()).toEqual(
    JSON.parse(stdout)
      .spec.policyTypes.map((type) => type.toLowerCase())
      .sort(),
  );
});

test.each([
  'name: a.b-c',
  'name: Web',
  'name: a_b',
  'name: a-',
  'name: 7',
  `name: ${'a'.repeat(254)}`,
  'generateName: web-',
  'name: web, labels: {a: null}',
  '',
])('the review reads the metadata {%s} as the API server does', (metadata) => {
  const text = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {${metadata}}, spec: {}}`;
  const read = (content) => readManifests([fileOf('policy.yaml', content)])[0];
  const { status, stdout, stderr } = tryKubectl(['create', '--dry-run=server', '-o', 'json', '-f', '-'], text);
  expect(nameRefusal(read(text)) === undefined, stderr).toBe(status === 0);
  if (status === 0) expect(labelsOf(read(text))).toEqual(labelsOf(read(stdout)));
});
