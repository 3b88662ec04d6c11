// Checkouts from a real git server, and the steps that are skipped when the files of one have not changed.
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { apply, eventually, kubectl, LAB_DIR } from '../support/kubectl.js';
import {
  DEPLOY_KEY,
  endings,
  GIT,
  GIT_TOKEN,
  OLD_GIT,
  PipelineInstallation,
  Repository,
  visible,
} from '../support/pipeline.js';
import { findings } from '../support/probes.js';

const paddock = new PipelineInstallation('checkout');
const [baseline, restricted] = ['baseline', 'restricted'].map((subject) => paddock.namespaceOf(subject));

const source = new Repository('acme/tools.git');
const old = source.commit({ version: 'old', 'only-old': '' });
source.git('tag', '-a', '-m', 'One', 'v1');
const middle = source.commit({ version: 'middle', 'only-old': null });
const newest = source.commit({ version: 'newest' });
const open = new Repository('public/locks.git');
const [lockA, lockB] = ['a', 'b'].map((lock) => open.commit({ lock }));
const library = new Repository('acme/library.git').trackInLfs('*.bin');
const whole = new Repository('acme/whole.git').trackInLfs('*.bin');
whole.addSubmodule('library', library.url, library.commit({ 'inner.bin': 'inner weights' }));
whole.commit({ 'model.bin': 'real weights', tool: '#!/bin/sh' });
const longIds = new Repository('public/long-ids.git', '--object-format=sha256');
const longId = longIds.commit({ version: 'long' });

const REPORT = [
  'echo head=$(git rev-parse HEAD)',
  'echo commits=$(git rev-list --count HEAD)',
  'echo version=$(cat version)',
  'echo described=$(git describe --always)',
  'echo branches=$(git branch -r --format="%(refname:short)")',
  'changes=$(git status --porcelain)',
  'echo changes=$changes',
  'cat .git/config',
].join('\n');
const byToken = { repo: source.url, secret: 'token' };
const bySsh = { repo: `git@public.test:${source.name}`, secret: 'key' };
const byPort = { repo: `ssh://git@public.test:2222/~/${source.name}`, secret: 'key' };
const fetching = (checkout, more = {}) => ({ image: GIT, checkout, cmds: [REPORT], ...more });
const network = { allow: ['public.test', 'public.test:2222'] };
const LARGE_FILES =
  'echo model=$(head -n1 model.bin)\necho inner=$(cat library/inner.bin)\necho modes=$(stat -c %a . model.bin tool library)';
const fetchingWhole = (checkout, more = {}) =>
  fetching(checkout, { cmds: [`${LARGE_FILES}\necho changes=$(git status --porcelain)`], ...more });

/** Counts its runs in its kept folder, so that one definition can act differently each time. */
const counting = (ref, cmds, more = {}) => ({
  image: GIT,
  checkout: { repo: open.url, ref },
  keep: [{ path: '/cache' }],
  skipIfUnchanged: ['lock'],
  cmds: ['echo >>/cache/runs; echo run=$(wc -l </cache/runs)', ...cmds],
  ...more,
});
const IS_FIRST = 'test $(wc -l </cache/runs) = 1';
const round = (number) => ({
  [`config/runs/baseline/round-${number}.yaml`]: {
    tasks: {
      failed: counting(lockA, [`if ${IS_FIRST}; then exit 1; fi`, { run: 'true', when: 'always' }]),
      interrupted: counting(lockA, [`if ${IS_FIRST}; then trap "exit 0" TERM; echo begun; sleep 3000 & wait; fi`]),
      reverted: counting(number === 2 ? lockB : lockA, ['grep -q a lock']),
      edited: counting(lockA, [], { env: { MODE: number === 1 ? 'debug' : 'release' } }),
      valued: counting(lockA, [], { if: `echo MODE=${number === 1 ? 'debug' : 'release'} >>"$PADDOCK_ENV"` }),
    },
  },
});

/** As a new ext4 disk: root's, with a lost+found that is closed to others. */
function addDisk(namespace, name, files = {}) {
  const path = mkdtempSync(join(LAB_DIR, 'node', 'disk-'));
  chmodSync(path, 0o777);
  mkdirSync(join(path, 'lost+found'), 0o700);
  for (const [file, text] of Object.entries(files)) writeFileSync(join(path, file), text);
  const disk = { storageClassName: '', accessModes: ['ReadWriteOnce'] };
  const size = { storage: '1Gi' };
  apply(
    {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: path.split('/').at(-1).toLowerCase() },
      spec: { ...disk, capacity: size, hostPath: { path }, claimRef: { namespace, name } },
    },
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name, namespace },
      spec: { ...disk, resources: { requests: size } },
    },
  );
  return path;
}

