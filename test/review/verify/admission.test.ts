import { describe, expect, test } from 'vitest';
import { readOutput } from '../../../src/manifests/output.js';
import { diff } from '../../../src/review/diff/diff.js';
import { plain } from '../../../src/review/phrase.js';
import { isBreach } from '../../../src/review/verify/findings.js';
import { verify } from '../../../src/review/verify/verify.js';
import { workspace } from '../../support/workspace.js';
import { outputOf } from '../diff/in-process.js';

const POLICIES = 'platform/admission.yaml';
const main = { argocd: { repoURL: 'https://git.example.com/a.git' }, defaults: { issuer: 'https://a.test' } };
const configWith = (more = {}, ana = {}) =>
  workspace({ 'config/paddock.yaml': { ...main, callers: { ana: { subject: 'ana', ...ana } }, ...more } });
const treeWith = (...args) => outputOf(configWith(...args).path('config'));
const edited = (tree, path, edit) =>
  tree.map((file) => (file.path.endsWith(path) ? { ...file, bytes: Buffer.from(edit(file.bytes.toString())) } : file));
const findingsOf = (tree) => verify(readOutput(tree, 'dist')).filter(({ guarantee }) => guarantee === 'admission');
const changes = (before, after) =>
  diff({ folder: 'dist', tree: before }, { folder: 'dist', tree: after }).map(
    ({ effect, text }) => `${effect} ${plain(text)}`,
  );
const without = (kind, name) => (text) =>
  text
    .split('---\n')
    .filter((each) => !(each.includes(`kind: ${kind}\n`) && each.includes(`name: ${name}\n`)))
    .join('---\n');

test.each([
  ['a policy is removed', POLICIES, without('ValidatingAdmissionPolicy', 'paddock-pods'), 'paddock-pods is missing'],
  [
    'a binding is removed',
    POLICIES,
    without('ValidatingAdmissionPolicyBinding', 'paddock-pods'),
    'paddock-pods is not bound',
  ],
  ['a binding only warns', POLICIES, (text) => text.replace('- Deny', '- Warn'), 'may refuse less'],
  [
    'a policy fails open',
    POLICIES,
    (text) => text.replace('failurePolicy: Fail', 'failurePolicy: Ignore'),
    'may refuse less',
  ],
  [
    'a policy can go with its Application',
    POLICIES,
    (text) => text.replace('Delete=false', 'Delete=true'),
    'lacks Delete=false',
  ],
  [
    'a Namespace leaves the policies',
    'namespace.yaml',
    (text) => text.replace(/.*installation: .*\n/, ''),
    'no admission policy binds it',
  ],
  [
    'a Namespace gives them a higher ceiling',
    'namespace.yaml',
    (text) => text.replace('size: 10Gi', 'size: 1Ti'),
    'admit-volume-size',
  ],
])('%s: verify is broken, and diff says widen', (_what, path, edit, witness) => {
  const before = treeWith();
  const after = edited(before, path, edit);
  expect(findingsOf(before)).toEqual([]);
  expect(findingsOf(after)).toEqual([expect.objectContaining({ witness: expect.stringContaining(witness) })]);
  expect(changes(before, after)).toContainEqual(expect.stringMatching(new RegExp(`^widen .*${witness}`)));
});

test('admission: false is an exception and a widening, and taking it back narrows', () => {
  const [on, off] = [treeWith(), treeWith({ admission: false })];
  expect(off.map(({ path }) => path)).not.toContain(POLICIES);
  expect(findingsOf(off).map((each) => isBreach(each) || each.setting)).toEqual(['admission: false']);
  expect(changes(on, off)).toEqual([expect.stringMatching(/^widen admission is set to false/)]);
  expect(changes(off, on)).toEqual([expect.stringMatching(/^narrow admission policies make the cluster refuse/)]);
});

test('the policies are the same for any number of callers, whatever their ceilings', () => {
  const textOf = (tree) => tree.find(({ path }) => path === POLICIES).bytes.toString();
  const callers = { a: { subject: 'a', allowedImages: ['ghcr.io/a/*'] }, b: { subject: 'b', maxNetwork: 'none' } };
  expect(textOf(treeWith({ callers }))).toBe(textOf(treeWith()));
});

describe("synth refuses among a caller's objects what the cluster would", () => {
  const service = { apiVersion: 'v1', kind: 'Service', spec: { type: 'LoadBalancer', ports: [{ port: 80 }] } };
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    spec: { resources: { requests: { storage: '11Gi' } } },
  };
  test.each([
    [service, 'allowedServiceTypes', ['LoadBalancer']],
    [claim, 'maxVolumeSize', '11Gi'],
  ])('%j needs %s', (object, key, value) => {
    expect(() => treeWith({}, { objects: { object } })).toThrow(key);
    const allowed = treeWith({}, { objects: { object }, [key]: value });
    expect(verify(readOutput(allowed, 'dist')).filter(isBreach)).toEqual([]);
  });
});

test("synth refuses a pool's volume that is above maxVolumeSize, as the cluster would", () => {
  const ephemeral = { volumeClaimTemplate: { spec: { resources: { requests: { storage: '11Gi' } } } } };
  const pools = { default: { podPatch: [{ op: 'add', path: '/volumes/-', value: { name: 'big', ephemeral } }] } };
  expect(() => treeWith({ pools })).toThrow('adds a volume of 11Gi');
  expect(findingsOf(treeWith({ pools }, { maxVolumeSize: '11Gi' }))).toEqual([]);
});
