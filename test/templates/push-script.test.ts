// templates/paddock-push against a repository on disk. Ten at once beside a retire are among the cluster tests.
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { start, withPaddockOnPath } from '../support/command.js';
import { MAIN, repository, RUN } from '../support/repository.js';
import { PADDOCK, PROJECT, workspace } from '../support/workspace.js';

const SCRIPT = join(PROJECT, 'templates/paddock-push');
const ADD = ['paddock', 'run', 'add', 'ana/one', '--image', 'busybox', '--', 'ls'];
const OVER_CAP = 'echo ana stays over its maxRuns of 1, with 2 runs running >&2';

function checkout(files = {}) {
  const [space, server] = [repository({ 'scripts/paddock-push': readFileSync(SCRIPT), ...files }).synth(), workspace()];
  const env = {
    ...withPaddockOnPath(server),
    GIT_AUTHOR_NAME: 'CI',
    GIT_COMMITTER_NAME: 'CI',
    EMAIL: 'ci@example.com',
  };
  const git = (...args) =>
    execFileSync('git', args, { cwd: space.root, env: { ...process.env, ...env }, encoding: 'utf8' }).trim();
  git('init', '-q', '--bare', '--initial-branch', 'main', server.path('git'));
  git('init', '-q', '--initial-branch', 'main');
  git('remote', 'add', 'origin', server.path('git'));
  git('add', '-A');
  git('commit', '-q', '-m', 'Start');
  git('push', '-q', 'origin', 'main');
  const hook = (name, text) => chmodSync(server.write({ [name]: `#!/bin/sh\n${text}\n` }).path(name), 0o755);
  const push = (...command) => start(space.root, ['bash', SCRIPT, 'Submit', ...command], env).ended;
  const pushed = () => git('--git-dir', server.path('git'), 'log', '--format=%s', 'main').split('\n');
  return { space, server, env, git, hook, push, pushed };
}

test('pushes the config and the output, and neither other files nor local commits', async () => {
  const { space, git, push, pushed } = checkout();
  git('commit', '-q', '--allow-empty', '-m', 'Local');
  space.write({ 'notes.txt': '' });
  expect(await push(...ADD)).toMatchObject({ status: 0 });
  expect(pushed()).toEqual(['Submit', 'Start']);
  expect(git('status', '--porcelain')).toBe('?? notes.txt');
  expect(git('log', '-1', '--format=%s', 'main')).toBe('Local');
});

test('takes nothing from a tag that has the name of the branch', async () => {
  const { git, push, server } = checkout();
  git('commit', '-q', '--allow-empty', '-m', 'Unreviewed');
  git('push', '-q', 'origin', 'HEAD:refs/tags/main');
  expect(await push(...ADD)).toMatchObject({ status: 0 });
  expect(git('--git-dir', server.path('git'), 'log', '--format=%s', 'refs/heads/main')).toBe('Submit\nStart');
});

test('does not add a run again whose push arrived although it seemed to fail', async () => {
  const { server, git, hook, push, pushed } = checkout();
  hook('receive', 'git receive-pack "$@"; exit 1');
  git('config', 'remote.origin.receivepack', server.path('receive'));
  expect(await push(...ADD)).toMatchObject({ status: 0 });
  expect(pushed()).toEqual(['Submit', 'Start']);
  expect(await push(...ADD)).toMatchObject({ status: 2, stderr: expect.stringContaining('ana/one already') });
});

