import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { PADDOCK, workspace } from '../../support/workspace.js';
import { ANA, installation, repository, task } from '../support/repository.js';

const widen = (repo) => repo.setCaller('bob', { maxRunningTasks: 3 });
const WIDER = {
  area: 'quota',
  effect: 'widen',
  callers: ['bob'],
  summary: 'maxRunningTasks: 2 → 3',
  details: [],
};
const changesOf = (repo, ...flags) => JSON.parse(repo.paddock('diff', '--format', 'json', ...flags).stdout).changes;

test('the base is a ref, an output folder or a checkout', () => {
  const [repo, copy] = [widen(repository()), installation()];
  for (const base of ['main', copy.path('dist'), copy.root]) expect(changesOf(repo, '--base', base)).toEqual([WIDER]);
});

test('the output may lie anywhere in the repository', () => {
  const repo = repository();
  const files = () =>
    Object.fromEntries(Object.entries(repo.files()).map(([path, text]) => [`eu [é]/out/${path}`, text]));
  repo.write(files()).commit();
  widen(repo).write(files());
  expect(changesOf(repo, '--base', 'HEAD', '--out', 'eu [é]/out')).toEqual([WIDER]);
});

test('with a base that has no output, everything is new', () => {
  const repo = installation().write({ dist: null });
  repo.git('init', '-q');
  repo.commit().synth();
  for (const base of ['HEAD', workspace({ 'config/paddock.yaml': 'name: x' }).root]) {
    const changes = changesOf(repo, '--base', base);
    expect(
      changes
        .slice(0, 2)
        .map(({ area, effect, callers }) => `${effect} ${area} ${callers}`)
        .sort(),
    ).toEqual(['widen caller ana', 'widen caller bob']);
    expect(new Set(changes.map(({ effect }) => effect))).toEqual(new Set(['widen', 'narrow', 'neutral']));
  }
});

test.each([
  [[], 0],
  [['--fail-on', 'destroy,rerun'], 0],
  [['--fail-on', 'destroy,widen'], 1],
  [['--fail-on', 'widen', '--fail-on', 'destroy'], 1],
  [['--fail-on', 'wider'], 2],
  [['--fail-on', ''], 2],
])('a wider quota with %j exits %i', (flags, status) => {
  expect(widen(repository()).paddock('diff', '--base', 'main', ...flags).status).toBe(status);
});

