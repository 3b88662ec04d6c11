import { expect, onTestFinished, test } from 'vitest';
import { FOLDERS } from '../../../src/core/folders.js';
import { LEASES } from '../../../src/core/kinds.js';
import { add } from '../support/hand-edits.js';
import { ANA } from '../support/repository.js';
import { changesAfter } from '../support/review.js';

const MANAGED = { 'app.kubernetes.io/managed-by': 'paddock' };
const besideBreaches = (change) => changesAfter(change).filter((line) => !line.includes('breaks the guarantee'));

test('a new entry of the catalog is reported by its own word', () => {
  FOLDERS.shared.holds.lock = { kind: LEASES, word: 'locks' };
  onTestFinished(() => void delete FOLDERS.shared.holds.lock);
  const metadata = { name: 'nightly', namespace: ANA, labels: MANAGED };
  expect(
    besideBreaches(add(`shared/${ANA}/x.yaml`, { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata })),
  ).toEqual([expect.stringMatching(/^widen .*Not interpreted.*: among the locks, Lease nightly is added/)]);
});

test.each([
  ['apps/v1', 'Deployment', `shared/${ANA}`, MANAGED],
  ['v1', 'ConfigMap', `shared/${ANA}`, {}],
  ['v1', 'PersistentVolumeClaim', `shared/${ANA}`, {}],
  ['v1', 'ServiceAccount', `callers/${ANA}`, {}],
  ['v1', 'ConfigMap', `runs/${ANA}/build`, MANAGED],
  ['batch/v1', 'Job', `runs/${ANA}/build`, {}],
  ['example.com/v1', 'Widget', `runs/${ANA}/new`, {}],
  ['v1', 'ConfigMap', 'platform', {}],
])("a user's %s %s in %s is named, and not taken for one of Paddock's", (apiVersion, kind, folder, labels) => {
  const metadata = { name: 'note', namespace: folder === 'platform' ? 'acme-system' : ANA, labels };
  expect(besideBreaches(add(`${folder}/x.yaml`, { apiVersion, kind, metadata }))).toEqual([
    expect.stringMatching(`^widen .*Not interpreted, so read it yourself: ${kind} note is added: ${folder}/x.yaml$`),
  ]);
});
