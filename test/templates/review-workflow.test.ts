// Runs the shell steps of the users' workflow as a runner does, with the real command and a stand-in for gh and npm.
import { spawnSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { repository } from '../review/support/repository.js';
import { PADDOCK, PROJECT, workspace } from '../support/workspace.js';

const workflow = parse(readFileSync(join(PROJECT, 'templates/github/paddock-review.yml'), 'utf8'));
const steps = Object.values(workflow.jobs).flatMap((job) => job.steps);

/** Applies the real `--jq` filter with jq where that is installed, and logs each write with the body that it got. */
const GH = `#!/usr/bin/env bash
if [[ $2 == --paginate ]]; then jq -r "$5" "$RUNNER_TEMP/comments.json"; exit; fi
echo "$3 $4" >>"$RUNNER_TEMP/calls"
cp "\${6#body=@}" "$RUNNER_TEMP/sent"`;

function runStep(id, cwd, env = {}, files = {}) {
  const programs = {
    'bin/paddock': `#!/usr/bin/env bash\nexec "${process.execPath}" "${PADDOCK}" "$@"`,
    'bin/npm': '#!/usr/bin/env bash\necho "$@" >>"$RUNNER_TEMP/calls"',
    'bin/gh': GH,
  };
  const runner = workspace({
    ...programs,
    step: steps.find((step) => step.id === id).run,
    calls: '',
    output: '',
    ...files,
  });
  for (const name of Object.keys(programs)) chmodSync(runner.path(name), 0o755);
  const { status, stderr } = spawnSync('bash', ['--noprofile', '--norc', '-eo', 'pipefail', runner.path('step')], {
    cwd,
    encoding: 'utf8',
    env: {
      PATH: `${runner.path('bin')}:${process.env.PATH}`,
      GITHUB_ACTIONS: 'true',
      RUNNER_TEMP: runner.root,
      GITHUB_PATH: runner.path('path'),
      GITHUB_OUTPUT: runner.path('output'),
      GITHUB_STEP_SUMMARY: runner.path('summary'),
      GITHUB_REPOSITORY: 'acme/gitops',
      ...env,
    },
  });
  const report = Buffer.from(runner.read('output').replace(/^report=/, ''), 'base64').toString();
  return { status, stderr, runner, report };
}

/** What actions/checkout leaves: the merge of a pull request into a base that has moved on. */
function mergeResult(edit, origin = repository()) {
  origin.git('checkout', '-q', '-b', 'proposal');
  edit(origin);
  origin.commit();
  origin.git('checkout', '-q', 'main');
  origin
    .write({ 'config/callers/meanwhile.yaml': { subject: 'meanwhile' } })
    .synth()
    .commit();
  origin.git('merge', '-q', '--no-ff', '--no-edit', 'proposal');
  const clone = workspace();
  const depth = steps[0].with['fetch-depth'];
  origin.git('clone', '-q', ...(depth === 0 ? [] : [`--depth=${depth ?? 1}`]), `file://${origin.root}`, clone.root);
  return clone.root;
}

test('only the job that runs nothing of the pull request can write, and no expression reaches a shell', () => {
  expect(workflow.permissions).toEqual({});
  expect(workflow.jobs.check.permissions).toEqual({ contents: 'read' });
  expect(workflow.jobs.comment.permissions).toEqual({ 'pull-requests': 'write' });
  expect(workflow.jobs.comment.steps.filter((step) => step.uses)).toEqual([]);
  expect(steps.filter((step) => step.run?.includes('${{'))).toEqual([]);
});

test('only the Paddock that the lock file pins is installed', () => {
  const pinned = workspace({ 'package-lock.json': '{"packages": {"node_modules/cdk8s-paddock": {}}}' });
  const { runner } = runStep('install', pinned.root);
  expect([runner.read('calls'), runner.read('path')]).toEqual(['ci\n', `${pinned.root}/node_modules/.bin\n`]);

  const unpinned = runStep('install', workspace({ 'package-lock.json': '{}' }).root);
  expect([unpinned.status, unpinned.runner.read('calls')]).toEqual([1, '']);
});

test('the report holds the change of the pull request, and not what the base gained meanwhile', () => {
  const checkout = mergeResult((repo) => repo.setCaller('bob', { allowedEgress: ['10.7.0.0/24'] }));
  const { status, report, runner } = runStep('review', checkout);
  expect(status).toBe(0);
  expect(report).toMatch(/^## This change widens access\n[^]*`10\.7\.0\.0\/24`/);
  expect(report).not.toContain('meanwhile');
  expect(runner.read('summary')).toBe(report);
});

test('a run that returns fails the job, for which enough history is fetched', () => {
  const origin = repository().write({ 'config/runs/bob': null }).synth().commit();
  const { status, report } = runStep(
    'review',
    mergeResult((repo) => repo.git('revert', '--no-edit', 'HEAD'), origin),
  );
  expect(report).toMatch(/runs return that were in git before.*`bob\/hello`/);
  expect([status, report.includes('could not be read')]).toEqual([1, false]);
});

test("synth's warnings are in the report as code, though nothing changes", () => {
  const origin = repository()
    .write({ dist: null })
    .configure('paddock.yaml', ({ argocd }) => (argocd.destination = { name: 'other' }))
    .commit();
  const { report } = runStep(
    'review',
    mergeResult((repo) => repo.write({ 'notes.txt': 'A note.\n' }), origin),
  );
  expect(report).toMatch(
    /\*\*`paddock check` warns:\*\*\n\n {4}config\/paddock.yaml.*the pruner cannot see Argo CD.*\n( {4}.*\n)*\n## Nothing changes/,
  );
});

test('a stale output fails the job, and the report warns of it', () => {
  const { status, report } = runStep(
    'review',
    mergeResult((repo) => repo.write({ 'config/callers/new.yaml': { subject: 'new' } })),
  );
  expect(status).toBe(1);
  expect(report).toMatch(/^> \[!CAUTION\]\n> \*\*`paddock check` fails/);
});

test('each listed folder is checked and described, so a change to a base shows for every cluster', () => {
  const origin = repository().write({
    '.github/paddock-folders': '\uFEFFconfig, dist \r\n# West\r\nus west/config,us west/dist,us\r\n',
    'us west/config/paddock.yaml': { extends: '../../config', argocd: { path: 'us west/dist' } },
  });
  const synthWest = () => origin.paddock('synth', '--config', 'us west/config', '--out', 'us west/dist');
  synthWest();
  origin
    .commit()
    .setCaller('bob', { allowedEgress: ['10.7.0.0/24'] })
    .commit();
  expect(runStep('review', origin.root)).toMatchObject({
    status: 1,
    report: expect.stringMatching(/^\n# config\n\n## This change widens[^]*\n# us west\/config\n\n> \[!CAUTION\]/),
  });
  synthWest();
  origin.git('commit', '-qa', '--amend', '--no-edit');
  const { status, report } = runStep('review', origin.root);
  expect([status, report.match(/^## This change widens access/gm).length]).toEqual([0, 2]);
});

test('reports that are too long for one comment leave their verdicts there', () => {
  const origin = repository().write({ '.github/paddock-folders': 'eu,eu-out\nus,us-out\n' }).commit();
  const paddock = `#!/bin/sh
    [ "$1" != ci ] || exec "${process.execPath}" "${PADDOCK}" "$@"
    [ "$1" != diff ] || { echo "## Verdict"; seq 10000; }`;
  const { report, runner } = runStep('review', origin.root, {}, { 'bin/paddock': paddock });
  expect(report).toMatch(/^# eu\n## Verdict\n# us\n## Verdict\n\nThe rest is too long/);
  expect(runner.read('summary')).toContain('\n10000\n');
});

test.each([
  ['# Nothing\n', '.github/paddock-folders names no folders'],
  ['config,dist\nus\n', '.github/paddock-folders:2:1 has no OUTPUT FOLDER'],
])('the table %j fails the job', (table, message) => {
  const origin = repository().write({ '.github/paddock-folders': table }).commit();
  expect(runStep('review', origin.root)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

test("a folder's name is no markup in the report", () => {
  const origin = repository().write({ '.github/paddock-folders': 'config,dist\n@all <b>,out\n' }).commit();
  expect(runStep('review', origin.root).report).toContain('\n# `@all <b>`\n');
});

test('outside a CI job, nothing is done', () => {
  expect(runStep('review', repository().commit().root, { GITHUB_ACTIONS: '' })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('runs only in a job of GitHub or GitLab'),
  });
});

test('an unreadable change fails the job, and still gives a report', () => {
  const { status, report } = runStep(
    'review',
    mergeResult((repo) => repo.write({ 'dist/platform/bad.yaml': 'a: [' })),
  );
  expect(status).toBe(1);
  expect(report).toContain('## The change could not be read');
});

describe.skipIf(spawnSync('jq', ['--version']).status !== 0)('the comment, where jq is installed', () => {
  const MARK = '<!-- paddock-review -->';
  const comment = (id, login, body) => ({ id, user: { login }, body });
  const others = [comment(1, 'mallory', `${MARK} mine`), comment(2, 'github-actions[bot]', `Coverage ${MARK}`)];
  const post = (comments, report) => {
    const env = { NUMBER: '7', COMMIT: 'abc123', REPORT: Buffer.from(report).toString('base64') };
    const { status, stderr, runner } = runStep('comment', PROJECT, env, { 'comments.json': JSON.stringify(comments) });
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
    return { calls: runner.read('calls'), sent: runner.read('sent') };
  };

  test('is created once, with the report as it is', () => {
    expect(post(others, '## $(id) `x` é\n')).toEqual({
      calls: 'POST repos/acme/gitops/issues/7/comments\n',
      sent: `${MARK}\n## $(id) \`x\` é\n\n<sub>Paddock review of abc123</sub>\n`,
    });
  });

  test('is updated after that, and an old verdict does not outlive a review that did not run', () => {
    const ours = [3, 4].map((id) => comment(id, 'github-actions[bot]', `${MARK}\nold`));
    expect(post([...others, ...ours], '')).toEqual({
      calls: 'PATCH repos/acme/gitops/issues/comments/3\n',
      sent: expect.stringContaining('The review did not run'),
    });
  });
});
