import { expect, test } from 'vitest';
import { ANA, configOf, load } from '../support/config.js';

const anaWith = (main, ana) => load(configOf({ main, ana })).callers[0];

test('a caller that sets nothing gets the built-in values', () => {
  expect(anaWith({}, {})).toMatchObject({
    namespace: ANA,
    quota: {},
    dns: 'cluster',
    allowPrivilegeEscalation: false,
    podSecurity: 'baseline',
    maxRunningTasks: 2,
    maxTaskDuration: 3600,
    maxPending: 7200,
    defaultNetwork: 'open',
    maxNetwork: 'open',
    volumeSize: '1Gi',
    maxVolumeSize: '10Gi',
    keepVolumes: 86_400,
    retention: { maxAge: 86_400, maxRuns: 20 },
    allowedPools: ['default'],
  });
});

test('defaults, then profiles in their order, then the caller apply, and maps merge by key', () => {
  const main = {
    defaults: { quota: { pods: 1, secrets: 1, services: 1, configmaps: 1 } },
    profiles: {
      b: { quota: { services: 3, configmaps: 3 } },
      a: { quota: { secrets: 2, services: 2, configmaps: 2 } },
    },
  };
  expect(anaWith(main, { profiles: ['a', 'b'], quota: { configmaps: 4 } }).quota).toEqual({
    pods: '1',
    secrets: '2',
    services: '3',
    configmaps: '4',
  });
});

test('a list replaces the one below it', () => {
  const main = { defaults: { imagePullSecrets: ['a'] } };
  expect(anaWith(main, { imagePullSecrets: ['b'] }).imagePullSecrets).toEqual(['b']);
});

test('null removes an entry, and returns a setting to its built-in value', () => {
  const defaults = {
    access: { sre: { group: 'sre', role: 'debug' }, audit: { group: 'audit', role: 'view' } },
    quota: { pods: 5 },
    deniedEgress: ['169.254.0.0/16'],
  };
  const ana = anaWith({ defaults }, { access: { sre: null }, quota: null, deniedEgress: null });
  expect([ana.access.map(({ name }) => name), ana.quota, ana.deniedEgress]).toEqual([
    ['audit'],
    {},
    expect.arrayContaining(['10.0.0.0/8']),
  ]);
});

test('a layer may change a part of an entry', () => {
  const ana = anaWith(
    { defaults: { access: { sre: { group: 'sre', role: 'debug' } } } },
    { access: { sre: { role: 'view' } } },
  );
  expect(ana.access).toEqual([{ name: 'sre', subject: { kind: 'Group', name: 'sre' }, role: 'view' }]);
});

test('named allowedEgress adds to an inherited list, and a list replaces what is inherited', () => {
  const ranges = (below, above) =>
    anaWith({ defaults: { allowedEgress: below } }, { allowedEgress: above }).allowedEgress.map(({ cidr }) => cidr);
  expect(ranges(['10.1.0.0/16'], { db: { cidr: '10.2.0.0/16' } })).toEqual(['10.1.0.0/16', '10.2.0.0/16']);
  expect(ranges({ db: { cidr: '10.2.0.0/16' } }, [])).toEqual([]);
});

test('one caller changes nothing for the next', () => {
  const main = {
    defaults: { quota: { pods: 1 } },
    callers: { bob: { subject: 'bob', quota: { pods: null, secrets: 2 } } },
  };
  expect(load(configOf({ main })).callers.map(({ quota }) => quota)).toEqual([{ pods: '1' }, { secrets: '2' }]);
});

test('a pinned namespace outlasts a change of identity', () => {
  expect(anaWith({}, { subject: 'new', namespace: ANA }).namespace).toBe(ANA);
});

test('names that objects have anyway are names like any other', () => {
  const main = { profiles: { constructor: { access: { toString: { user: 'x', role: 'view' } } } } };
  expect(anaWith(main, { profiles: ['constructor'] }).access.map(({ name }) => name)).toEqual(['toString']);
});

test('bytes are rounded up to whole ones, of whose parts the API server would warn', () => {
  const ana = anaWith({}, { quota: { memory: '1.2Gi', cpu: 1.2 }, volumeSize: '1.2Gi' });
  expect([ana.quota, ana.volumeSize]).toEqual([{ memory: '1288490189', cpu: '1200m' }, '1288490189']);
});
