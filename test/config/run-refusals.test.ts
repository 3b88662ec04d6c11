// Runs that could only fail or hang on the cluster, or that ask for more than their caller may have.
import { expect, test } from 'vitest';
import { configOf, load, problemsOf, runOf } from '../support/config.js';

const main = { networkPolicy: 'enforced', pools: { gpu: {} } };
const db = { image: 'postgres:17' };
const allow = (...hosts) => ({ network: { allow: hosts } });
const memory = (amount) => ({ resources: { requests: { memory: amount } } });
const problems = (ana, runs) => problemsOf(configOf({ main, ana, runs }));

test.each([
  [{ cmds: [] }, {}, 'cmds: is empty'],
  [{ cmds: [{ 'echo a': 'b' }] }, {}, 'holds ": "'],
  [{ image: 'Node:22' }, {}, 'is no image'],
  [{ env: { '1X': 'a' } }, {}, 'is not valid here'],
  [{ env: { X: 'a\0b' } }, {}, 'holds a NUL'],
  [{ env: { X: 'a' }, secrets: [{ env: 'X', secret: 's', key: 'k' }] }, {}, 'X is set twice'],
  [{ secrets: [{ secret: 's', key: 'k' }] }, {}, 'needs either env or path'],
  [{ keep: [{ path: '/cache' }, { path: '/cache/' }] }, {}, '/cache is set twice'],
  [{ keep: [{ path: '/workspace' }] }, {}, 'cannot be mounted over'],
  [{ keep: [{ path: '~/.npm' }] }, {}, 'write it out'],
  [{ keep: [{ path: '/a/b' }], secrets: [{ path: '/a', secret: 's', key: 'k' }] }, {}, '/a/b cannot be inside it'],
  [allow('a.com'), { quota: { configmaps: 1 } }, 'needs 2 of configmaps'],
  [allow('a.com'), { quota: { 'count/networkpolicies.networking.k8s.io': 5 } }, 'needs 6 of'],
  [{ image: 'images..example.com/x' }, {}, 'is no image'],
  [{ user: 'node' }, {}, 'is no numeric id'],
  [{ needs: ['og'] }, {}, 'this run has no task og'],
  [{ needs: ['go'] }, {}, 'go needs go'],
  [{ services: { a: { ...db, ports: [5432] }, b: { ...db, ports: [5432] } } }, {}, "port 5432 is also a's"],
  [{ timeout: '2h' }, {}, "2h is above the caller's maxTaskDuration, 1h"],
  [{ keep: [{ path: '/c', size: '11Gi' }] }, {}, "11Gi is above the caller's maxVolumeSize, 10Gi"],
  [{ pool: 'gpu' }, {}, "the pool gpu is not among ana's allowedPools (default)"],
  [{}, { allowedPools: ['gpu'] }, "the pool default is not among ana's allowedPools (gpu)"],
  [{ account: 'cloud' }, {}, 'ana has no account cloud'],
  [{ user: 0 }, { podSecurity: 'restricted' }, '0 is root'],
  [{}, { server: { kind: 'User', name: 'robot' } }, 'ana has a server'],
  [{}, { maxNetwork: 'none' }, "asks for an open network, beyond ana's maxNetwork (none)"],
  [allow('a.example.com:22'), { maxNetwork: { allow: ['*.example.com'] } }, 'asks for a.example.com:22'],
  [allow('example.com:443'), { maxNetwork: { allow: ['*.example.com'] } }, 'asks for example.com:443'],
  [allow('badexample.com:443'), { maxNetwork: { allow: ['*.example.com'] } }, 'asks for badexample.com:443'],
  [allow('*.example.com:443'), { maxNetwork: { allow: ['example.com'] } }, 'asks for *.example.com:443'],
  [allow('a.com\nhttp_access allow all'), {}, 'is no host'],
  [
    memory('2Gi'),
    { defaultResources: { limits: { memory: '1Gi' } } },
    "2Gi is above the caller's default limit of 1Gi",
  ],
  [{ resources: { requests: { 'nvidia.com/gpu': 1 } } }, {}, 'set limits.nvidia.com/gpu to 1'],
  [{}, { quota: { 'limits.cpu': 4 } }, 'the quota counts limits.cpu, so each container needs a value'],
  [
    { ...memory('1Gi'), services: { db } },
    { quota: { memory: '4Gi' } },
    'services.db.resources: the quota counts memory',
  ],
  [
    { ...memory('600Mi'), services: { db: { ...db, ...memory('400Mi') } }, ...allow('a.com') },
    { quota: { 'requests.memory': '1Gi' } },
    "needs 1032Mi of requests.memory (600Mi for its steps, 400Mi for its services, 32Mi for the caller's 1 proxy), but the quota is 1Gi",
  ],
  [memory('1Mi'), { quota: { 'requests.memory': '4Mi' } }, 'needs 8Mi of requests.memory (8Mi for its gate)'],
  [{ resources: { limits: { cpu: 3 } } }, { quota: { 'requests.cpu': 2 } }, 'needs 3 of requests.cpu'],
  [{ resources: { limits: { 'nvidia.com/gpu': 2 } } }, { quota: { 'requests.nvidia.com/gpu': 1 } }, 'needs 2 of'],
  [allow('a.com'), { quota: { pods: 1 } }, 'with 1 proxy it needs 2 pods, but the quota is 1'],
  [allow('a.com'), { quota: { services: 0 } }, 'needs 1 of services, but the quota is 0'],
])('a task with %j, of a caller with %j, is refused', (task, ana, message) => {
  expect(problems(ana, { job: runOf(task) })).toEqual([expect.stringContaining(message)]);
});