describe('where another push comes first', () => {
  const KEEPING = RUN.replace('cmds', 'keep: [{ path: /cache }], cmds');
  const CALLERS = {
    'config/callers/bo.yaml': 'subject: bo\n',
    'config/callers/cy.yaml': 'subject: cy\nquota: { count/jobs.batch: 1 }\n',
    'config/runs/ana/old.yaml': KEEPING,
    'keeping.yaml': KEEPING,
  };

  /** Gives the outcome, and the commands of Paddock's that the retry ran. */
  async function race(theirs, command, { isSynthesized = true, before = {} } = {}) {
    const { space, server, git, hook, push, pushed } = checkout({ ...CALLERS, ...before });
    space.write(theirs);
    if (isSynthesized) space.synth();
    git('add', '-A');
    git('commit', '-q', '-m', 'Theirs');
    git('push', '-q', 'origin', 'HEAD:refs/heads/theirs');
    const log = server.path('log');
    hook('bin/paddock', `echo "$1" >>${log}; exec '${process.execPath}' '${PADDOCK}' "$@"`);
    hook(
      'git/hooks/pre-receive',
      `rm "$0"; : >${log}; env -u GIT_QUARANTINE_PATH git update-ref refs/heads/main theirs`,
    );
    const { status } = await push(...command);
    if (status === 0) expect([pushed(), space.paddock('check').status]).toEqual([['Submit', 'Theirs', 'Start'], 0]);
    else expect(pushed()).toEqual(['Theirs', 'Start']);
    return [status, server.read('log').match(/\w+/g) ?? []];
  }
  const RERUN = ['paddock', 'run', 'rerun', 'ana/old'];

  test.each([
    ["another caller's run needs no Paddock", { 'config/runs/bo/one.yaml': RUN }, RERUN, [0, []]],
    ['nor does a run that shares nothing', { 'config/runs/ana/two.yaml': RUN }, ADD, [0, []]],
    [
      'a claim that has gone is made again',
      { 'config/runs/ana': null },
      [...ADD.slice(0, 4), '--file', 'keeping.yaml'],
      [0, ['run']],
    ],
    ['a new setting is taken', { 'config/callers/ana.yaml': 'subject: ana\nmaxTaskDuration: 5m\n' }, ADD, [0, ['run']]],
    ['an id that was taken is refused', { 'config/runs/ana/one.yml': RUN }, ADD, [2, ['run']]],
    ['a quota that was filled is not passed', { 'config/runs/cy/two.yaml': RUN }, ADD.with(3, 'cy/one'), [2, ['run']]],
  ])('%s', async (_what, theirs, command, outcome) => {
    expect(await race(theirs, command)).toEqual(outcome);
  });

  test("a run stays with its caller, whose folder git takes for renamed to another's", async () => {
    const theirs = { 'config/runs/ana': null, 'config/runs/bo/old.yaml': RUN };
    expect(await race(theirs, ADD, { before: { 'config/runs/ana/old.yaml': RUN } })).toEqual([0, []]);
  });

  test("a module sees both runs, since it may make one's output depend on the other", async () => {
    const module = `export default ({ callers }) => {
      const runs = callers.flatMap((caller) => caller.runs);
      for (const run of runs.filter(({ node }) => node.id === 'one')) run.jobs[0].metadata.addLabel('of', 'n' + runs.length);
    };`;
    const before = { 'config/paddock.yaml': `${MAIN}app: app.js\n`, 'config/app.js': module };
    expect(await race({ 'config/runs/bo/two.yaml': RUN }, ADD, { before })).toEqual([0, ['run']]);
  });

  test('what it left unsynthesized is not pushed', async () => {
    const theirs = { 'config/callers/bo.yaml': 'subject: other\n' };
    expect(await race(theirs, ADD, { isSynthesized: false })).toEqual([1, ['run', 'synth']]);
  });
});

test('gives up, with the reason, where the branch refuses every push', async () => {
  const { hook, push } = checkout();
  hook('git/hooks/pre-receive', 'echo protected branch; exit 1');
  expect(await push(...ADD)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/gave up after 3 pushes to main: .*protected branch/),
  });
});

test.each([
  ['exits with 1', 'exit 1', 1],
  ['fails after a finding of retire', `${OVER_CAP}; echo disk full >&2; exit 1`, 1],
  ['exits with 3', `${OVER_CAP}; exit 3`, 3],
])('pushes nothing of a command that %s', async (_what, end, status) => {
  const { push, pushed } = checkout();
  expect(await push('sh', '-c', `${ADD.join(' ')}; ${end}`)).toMatchObject({
    status,
    stderr: expect.stringContaining('nothing was pushed'),
  });
  expect(pushed()).toEqual(['Start']);
});

test.each([OVER_CAP, 'echo ana/old stays, as it could not be saved: disk full >&2'])(
  'pushes what retire did although it ends with a finding: %s',
  async (finding) => {
    const { push, pushed } = checkout();
    expect(await push('sh', '-c', `${ADD.join(' ')}; ${finding}; exit 1`)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('ana/one runs once'),
      stderr: expect.stringContaining(' stays'),
    });
    expect(pushed()).toEqual(['Submit', 'Start']);
  },
);

test('pushes no change that someone has left unsynthesized', async () => {
  const { space, git, push, pushed } = checkout();
  space.write({ 'config/runs/ana/unseen.yaml': RUN });
  git('add', '-A');
  git('commit', '-q', '-m', 'Config only');
  git('push', '-q', 'origin', 'main');
  expect(await push(...ADD)).toMatchObject({ status: 1, stderr: expect.stringContaining('review the change') });
  expect([pushed(), git('status', '--porcelain')]).toEqual([['Config only', 'Start'], '']);
});

describe('where shared/ is stale', () => {
  function staleBy(change) {
    const made = checkout({ 'config/runs/ana/old.yaml': RUN.replace('cmds', 'keep: [{ path: /cache }], cmds') });
    const claim = made.git('ls-files', 'dist/shared/*.yaml');
    made.space.write(change(claim, made.space.read(claim)));
    made.git('add', '-A');
    made.git('commit', '-q', '-m', 'Stale');
    made.git('push', '-q', 'origin', 'main');
    return made;
  }

  test('a missing claim is made again', async () => {
    const { space, push } = staleBy((claim) => ({ [claim]: null }));
    expect([(await push(...ADD)).status, space.paddock('check').status]).toEqual([0, 0]);
  });

  test('what a program has added is not removed', async () => {
    const { push, pushed } = staleBy((claim, text) => ({ [join(claim, '../data.yaml')]: text }));
    expect(await push(...ADD)).toMatchObject({ status: 1, stderr: expect.stringContaining('review the change') });
    expect(pushed()).toEqual(['Stale', 'Start']);
  });
});

