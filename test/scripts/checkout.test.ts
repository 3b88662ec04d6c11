// The checkout's script, with real git and git-lfs against the lab's server on the loopback address.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { podScript } from '../../src/core/scripts.js';
import { ServedRepository } from '../support/served-repository.js';
import { PROJECT, readTree, workspace, Workspace } from '../support/workspace.js';

const TOKEN = 'the-token-4711';
const served = new Workspace().write({ 'git-token': TOKEN, 'credential/token': `${TOKEN}\n` });
let server;
let port;
const repositories = [];

beforeAll(async () => {
  const certificate = '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost'.split(' ');
  const files = ['-keyout', served.path('tls.key'), '-out', served.path('tls.crt')];
  const names = ['-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1'];
  execFileSync('openssl', ['req', ...certificate, ...names, ...files], { stdio: 'ignore' });
  server = spawn(process.execPath, [join(PROJECT, 'test/lab/pipeline/git-https.mjs'), '127.0.0.1', served.root, '0']);
  port = Number(String(await once(server.stdout, 'data')));
});

afterAll(() => {
  server.kill();
  for (const each of [served, ...repositories]) each.remove();
});

function repository(folder = 'acme', ...options) {
  const name = `${folder}/${repositories.length}.git`;
  repositories.push(new ServedRepository(served.path('git'), `https://localhost:${port}`, name, ...options));
  return repositories.at(-1);
}

function checkOut({ url }, env = {}, into = workspace()) {
  const { status, stdout, stderr } = spawnSync('busybox', ['sh', '-ec', podScript('checkout.sh')], {
    encoding: 'utf8',
    env: {
      PATH: process.env.PATH,
      GIT_SSL_CAINFO: served.path('tls.crt'),
      GIT_CONFIG_NOSYSTEM: '1',
      HOME: mkdtempSync(served.path('home-')),
      CREDENTIAL: served.path('credential'),
      WORKSPACE: into.root,
      FOLDER: into.root,
      REPO: url,
      REF: 'HEAD',
      DEPTH: '--depth=1',
      UMASK: '022',
      ...env,
    },
  });
  const log = stdout + stderr;
  const all = readTree(into.root);
  expect(JSON.stringify([log, all])).not.toContain(TOKEN);
  const files = Object.fromEntries(Object.entries(all).filter(([name]) => !/(^|\/)\.git/.test(name)));
  // As a step's git, which may have no git-lfs.
  const plain = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args) => execFileSync('git', args, { cwd: into.root, encoding: 'utf8', env: plain }).trim();
  return { status, log, files, git, into };
}

function checkedOut(...args) {
  const result = checkOut(...args);
  expect(result.status, result.log).toBe(0);
  return result;
}

describe('a ref', () => {
  test.each(['v1', 'refs/tags/v1'])('%s brings its tag', (REF) => {
    const source = repository();
    source.commit({ a: '1' });
    source.git('tag', '-a', '-m', 'One', 'v1');
    source.commit({ a: '2' });
    const { files, git } = checkedOut(source, { REF });
    expect([files, git('describe')]).toEqual([{ a: '1' }, 'v1']);
  });

  test('with all commits can be compared with any branch', () => {
    const source = repository();
    source.commit({ base: '' });
    source.git('checkout', '-q', '--detach');
    source.write({ proposed: '' }).git('add', '-A');
    source.git('commit', '-q', '-m', 'Propose');
    source.git('push', '-q', 'origin', 'HEAD:refs/pull/7/head');
    const { git } = checkedOut(source, { REF: 'refs/pull/7/head', DEPTH: '--tags' });
    expect(git('diff', '--name-only', 'origin/main...HEAD')).toBe('proposed');
  });

  test('may be the start of a commit, and one that is missing is named', () => {
    const source = repository();
    const first = source.commit({ a: '1' });
    source.commit({ a: '2' });
    expect(checkedOut(source, { REF: first.slice(0, 8) }).files).toEqual({ a: '1' });
    expect(checkOut(source, { REF: 'gone' })).toMatchObject({
      status: 1,
      log: expect.stringMatching(/has no gone\n$/),
    });
  });
});

test('a SHA-256 repository is checked out, also over one with SHA-1', () => {
  const [before, source] = [repository(), repository('acme', '--object-format=sha256')];
  before.commit({ old: '' });
  const commit = source.commit({ a: '1' });
  const { files, git } = checkedOut(source, { KEEP_OTHERS: '1' }, checkedOut(before).into);
  expect([files, git('rev-parse', 'HEAD'), commit.length]).toEqual([{ a: '1' }, commit, 64]);
});

