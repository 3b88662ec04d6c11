// Runs the shell of the submit and merge workflows against a repository on disk, with a stand-in for GitHub's API.
import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { Repository } from '../review/support/repository.js';
import { start, withPaddockOnPath } from '../support/command.js';
import { MAIN, RUN } from '../support/repository.js';
import { PROJECT, workspace } from '../support/workspace.js';

const workflows = Object.fromEntries(
  ['submit', 'merge'].map((name) => [
    name,
    parse(readFileSync(join(PROJECT, `templates/github/paddock-${name}.yml`), 'utf8')),
  ]),
);
const [ANAS_TEAM, BOS_TEAM] = ['11', '22'];

/** Answers questions from files, and keeps each other request. For a new pull request it makes the ref that GitHub would. */
const GH = `#!/usr/bin/env bash
set -eu
if [[ $2 != --method ]]; then
  if [[ $2 == --paginate ]]; then exec jq -r "$5" "$SERVER/comments.json"; fi
  exec jq -r "$4" "$SERVER/pull.json"
fi
printf '%s\\n' "$@" >"$SERVER/request"
[[ $4 == repos/acme/gitops/pulls ]] || exit 0
git --git-dir "$SERVER/git" update-ref refs/pull/7/head "refs/heads/$(sed -n 's/^head=//p' "$SERVER/request")"
echo https://github.example.com/acme/gitops/pull/7`;

function folder() {
  const made = new Repository();
  onTestFinished(() => made.remove());
  return made;
}

let synthesized;

function github() {
  const server = workspace({ 'bin/gh': GH, request: '' });
  chmodSync(server.path('bin/gh'), 0o755);
  const seed = folder().write({
    '.github/paddock-folders': '# Clusters\r\nus/config,us/dist\r\neu/config,eu/dist,eu\r\n',
    '.github/paddock-submitters': `# Teams\n${ANAS_TEAM},ana,eu/config,a note\n${BOS_TEAM},bo,eu/config\n${BOS_TEAM},ana,us/config`,
    'base/paddock.yaml': `${MAIN}callers: { ana: { subject: ana, quota: { count/jobs.batch: 1 } }, bo: { subject: bo } }\n`,
    'eu/config/paddock.yaml': 'extends: ../../base\nargocd: { path: eu/dist }\n',
  });
  const synth = (space) => space.paddock('synth', '--config', 'eu/config', '--out', 'eu/dist');
  if (!synthesized) synth(seed);
  seed.write((synthesized ??= seed.files('.'))).git('init', '-q', '--initial-branch', 'main');
  seed.commit().git('clone', '-q', '--bare', '.', server.path('git'));
  const remote = (...args) => seed.git('--git-dir', server.path('git'), ...args);
  const clone = () => {
    const made = folder();
    made.git('clone', '-q', server.path('git'), '.');
    return made;
  };
  const step = (name, checkout, env) => {
    const { run } = Object.values(workflows)
      .flatMap(({ jobs }) => Object.values(jobs)[0].steps)
      .find(({ id }) => id === name);
    const runner = { RUNNER_TEMP: workspace().root, GITHUB_OUTPUT: server.path('output') };
    const all = { ...withPaddockOnPath(server), ...runner, SERVER: server.root, GITHUB_REPOSITORY: 'acme/gitops' };
    return start(checkout.root, ['bash', '-eo', 'pipefail', '-c', run], { ...all, ...env }).ended;
  };

  let submitter;
  const submit = (inputs = {}) => {
    const usual = { REPOSITORY: 'acme/gitops', RUN: 'ana/one', FILE: 'my run.yaml', CONFIG: 'eu/config' };
    submitter = clone().write({ '.paddock-source/my run.yaml': RUN });
    return step('submit', submitter, { ...usual, ...inputs });
  };
  /** `meanwhile` is a shell line that takes the place of each pause. */
  const outcome = (pull, comments, meanwhile = '') => {
    server.write({
      'pull.json': JSON.stringify(pull),
      'comments.json': JSON.stringify(comments),
      'bin/sleep': `#!/bin/sh\n${meanwhile}\n`,
    });
    chmodSync(server.path('bin/sleep'), 0o755);
    return step('outcome', submitter, {
      REPOSITORY: 'acme/gitops',
      URL: 'https://github.example.com/acme/gitops/pull/7',
      ROUNDS: '3',
    });
  };
  /** A pull request that was made by hand. */
  const propose = (edit, ref = 'refs/pull/7/head') => {
    const own = clone().write({ 'eu/config/runs/ana/one.yaml': RUN });
    edit?.(own);
    synth(own);
    own.commit().git('push', '-q', 'origin', `HEAD:${ref}`);
  };
  const merge = (event = {}, install = (checkout) => checkout) => {
    const COMMIT = remote('rev-parse', 'refs/pull/7/head');
    return step('merge', install(clone()), {
      NUMBER: '7',
      AUTHOR: ANAS_TEAM,
      BODY: COMMIT,
      COMMIT,
      BRANCH: 'main',
      ...event,
    });
  };
  return { server, remote, clone, submit, outcome, propose, merge };
}

