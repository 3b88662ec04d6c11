// Which files the upload hands to rclone. The upload itself is tested against a real store, on the cluster.
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { podScript } from '../../src/core/scripts.js';
import { workspace } from '../support/workspace.js';

const NO_MATCH = 66;
const RCLONE = '#!/bin/sh\n/bin/cat >../list\nexit $RCLONE_EXIT\n';

function folderWith(names) {
  const folder = workspace({ 'bin/rclone': RCLONE, ...Object.fromEntries(names.map((name) => [`w/${name}`, ''])) });
  chmodSync(folder.path('bin/rclone'), 0o755);
  chmodSync(folder.root, 0o777);
  return folder;
}

function upload(folder, paths, excluded = [], env = {}) {
  const script = ['sh', '-c', `PATH=${folder.path('bin')}\n${podScript('artifacts.sh')}`, 'artifacts'];
  const { status, stderr } = spawnSync('busybox', [...script, folder.path('w'), 'target'], {
    env: { ...process.env, PATHS: paths.join('\n'), EXCLUDED: excluded.join('\n'), NO_MATCH_EXIT: NO_MATCH, ...env },
    encoding: 'utf8',
    // Root may read everything.
    uid: process.getuid() === 0 ? 65_534 : undefined,
  });
  const list = existsSync(folder.path('list')) ? folder.read('list').split('\n').slice(0, -1) : [];
  return { status, log: stderr.split('\n').slice(0, -1), files: [...new Set(list)].sort() };
}

const TREE = ['.env', 'a/.env', 'a/b/junit.xml', 'a/junit.xml', 'a/x.map', 'junit.xml'];

test.each([
  [['**/junit.xml'], [], ['a/b/junit.xml', 'a/junit.xml', 'junit.xml']],
  [['a/**/*.xml'], [], ['a/b/junit.xml', 'a/junit.xml']],
  [['**/b/**/junit.xml'], [], ['a/b/junit.xml']],
  [['*.xml'], [], ['junit.xml']],
  [['*/junit.xml'], [], ['a/junit.xml']],
  [['a/b'], [], ['a/b/junit.xml']],
  [['a/**'], ['a/*.map', 'a/b'], ['a/.env', 'a/junit.xml']],
  [['*'], ['.env', '**/*.xml'], ['a/.env', 'a/x.map']],
  [['*'], ['**/.env', '*/*.xml'], ['a/b/junit.xml', 'a/x.map', 'junit.xml']],
])('%j without %j is %j', (paths, excluded, files) => {
  expect(upload(folderWith(TREE), paths, excluded)).toEqual({ status: 0, log: [], files });
});

test.each(['[id].html', '{i,d}.html', '?.html', '\\i.html', '$i.html', ' i.html ', '-i.html', '..i', '!i', '`i`', 'é'])(
  'every character of %j is itself',
  (name) => {
    const names = [name, 'i.html', 'i'];
    expect(upload(folderWith(names), [name]).files).toEqual([name]);
    expect(upload(folderWith(names), ['*'], [name]).files).toEqual(['i', 'i.html']);
  },
);

test('each path that matches no file is named, and fails the upload after the rest', () => {
  const folder = folderWith(TREE);
  mkdirSync(folder.path('w/empty'));
  expect(upload(folder, ['gone', 'junit.xml', 'empty', 'a/x.map'], ['**/*.map'])).toEqual({
    status: NO_MATCH,
    log: [
      'no file matches gone',
      'no file matches empty',
      'no file matches a/x.map',
      'mend the path, or set artifacts.optional: true',
    ],
    files: ['junit.xml'],
  });
});

test('an optional path that matches nothing is only named', () => {
  expect(upload(folderWith(TREE), ['gone'], [], { NO_MATCH_EXIT: '' })).toEqual({
    status: 0,
    log: ['no file matches gone'],
    files: [],
  });
});

test('no path has to match where the steps were skipped', () => {
  const folder = folderWith(TREE);
  const statusNow = () => upload(folder, ['gone'], [], { SKIPPED_FILE: folder.path('unchanged') }).status;
  expect(statusNow()).toBe(NO_MATCH);
  folder.write({ unchanged: '' });
  expect(statusNow()).toBe(0);
});

test("rclone's failure comes before that of a path", () => {
  expect(upload(folderWith(TREE), ['gone', 'a'], [], { RCLONE_EXIT: '7' }).status).toBe(7);
});

test('no link is followed, and each that a path reaches is logged', () => {
  const folder = folderWith(['out/real', 'a/junit.xml']);
  const links = { 'out/file': 'real', 'out/broken': 'gone', b: 'a', unrelated: 'out/real' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, folder.path('w', name));
  expect(upload(folder, ['out', '**/junit.xml'])).toEqual({
    status: 0,
    log: ['out/broken', 'out/file', 'b'].map((name) => `passed over the link ${name}`),
    files: ['a/junit.xml', 'out/real'],
  });
});

test('a closed folder fails the upload only where a path leads into it', () => {
  const folder = folderWith(['closed/a', 'b']);
  const [near, through] = [() => upload(folder, ['b']), () => upload(folder, ['**/b'])];
  chmodSync(folder.path('w/closed'), 0);
  const results = [near(), through(), upload(folder, ['*'], ['closed'])];
  chmodSync(folder.path('w/closed'), 0o755);
  expect(results).toEqual([
    { status: 0, log: [], files: ['b'] },
    { status: 1, log: ["cannot upload closed: the task's user may not read it"], files: ['b'] },
    { status: 0, log: [], files: ['b'] },
  ]);
});

test('a name with a line break fails the upload, and is not taken for two', () => {
  const { status, files } = upload(folderWith(['out/a\n.env', 'out/b', '.env']), ['out']);
  expect({ status, files }).toEqual({ status: 1, files: ['out/b'] });
});