test.each([
  ['steps run one at a time', { ...memory('1Gi'), cmds: ['a', 'b', 'c'] }, { quota: { 'requests.memory': '1Gi' } }],
  [
    'a default limit stands in for a request',
    {},
    { quota: { memory: '1Gi' }, defaultResources: { limits: { memory: '1Gi' } } },
  ],
  ['storage needs no value', {}, { quota: { 'requests.ephemeral-storage': '1Gi' } }],
  [
    'a wildcard covers deeper names',
    allow('a.b.example.com', '*.c.example.com'),
    { maxNetwork: { allow: ['*.example.com'] } },
  ],
])('a task fits because %s', (_why, task, ana) => {
  expect(problems(ana, { job: runOf(task) })).toEqual([]);
});

test('a cycle is named in full', () => {
  const task = (needed) => ({ image: 'x', cmds: ['true'], needs: [needed] });
  expect(problems({}, { job: { tasks: { a: task('b'), b: task('c'), c: task('a') } } })).toEqual([
    expect.stringContaining('a needs b needs c needs a'),
  ]);
});

test('a limited network needs a cluster that enforces policies', () => {
  expect(
    problemsOf(configOf({ main: { networkPolicy: 'unenforced' }, runs: { job: runOf({ network: 'none' }) } })),
  ).toEqual([expect.stringContaining('remove networkPolicy: unenforced')]);
});

test("the claims of all of a caller's runs count against its quota, a shared one once", () => {
  const caching = (volumeScope) => runOf({ keep: [{ path: '/cache', size: '2Gi' }] }, { volumeScope });
  const ana = { quota: { persistentvolumeclaims: 2, 'requests.storage': '5Gi' } };
  expect(problems(ana, { a: caching('x'), b: caching('x'), c: caching('y') })).toEqual([]);
  expect(problems(ana, { a: caching('x'), b: caching('y'), c: caching('z') })).toEqual([
    expect.stringMatching(/^config\/runs\/ana\/c.yaml.*needs 3 of persistentvolumeclaims, but the quota is 2/),
    expect.stringContaining('needs 6Gi of requests.storage, but the quota is 5Gi'),
  ]);
});

test('two runs cannot give one kept claim two sizes', () => {
  const sized = (size) => runOf({ keep: [{ path: '/cache', size }] });
  expect(problems({}, { a: sized('1Gi'), b: sized('2Gi') })).toEqual([
    expect.stringContaining('/cache is 2Gi here and 1Gi at'),
  ]);
});

test('an id that cannot be a label is refused', () => {
  expect(problems({}, { ['a'.repeat(64)]: runOf(), Build_1: runOf() })).toEqual([
    expect.stringContaining('"Build_1" is not valid here'),
    expect.stringContaining('too long: 64 characters; shorten it to 63'),
  ]);
});

test('a workspace cannot leave its claim', () => {
  expect(problems({}, { job: runOf({}, { workspace: { claim: 'home', subPath: 'a/../../b' } }) })).toEqual([
    expect.stringContaining('is outside the claim'),
  ]);
});

test('a workspace cannot be a claim that the pruner deletes', () => {
  expect(problems({}, { job: runOf({}, { workspace: { claim: 'keep-go-cache-0123456789' } }) })).toEqual([
    expect.stringContaining('a claim that Paddock makes and deletes'),
  ]);
});

test.each([
  [allow('10.1.2.3'), {}, {}, ['10.1.2.3: the address is denied']],
  [allow('10.1.2.3'), { allowedEgress: ['10.1.0.0/16'] }, {}, []],
  [allow('db.shop.svc'), {}, {}, ['db.shop.svc: proxies refuse names inside the cluster']],
  [allow('a.com'), { dns: [] }, {}, ["a.com: the caller's dns is empty"]],
  [
    allow('a.com'),
    { dns: [] },
    { upstreamProxy: { url: 'http://10.1.2.3:3128' } },
    ['10.1.2.3: the address is denied'],
  ],
])('%j, of a caller with %j in an installation with %j, warns of %j', (task, ana, more, wanted) => {
  const { warnings } = load(configOf({ main: { ...main, ...more }, ana, runs: { job: runOf(task) } }));
  expect(warnings.map(({ message }) => message)).toEqual(wanted.map((text) => expect.stringContaining(text)));
});