test('modes follow the umask, also over an earlier checkout with another', () => {
  const source = repository();
  source.commit({ 'a/file': '', 'a/tool': '#!/bin/sh' });
  const into = workspace();
  const modes = () => ['a', 'a/file', 'a/tool'].map((name) => (statSync(into.path(name)).mode & 0o777).toString(8));
  checkedOut(source, { UMASK: '000' }, into);
  expect(modes()).toEqual(['777', '666', '777']);
  checkedOut(source, {}, into);
  expect(modes()).toEqual(['755', '644', '755']);
});

describe('LFS files', () => {
  const withLfs = () => {
    const source = repository().trackInLfs('*.bin');
    source.commit({ 'model.bin': 'real weights' });
    return source;
  };

  test('come with the credential, and leave no change or hook for a git without git-lfs', () => {
    const { files, git, into } = checkedOut(withLfs());
    expect([files, git('status', '--porcelain')]).toEqual([{ 'model.bin': 'real weights' }, '']);
    expect(existsSync(into.path('.git/hooks'))).toBe(false);
  });

  test('stay pointers where they are skipped, until a checkout wants them', () => {
    const source = withLfs();
    const { files, into } = checkedOut(source, { SKIP_LFS: '1' });
    expect(files['model.bin']).toMatch(/^version https:\/\/git-lfs/);
    expect(checkedOut(source, { KEEP_OTHERS: '1' }, into).files).toEqual({ 'model.bin': 'real weights' });
  });

  test('fail the checkout where the server lacks one', () => {
    const source = withLfs();
    served.write({ [`git/${source.name}/lfs`]: null });
    expect(checkOut(source)).toMatchObject({ status: 1, log: expect.stringContaining('could not be fetched') });
  });

  test('fail the checkout in an image without git-lfs', () => {
    const bin = workspace();
    for (const name of readdirSync('/usr/bin').filter((each) => each !== 'git-lfs')) {
      symlinkSync(join('/usr/bin', name), bin.path(name));
    }
    const { status, log } = checkOut(withLfs(), { PATH: bin.root });
    expect([status, log]).toEqual([1, expect.stringContaining('has no git-lfs; name one that has it in images.git')]);
  });

  test('on another host are asked for without the credential', () => {
    const source = withLfs();
    source.commit({ '.lfsconfig': `[lfs]\nurl = https://127.0.0.1:${port}/${source.name}/info/lfs\n` });
    expect(checkOut(source)).toMatchObject({ status: 1, log: expect.stringMatching(/credentials for .* not found/) });
  });
});

describe('submodules', () => {
  const ANY = { SUBMODULES_FROM: '* * * *' };
  const using = (urlOf, folder = 'acme') => {
    const [library, source] = [repository(folder), repository()];
    source.addSubmodule('vendor/my lib', urlOf(library), library.commit({ lib: 'pinned' })).commit({ a: '' });
    library.commit({ lib: 'newer' });
    return source;
  };
  const FILES = { a: '', 'vendor/my lib/lib': 'pinned' };

  test.each([
    ['a relative URL', ({ name }) => `../../${name}`],
    ['https', ({ url }) => url],
    ['ssh to the same host', ({ name }) => `git@localhost:${name}`],
  ])('by %s come with the credential', (_, urlOf) => {
    const { files, git } = checkedOut(using(urlOf), ANY);
    expect([files, git('status', '--porcelain')]).toEqual([FILES, '']);
    expect(git('submodule', 'status')).toMatch(/^\w{40} vendor\/my lib/);
  });

  test('on another host are fetched, without the credential', () => {
    const elsewhere = ({ url }) => url.replace('localhost', '127.0.0.1');
    expect(checkedOut(using(elsewhere, 'public'), ANY).files).toEqual(FILES);
    const { status, log } = checkOut(using(elsewhere), ANY);
    expect([status, log]).toEqual([128, expect.stringContaining("could not read Username for 'https://127.0.0.1")]);
  });

  test('have their own submodules and LFS files, and go when they are no longer wanted', () => {
    const [inner, middle, source] = [repository().trackInLfs('*.bin'), repository(), repository()];
    middle.addSubmodule('inner', inner.url, inner.commit({ 'model.bin': 'real weights' }));
    source.addSubmodule('middle', middle.url, middle.commit({ m: '' })).commit({});
    const { files, into } = checkedOut(source, ANY);
    expect(files).toEqual({ 'middle/m': '', 'middle/inner/model.bin': 'real weights' });
    into.write({ 'middle/mine': '' });
    expect(checkedOut(source, { ...ANY, KEEP_OTHERS: '1' }, into).files).toEqual({ ...files, 'middle/mine': '' });
    expect(checkedOut(source, { KEEP_OTHERS: '1' }, into).files).toEqual({ 'middle/mine': '' });
  });

  test('must be among allowedRepos', () => {
    const SUBMODULES_FROM = `https elsewhere.test 443 *\nhttps localhost ${port} acme/*`;
    const from = (folder) =>
      checkOut(
        using(({ url }) => url, folder),
        { SUBMODULES_FROM },
      );
    expect(from('acme')).toMatchObject({ status: 0, files: FILES });
    expect(from('other')).toMatchObject({
      status: 1,
      log: expect.stringContaining("not among the caller's allowedRepos"),
    });
  });

  test.each([
    [({ name }) => served.path('git', name), 'has no plain git URL'],
    [({ url }) => url.replace('/acme/', '/other/../acme/'), 'has no plain git URL'],
    [({ name }) => `git@127.0.0.1:${name}`, 'needs an ssh key for 127.0.0.1'],
  ])('with a URL that cannot be used are refused: %#', (urlOf, message) => {
    expect(checkOut(using(urlOf), ANY)).toMatchObject({ status: 1, log: expect.stringContaining(message) });
  });
});