const gated = (repo, ...flags) => repo.paddock('diff', '--base', 'main', '--fail-on', 'rerun', ...flags);
const INCOMPLETE = { status: 1, stdout: expect.stringMatching(/^(## )?This report is incomplete/) };

test.each([
  ['an edit', { 'config/callers/bob.yaml': { subject: 'bob' } }, /run paddock synth.*callers\/.*namespace.yaml/s],
  ['a removal', { 'config/runs/bob': null }, /run paddock synth.*hello\/task-greet.yaml/s],
  ['a new run', { 'config/runs/bob/new.yaml': { tasks: { a: task() } } }, /run paddock synth.*new\/task-a.yaml/s],
  ['a mistake', { 'config/callers/bob.yaml': { sbuject: 'bob' } }, /cannot be made from config; run paddock synth/],
  ['that the config is gone', { config: null }, /there is no folder config.*--no-config/],
])('where the output does not show %s, the report is incomplete', (_name, files, cause) => {
  const repo = repository().write(files);
  expect(gated(repo)).toMatchObject(INCOMPLETE);
  expect(gated(repo, '--format', 'markdown')).toMatchObject(INCOMPLETE);
  expect(repo.paddock('diff', '--base', 'main')).toMatchObject({ status: 0, stdout: expect.stringMatching(cause) });
  expect(gated(repo, '--no-config')).toMatchObject({ status: 0, stdout: 'Nothing changes in meaning.\n' });
});

test('what was synthesized before the last edit is still shown', () => {
  const repo = widen(repository()).write({ 'config/runs/bob': null });
  expect(changesOf(repo, '--base', 'main')).toEqual([expect.objectContaining({ effect: 'unknown' }), WIDER]);
  expect(gated(repo).stdout).toMatch(/^This report is incomplete, and the change raises a limit\./);
});

test('the config is the one beside the output, or the one that is named', () => {
  const repo = repository();
  const below = (top) => Object.entries(repo.files(top)).map(([path, text]) => [`eu/${top}/${path}`, text]);
  repo.write(Object.fromEntries([...below('config'), ...below('dist')])).commit();
  repo.write({ 'eu/config/runs/bob': null });
  expect(gated(repo, '--out', 'eu/dist')).toMatchObject(INCOMPLETE);
  expect(gated(repo, '--out', 'eu/dist', '--config', 'config').status).toBe(0);
});

test.each(['platform', `callers/${ANA}`])('a base without the settings in %s makes the report incomplete', (folder) => {
  const repo = repository();
  repo.edit(folder, 'Namespace', '', ({ metadata }) => delete metadata.annotations['fence.example.org/run-settings']);
  expect(gated(repo.commit().synth())).toMatchObject(INCOMPLETE);
  expect(gated(repo).stdout).toContain('the base does not record its ceilings');
});

test('what cannot be judged stands apart, and fails --fail-on widen', () => {
  const repo = repository().setCaller('bob', { namespaceLabels: { zone: 'trusted' } });
  expect(repo.paddock('diff', '--base', 'main', '--fail-on', 'widen')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(
      /^This change has edits that Paddock cannot judge\. .*: 1 not judged\.\n\nCannot be judged/,
    ),
  });
});

test('the text is coloured on request only', () => {
  const repo = widen(repository());
  const text = (env) =>
    spawnSync(process.execPath, [PADDOCK, 'diff', '--base', 'main'], {
      cwd: repo.root,
      env: { PATH: process.env.PATH, ...env },
    }).stdout.toString();
  expect(text({ FORCE_COLOR: '1' })).toContain('\x1b[33mRaises a limit\x1b[39m');
  expect(text({})).toBe(
    `This change raises a limit. 1 change to 1 caller: 1 widen.\n\nRaises a limit\n  quota    bob: ${WIDER.summary}\n`,
  );
});

const refusal = (cause) => ({ status: 2, stdout: '', stderr: expect.stringContaining(cause) });

test.each([
  ['an unknown ref', () => {}, 'nope', '"nope" is no commit, branch or tag'],
  ['a ref that looks like a flag', () => {}, '--output=x', 'is no commit'],
  [
    'a folder named like the ref',
    (repo) => repo.write({ 'main/bootstrap.yaml': '' }),
    'main',
    'both a folder and a git ref',
  ],
  ['a ref outside a repository', (repo) => repo.write({ '.git': null }), 'main', 'not a git repository'],
  [
    'unparsable YAML',
    (repo) => repo.write({ [`dist/callers/${ANA}/x.yaml`]: 'a: [' }),
    'main',
    `dist/callers/${ANA}/x.yaml:1:5 is not valid YAML`,
  ],
  [
    'unparsable YAML in the base',
    (repo) => repo.write({ 'dist/argocd/x.yaml': '{' }).commit().write({ 'dist/argocd/x.yaml': null }),
    'main',
    'main:dist/argocd/x.yaml',
  ],
  ['no output', (repo) => repo.write({ dist: null }), 'main', 'dist is no folder'],
])('%s is bad input', (_name, change, base, cause) => {
  const repo = repository();
  change(repo);
  expect(repo.paddock('diff', `--base=${base}`)).toEqual(refusal(cause));
});

test('a shallow clone that lacks the base says so', () => {
  const [origin, clone] = [widen(repository()).commit(), workspace()];
  origin.git('clone', '-q', '--depth', '1', `file://${origin.root}`, clone.root);
  expect(clone.paddock('diff', '--base', 'HEAD~1')).toEqual(refusal('is not in this shallow clone'));
});
