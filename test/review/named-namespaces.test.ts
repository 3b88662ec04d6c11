// Callers that name their namespace, and their own apps: what synth writes and refuses, and what the review says.
import { describe, expect, test } from 'vitest';
import { readOutput } from '../../src/manifests/output.js';
import { diff } from '../../src/review/diff/diff.js';
import { plain } from '../../src/review/phrase.js';
import { isBreach } from '../../src/review/verify/findings.js';
import { verify } from '../../src/review/verify/verify.js';
import { workspace } from '../support/workspace.js';
import { outputOf } from './diff/in-process.js';

const main = { argocd: { repoURL: 'https://git.example.com/a.git' } };
const apps = { repos: ['https://git.example.com/payments/*'], groups: ['payers'] };
const payments = { namespace: 'payments', apps, services: { db: { image: 'postgres:17', ports: [5432] } } };
const RUN = { tasks: { go: { image: 'a:1', cmds: ['true'] } } };

const folderWith = (callers, more = {}, files = {}) =>
  workspace({ 'config/paddock.yaml': { ...main, callers, ...more }, ...files });
const treeWith = (...args) => outputOf(folderWith(...args).path('config'));
const findingsOf = (tree) => verify(readOutput(tree, 'dist'));
const changes = (before, after) =>
  diff({ folder: 'dist', tree: before }, { folder: 'dist', tree: after }).map(
    ({ effect, text }) => `${effect} ${plain(text)}`,
  );

describe('synth', () => {
  test.each(['default', 'kube-public', 'argocd', 'gitops', 'openshift-dns', 'paddock-system', 'paddock-handover'])(
    'refuses the namespace %s',
    (namespace) => {
      const argocd = { ...main.argocd, namespace: 'gitops' };
      expect(() => treeWith({ a: { namespace } }, { argocd })).toThrow(`${namespace} is reserved`);
    },
  );

  test.each([
    [{ a: { namespace: 'one' }, b: { namespace: 'one' } }, {}, 'b would share the namespace one with a'],
    [{ a: { namespace: 'Payments' } }, {}, 'callers.a.namespace'],
    [{ a: { issuer: 'https://a.test' } }, {}, 'callers.a.subject: is missing; add it, or name a namespace'],
    [{ a: { namespace: 'one' } }, { admission: false }, 'needs the admission policies'],
    [{ a: { issuer: 'a', subject: 'a', apps } }, { admission: false }, 'apps: needs the admission policies'],
    [{ a: { namespace: 'one', apps: { groups: ['a'] } } }, {}, 'apps.repos: names no repository'],
    [{ a: { namespace: 'one', apps: { repos: ['!https://a.test/*'] } } }, {}, 'apps.repos'],
    [{ a: { namespace: 'one', apps: { ...apps, groups: ['a, role:admin'] } } }, {}, 'without commas or quotes'],
  ])('refuses %j', (callers, more, message) => {
    expect(() => treeWith(callers, more)).toThrow(message);
  });

  test('gives a named caller projects that admit its namespace alone', () => {
    const folder = folderWith({ payments }).synth();
    const projects = folder.objects('dist/argocd').filter(({ metadata }) => metadata.labels['paddock.dev/caller']);
    expect(
      Object.fromEntries(
        projects.map(({ metadata, spec }) => [metadata.name, spec.destinations.map(({ namespace }) => namespace)]),
      ),
    ).toEqual({
      'paddock-apps-payments': ['payments'],
      'paddock-callers-payments': ['payments', 'paddock-handover'],
      'paddock-shared-payments': ['payments', 'paddock-handover'],
      'paddock-runs-payments': ['payments', 'paddock-handover'],
    });
  });

  test('two branches that each add a caller add different files, or the same bytes', () => {
    const textsOf = (callers) =>
      Object.fromEntries(treeWith(callers).map(({ path, bytes }) => [path, bytes.toString()]));
    const [ana, search] = [{ issuer: 'a', subject: 'ana' }, { namespace: 'search' }];
    const [base, one, other] = [{ ana }, { ana, payments }, { ana, search }].map(textsOf);
    for (const branch of [one, other]) expect(branch).toMatchObject(base);
    expect([
      { ...one, ...other },
      { ...other, ...one },
    ]).toEqual(Array(2).fill(textsOf({ ana, payments, search })));
  });

  test('caller add takes --namespace in place of an identity', () => {
    const folder = folderWith({}).synth();
    expect(folder.paddock('caller', 'add', 'shop')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--namespace'),
    });
    expect(folder.paddock('caller', 'add', 'shop', '--namespace', '007').stdout).toContain('paddock caller adopt shop');
    expect(folder.objects('dist/callers/007').map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toContain(
      'Namespace 007',
    );
  });
});

