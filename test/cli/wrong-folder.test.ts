import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ARGOCD, configOf, ISSUER, runOf } from '../support/config.js';
import { workspace } from '../support/workspace.js';

const withArgocd = (argocd, runs) => configOf({ main: { argocd: { ...ARGOCD, ...argocd } }, runs });

const UNREAD = "is not where Argo CD reads this config's output";

test.each([
  ['other', 'dist', { '.git/HEAD': '' }, 2],
  ['./dist/', 'dist', {}, 0],
  ['staging/dist', 'dist', { '.git/HEAD': '' }, 2],
  ['staging/dist', 'staging/dist', { '.git/HEAD': '' }, 0],
  ['checkout/dist', 'dist', { 'checkout/.git/HEAD': '' }, 0],
])('--out %s is compared with argocd.path %s', (out, path, files, exit) => {
  const folder = workspace({ ...withArgocd({ path }), ...files });
  const { status, stderr } = folder.paddock('synth', '--out', out);
  expect([status, stderr]).toEqual([exit, exit ? expect.stringContaining(`${out} ${UNREAD}`) : '']);
  expect(existsSync(folder.path(out))).toBe(exit === 0);
});

test('outside a repository synth writes a preview, and an edit is refused', () => {
  const folder = workspace(configOf());
  const unread = expect.stringContaining(UNREAD);
  expect(folder.paddock('synth', '--out', 'preview')).toMatchObject({ status: 0, stderr: unread });
  const add = folder.paddock('run', 'add', 'ana/one', '--out', 'preview', '--image', 'a', '--', 'ls');
  expect([add.status, add.stderr, existsSync(folder.path('config/runs'))]).toEqual([2, unread, false]);
});

test.each([
  [
    { argocd: { ...ARGOCD, revision: 'production' } },
    '"main" as spec.source.targetRevision, and this config gives "production"',
  ],
  [{ argocd: { ...ARGOCD, destination: { name: 'production' } } }, 'nothing as spec.destination.name'],
  [{ argocd: { repoURL: 'https://git.example.com/other.git' } }, 'as spec.source.repoURL'],
  [{ name: 'other' }, 'as metadata.name'],
])(
  "a config with %j leaves another installation's folder alone, until the change is made on purpose",
  (main, difference) => {
    const folder = workspace(configOf({ runs: { job: runOf() } })).synth();
    const before = folder.files();
    const { status, stderr } = folder.write(configOf({ main })).paddock('synth');
    expect([status, stderr]).toEqual([2, expect.stringContaining(difference)]);
    expect(folder.files()).toEqual(before);

    execSync(/on purpose, run (rm [^,]*),/.exec(stderr)[1], { cwd: folder.root });
    expect(folder.synth().paddock('check').status).toBe(0);
  },
);

test.each([['synth'], ['run', 'add', 'ana/one', '--image', 'a', 'ls'], ['caller', 'remove', 'ana']])(
  'a forgotten --out is refused by %s %s, with the folder that was meant',
  (...command) => {
    const folder = workspace({
      ...configOf(),
      'eu/paddock.yaml': { argocd: { ...ARGOCD, path: 'eu-dist' }, callers: { ana: { issuer: ISSUER, subject: 'a' } } },
    }).synth();
    const before = folder.files('.');
    expect(folder.paddock(...command, '--config', 'eu')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('name its own folder, eu-dist, with --out'),
    });
    expect(folder.files('.')).toEqual(before);
  },
);

test('a bootstrap.yaml with a merge conflict is mended without a warning', () => {
  const folder = workspace(configOf()).synth();
  folder.write({
    'dist/bootstrap.yaml': folder.read('dist/bootstrap.yaml').replace('    path:', '<<<<<<< HEAD\n    path:'),
  });
  expect(folder.paddock('synth')).toMatchObject({ status: 0, stderr: '' });
});
