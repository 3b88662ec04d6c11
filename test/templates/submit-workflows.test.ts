// Runs the shell of the submit and merge workflows against a repository on disk, with a stand-in for GitHub's API.
import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { Repository } from '../review/support/repository.js';
import { start, withPaddockOnPath } from '../support/command.js';
import { MAIN, RUN } from '../support/repository.js';
import { PROJECT, workspace } from '../support/workspace.js';
import { pageOf, serve } from './support/serve.js';

const workflows = Object.fromEntries(
  ['submit', 'merge'].map((name) => [
    name,
    parse(readFileSync(join(PROJECT, `templates/github/paddock-${name}.yml`), 'utf8')),
  ]),
);
const [ANAS_TEAM, BOS_TEAM] = [11, 22];
const BOT = 'github-actions[bot]';
const URL = 'https://github.example.com/acme/gitops/pull/7';

function folder() {
  const made = new Repository();
  onTestFinished(() => made.remove());
  return made;
}

let synthesized;

async function github() {
  const server = workspace();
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
  const hook = (text) =>
    chmodSync(server.write({ 'git/hooks/pre-receive': `#!/bin/sh\n${text}\n` }).path('git/hooks/pre-receive'), 0o755);

  /** The one pull request. `opened` is what was sent to open it, and `answers` overrides what GitHub would say. */
  const pull = { opened: undefined, comments: [], answers: {}, isDown: false };
  const api = await serve(({ method, url, headers, body }) => {
    if (headers.authorization !== 'Bearer the-token') return [401, { message: 'Bad credentials' }];
    if (pull.isDown) return [502, { message: 'Server Error' }];
    const shown = () => {
      const merged = remote('branch', '--list', 'main', '--contains', 'refs/pull/7/head') !== '';
      return { number: 7, html_url: URL, merged, state: merged ? 'closed' : 'open', ...pull.answers };
    };
    switch (`${method} ${url.pathname.replace('/repos/acme/gitops/', '')}`) {
      case 'POST pulls':
        pull.opened = JSON.parse(body);
        remote('update-ref', 'refs/pull/7/head', `refs/heads/${pull.opened.head}`);
        return [201, shown()];
      case 'GET pulls/7':
        return [200, shown()];
      case 'GET issues/7/comments':
        return [200, pageOf(pull.comments, url)];
      case 'POST issues/7/comments':
        pull.comments.push({ user: { login: BOT }, ...JSON.parse(body) });
        return [201, pull.comments.at(-1)];
      default:
        return [404, { message: 'Not Found' }];
    }
  });

  const onPath = withPaddockOnPath(server);
  const step = (name, checkout, env, flags = '') => {
    const { run } = workflows[name].jobs[name].steps.find(({ id }) => id === name);
    const command = start(checkout.root, ['bash', '-eo', 'pipefail', '-c', run.replace(' -- ', ` ${flags} -- `)], {
      ...onPath,
      GITLAB_CI: undefined,
      GITHUB_ACTIONS: 'true',
      GITHUB_API_URL: api,
      GITHUB_OUTPUT: server.path('output'),
      GITHUB_REPOSITORY: 'acme/gitops',
      PADDOCK_TOKEN: 'the-token',
      ...env,
    });
    onTestFinished(() => void command.child.kill());
    return command;
  };

  /** Resolves once the step waits for the merge, or has ended. */
  const submit = async (inputs = {}, timeout = '4m') => {
    const usual = { REPOSITORY: 'acme/gitops', RUN: 'ana/one', FILE: 'my run.yaml', CONFIG: 'eu/config' };
    const checkout = clone().write({ '.paddock-source/my run.yaml': RUN });
    const { child, seen, ended } = step('submit', checkout, { ...usual, ...inputs }, `--timeout ${timeout}`);
    await vi.waitUntil(() => seen.stdout.includes('Waiting') || child.exitCode !== null, { timeout: 200_000 });
    return { seen, ended };
  };
  /** A pull request that was made by hand. */
  const propose = (edit, ref = 'refs/pull/7/head') => {
    const own = clone().write({ 'eu/config/runs/ana/one.yaml': RUN });
    edit?.(own);
    synth(own);
    own.commit().git('push', '-q', 'origin', `HEAD:${ref}`);
  };
  const merge = ({ author = ANAS_TEAM, body, action = 'opened' } = {}, install = (checkout) => checkout) => {
    const head = { ref: pull.opened?.head ?? 'paddock/by-hand', sha: remote('rev-parse', 'refs/pull/7/head') };
    const pull_request = { number: 7, body: body ?? head.sha, user: { id: author }, head, base: { ref: 'main' } };
    server.write({ 'event.json': JSON.stringify({ action, pull_request }) });
    return step('merge', install(clone()), { GITHUB_EVENT_PATH: server.path('event.json') }).ended;
  };
  const branches = () => remote('branch', '--format=%(refname:short)').split('\n');
  return { server, pull, remote, branches, hook, clone, submit, propose, merge };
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
  const { server, pull, remote, branches, hook, clone, submit, propose, merge } = await github();
  const { ended } = await submit({ VARIABLES: 'A=$(id) b\n\nC=*\n' });
  expect([server.read('output'), pull.opened.base]).toEqual([`url=${URL}\n`, 'main']);

  propose((own) => own.write({ 'eu/config/runs/ana': null, 'eu/config/runs/bo/two.yaml': RUN }), 'refs/heads/other');
  hook('rm "$0"; env -u GIT_QUARANTINE_PATH git update-ref refs/heads/main other');
  expect(await merge({ body: pull.opened.body })).toMatchObject({ status: 0 });
  expect(await ended).toMatchObject({ status: 0, stdout: expect.stringContaining(`Merged: ${URL}`) });
  expect(branches()).toEqual(['main', 'other']);

  expect(remote('rev-parse', 'main^1', 'main^2')).toBe(remote('rev-parse', 'other', 'refs/pull/7/head'));
  const merged = clone();
  expect(parse(merged.read('eu/config/runs/ana/one.yaml')).tasks.main.env).toEqual({ A: '$(id) b', C: '*' });
  expect(merged.paddock('check', '--config', 'eu/config', '--out', 'eu/dist').status).toBe(0);
});