let usedDisk;

beforeAll(async () => {
  const common = { maxRunningTasks: 12, allowedRepos: ['*'] };
  paddock.configure({
    callers: {
      baseline: { subject: 'baseline', ...common },
      restricted: { subject: 'restricted', podSecurity: 'restricted', ...common },
    },
  });
  paddock.push({
    'config/runs/baseline/fetch.yaml': {
      tasks: {
        nested: fetching(
          { ...bySsh, ref: 'v1', path: 'src/tools' },
          { cmds: [{ run: REPORT, workingDir: 'src/tools' }] },
        ),
        whole: fetchingWhole({ ...byToken, repo: whole.url, submodules: true }, { user: 0 }),
        pointers: fetchingWhole({ ...byToken, repo: whole.url, lfs: false }),
        'long-ids': fetching({ repo: longIds.url }),
        'wrong-token': fetching({ ...byToken, secret: 'wrong' }),
        'wrong-host': fetching({ ...bySsh, secret: 'unknown-host' }),
      },
    },
    'config/runs/baseline/users.yaml': {
      tasks: {
        first: fetching({ ...byToken, ref: middle }, { user: 1234 }),
        other: {
          image: GIT,
          needs: ['first'],
          user: '4321:4321',
          cmds: [`${REPORT}\ngit tag mine\necho tag=$(git tag --points-at HEAD)`],
        },
        'old-git': {
          image: OLD_GIT,
          needs: ['first'],
          user: 4321,
          cmds: [`${REPORT}\necho own=$(git config image.setting)`],
        },
      },
    },
    'config/runs/baseline/used-disk.yaml': { workspace: { claim: 'disk' }, tasks: { fetch: fetching(byToken) } },
    'config/runs/restricted/fetch.yaml': {
      tasks: {
        ssh: fetching(bySsh),
        whole: fetchingWhole(
          { ...bySsh, repo: `git@public.test:${whole.name}`, submodules: true },
          { network: { allow: ['public.test', 'public.test:22'] } },
        ),
        'ssh-listed': fetching({ ...byPort, ref: 'main', depth: 2 }, { network }),
        'token-listed': fetching({ ...byToken, ref: old, depth: 0 }, { network }),
      },
    },
    'config/runs/restricted/disk.yaml': {
      workspace: { claim: 'disk' },
      tasks: {
        first: fetching({ ...byToken, ref: old }, { keep: [{ path: 'vendor' }], cmds: ['touch vendor/kept', REPORT] }),
        again: fetching(byToken, { needs: ['first'], cmds: [`echo files=$(ls . vendor)\n${REPORT}`] }),
      },
    },
    ...round(1),
  });
  paddock.bootstrap();
  const strangerKey = DEPLOY_KEY.known_hosts.replace(/.{8}\n$/, 'AAAAAAAA\n');
  await paddock.addSecrets(baseline, {
    token: GIT_TOKEN,
    key: DEPLOY_KEY,
    wrong: { token: 'not-the-token' },
    'unknown-host': { ...DEPLOY_KEY, known_hosts: strangerKey },
  });
  // As `kubectl create secret --from-literal "$(cat FILE)"` and `--from-file` leave them.
  await paddock.addSecrets(restricted, {
    token: { token: `${GIT_TOKEN.token}\n` },
    key: { ...DEPLOY_KEY, 'ssh-privatekey': DEPLOY_KEY['ssh-privatekey'].trim() },
  });
  addDisk(restricted, 'disk');
  usedDisk = addDisk(baseline, 'disk', { version: 'mine' });
});

afterAll(() => {
  for (const each of [paddock, source, open, library, whole, longIds]) each.remove();
});

/** What the last step of a task that succeeded has found. */
async function reported(namespace, run, task) {
  const ended = await paddock.ended(namespace, run, task);
  expect(ended.succeeded, visible(ended)).toBe(true);
  for (const secret of [GIT_TOKEN.token, DEPLOY_KEY['ssh-privatekey'].split('\n')[2]]) {
    expect(visible(ended)).not.toContain(secret);
  }
  return findings(ended.logs['step-2'] ?? ended.logs['step-1']);
}

