// Bad callers and installations: each is refused with its place and its mend.
import { expect, test } from 'vitest';
import { ANA, ARGOCD, configOf, problemsOf, runOf } from '../support/config.js';

test('every problem of every file comes at once, with its line and column', () => {
  const files = {
    'config/paddock.yaml': 'argocd:\n  repoURL: nowhere\ndefaults:\n  issuer: x\n  dnss: any\n',
    'config/callers/ana.yaml':
      'subject: one\nquota:\n  pods: 3\n  requests.memory: 8GB\ndeniedEgress:\n  - 10.0.0.0/8\n  - 10.0.0/8\n',
    'config/callers/bob.yaml': '# Bob\nsubject: one\n',
    'config/runs/anna/job.yaml': runOf(),
    'config/runs/bob/job.yaml': 'tasks:\n  go:\n    cmds: [date]\n',
  };
  expect(problemsOf(files)).toEqual([
    'config/callers/ana.yaml:4:3 quota.requests.memory: "8GB" is no quantity; write 8G or 8Gi',
    'config/callers/ana.yaml:7:5 deniedEgress[1]: "10.0.0/8" is no address range; write 10.20.0.0/24 or fd00::/8',
    'config/callers/bob.yaml:2:1 subject: bob has the same issuer and subject as ana (config/callers/ana.yaml:1:1); keep one of them',
    'config/paddock.yaml:2:3 argocd.repoURL: "nowhere" is not valid here; use a git URL such as https://git.example.com/gitops.git',
    'config/paddock.yaml:5:3 defaults.dnss: unknown key; did you mean dns?',
    'config/runs/anna/job.yaml:1:1 no caller is named anna; did you mean ana?',
    'config/runs/bob/job.yaml:2:3 tasks.go.image: is missing; add it',
  ]);
});

test('a refused setting or task hides no problem of its neighbours', () => {
  const { go } = runOf().tasks;
  const tasks = { a: { ...go, needs: ['a', 'c'] }, b: { ...go, timeout: '9h' }, c: { image: 'x' } };
  const bob = { subject: 'bob', quota: { cpu: 'much' }, access: { x: { user: 'u' } } };
  const keys = problemsOf(configOf({ main: { callers: { bob } }, runs: { job: { tasks } } })).map(
    (line) => line.split(' ')[1],
  );
  expect(keys).toEqual([
    'callers.bob.quota.cpu:',
    'callers.bob.access.x.role:',
    'tasks.a.needs[0]:',
    'tasks.b.timeout:',
    'tasks.c.cmds:',
  ]);
});

test('a misspelt removal does not leave a right in place', () => {
  const main = { defaults: { access: { sre: { group: 'sre', role: 'debug' } } } };
  expect(problemsOf(configOf({ main, ana: { access: { SRE: null, unrelated: null } } }))).toEqual([
    expect.stringContaining('access.SRE: null removes nothing, since no such entry is inherited; did you mean sre?'),
  ]);
});

test('a mistake in a profile is reported once, where it was made', () => {
  const callers = { bob: { subject: 'bob', profiles: ['ci'] } };
  const main = { profiles: { ci: { access: { dev: { group: 'dev' } } } }, callers };
  expect(problemsOf(configOf({ main, ana: { profiles: ['ci'] } }))).toEqual([
    expect.stringMatching(/^config\/paddock.yaml:6:7 profiles.ci.access.dev.role: is missing/),
  ]);
});