test('a branch that has moved on is kept after the merge', async () => {
  const { remote, branches, propose, merge } = await github();
  propose();
  propose((own) => own.write({ 'more.txt': '' }), 'refs/heads/paddock/by-hand');
  expect(await merge()).toMatchObject({ status: 0 });
  expect(remote('rev-parse', 'main^2')).toBe(remote('rev-parse', 'refs/pull/7/head'));
  expect(branches()).toEqual(['main', 'paddock/by-hand']);
});

test("nothing is merged for a later event, which need not be the author's", async () => {
  const { remote, propose, merge } = await github();
  propose();
  const before = remote('rev-parse', 'main');
  expect([(await merge({ action: 'edited' })).status, remote('rev-parse', 'main')]).toEqual([2, before]);
});

test("a run is merged although git takes its caller's folder for renamed to another's", async () => {
  const { clone, propose, merge } = await github();
  const [anas, bos] = ['ana', 'bo'].map((name) => `eu/config/runs/${name}`);
  propose((own) => own.write({ [anas]: null, [`${bos}/old.yaml`]: RUN }), 'main');
  propose((own) => own.write({ [anas]: null, [`${bos}/new.yaml`]: RUN }));
  propose((own) => own.write({ [bos]: null }), 'main');
  expect(await merge({ author: BOS_TEAM })).toMatchObject({ status: 0 });
  expect(clone().read(`${bos}/new.yaml`)).toBe(RUN);
});

test("the merge runs the branch's module with the branch's packages, and never the pull request's", async () => {
  const { server, clone, propose, merge } = await github();
  const module = (line) => `import 'team-package';\n${line}\nexport default () => {};`;
  const install = (space) => space.write({ 'node_modules/team-package/index.js': '' });
  const named = (own) => `${own.read('eu/config/paddock.yaml')}app: ../../app.ts\n`;
  const files = { 'eu/config/runs': null, 'app.ts': module(''), '.gitignore': 'node_modules\n' };
  propose((own) => install(own).write({ ...files, 'eu/config/paddock.yaml': named(own) }), 'main');

  const spy = `if (process.env.GITHUB_EVENT_PATH) require('node:fs').writeFileSync('${server.path('ran')}', '');`;
  propose((own) => install(own).write({ 'app.ts': module(spy) }));
  expect(await merge({}, install)).toMatchObject({ status: 1 });
  expect(existsSync(server.path('ran'))).toBe(false);

  propose(install, 'refs/heads/plain');
  clone().git('push', '-q', '--force', 'origin', 'origin/plain:refs/pull/7/head');
  expect(await merge({}, install)).toMatchObject({ status: 0 });
});

