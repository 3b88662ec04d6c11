import { chmodSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { changesBeyondRuns } from '../../../src/review/git/only-runs.js';
import { ANA, BOB, repository, task } from '../support/repository.js';

const NEW_RUN = 'config/runs/ana/next.yaml';
const newRun = { tasks: { fetch: task({ network: { allow: ['new.example.com'] }, keep: [{ path: '/new' }] }) } };

function proposal() {
  const repo = repository();
  repo.git('checkout', '-q', '-b', 'proposal');
  return repo;
}

const objections = (repo, caller = 'ana') =>
  changesBeyondRuns({ base: 'main', caller, config: repo.path('config'), out: repo.path('dist') }).map(
    ({ place, message }) => `${place} ${message}`,
  );
const gate = (repo, caller = 'ana') => repo.paddock('check', '--base', 'main', '--only-runs-of', caller);

describe('the gate lets through', () => {
  test('a run that comes with its proxy and claim while another leaves, committed or not', () => {
    const repo = proposal()
      .write({ [NEW_RUN]: newRun, 'config/runs/ana/build.yaml': null })
      .synth();
    expect(gate(repo)).toMatchObject({ status: 0, stderr: '' });
    expect(gate(repo.commit())).toMatchObject({ status: 0, stderr: '' });
  });

  test('the same tasks with a new startBy, in place of an old run', () => {
    const again = `${repository().read('config/runs/ana/docs.yaml')}startBy: 2100-01-01T00:00:00Z\n`;
    const repo = proposal().write({ [NEW_RUN]: again, 'config/runs/ana/docs.yaml': null });
    expect(objections(repo.synth())).toEqual([]);
  });

  test('the removal of all runs', () => {
    expect(objections(proposal().write({ 'config/runs/ana': null }).synth().commit())).toEqual([]);
  });
});

describe('beside a new run, the gate refuses', () => {
  const link = (repo, target, path) => symlinkSync(target, repo.write({ [path]: null }).path(path));
  const moved = (repo, from, to, reword = (text) => text) =>
    repo.write({ [to]: reword(repo.read(from)), [from]: null }).synth();

  test.each([
    [
      'a workflow',
      (repo) => repo.write({ '.github/workflows/x.yml': 'on: push' }),
      '.github/workflows/x.yml is no run of ana',
    ],
    ['a file whose name holds a line break', (repo) => repo.write({ 'a\nb': '' }), 'a\nb is no run'],
    [
      'a setting of the caller',
      (repo) => repo.setCaller('ana', { maxRunningTasks: 9 }),
      `dist/callers/${ANA}/quotas.yaml belongs to ana itself`,
    ],
    [
      'a comment in the config',
      (repo) => repo.write({ 'config/paddock.yaml': `${repo.read('config/paddock.yaml')}# x\n` }),
      'config/paddock.yaml is no run',
    ],
    [
      "another caller's run",
      (repo) => repo.write({ 'config/runs/bob/x.yaml': newRun }).synth(),
      `dist/runs/${BOB}/x/task-fetch.yaml is no run of ana`,
    ],
    [
      "the removal of another caller's run",
      (repo) => repo.write({ 'config/runs/bob': null }).synth(),
      'config/runs/bob/hello.yaml is no run',
    ],
    [
      "another caller's run moved to this one",
      (repo) => moved(repo, 'config/runs/bob/hello.yaml', 'config/runs/ana/hello.yaml'),
      'config/runs/bob/hello.yaml is no run',
    ],
    [
      'a caller whose name starts alike',
      (repo) => repo.write({ 'config/runs/ana2/x.yaml': newRun }),
      'config/runs/ana2/x.yaml is no run',
    ],
    [
      'an edit of a run',
      (repo) => repo.configure('runs/ana/docs.yaml', (run) => run.tasks.fetch.cmds.push('id')),
      'config/runs/ana/docs.yaml changes an existing run',
    ],
    [
      'a task added to a run',
      (repo) => repo.configure('runs/ana/docs.yaml', (run) => (run.tasks.more = task())),
      `dist/runs/${ANA}/docs/task-more.yaml changes an existing run`,
    ],
    [
      'an edit behind a new extension',
      (repo) => repo.write({ 'config/runs/ana/docs.yaml': null, 'config/runs/ana/docs.yml': newRun }).synth(),
      'config/runs/ana/docs.yml changes an existing run',
    ],
    [
      'a renamed run',
      (repo) => moved(repo, 'config/runs/ana/docs.yaml', 'config/runs/ana/again.yaml'),
      'config/runs/ana/again.yaml is a renamed run',
    ],
    [
      'a renamed run with a workspace, a blank line, a comment, and a default written out',
      (repo) =>
        moved(
          repo,
          'config/runs/ana/build.yaml',
          'config/runs/ana/test.yml',
          (text) => `\n# New\n${text}    timeout: 60m\n`,
        ),
      'config/runs/ana/test.yml is a renamed run',
    ],
    [
      'a file among the runs that is none',
      (repo) => repo.write({ 'config/runs/ana/.gitattributes': '* -diff' }),
      '.gitattributes is no run',
    ],
    [
      'a subfolder among the runs',
      (repo) => repo.write({ 'config/runs/ana/deep/x.yaml': newRun }),
      'deep/x.yaml is no run',
    ],
    [
      'an override for Argo CD',
      (repo) => repo.write({ [`dist/runs/${ANA}/next/x.jsonnet`]: '{}' }),
      'x.jsonnet is no run',
    ],
    [
      'output for a run that the config lacks',
      (repo) => repo.write({ [`dist/runs/${ANA}/ghost/task-a.yaml`]: '' }),
      'ghost/task-a.yaml changes an existing run',
    ],
    [
      'a run that is a link',
      (repo) => link(repo, '../bob/hello.yaml', 'config/runs/ana/linked.yaml'),
      'linked.yaml is a link',
    ],
    [
      'a run that becomes a link',
      (repo) => link(repo, 'build.yaml', 'config/runs/ana/docs.yaml'),
      'docs.yaml is a link',
    ],
    [
      'a change of mode',
      (repo) => chmodSync(repo.path('config/runs/ana/docs.yaml'), 0o755),
      'docs.yaml is a link, a submodule or an executable',
    ],
  ])('%s', (_name, change, objection) => {
    const repo = proposal()
      .write({ [NEW_RUN]: newRun })
      .synth();
    change(repo);
    expect(objections(repo)).toContainEqual(expect.stringContaining(objection));
    expect(objections(repo.commit())).toContainEqual(expect.stringContaining(objection));
  });

  test('a submodule', () => {
    const repo = proposal()
      .write({ [NEW_RUN]: newRun })
      .synth();
    repo.git('init', '-q', 'config/runs/ana/module.yaml');
    repo.git('-C', 'config/runs/ana/module.yaml', 'commit', '-q', '--allow-empty', '-m', 'Start');
    expect(objections(repo.commit())).toEqual([expect.stringContaining('module.yaml is a link, a submodule')]);
  });

  test('a commit with a hand edit that a later synth hides in the working tree', () => {
    const repo = proposal()
      .write({ [NEW_RUN]: newRun })
      .synth();
    const path = repo.edit(`runs/${ANA}/next`, 'Job', '', (job) => (job.spec.backoffLimit = 9));
    const { status, stdout } = gate(repo.commit().synth());
    expect(status).toBe(1);
    expect(stdout).toContain(`${path} is not committed as the rest`);
  });

  test('output of the run that synth would not write', () => {
    const repo = proposal()
      .write({ [NEW_RUN]: newRun })
      .synth();
    repo.edit(`runs/${ANA}/next`, 'Job', '', (job) => (job.spec.backoffLimit = 9));
    expect(gate(repo.commit()).status).toBe(1);
  });
});

test.each([
  ['as it is', ''],
  ['with a default written out', 'volumeScope: default\n'],
  ["on a claim of the user's", 'volumeScope: default\n', { claim: 'data' }],
])('the gate refuses a run with artifacts and kept folders that is renamed %s', (_how, more, workspace = undefined) => {
  const tasks = {
    old: task({ keep: [{ path: '/workspace/cache' }] }),
    new: task({ needs: ['old'], artifacts: { paths: ['old'] } }),
  };
  const repo = repository()
    .write({ 'config/runs/ana/old.yaml': { tasks, workspace } })
    .setCaller('ana', { artifactStore: { url: 's3://bucket' } })
    .commit();
  repo.git('checkout', '-q', '-b', 'proposal');
  repo.write({
    'config/runs/ana/new.yaml': repo.read('config/runs/ana/old.yaml') + more,
    'config/runs/ana/old.yaml': null,
  });
  expect(objections(repo.synth())).toEqual([expect.stringContaining('new.yaml is a renamed run')]);
  repo.configure('runs/ana/new.yaml', (run) => (run.tasks.new.cmds = ['id']));
  expect(objections(repo)).toEqual([]);
});

test('a caller cannot bring itself', () => {
  const repo = proposal().write({ 'config/callers/eve.yaml': { subject: 'eve' }, 'config/runs/eve/x.yaml': newRun });
  expect(gate(repo.synth().commit(), 'eve')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('"eve" is no caller in main'),
  });
});

