// The scripts that ready a task's folders, compare its inputs and end it.
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readlinkSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { podScript } from '../../src/core/scripts.js';
import { workspace } from '../support/workspace.js';

function pod(files = {}) {
  const folder = workspace({ message: '', ...files });
  for (const name of ['bin', 'claim', 'state', 'kept', 'other']) mkdirSync(folder.path(name), { recursive: true });
  const busybox = execFileSync('sh', ['-c', 'command -v busybox'], { encoding: 'utf8' }).trim();
  execFileSync(busybox, ['--install', '-s', folder.path('bin')]);
  const script =
    (...names) =>
    (args, env = {}) => {
      folder.write({ message: '' });
      const { status } = spawnSync(busybox, ['sh', '-ec', names.map(podScript).join(''), 'name', ...args], {
        cwd: folder.root,
        env: {
          PATH: folder.path('bin'),
          PADDOCK_TERMINATION_LOG: 'message',
          RUN_FOLDER: 'claim',
          STATE: 'state',
          ...env,
        },
      });
      return [status, folder.read('message').trim()];
    };
  const [before, done] = [script('folders.sh', 'workspace.sh'), script('folders.sh', 'done.sh')];
  return { folder, before, done, unchanged: script('unchanged.sh') };
}

const PASSED = [0, ''];

test('a task starts only once each of its needs has succeeded', () => {
  const { folder, before, done } = pod();
  const needs = ['need', 'build', 'need', 'scan'];
  expect(done(['succeed', 'build'])).toEqual(PASSED);
  expect(before(needs)).toEqual([1, expect.stringMatching(/^it needs scan, which has not succeeded/)]);

  folder.write({ 'state/failed': '3 step-2\n' });
  expect(done(['succeed', 'scan'])).toEqual([3, 'step-2']);
  expect(before(needs)[0]).toBe(1);

  folder.write({ 'state/failed': null });
  done(['succeed', 'scan']);
  expect(before(needs)).toEqual(PASSED);
});

test("a copy has a kept folder's files as they are, and nothing of the claim's or of an earlier attempt", () => {
  const files = { 'a b/c': '1', '.bin/tool': '2', '..odd': '3', '-r': '4' };
  const { folder, done } = pod({
    ...Object.fromEntries(Object.entries(files).map(([name, text]) => [`kept/${name}`, text])),
    'kept/lost+found/x': '',
    'kept/.paddock-inputs': '',
    'claim/copy/stale': '',
  });
  symlinkSync('nowhere', folder.path('kept/link'));
  chmodSync(folder.path('kept/.bin/tool'), 0o750);
  utimesSync(folder.path('kept/a b/c'), 1000, 1000);

  expect(done(['hand-on', 'kept', 'copy'])).toEqual(PASSED);
  expect(folder.files('claim/copy')).toEqual(files);
  expect(readlinkSync(folder.path('claim/copy/link'))).toBe('nowhere');
  expect(statSync(folder.path('claim/copy/.bin/tool')).mode & 0o777).toBe(0o750);
  expect(statSync(folder.path('claim/copy/a b/c')).mtimeMs).toBe(1_000_000);
});

test('a task whose copy fails has not succeeded', () => {
  const { folder, done } = pod({ 'kept/file': '1' });
  expect(done(['hand-on', 'kept', 'no/such/folder', 'succeed', 'build'])).toEqual([
    1,
    expect.stringContaining('copied'),
  ]);
  expect(existsSync(folder.path('claim/succeeded-build'))).toBe(false);
});

test("a merge has every need's files, the later need's where both have one, and no stamp", () => {
  const { folder, before } = pod({
    'claim/one/sub/a': 'one',
    'claim/one/both': 'one',
    'claim/two/sub/b': 'two',
    'claim/two/both': 'two',
    'kept/.paddock-inputs': 'old',
  });
  expect(before(['merge', 'one', 'kept', 'merge', 'two', 'kept'])).toEqual(PASSED);
  expect(folder.files('kept')).toEqual({ 'sub/a': 'one', 'sub/b': 'two', both: 'two' });
});

test('a run fails where another has had their shared claim between its tasks', () => {
  const { folder, before, done } = pod();
  const task = (run, name, ...needs) => {
    const env = { RUN_FOLDER: `claim/runs/${run}` };
    const began = before(['shared', ...needs.flatMap((need) => ['need', need]), 'take'], env);
    return began[0] === 0 ? done(['succeed', name], env) : began;
  };
  expect([task('a', 'one'), task('a', 'two', 'one'), task('b', 'one')]).toEqual([PASSED, PASSED, PASSED]);
  expect(task('a', 'three', 'two')).toEqual([1, expect.stringContaining('another run has used the workspace claim')]);
  expect(task('b', 'two', 'one')).toEqual(PASSED);
  expect(Object.keys(folder.files('claim/runs'))).toEqual(['b/succeeded-one', 'b/succeeded-two']);
});

test('steps are skipped only after a success with the same files and definition', () => {
  const { folder, unchanged, done } = pod({ lock: '1' });
  const attempt = (DEFINITION, succeeds = true) => {
    folder.write({ state: null }).write({ 'state/new': '' });
    const [, message] = unchanged(['lock'], { DEFINITION, STAMPS: 'kept/.paddock-inputs' });
    if (succeeds) done(['stamp', 'kept']);
    return message === 'unchanged';
  };
  expect([attempt('a'), attempt('a'), attempt('b', false), attempt('a'), attempt('a')]).toEqual([
    false,
    true,
    false,
    false,
    true,
  ]);
  folder.write({ lock: '2' });
  expect(attempt('a')).toBe(false);
});

