import { expect, test } from 'vitest';
import { starterConfig } from '../../src/config/edit/starter.js';
import { loadConfig } from '../../src/config/load.js';
import { ARGOCD, configOf, ISSUER, load, problemsOf, runOf } from '../support/config.js';
import { workspace } from '../support/workspace.js';

const { go } = runOf().tasks;
const linked = (more = {}) => ({
  tasks: { build: { ...go, keep: [{ path: '/cache', size: '2Gi' }] }, test: { ...go, needs: ['build'] } },
  ...more,
});
const withRoomForTwo = (runs) => configOf({ ana: { quota: { 'requests.storage': '4Gi' } }, runs });

test("the starter's quota holds twice the runs that retention leaves, and their cache", () => {
  const runs = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`build-${index}`, linked()]));
  const config = load({
    ...configOf({ ana: { issuer: ISSUER }, runs }),
    'config/paddock.yaml': starterConfig({ name: 'paddock', ...ARGOCD, revision: 'main', path: 'dist' }),
  });
  expect(config.runs).toHaveLength(2 * config.callers[0].retention.maxRuns);
});

test.each([
  ['b-10', { 'b-8': linked(), 'b-9': linked(), 'b-10': linked() }],
  [
    'a',
    {
      a: linked({ startBy: '2030-01-03T00:00Z' }),
      b: linked({ startBy: '2030-01-01T00:00Z' }),
      c: linked({ startBy: '2030-01-02T00:00Z' }),
    },
  ],
])('the newest run, %s, is the one that does not fit', (id, runs) => {
  expect(problemsOf(withRoomForTwo(runs))).toEqual([
    `config/runs/ana/${id}.yaml:1:1 tasks: with all its runs and services, ana needs 5Gi of requests.storage, but the quota is 4Gi; ` +
      'make room with paddock retire, or raise the quota',
  ]);
});

test('a run that is being added is the newest, whatever its id', () => {
  const folder = workspace(withRoomForTwo({ b: linked(), c: linked() }));
  const overlay = new Map([[folder.path('config/runs/ana/a.yaml'), JSON.stringify(linked())]]);
  expect(() => loadConfig(folder.path('config'), overlay)).toThrow(/ana\/a\.yaml:1:2 tasks: with all its runs/);
});