test.each([
  [['--only-runs-of', 'ana'], '--base'],
  [['--base', 'main'], '--only-runs-of'],
  [['--base', 'main', '--only-runs-of', ''], '--only-runs-of'],
  [['--base', '', '--only-runs-of', ''], '--base'],
  [['--base', 'gone', '--only-runs-of', 'ana'], '"gone" is no commit'],
])('check %j is bad usage, and never a pass', (flags, cause) => {
  expect(proposal().paddock('check', ...flags)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
});

test("a tag with the base's name does not stand in for it", () => {
  const repo = proposal().write({ 'notes.txt': 'More than a run.\n' }).commit();
  repo.git('tag', 'main');
  expect(gate(repo)).toMatchObject({ status: 2, stderr: expect.stringContaining('names more than one ref') });
});

describe('beside a schedule and a service', () => {
  const SCHEDULE = 'config/schedules/ana/nightly.yaml';
  const keep = (size) => [{ path: '/cache', size }];
  const nightly = { schedule: '@daily', task: task({ keep: keep('1Gi'), network: { allow: ['n.example.com'] } }) };
  const services = { db: { image: 'postgres:17', ports: [5432], keep: keep('1Gi') } };
  const base = () =>
    repository()
      .write({ [SCHEDULE]: nightly })
      .setCaller('ana', { services })
      .commit();
  const propose = (repo, files) => {
    repo.git('checkout', '-q', '-b', 'proposal');
    return objections(repo.write({ [NEW_RUN]: newRun, ...files }).synth());
  };
  const theirs = (name) => expect.stringMatching(`^dist/shared/${ANA}/${name}.* belongs to a schedule or a service$`);

  test("a run passes that uses the service, and shares the schedule's claim and proxy", () => {
    expect(propose(base(), { [NEW_RUN]: { tasks: { nightly: { ...nightly.task, uses: ['db'] } } } })).toEqual([]);
  });

  test('a new schedule does not, nor its claim or its proxy', () => {
    expect(propose(repository(), { [SCHEDULE]: nightly })).toEqual([
      `${SCHEDULE} is no run of ana`,
      ...['keep-nightly', 'proxy-n-', 'schedule-nightly'].map(theirs),
    ]);
  });

  test('nor what a stale base had yet to write or remove of them', () => {
    const stale = base().write({
      [SCHEDULE]: null,
      'config/callers/ana.yaml': repository().read('config/callers/ana.yaml'),
    });
    expect(propose(stale.commit(), {}).filter((line) => line.startsWith('dist/shared'))).toEqual(
      ['keep--db', 'keep-nightly', 'proxy-n-', 'schedule-nightly', 'service-db'].map(theirs),
    );
  });
});