describe("among someone's files", () => {
  const KEEP = { KEEP_OTHERS: '1' };

  test.each([
    ['a file of the same name', { a: 'mine' }],
    ['a file that git ignores', { ignored: 'mine' }],
    ['a folder where the commit has a file', { 'a/notes': 'mine' }],
    [
      'a repository where the commit has a file',
      { 'a/.git/HEAD': 'ref: refs/heads/x\n', 'a/.git/refs/x': '', 'a/.git/objects/x': '' },
    ],
    ['a file where the commit has a folder', { b: 'mine' }],
  ])('%s stops the checkout, which changes nothing', (_, mine) => {
    const source = repository();
    source.commit({ a: '', 'b/c': '', ignored: '' });
    source.commit({ '.gitignore': 'ignored' });
    const { status, log, into } = checkOut(source, KEEP, workspace(mine));
    expect([status, readTree(into.root)]).toEqual([1, mine]);
    expect(log).toContain(`that no checkout made, such as ${Object.keys(mine)[0].split('/')[0]}`);
  });

  test('a later checkout replaces and removes only what an earlier one made', () => {
    const source = repository();
    source.commit({ changed: '1', 'old/gone': '', 'becomes-file/x': '' });
    const { into, git } = checkedOut(source, KEEP, workspace({ 'old/mine': 'mine' }));
    into.write({ changed: 'by a step', added: 'mine' });
    git('add', 'added');
    source.commit({ changed: '2', old: null, 'becomes-file': null });
    source.commit({ 'becomes-file': '' });
    const expected = { added: 'mine', 'becomes-file': '', changed: '2', 'old/mine': 'mine' };
    expect(checkedOut(source, KEEP, into).files).toEqual(expected);

    source.commit({ added: 'theirs', changed: '3' });
    expect(checkOut(source, KEEP, into)).toMatchObject({ status: 1, files: expected });
  });

  test('a checkout that failed half way is known as its own', () => {
    const source = repository().trackInLfs('*.bin');
    source.commit({ a: '', 'model.bin': 'real weights' });
    served.write({ [`git/${source.name}/lfs`]: null });
    const { status, files, into } = checkOut(source, KEEP);
    expect([status, files.a]).toEqual([1, '']);
    checkedOut(source, { ...KEEP, SKIP_LFS: '1' }, into);
  });

  test('a repository that no checkout made stays', () => {
    const source = repository();
    source.commit({ a: '' });
    const { status, log, into } = checkOut(source, {}, workspace({ '.git/HEAD': 'mine' }));
    expect([status, readTree(into.root)]).toEqual([1, { '.git/HEAD': 'mine' }]);
    expect(log).toContain('holds a repository already');
  });
});

describe('what an earlier step has left does not get the credential:', () => {
  test('a link in place of the list of files', () => {
    const [source, into] = [repository(), workspace()];
    source.commit({ a: '' });
    mkdirSync(into.path('.git'));
    symlinkSync(served.path('credential/token'), into.path('.git/paddock'));
    expect(checkOut(source, {}, into).log).toContain('holds a repository already');
  });

  test('a link in place of the folder', () => {
    const [source, into, outside] = [repository(), workspace(), workspace()];
    source.commit({ a: '' });
    symlinkSync(outside.root, into.path('src'));
    expect(checkOut(source, { FOLDER: into.path('src') }, into).log).toContain('leads out of');
    expect(readdirSync(outside.root)).toEqual([]);
  });

  test("the repository's settings", () => {
    const source = repository();
    source.commit({ a: '' });
    const { git, into } = checkedOut(source);
    git('config', 'credential.helper', `store --file ${into.path('stored')}`);
    expect(checkedOut(source, {}, into).files).toEqual({ a: '' });
  });
});
