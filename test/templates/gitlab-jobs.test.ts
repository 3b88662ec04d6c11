// Runs the jobs that `init --ci gitlab` writes with gitlab-ci-local, the real command and npm, and a stand-in for GitLab.
// What GitHub's workflows share with them is tested in depth beside this file.
import { chmodSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { blocks } from '../docs/pages.js';
import { Repository } from '../review/support/repository.js';
import { kubeconfigIn, paddock, start } from '../support/command.js';
import { REPO_URL, RUN } from '../support/repository.js';
import { PADDOCK, PROJECT, workspace } from '../support/workspace.js';
import { ACCOUNTS, GitLabServer, JOB_TOKEN } from './support/gitlab-server.js';
import { serve } from './support/serve.js';

const { commenter, pusher, ana, bo, stranger } = ACCOUNTS;
const MARK = '<!-- paddock-review -->';
const PACKAGE = { name: 'cdk8s-paddock', version: '1.0.0', bin: { paddock: 'paddock' } };
const DEPENDS = { name: 'gitops', devDependencies: { 'cdk8s-paddock': 'file:vendor' } };
/** A package that npm can install without a registry, and that starts the built command. */
const PINNED = {
  'vendor/package.json': JSON.stringify(PACKAGE),
  'vendor/paddock': `#!/bin/sh\nexec '${process.execPath}' '${PADDOCK}' "$@"\n`,
  'package.json': JSON.stringify(DEPENDS),
  'package-lock.json': JSON.stringify({
    lockfileVersion: 3,
    packages: { '': DEPENDS, 'node_modules/cdk8s-paddock': { resolved: 'vendor', link: true }, vendor: PACKAGE },
  }),
};

function folder() {
  const made = new Repository();
  onTestFinished(() => made.remove());
  return made;
}

let initialized;

async function gitlab() {
  const seed = folder();
  if (!initialized) {
    seed.paddock('init', '--repo-url', REPO_URL, '--ci', 'gitlab', '--submit');
    const caller = (subject) => ({ issuer: 'https://login.example.com', subject });
    seed.write({
      ...PINNED,
      '.gitlab/paddock-submitters': `${ana.id},ana,config\n${bo.id},bo,config\n`,
      'config/callers/ana.yaml': caller('ana'),
      'config/callers/bo.yaml': caller('bo'),
      'config/runs/bo/old.yaml': `startBy: 2020-01-01T00:00:00Z\n${RUN}`,
      'config/runs/bo/young.yaml': RUN,
    });
    initialized = seed.synth().files('.');
  }
  chmodSync(seed.write(initialized).path('vendor/paddock'), 0o755);
  seed.git('init', '-q', '--initial-branch', 'main');
  const server = await GitLabServer.start(seed.commit());
  const urlOf = (project) => `${server.url.replace('//', `//gitlab-ci-token:${JOB_TOKEN}@`)}/${project}.git`;

  const clone = (branch = 'main') => {
    const made = folder();
    made.git('clone', '-q', '--branch', branch, server.repository, '.');
    return made;
  };

  /** `variables` are those that GitLab would give this pipeline. */
  async function pipeline(checkout, variables, ...flags) {
    const project = variables.CI_PROJECT_PATH ?? 'acme/gitops';
    checkout.git('config', 'remote.origin.url', `${server.url}/${project}.git`);
    const all = {
      CI_SERVER_URL: server.url,
      CI_API_V4_URL: `${server.url}/api/v4`,
      CI_REPOSITORY_URL: urlOf(project),
      CI_PROJECT_PATH: project,
      CI_PROJECT_VISIBILITY: 'private',
      CI_DEFAULT_BRANCH: 'main',
      ...variables,
    };
    // With this, gitlab-ci-local fetches what a team includes. The jobs must not fall back on it.
    const home = workspace({
      '.gitconfig': `[credential]\nhelper = "!f() { echo username=job; echo password=${JOB_TOKEN}; }; f"`,
    });
    const npm = ['offline=true', 'audit=false', 'update_notifier=false'].map((setting) => `npm_config_${setting}`);
    const path = `${dirname(process.execPath)}${delimiter}${process.env.PATH}`;
    // So that a job sees nothing of the CI system that runs this test.
    const alone = ['env', '-i', `HOME=${home.root}`, `TMPDIR=${home.root}`, `PATH=${path}`, ...npm];
    const tool = [join(PROJECT, 'node_modules/.bin/gitlab-ci-local'), '--force-shell-executor', '--shell-isolation'];
    const given = Object.entries(all).flatMap(([name, value]) => ['--variable', `${name}=${value}`]);
    const { status, stdout, stderr } = await start(checkout.root, [...alone, ...tool, '--no-color', ...flags, ...given])
      .ended;
    const log = stdout + stderr;
    for (const token of [JOB_TOKEN, ...[commenter, pusher, ana, bo].map((account) => account.token)])
      expect(log).not.toContain(token);
    const jobs = Object.fromEntries(
      [...log.matchAll(/^ (PASS|FAIL|WARN) +(paddock-\w+|submit)/gm)].map(([, result, job]) => [job, result]),
    );
    return { status, jobs, log, checkout };
  }

  /** Pushes one commit, and opens a merge request for it. */
  function propose(author, edit, branchFor = (commit) => `paddock/run-${commit}`) {
    const own = clone();
    edit(own);
    const source_branch = branchFor(own.commit().git('rev-parse', 'HEAD'));
    own.git('push', '-q', 'origin', `HEAD:refs/heads/${source_branch}`);
    return server.open(author, { source_branch });
  }

  const pushTo = (branch, edit) => {
    const own = clone(branch);
    edit(own);
    own.commit().git('push', '-q', 'origin', branch);
    server.refresh();
  };

  const ofRequest = (request, more = {}) =>
    pipeline(clone(request.source_branch), {
      CI_PIPELINE_SOURCE: 'merge_request_event',
      CI_MERGE_REQUEST_IID: request.iid,
      CI_MERGE_REQUEST_PROJECT_PATH: 'acme/gitops',
      CI_MERGE_REQUEST_PROJECT_ID: 5,
      CI_MERGE_REQUEST_SOURCE_PROJECT_ID: 5,
      CI_MERGE_REQUEST_TARGET_BRANCH_NAME: 'main',
      PADDOCK_COMMENT_TOKEN: commenter.token,
      ...more,
    });
  const onMain = (CI_PIPELINE_SOURCE, more = {}) =>
    pipeline(clone(), { CI_PIPELINE_SOURCE, PADDOCK_PUSH_TOKEN: pusher.token, ...more });

  return { server, clone, pipeline, propose, pushTo, ofRequest, onMain };
}

const addRun = (name) => (own) => own.write({ [`config/runs/${name}.yaml`]: RUN }).synth();
const widen = (own) => own.setCaller('ana', { allowedEgress: ['10.7.0.0/24'] });
const commentsOf = ({ notes }, { id }) => notes.filter(({ author }) => author.id === id).map(({ body }) => body);

test('each kind of pipeline has its own jobs, and only those that need a token name one', async () => {
  const { clone, pipeline } = await gitlab();
  const jobsOf = async (checkout, CI_PIPELINE_SOURCE, more = {}) => {
    const { log } = await pipeline(checkout, { CI_PIPELINE_SOURCE, ...more }, '--list-csv');
    return log.match(/^paddock-\w+/gm) ?? [];
  };
  const main = clone();
  expect(await jobsOf(main, 'push')).toEqual([]);
  expect(await jobsOf(main, 'schedule')).toEqual(['paddock-archive', 'paddock-retire', 'paddock-merge']);
  for (const source of ['schedule', 'trigger'])
    expect(await jobsOf(main, source, { CI_COMMIT_BRANCH: 'feature' })).toEqual([]);
  expect(await jobsOf(main.write({ '.gitlab/paddock-submitters': null }).commit(), 'trigger')).toEqual([]);

  const { include: _include, ...jobs } = parse(main.read('.gitlab/paddock.yml'), { logLevel: 'error' });
  expect(Object.values(jobs).map((job) => [job.variables?.PADDOCK_TOKEN_NAME, job.environment?.name])).toEqual([
    [undefined, undefined],
    ['PADDOCK_COMMENT_TOKEN', 'paddock-comment'],
    [undefined, undefined],
    ['PADDOCK_PUSH_TOKEN', undefined],
    ['PADDOCK_PUSH_TOKEN', undefined],
  ]);
});

describe('a merge request', () => {
  test('gets one comment, which follows its commits and leaves out what main gained meanwhile', async () => {
    const { server, propose, pushTo, ofRequest } = await gitlab();
    const request = propose(ana, widen, () => 'wider');
    pushTo('main', addRun('bo/meanwhile'));
    server.note(request, bo, `${MARK} mine`);
    for (let count = 0; count < 100; count++) server.note(request, ana, 'added 1 commit', true);

    const first = await ofRequest(request);
    expect(first.jobs, first.log).toEqual({ 'paddock-review': 'PASS', 'paddock-comment': 'PASS' });
    const report = first.checkout.read(`paddock-review-${request.sha}.md`);
    expect(report).toMatch(/^## This change widens access\n[^]*`10\.7\.0\.0\/24`/);
    expect(report).not.toContain('meanwhile');
    expect(commentsOf(request, commenter)).toEqual([
      `${MARK}\n${report}\n<sub>Paddock review of ${request.sha}</sub>\n`,
    ]);

    pushTo('wider', (own) => own.write({ 'config/runs/ana/unsynthesized.yaml': RUN }));
    expect((await ofRequest(request)).jobs).toEqual({ 'paddock-review': 'FAIL', 'paddock-comment': 'PASS' });
    expect(commentsOf(request, commenter)).toEqual([expect.stringMatching(`paddock check\` fails[^]*${request.sha}`)]);
    expect(commentsOf(request, bo)).toEqual([`${MARK} mine`]);
  });

  test("is commented on by main's Paddock, also where its own cannot be installed", async () => {
    const { propose, ofRequest } = await gitlab();
    const request = propose(ana, (own) => own.write({ 'package-lock.json': '{}' }));
    const { jobs, log } = await ofRequest(request);
    expect(jobs, log).toEqual({ 'paddock-review': 'FAIL', 'paddock-comment': 'PASS' });
    expect(log).toContain('> package-lock.json does not pin Paddock');
    expect(commentsOf(request, commenter)).toEqual([expect.stringContaining('\n## The review did not run\n')]);
  });

  test("from a fork is compared with the project's branch, and gets no comment", async () => {
    const { propose, ofRequest } = await gitlab();
    const fork = { CI_PROJECT_PATH: 'ana/gitops', CI_MERGE_REQUEST_SOURCE_PROJECT_ID: 6 };
    const request = propose(ana, widen);
    const { jobs, log, checkout } = await ofRequest(request, fork);
    expect(jobs, log).toEqual({ 'paddock-review': 'PASS' });
    expect(checkout.read(`paddock-review-${request.sha}.md`)).toContain('## This change widens access');
  });

  test('shows that tokens are set up wrongly', async () => {
    const { propose, ofRequest } = await gitlab();
    const request = propose(ana, widen);
    const { jobs, log } = await ofRequest(request, {
      PADDOCK_PUSH_TOKEN: pusher.token,
      PADDOCK_COMMENT_TOKEN: pusher.token,
    });
    expect([jobs, request.notes]).toEqual([{ 'paddock-review': 'FAIL', 'paddock-comment': 'WARN' }, []]);
    expect(log).toContain('> Merge requests can read PADDOCK_PUSH_TOKEN');
    expect(log).toContain('> PADDOCK_COMMENT_TOKEN has a role above Reporter');
  });
});

describe('ci comment', () => {
  async function commenting() {
    const { server, propose } = await gitlab();
    const request = propose(ana, (own) => own.write({ 'notes.txt': '' }));
    const job = workspace();
    const comment = (more = {}) =>
      paddock(job, ['ci', 'comment', 'paddock-review.md'], {
        GITLAB_CI: 'true',
        CI_SERVER_HOST: '127.0.0.1',
        CI_API_V4_URL: `${server.url}/api/v4`,
        CI_PROJECT_PATH: 'acme/gitops',
        CI_MERGE_REQUEST_IID: '1',
        CI_COMMIT_SHA: request.sha,
        PADDOCK_TOKEN: commenter.token,
        ...more,
      });
    return { server, request, job, comment };
  }

  test('runs no quick action and follows no link, whatever the artifact holds', async () => {
    const { server, request, job, comment } = await commenting();
    job.write({ 'paddock-review.md': '/approve\ntext\r/close\n', private: 'of the runner' });
    expect(await comment()).toMatchObject({ status: 0 });
    expect([server.quickActions, commentsOf(request, commenter)]).toEqual([
      [],
      [expect.stringContaining('\\/approve')],
    ]);

    symlinkSync('private', job.write({ 'paddock-review.md': null }).path('paddock-review.md'));
    await comment();
    expect(commentsOf(request, commenter)).toEqual([expect.stringContaining('The review did not run')]);
  });

  test('leaves the comment to the newest commit, also in a pipeline on the merged result', async () => {
    const { request, comment } = await commenting();
    const other = { CI_COMMIT_SHA: 'a'.repeat(40) };
    expect([(await comment(other)).status, request.notes]).toEqual([0, []]);
    await comment({ ...other, CI_MERGE_REQUEST_SOURCE_BRANCH_SHA: request.sha });
    expect(request.notes).toHaveLength(1);
  });

  test.each([
    ['hunter2', 1, /401.*renew it/],
    ['hunter2\nmore', 2, /^PADDOCK_TOKEN holds a space/],
  ])('names the mend for the token %j, and does not print it', async (PADDOCK_TOKEN, status, message) => {
    const result = await (await commenting()).comment({ PADDOCK_TOKEN });
    expect(result).toMatchObject({ status, stderr: expect.stringMatching(message) });
    expect(JSON.stringify(result)).not.toContain('hunter2');
  });
});

describe('the schedule', () => {
  /** A cluster with the installation's namespaces and no Job. So a run that is past its startBy is due. */
  async function kubeconfig() {
    const objects = workspace(initialized).objects();
    const cluster = await serve(({ url: { pathname } }) => {
      const namespace = objects.find(({ metadata }) => pathname === `/api/v1/namespaces/${metadata.name}`);
      const items = pathname.endsWith('/applications') ? objects.filter(({ kind }) => kind === 'Application') : [];
      return [200, namespace ?? { metadata: {}, items }];
    });
    return { PADDOCK_KUBECONFIG: kubeconfigIn(workspace(), 'kubeconfig', cluster).KUBECONFIG };
  }

  test('keeps the runs that are due as an artifact, and then takes them off the protected branch', async () => {
    const { server, clone, onMain } = await gitlab();
    const { jobs, log, checkout } = await onMain('schedule', await kubeconfig());
    expect(jobs, log).toEqual({ 'paddock-archive': 'PASS', 'paddock-retire': 'PASS', 'paddock-merge': 'PASS' });
    expect(Object.keys(checkout.files('.paddock-retire/archive'))).toEqual([
      'config/bo/old/20200101T000000Z/result.json',
      'config/bo/old/20200101T000000Z/run.yaml',
    ]);
    expect(server.git('log', '-1', '--format=%an: %s', 'main')).toBe('Paddock: Retire finished runs');
    const after = clone();
    expect([Object.keys(after.files('config/runs')), after.paddock('check').status]).toEqual([['bo/young.yaml'], 0]);
  });

  test.each([
    ['in a public project', { CI_PROJECT_VISIBILITY: 'public' }, '> The artifacts of a public project'],
    ['without the token', { PADDOCK_PUSH_TOKEN: '' }, '> This job lacks the CI/CD variable PADDOCK_PUSH_TOKEN'],
    ["with a Developer's token", { PADDOCK_PUSH_TOKEN: ana.token }, 'main is protected'],
  ])('retires nothing %s', async (_what, more, message) => {
    const { server, onMain } = await gitlab();
    const before = server.git('rev-parse', 'main');
    const { status, log } = await onMain('schedule', { ...(await kubeconfig()), ...more });
    expect(log).toContain(message);
    expect([status, server.git('rev-parse', 'main')]).toEqual([1, before]);
  });
});

describe('a submitted run', () => {
  /** Starts the manual's pipeline in a team's project, and the merge job once the merge request is open. */
  async function submit({ server, pipeline, onMain }, account) {
    const [example] = blocks('docs/how-to/use-gitlab.md', 'yaml').filter((code) => code.includes('.paddock-submit'));
    const run = RUN.replace('cmds', "checkout: { repo: 'https://git.example.com/acme/shop.git' }, cmds");
    const shop = folder().write({ '.gitlab-ci.yml': example, 'build.yaml': run });
    shop.git('init', '-q', '--initial-branch', 'main');
    const variables = {
      CI_PROJECT_PATH: 'acme/shop',
      PADDOCK_SUBMIT_TOKEN: account.token,
      PADDOCK_ENV: 'A=`id` b\nC=*',
    };
    const submitting = pipeline(shop.commit(), { ...variables, CI_JOB_ID: 7 });
    const opened = vi.waitUntil(() => server.mergeRequests.length > 0, { timeout: 200_000 });
    const early = await Promise.race([submitting, opened]);
    expect(early, early.log).toBe(true);
    const merging = await onMain('trigger');
    return { merging, submitting: await submitting, commit: shop.git('rev-parse', 'HEAD') };
  }

  test('is merged, shows as merged, and leaves no branch', async () => {
    const lab = await gitlab();
    const { merging, submitting, commit } = await submit(lab, ana);
    expect(merging.jobs, merging.log).toEqual({ 'paddock-merge': 'PASS' });
    expect(submitting.jobs, submitting.log).toEqual({ submit: 'PASS' });
    lab.server.refresh();
    expect(lab.server.mergeRequests).toMatchObject([
      { state: 'merged', title: 'Run ana/build-7', remove_source_branch: true },
    ]);
    expect(lab.server.branches()).toEqual(['main']);
    const after = lab.clone();
    expect(parse(after.read('config/runs/ana/build-7.yaml')).tasks.main).toMatchObject({
      env: { A: '`id` b', C: '*' },
      checkout: { ref: commit },
    });
    expect(after.paddock('check').status).toBe(0);
  });

  test("of another team's caller is refused, and the team's job repeats the reason", async () => {
    const lab = await gitlab();
    const { merging, submitting } = await submit(lab, bo);
    expect([merging.jobs, submitting.jobs]).toEqual([{ 'paddock-merge': 'FAIL' }, { submit: 'FAIL' }]);
    expect(submitting.log).toContain('Not merged: .gitlab/paddock-submitters gives none of its runs to the author 22.');
    expect([lab.server.mergeRequests[0].state, lab.server.branches().length]).toEqual(['opened', 2]);
  });

  test('waits for a token that may push, and is not refused for the lack of one', async () => {
    const { propose, onMain } = await gitlab();
    const request = propose(ana, addRun('ana/one'));
    const { status, log } = await onMain('trigger', { PADDOCK_PUSH_TOKEN: bo.token });
    expect([status, request.notes]).toEqual([1, []]);
    expect(log).toContain('> PADDOCK_PUSH_TOKEN has a role below Maintainer');
  });

  test('is judged once, on what only its author can have said, and holds up no other', async () => {
    const { server, clone, propose, onMain } = await gitlab();
    const swapped = propose(ana, addRun('ana/swapped'));
    const other = clone();
    addRun('ana/of-bo')(other);
    other.commit().git('push', '-q', '--force', 'origin', `HEAD:${swapped.source_branch}`);
    swapped.description = `Submits ${other.git('rev-parse', 'HEAD')}`;
    const reopened = propose(ana, addRun('ana/withdrawn'));
    reopened.events.push({ state: 'closed' }, { state: 'reopened' });
    const ownJobs = propose(ana, (own) =>
      addRun('ana/more')(own).write({ '.gitlab-ci.yml': 'mine: { script: [env] }' }),
    );
    const heckled = propose(ana, addRun('ana/fine'));
    for (const account of [bo, stranger]) server.note(heckled, account, 'Not merged: I say so.');
    propose(bo, addRun('bo/fine'));
    const byHand = propose(ana, addRun('ana/by-hand'), (commit) => `feature-${commit}`);
    const unprepared = Object.assign(propose(ana, addRun('ana/new')), { isPreparing: true, sha: null });

    const outcomes = () => server.mergeRequests.map((request) => [request.state, ...commentsOf(request, pusher)]);
    const expected = [
      ['opened', expect.stringContaining('Not merged: its branch does not name its commit')],
      ['opened', expect.stringContaining('Not merged: it was closed before')],
      ['opened', expect.stringContaining('Not merged: paddock check fails')],
      ['merged'],
      ['merged'],
      ['opened'],
      ['opened'],
    ];
    expect([(await onMain('trigger')).status, outcomes()]).toEqual([1, expected]);
    expect([(await onMain('trigger')).status, outcomes()]).toEqual([0, expected]);
    expect(Object.keys(clone().files('config/runs'))).toEqual([
      'ana/fine.yaml',
      'bo/fine.yaml',
      'bo/old.yaml',
      'bo/young.yaml',
    ]);
    const left = [swapped, reopened, ownJobs, byHand, unprepared].map((request) => request.source_branch);
    expect(server.branches()).toEqual(['main', ...left].sort());
  });
});