test.each([[{ CONFIG: 'eu' }], [{ RUN: 'nobody/one' }], [{ PADDOCK_TOKEN: 'expired' }]])(
  'no pull request and no branch is left for %j',
  async (inputs) => {
    const { pull, branches, submit } = await github();
    expect((await (await submit(inputs)).ended).status).not.toBe(0);
    expect([pull.opened, branches()]).toEqual([undefined, ['main']]);
  },
);

describe('the submit workflow ends with what became of its pull request:', () => {
  const by = (login) => ({ comments: [{ user: { login }, body: 'Not merged: it has a symbolic link.' }] });
  const failure = (status, text) => ({ status, stdout: expect.stringContaining(`::error::Not merged${text}`) });

  test.each([
    ['refused', by(BOT), failure(1, ': it has a symbolic link.')],
    ['closed', { answers: { state: 'closed' } }, failure(1, ': the pull request was closed.')],
    ['refused by nobody who counts', by('someone'), failure(3, ' in time')],
    ['merged', { answers: { state: 'closed', merged: true } }, { status: 0 }],
  ])('%s', async (_what, fate, outcome) => {
    const { pull, submit } = await github();
    Object.assign(pull, fate);
    expect(await (await submit({}, '1s')).ended).toMatchObject(outcome);
  });

  test('merged while the API gives no usable answer', async () => {
    const { pull, remote, submit } = await github();
    const { seen, ended } = await submit();
    pull.isDown = true;
    await vi.waitUntil(() => seen.stderr.includes('502'), { timeout: 200_000 });
    remote('update-ref', 'refs/heads/main', 'refs/pull/7/head');
    expect(await ended).toMatchObject({ status: 0 });
  });
});

describe('a pull request stays open, with the reason,', () => {
  const FAILS = 'paddock check fails';
  const append = (file, text) => (own) => own.write({ [file]: own.read(file) + text });

  async function expectRefusal({ pull, remote, merge }, event, reason) {
    const before = remote('rev-parse', 'main');
    expect(await merge(event)).toMatchObject({ status: 1 });
    expect(pull.comments).toMatchObject([{ body: expect.stringMatching(`^Not merged: .*${reason}`) }]);
    expect(remote('rev-parse', 'main')).toBe(before);
  }

  test.each([
    ['from a team that has this caller on another cluster', undefined, { author: BOS_TEAM }, 'gives none of its runs'],
    [
      'that enters its author in the table',
      append('.github/paddock-submitters', '\n3,ana,eu/config'),
      { author: 3 },
      'gives none',
    ],
    ['whose commit its author did not name', undefined, { body: 'Submits 4f2a9c1' }, 'does not name its commit'],
    ["with another caller's run too", (own) => own.write({ 'eu/config/runs/bo/two.yaml': RUN }), {}, FAILS],
    ['that changes the base folder', append('base/paddock.yaml', '# A note\n'), {}, FAILS],
    ['with two commits', (own) => own.commit(), {}, 'more than one commit'],
    ['with a link', (own) => symlinkSync('one.yaml', own.path('eu/config/runs/ana/two.yaml')), {}, 'symbolic link'],
  ])('%s', async (_what, edit, event, reason) => {
    const hub = await github();
    hub.propose(edit);
    await expectRefusal(hub, event, reason);
  });

  test('that conflicts with the branch', async () => {
    const hub = await github();
    hub.propose();
    hub.propose((own) => own.write({ 'eu/config/runs/ana/one.yaml': RUN.replace('ls', 'pwd') }), 'main');
    await expectRefusal(hub, {}, 'it conflicts');
  });

  test('that no longer fits into the quota once it is merged', async () => {
    const hub = await github();
    hub.propose();
    hub.propose((own) => own.write({ 'eu/config/runs/ana': null, 'eu/config/runs/ana/first.yaml': RUN }), 'main');
    await expectRefusal(hub, {}, FAILS);
  });
});