// First, since it takes three syncs, beside which the other tasks end.
test('steps are skipped only after a success with the same files, definition and values', async () => {
  const name = await eventually(() => {
    const [{ metadata }] = paddock.pods(baseline, 'round-1', 'interrupted');
    expect(kubectl(['logs', '-n', baseline, metadata.name, '-c', 'step-2'])).toBe('begun\n');
    return metadata.name;
  });
  kubectl(['patch', 'pod', '-n', baseline, name, '-p', '{"spec":{"activeDeadlineSeconds":1}}']);

  const history = { failed: [], interrupted: [], reverted: [], edited: [], valued: [] };
  for (const number of [1, 2, 3]) {
    if (number > 1) paddock.push(round(number));
    for (const task of Object.keys(history)) {
      const { succeeded, logs, pod } = await paddock.ended(baseline, `round-${number}`, task);
      const { run } = findings(logs['step-1'] ?? '');
      const what = run ? `run ${run}` : endings(pod)['step-1']?.message?.trim();
      history[task].push(succeeded ? what : `${what} failed`);
    }
  }

  expect(history).toEqual({
    failed: ['run 1 failed', 'run 2', 'skipped'],
    interrupted: ['run 1 failed', 'run 2', 'skipped'],
    // The failed run may have left the folder half changed.
    reverted: ['run 1', 'run 2 failed', 'run 3'],
    edited: ['run 1', 'run 2', 'skipped'],
    valued: ['run 1', 'run 2', 'skipped'],
  });
});

describe('a checkout', () => {
  test.each([
    ['a commit by token', baseline, 'users', 'first', { head: middle, version: 'middle', commits: '1' }],
    ['a tag by ssh, into a folder', baseline, 'fetch', 'nested', { head: old, version: 'old', described: 'v1' }],
    ['a SHA-256 repository', baseline, 'fetch', 'long-ids', { head: longId }],
    ['the default branch by ssh, under restricted', restricted, 'fetch', 'ssh', { head: newest, commits: '1' }],
    ['two commits by ssh, through an allow list', restricted, 'fetch', 'ssh-listed', { head: newest, commits: '2' }],
    [
      'all branches by token, through an allow list',
      restricted,
      'fetch',
      'token-listed',
      { head: old, branches: 'origin/main' },
    ],
  ])('gets %s', async (_, namespace, run, task, expected) => {
    expect(await reported(namespace, run, task)).toMatchObject({ ...expected, changes: '' });
  });

  test('can be read and written with git by another user', async () => {
    expect(await reported(baseline, 'users', 'other')).toMatchObject({ head: middle, changes: '', tag: 'mine' });
  });

  test('can be read by a git before 2.38, which keeps the settings of its image', async () => {
    expect(await reported(baseline, 'users', 'old-git')).toMatchObject({ head: middle, own: 'kept' });
  });

  test.each([
    ['by token, as root', baseline],
    ['by ssh through an allow list, under restricted', restricted],
  ])('has LFS files, submodules and ordinary modes %s', async (_, namespace) => {
    expect(await reported(namespace, 'fetch', 'whole')).toEqual({
      model: 'real weights',
      inner: 'inner weights',
      modes: expect.stringMatching(/^2?755 644 755 2?755$/),
      changes: '',
    });
  });

  test("has pointers with lfs: false, no submodule by default, and open modes for the image's own user", async () => {
    expect(await reported(baseline, 'fetch', 'pointers')).toMatchObject({
      model: 'version https://git-lfs.github.com/spec/v1',
      inner: '',
      modes: '777 666 777 777',
    });
  });

  test("fails where it would overwrite a file on a user's claim", async () => {
    const { succeeded, pod } = await paddock.ended(baseline, 'used-disk', 'fetch');
    expect([succeeded, readFileSync(join(usedDisk, 'version'), 'utf8')]).toEqual([false, 'mine']);
    expect(endings(pod).checkout.message).toContain('that no checkout made, such as version;');
  });

  test('works beside lost+found and a kept folder, and over an earlier checkout', async () => {
    expect(await reported(restricted, 'disk', 'first')).toMatchObject({ head: old, version: 'old' });
    expect(await reported(restricted, 'disk', 'again')).toMatchObject({
      head: newest,
      files: '.: lost+found vendor version vendor: kept',
    });
  });

  test.each([
    ['wrong-token', /Authentication failed/],
    ['wrong-host', /Host key verification failed/],
  ])('that is refused says why, and no step starts: %s', async (task, reason) => {
    const ended = await paddock.ended(baseline, 'fetch', task);
    expect([ended.succeeded, ended.logs['step-1']]).toEqual([false, undefined]);
    expect(ended.logs.checkout).toMatch(reason);
    expect(visible(ended)).not.toContain('not-the-token');
  });
});