test('fails where the command edits other folders than those that it pushes', async () => {
  const { push, pushed } = checkout();
  expect(await push('true')).toMatchObject({ status: 0 });
  expect(await push('cp', '-r', 'config', 'eu')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('set PADDOCK_CONFIG'),
  });
  expect(pushed()).toEqual(['Start']);
});

test("leaves a checkout with someone's work in it alone", async () => {
  const { space, push, pushed } = checkout();
  space.write({ 'config/runs/ana/draft.yaml': RUN });
  expect(await push(...ADD)).toMatchObject({ status: 2, stderr: expect.stringContaining('commit or stash') });
  expect(pushed()).toEqual(['Start']);
});

test('pushes no run whose output an ignore rule keeps from git', async () => {
  const { push, pushed } = checkout({ '.gitignore': 'one/\n' });
  expect(await push(...ADD)).toMatchObject({ status: 2, stderr: expect.stringContaining('the rule one/ keeps dist/') });
  expect(pushed()).toEqual(['Start']);
});

test('a shallow clone gets its history, and so takes a new id and refuses that of a retired run', async () => {
  const { server, env, git, push, pushed } = checkout({ 'config/runs/ana/one.yaml': RUN });
  expect(await push('git', 'rm', '-q', 'config/runs/ana/one.yaml')).toMatchObject({ status: 0 });
  git('clone', '-q', '--depth=1', `file://${server.path('git')}`, server.path('clone'));
  const add = (id) => start(server.path('clone'), ['bash', SCRIPT, id, ...ADD.with(3, id)], env).ended;
  expect(await add('ana/one')).toMatchObject({ status: 2, stderr: expect.stringContaining('was in git before, as') });
  expect(await add('ana/two')).toMatchObject({ status: 0 });
  expect(pushed()).toEqual(['ana/two', 'Submit', 'Start']);
});

describe('the retire workflow', () => {
  const { steps } = parse(readFileSync(join(PROJECT, 'templates/github/paddock-retire.yml'), 'utf8')).jobs.retire;

  /** `retire` stands in for that command, which needs a cluster. */
  function runner(retire, files) {
    const made = checkout({ 'config/runs/ana/old.yaml': RUN, 'config/runs/ana/young.yaml': RUN, ...files });
    const { space, server, env, hook } = made;
    hook('bin/paddock', `[ "$1" = retire ] || exec '${process.execPath}' '${PADDOCK}' "$@"\n${retire}`);
    const step = (name, PADDOCK_KUBECONFIG = 'kind: $Config') =>
      start(space.root, ['bash', '-eo', 'pipefail', '-c', steps.find(({ id }) => id === name).run], {
        ...env,
        PADDOCK_KUBECONFIG,
        GITLAB_CI: undefined,
        GITHUB_ACTIONS: 'true',
        RUNNER_TEMP: server.root,
      }).ended;
    return { ...made, step };
  }

  test('pushes after the upload, and only the removal of what was saved', async () => {
    const { space, server, step, pushed } = runner(
      'mkdir -p "$7"; cp "$KUBECONFIG" "$7/seen"; mv config/runs/ana/old.yaml "$7"; paddock synth',
    );
    expect(await step('save', '')).toMatchObject({ status: 1, stdout: expect.stringContaining('PADDOCK_KUBECONFIG') });
    expect(await step('save')).toMatchObject({ status: 0 });
    expect(server.files('archive')).toEqual({ 'config/old.yaml': RUN, 'config/seen': 'kind: $Config\n' });
    expect(pushed()).toEqual(['Start']);
    const [upload, push] = steps.slice(-2);
    expect([upload.with.path, upload.if, push.id, push.if]).toEqual([
      '${{ runner.temp }}/archive',
      undefined,
      'retire',
      undefined,
    ]);

    expect(await step('retire')).toMatchObject({ status: 0 });
    expect(pushed()).toEqual(['Retire finished runs', 'Start']);
    expect([Object.keys(space.files('config/runs')), space.paddock('check').status]).toEqual([['ana/young.yaml'], 0]);
  });

  test('fails for a cluster that is down, after it has served the others', async () => {
    const { server, step, pushed } = runner(
      '[ "$9" != down ] && echo "$@" >"$RUNNER_TEMP/seen" && rm config/runs/ana/old.yaml',
      { '.github/paddock-folders': 'config,dist,down\nconfig,dist,arn:aws:eks:eu,hub\n' },
    );
    expect([(await step('save')).status, (await step('retire')).status]).toEqual([0, 1]);
    expect(server.read('seen')).toMatch(
      /^retire --config config --out dist .* --context arn:aws:eks:eu --argocd-context hub\n$/,
    );
    expect(pushed()).toEqual(['Retire finished runs', 'Start']);
  });
});