describe('verify', () => {
  const PROJECTS = 'argocd/caller-payments.yaml';

  test('holds, with the apps as an exception', () => {
    expect(findingsOf(treeWith({ payments })).map((each) => (isBreach(each) ? each.witness : each.setting))).toEqual([
      'apps',
    ]);
  });

  test.each([
    [PROJECTS, /namespace: payments/, 'namespace: search', 'the list of destinations'],
    [PROJECTS, /(name: paddock-runs-payments[^]*?namespace: )payments/, '$1"*"', 'the list of destinations'],
    [PROJECTS, /- https:\/\/git.example.com\/payments\/\*|- "https[^"]*payments\/\*"/, '- "*"', 'sourceRepos'],
    [PROJECTS, 'kind: ResourceQuota', 'kind: Other', 'it permits /ResourceQuota'],
    [
      PROJECTS,
      '  sourceRepos:',
      '  clusterResourceWhitelist: [{ group: "", kind: Namespace }]\n  sourceRepos:',
      'never writes',
    ],
    [PROJECTS, 'paddock-apps-payments/*', '*/*', 'roles'],
    [PROJECTS, /Prune=false,/g, '', 'goes when its caller leaves git'],
    [PROJECTS, 'name: paddock-shared-payments', 'name: paddock-shared-search', "not one of Paddock's"],
    ['shared/payments/wait-for-handover-guard.yaml', 'PreSync', 'PostSync', 'can take a live namespace over'],
    ['platform/handover.yaml', '"-1"', '"1"', 'can take a live namespace over'],
    ['platform/handover.yaml', '- Deny', '- Audit', 'may refuse less'],
    ['callers/payments/application.params', 'caller: payments', '- caller: payments', "only its caller's name"],
  ])('in %s, %s as %s is a breach and a widening', (path, from, to, witness) => {
    const before = treeWith({ payments });
    const after = before.map((file) =>
      file.path === path ? { ...file, bytes: Buffer.from(file.bytes.toString().replace(from, to)) } : file,
    );
    expect(
      findingsOf(after)
        .filter(isBreach)
        .map((each) => each.witness),
    ).toContainEqual(expect.stringContaining(witness));
    expect(changes(before, after)).toContainEqual(expect.stringMatching(/^widen breaks the guarantee/));
  });
});

describe('diff', () => {
  test('a new named caller is one entry, and one that leaves widens nothing', () => {
    const [none, one] = [treeWith({}), treeWith({ payments: { namespace: 'payments', apps } })];
    expect(changes(none, one)).toEqual([expect.stringMatching(/^widen the caller is added: the namespace payments/)]);
    expect(changes(one, none).filter((each) => each.startsWith('widen'))).toEqual([]);
  });

  test('a new name for a caller widens nothing, and starts no Job', () => {
    const named = (name) => treeWith({ [name]: payments }, {}, { [`config/runs/${name}/a.yaml`]: RUN });
    expect(changes(named('payments'), named('billing'))).toEqual([
      // A step has its caller's name in PADDOCK_CALLER.
      'ignored runs that Argo CD has begun keep their old env, even in tasks that still wait',
      'neutral the name: payments → billing',
      expect.stringMatching(/^neutral services restart with their new labels/),
    ]);
  });
});