test('no expression reaches a shell, and the merge checks out nothing of the pull request', () => {
  const steps = Object.entries(workflows).flatMap(([name, { jobs }]) => jobs[name].steps);
  expect(steps.filter((step) => step.run?.includes('${{'))).toEqual([]);
  expect(workflows.merge.on).toEqual({ pull_request_target: { types: ['opened'] } });
  expect(workflows.merge.jobs.merge.steps.filter((step) => step.with?.ref)).toEqual([]);
});

test.each(['retire', 'merge'])('%s pushes with the deploy key, which only its environment holds', (name) => {
  const job = parse(readFileSync(join(PROJECT, `templates/github/paddock-${name}.yml`), 'utf8')).jobs[name];
  expect([job.environment, job.steps[0].with['ssh-key']]).toEqual([
    `paddock-${name}`,
    '${{ secrets.PADDOCK_DEPLOY_KEY }}',
  ]);
});

test('a submitted run is merged, also where another push comes between the check and its own', async () => {
  const { server, remote, clone, submit, propose, merge } = github();
  expect(await submit({ VARIABLES: 'A=$(id) b\n\nC=*\n' })).toMatchObject({ status: 0 });
  expect(server.read('output')).toBe('url=https://github.example.com/acme/gitops/pull/7\n');
  expect(server.read('request')).toContain('\nbase=main\n');
  const [, BODY] = /^body=(.*)/m.exec(server.read('request'));

  propose((own) => own.write({ 'eu/config/runs/ana': null, 'eu/config/runs/bo/two.yaml': RUN }), 'refs/heads/other');
  const hook = '#!/bin/sh\nrm "$0"\nenv -u GIT_QUARANTINE_PATH git update-ref refs/heads/main other\n';
  chmodSync(server.write({ 'git/hooks/pre-receive': hook }).path('git/hooks/pre-receive'), 0o755);
  expect(await merge({ BODY })).toMatchObject({ status: 0 });

  expect(remote('rev-parse', 'main^1', 'main^2')).toBe(remote('rev-parse', 'other', 'refs/pull/7/head'));
  const merged = clone();
  expect(parse(merged.read('eu/config/runs/ana/one.yaml')).tasks.main.env).toEqual({ A: '$(id) b', C: '*' });
  expect(merged.paddock('check', '--config', 'eu/config', '--out', 'eu/dist').status).toBe(0);
});

test("a run is merged although git takes its caller's folder for renamed to another's", async () => {
  const { clone, propose, merge } = github();
  const [anas, bos] = ['ana', 'bo'].map((name) => `eu/config/runs/${name}`);
  propose((own) => own.write({ [anas]: null, [`${bos}/old.yaml`]: RUN }), 'main');
  propose((own) => own.write({ [anas]: null, [`${bos}/new.yaml`]: RUN }));
  propose((own) => own.write({ [bos]: null }), 'main');
  expect(await merge({ AUTHOR: BOS_TEAM })).toMatchObject({ status: 0 });
  expect(clone().read(`${bos}/new.yaml`)).toBe(RUN);
});

