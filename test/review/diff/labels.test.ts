import { expect, test } from 'vitest';
import { configOf } from '../../support/config.js';
import { workspace } from '../../support/workspace.js';
import { edited, lastingTree, templateOf, usualTree } from '../support/lasting.js';
import { changesBetween, outputOf } from './in-process.js';

const treeOf = (parts) => outputOf(workspace(configOf(parts)).path('config'));
const after = (ana) => changesBetween(treeOf({}), treeOf({ ana }));
const UNJUDGED = 'Not interpreted, so read it yourself:';

test.each(['costCenter', 'example.com/cost_centre', 'owner'])('the label %s only describes', (key) => {
  expect(after({ namespaceLabels: { [key]: 'a' } })).toEqual([
    `neutral caller [ana] namespaceLabels.${key} is set to a`,
  ]);
});

test.each([
  ['team-access', ''],
  ['owner.example.com/zone', ''],
  ['capsule.clastix.io/owner', ', which a webhook, a mesh or a policy is known to read'],
  ['sidecar.istio.io/inject', ', which a webhook, a mesh or a policy is known to read'],
])('the label %s cannot be judged, whether it comes or goes', (key, reason) => {
  const [without, withIt] = [treeOf({}), treeOf({ ana: { podLabels: { [key]: 'a' } } })];
  const start = `widen security [ana] ${UNJUDGED} podLabels.${key}`;
  expect(changesBetween(without, withIt)).toEqual([`${start} is set to a${reason}`]);
  expect(changesBetween(withIt, without)).toEqual([`${start} is removed (it was a)${reason}`]);
});

test('a label that a selector of a caller that did not change names cannot be judged', () => {
  const bob = { subject: 'bob', allowedIngress: { web: { namespace: 'web', podLabels: { team: 'a' } } } };
  const withLabel = (podLabels) => treeOf({ main: { callers: { bob } }, ana: { podLabels } });
  expect(changesBetween(withLabel(undefined), withLabel({ team: 'a', owner: 'a' }))).toEqual([
    `widen security [ana] ${UNJUDGED} podLabels.team is set to a, and a selector in the output reads it`,
    'neutral security [ana] podLabels.owner is set to a',
  ]);
});

test("a pool's label that only describes widens nothing, though the proxies get it too", () => {
  const changes = changesBetween(
    usualTree(),
    lastingTree(({ main }) => (main.pools.default.podLabels = { owner: 'a' })),
  );
  expect(changes).toContain('neutral security [] pools.default.podLabels.owner is set to a');
  expect(changes.filter((line) => line.startsWith('widen'))).toEqual([]);
});

test("a label on a proxy's pods cannot hide behind a change of podLabels", () => {
  const labelled = lastingTree(({ ana }) => (ana.podLabels = { owner: 'a' }));
  const more = edited('Deployment', /^proxy-/, (body) => void (templateOf(body).metadata.labels.mesh = 'on'), labelled);
  expect(changesBetween(usualTree(), more).filter((line) => line.startsWith('widen'))).toEqual([
    expect.stringContaining('spec.template.metadata.labels.mesh is set to on'),
  ]);
});

test.each([
  ['example.com/api-token', 'hunter2'],
  ['example.com/contact', 'https://ana:hunter2@example.com'],
  ['example.com/hook', 'https://chat.example.com/T0/B0/hunter2hunter2hunter2hun'],
  ['example.com/options', '{"password": "hunter2"}'],
])('the value of the annotation %s is not shown', (key, value) => {
  const map = { [key]: value };
  const ana = { podAnnotations: map, namespaceAnnotations: map, accounts: { a: { annotations: map } } };
  const main = { pools: { a: { podAnnotations: map } }, callers: { bob: { subject: 'bob', ...ana } } };
  const report = changesBetween(treeOf({}), treeOf({ main, ana })).join('\n');
  expect(report.split(key).length - 1).toBe(6);
  expect(report).not.toContain('hunter2');
});