test('other values make the steps run, and skipped steps still hand on the values that they gave', () => {
  const { folder, unchanged, done } = pod({ lock: '1' });
  /** Whether the steps were skipped, and the values at the end. The steps add `OUT`. */
  const attempt = (given) => {
    folder.write({ state: null }).write({ 'state/values': given });
    const [, message] = unchanged(['lock'], { DEFINITION: 'a', STAMPS: 'kept/.paddock-inputs\nother/.paddock-inputs' });
    if (message !== 'unchanged') folder.write({ 'state/values': `${given}OUT=${given.length} $(x)\n` });
    done(['stamp', 'kept', 'stamp', 'other']);
    return [message === 'unchanged', folder.read('state/values')];
  };
  expect(['', '', 'A=1\nB=2\n', 'B=2\nA=1\n', 'A=10\nB=2\n'].map(attempt)).toEqual([
    [false, 'OUT=0 $(x)\n'],
    [true, 'OUT=0 $(x)\n'],
    [false, 'A=1\nB=2\nOUT=8 $(x)\n'],
    [true, 'A=1\nB=2\nOUT=8 $(x)\n'],
    [false, 'A=10\nB=2\nOUT=9 $(x)\n'],
  ]);
});

test('a stamp of the first release still counts', () => {
  const { folder, unchanged } = pod({ lock: '1' });
  const stamp = execFileSync('sh', ['-c', '{ echo a; sha256sum lock; } | sha256sum'], { cwd: folder.root });
  folder.write({ 'kept/.paddock-inputs': String(stamp) });
  expect(unchanged(['lock'], { DEFINITION: 'a', STAMPS: 'kept/.paddock-inputs' })).toEqual([0, 'unchanged']);
});

/** Tasks of one run. Each pod has a state of its own, and `work` gives the files that its steps leave there. */
function run() {
  const { folder, before, done } = pod();
  const podOf = (index, name, wave, { when = 'success', needs = [], work = {}, last = [] }) => {
    folder.write({ state: null }).write({ 'state/new': '' });
    const env = { JOB_COMPLETION_INDEX: String(index) };
    const began = before(['flow', name, wave, when, ...needs.flatMap((need) => ['need', need])], env);
    if (began[0] !== 0) return began;
    if (index === 0 && work === 'evicted') return [137];
    if (index === 0) for (const [file, text] of Object.entries(work)) folder.write({ [`state/${file}`]: text });
    const decided = before(['skip', name], env);
    return decided[0] === 0 ? done(['flow', name, wave, 'succeed', name, ...last], env) : decided;
  };
  /** The exit codes of its pods, up to the first that succeeds. */
  const task = (name, wave, options = {}) => {
    const codes = [];
    while (codes.length < 4 && ![0, 79].includes(codes.at(-1))) codes.push(podOf(codes.length, name, wave, options)[0]);
    return codes;
  };
  return { folder, task, podOf };
}

test.each([
  ['succeeded', {}, [0]],
  ['skipped', { skip: '' }, [78, 0]],
  ['failed', { failed: '3 step-1\n' }, [3, 78, 0]],
  ['failed', { failed: '79 step-1\n' }, [1, 78, 0]],
  ['failed', 'evicted', [137, 78, 78, 0]],
])('a task that has %s after %j ends with the pods %j', (outcome, work, codes) => {
  const { folder, task } = run();
  const hasFailed = outcome === 'failed';
  expect(task('build', '0', { work })).toEqual(codes);
  expect(task('beside', '0')).toEqual([0]);
  expect(task('deploy', '1', { needs: ['build'] })).toEqual(hasFailed ? [78, 0] : [0]);
  expect(task('other', '1', { needs: ['beside'] })).toEqual(hasFailed ? [78, 0] : [0]);
  expect(task('alarm', '2', { needs: ['deploy'], when: 'failure' })).toEqual(hasFailed ? [0] : [78, 0]);
  expect(task('report', '2', { needs: ['build'], when: 'always', last: ['verdict'] })).toEqual([hasFailed ? 79 : 0]);
  expect(folder.read('state/needs')).toBe(`build=${outcome}\n`);
});

test('a task with when does not start before a need has ended', () => {
  const { task, podOf } = run();
  task('scan', '0', { work: 'evicted' });
  expect(podOf(0, 'report', '1', { needs: ['build', 'scan'], when: 'always' })).toEqual([
    1,
    expect.stringMatching(/^it needs build/),
  ]);
});

test('values and the commit pass through tasks that are skipped or fail, unless two needs disagree', () => {
  const { folder, task, podOf } = run();
  task('plan', '0', { work: { values: 'A=1\nB=x=y\n', commit: 'abc123\n' } });
  task('left', '1', { needs: ['plan'], work: { skip: '' } });
  task('right', '1', { needs: ['plan'], work: { values: 'A=1\nC=3\n', failed: '3 step-1\n' } });
  task('odd', '1', { needs: ['plan'], work: { values: 'B=other\n', commit: 'def456\n' } });

  expect(task('join', '2', { needs: ['left', 'right'], when: 'always' })).toEqual([0]);
  expect([folder.read('state/values'), folder.read('state/commit')]).toEqual(['A=1\nB=x=y\nC=3\n', 'abc123\n']);
  expect(podOf(0, 'torn', '2', { needs: ['left', 'odd'], when: 'always' })).toEqual([
    1,
    'its needs left and odd give B different values; set it in one of them only',
  ]);
  expect(existsSync(folder.path('state/commit'))).toBe(false);
});