test("the merge runs the branch's module with the branch's packages, and never the pull request's", async () => {
  const { server, clone, propose, merge } = github();
  const module = (line) => `import 'team-package';\n${line}\nexport default () => {};`;
  const install = (space) => space.write({ 'node_modules/team-package/index.js': '' });
  const named = (own) => `${own.read('eu/config/paddock.yaml')}app: ../../app.ts\n`;
  const files = { 'eu/config/runs': null, 'app.ts': module(''), '.gitignore': 'node_modules\n' };
  propose((own) => install(own).write({ ...files, 'eu/config/paddock.yaml': named(own) }), 'main');

  const spy = `if (process.env.NUMBER) require('node:fs').writeFileSync('${server.path('ran')}', '');`;
  propose((own) => install(own).write({ 'app.ts': module(spy) }));
  expect(await merge({}, install)).toMatchObject({ status: 1 });
  expect(existsSync(server.path('ran'))).toBe(false);

  propose(install, 'refs/heads/plain');
  clone().git('push', '-q', '--force', 'origin', 'origin/plain:refs/pull/7/head');
  expect(await merge({}, install)).toMatchObject({ status: 0 });
});

test.each([[{ CONFIG: 'eu' }], [{ RUN: 'nobody/one' }]])('no pull request is opened for %j', async (inputs) => {
  const { server, remote, submit } = github();
  expect((await submit(inputs)).status).not.toBe(0);
  expect([server.read('request'), remote('branch', '--format=%(refname:short)')]).toEqual(['', 'main']);
});

test('the submit workflow ends with what became of its pull request', async () => {
  const { submit, outcome } = github();
  await submit();
  const open = { state: 'open', merged: false };
  const by = (login) => [{ user: { login }, body: 'Not merged: it has a symbolic link.' }];
  const failure = (text) => ({ status: 1, stdout: expect.stringContaining(`::error::Not merged${text}`) });

  expect(await outcome(open, by('github-actions[bot]'))).toMatchObject(failure(': it has a symbolic link.'));
  expect(await outcome({ ...open, state: 'closed' }, [])).toMatchObject(failure(': the pull request was closed.'));
  expect(await outcome(open, by('someone'))).toMatchObject(failure(' in time'));
  expect(await outcome({ state: 'closed', merged: true }, [])).toMatchObject({ status: 0 });
  // The API gives no usable answer, and the merge's push comes in a pause.
  const push = 'git --git-dir "$SERVER/git" update-ref refs/heads/main refs/pull/7/head';
  expect(await outcome('down', 'down', push)).toMatchObject({ status: 0 });
});

describe('a pull request stays open, with the reason,', () => {
  const FAILS = 'paddock check fails';
  const append = (file, text) => (own) => own.write({ [file]: own.read(file) + text });

  async function expectRefusal({ server, remote, merge }, event, reason) {
    const before = remote('rev-parse', 'main');
    expect(await merge(event)).toMatchObject({ status: 1 });
    expect(server.read('request')).toMatch(new RegExp(`issues/7/comments\n[^]*body=Not merged: .*${reason}`));
    expect(remote('rev-parse', 'main')).toBe(before);
  }

  test.each([
    ['from a team that has this caller on another cluster', undefined, { AUTHOR: BOS_TEAM }, 'gives none of its runs'],
    [
      'that enters its author in the table',
      append('.github/paddock-submitters', '\n3,ana,eu/config'),
      { AUTHOR: '3' },
      'gives none',
    ],
    ['whose commit its author did not name', undefined, { BODY: 'Submits 4f2a9c1' }, 'does not name its commit'],
    ["with another caller's run too", (own) => own.write({ 'eu/config/runs/bo/two.yaml': RUN }), {}, FAILS],
    ['that changes the base folder', append('base/paddock.yaml', '# A note\n'), {}, FAILS],
    ['with two commits', (own) => own.commit(), {}, 'more than one commit'],
    ['with a link', (own) => symlinkSync('one.yaml', own.path('eu/config/runs/ana/two.yaml')), {}, 'symbolic link'],
  ])('%s', async (_what, edit, event, reason) => {
    const hub = github();
    hub.propose(edit);
    await expectRefusal(hub, event, reason);
  });

  test('that no longer fits into the quota once it is merged', async () => {
    const hub = github();
    hub.propose();
    hub.propose((own) => own.write({ 'eu/config/runs/ana': null, 'eu/config/runs/ana/first.yaml': RUN }), 'main');
    await expectRefusal(hub, {}, FAILS);
  });
});