test.each([
  [{ subject: undefined }, 'subject: is missing'],
  [{ issuer: null }, 'issuer: is missing; set it here'],
  [{ profiles: ['cii'] }, 'no profile is named cii'],
  [{ namespace: 'default' }, 'default is reserved'],
  [{ namespace: 'kube-system' }, 'kube-system is reserved'],
  [{ namespace: 'argocd' }, 'argocd is reserved'],
  [{ namespace: 'paddock-system' }, 'paddock-system is reserved'],
  [{ namespace: 'paddock-handover' }, 'is reserved'],
  [{ deniedEgress: ['10.0.0.1/8'] }, 'write 10.0.0.0/8, or 10.0.0.1/32'],
  [{ deniedEgress: ['10.0.0.1'] }, 'write 10.0.0.1/32'],
  [{ deniedEgress: ['::ffff:10.0.0.0/104'] }, 'is IPv4-mapped'],
  [{ deniedEgress: '10.0.0.0/8' }, 'is a single value; write a list'],
  [{ allowedEgress: { db: { ports: [5432] } } }, 'allowedEgress.db.cidr: is missing'],
  [{ allowedEgress: { db: { cidr: '10.0.0.0/24', ports: [70_000] } } }, 'ports[0]: "70000" is no port'],
  [{ allowedEgress: { db: { cidr: '10.0.0.0/24', port: 1 } } }, 'port: unknown key; did you mean ports?'],
  [{ allowedIngress: { metrics: { ports: [9090] } } }, 'namespace: is missing'],
  [{ extraDeniedEgress: ['::/8'] }, 'which proxies read as all of IPv4'],
  [{ quota: { 'nvidia.com/gpu': 0 } }, 'would limit nothing; write requests.nvidia.com/gpu'],
  [{ quota: { 'limits.nvidia.com/gpu': 0 } }, 'would limit nothing; write requests.nvidia.com/gpu'],
  [{ quota: { 'count/serviceaccounts': 1 } }, "1 is fewer than the namespace's 2 accounts"],
  [{ access: { x: { serviceAccount: 'ns-/a..b', role: 'view' } } }, 'use namespace/name'],
  [{ dns: 'some' }, 'write any or cluster'],
  [{ quota: { 'request.cpu': 1 } }, 'did you mean requests.cpu?'],
  [{ quota: { pods: 1.5 } }, '1500m is no whole number'],
  [{ quota: { 'requests.memory': '512m' } }, 'm means a thousandth'],
  [{ defaultResources: { requests: { cpu: 2 }, limits: { cpu: 1 } } }, '2 is above the limit of 1'],
  [{ access: { x: { user: 'a', group: 'b', role: 'view' } } }, 'more than one of user, group and serviceAccount'],
  [{ access: { x: { serviceAccount: 'robot', role: 'view' } } }, 'use namespace/name'],
  [{ server: { kind: 'ServiceAccount', name: 'robot' } }, 'server.namespace: is missing'],
  [{ podSecurity: 'privileged' }, 'write baseline or restricted'],
  [{ maxRunningTasks: 0 }, 'a whole number from 1'],
  [{ maxTaskDuration: 90 }, 'has no unit; write 90s or 90m'],
  [{ volumeSize: '20Gi' }, '20Gi is above maxVolumeSize, 10Gi'],
  [{ allowedPools: ['gpu'] }, 'no pool is named gpu'],
  [{ defaultNetwork: 'open', maxNetwork: 'none' }, 'asks for an open network, beyond maxNetwork (none)'],
  [{ namespaceLabels: { 'pod-security.kubernetes.io/enforce': 'privileged' } }, 'this key is reserved'],
  [{ namespaceAnnotations: { 'argocd.argoproj.io/sync-options': 'Prune=true' } }, 'this key is reserved'],
  [{ podLabels: { 'paddock.dev/network': 'proxy' } }, 'this key is reserved'],
  [{ podLabels: { 'app.kubernetes.io/instance': 'x' } }, 'this key is reserved'],
  [{ accounts: { a: { annotations: { 'argocd.argoproj.io/sync-wave': '-5' } } } }, 'this key is reserved'],
  [{ podLabels: { team: 'a b' } }, 'is no label value'],
  [{ podLabels: { constructor: 'x' } }, 'cdk8s cannot write'],
])('a caller with %j is refused', (ana, message) => {
  expect(problemsOf(configOf({ ana }))).toEqual([expect.stringContaining(message)]);
});

test.each([
  [{ version: 2 }, 'write 1, or upgrade Paddock'],
  [{ argocd: undefined }, 'argocd: is missing'],
  [{ name: 'kube' }, 'reserved for Kubernetes'],
  [{ name: 'a'.repeat(31) }, 'too long: 31 characters; shorten it to 30'],
  [{ namespacePrefix: 'a'.repeat(32) }, 'too long: 32 characters; shorten it to 31'],
  [{ namespacePrefix: 'kube-x-' }, 'reserved for Kubernetes'],
  [{ labelDomain: 'x.kubernetes.io' }, 'is reserved'],
  [{ argocd: { ...ARGOCD, namespace: 'paddock-system' } }, 'is reserved'],
  [{ argocd: { ...ARGOCD, path: '../dist' } }, 'is not a path that Argo CD can list'],
  [{ argocd: { ...ARGOCD, revision: '{{.path}}' } }, 'a branch, tag or commit'],
  [{ argocd: { ...ARGOCD, destination: { name: 'a', server: 'https://b' } } }, 'needs either name or server'],
  [{ argocd: { ...ARGOCD, destination: { name: '*' } } }, "the cluster's name"],
  [{ networkPolicy: true }, 'write enforced'],
  [{ pruner: { schedule: '* * * * 7' } }, 'is no cron schedule'],
  [{ pools: { a: { podLabels: { 'paddock.dev/run': 'x' } } } }, 'this key is reserved'],
  [{ pools: { a: { tolerations: [{ value: 'x' }] } } }, 'has no key'],
  [{ imageRewrites: { postgres: 'mirror.example.com/postgres' } }, 'the start of a full name'],
  [{ upstreamProxy: { url: 'http://proxy:3128\nhttp_access allow all' } }, 'write http://proxy.example.com:3128'],
  [
    { upstreamProxy: { url: 'http://proxy', noProxy: ['a b'] } },
    'write example.com, .example.com, example.com:8443 or 10.0.0.0/8',
  ],
  [{ callers: { ana: { subject: 'other' } } }, 'the caller ana is also declared at config/paddock.yaml:'],
  [{ callers: { bob: { subject: 'bob', namespace: ANA } } }, `would share the namespace ${ANA} with bob`],
  [{ callers: { '../bob': { subject: 'bob' } } }, 'is not valid here'],
])('an installation with %j is refused', (main, message) => {
  expect(problemsOf(configOf({ main }))).toEqual([expect.stringContaining(message)]);
});

test.each([
  { argocd: { repoURL: 'https://ci:hunter2@git.example.com/x.git' } },
  { argocd: { repoURL: 'https://ci:hunter2/x@git.example.com/x.git' } },
  { argocd: { repoURL: `https://hunter2${'0'.repeat(33)}@git.example.com/x.git` } },
  { upstreamProxy: { url: 'http://ci:hunter2@proxy:3128' } },
])('a password in %j is refused and not printed', (main) => {
  const problems = problemsOf(configOf({ main }));
  expect(problems).toEqual([expect.stringContaining('holds credentials')]);
  expect(problems[0]).not.toContain('hunter2');
});
