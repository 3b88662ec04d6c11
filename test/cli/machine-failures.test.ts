// A failure of the machine ends with one line, and never with a stack trace or a success.
import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { start, withPaddockOnPath } from '../support/command.js';
import { repository } from '../support/repository.js';

const inShell = (space, line) => start(space.root, ['sh', '-c', line], withPaddockOnPath(space)).ended;

test.each(['check', 'verify --format json', '--help', '--version'])(
  '%s onto a full disk fails, and says so',
  async (command) => {
    expect(await inShell(repository().synth(), `paddock ${command} >/dev/full`)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^could not write to standard output: ENOSPC[^\n]*\n$/),
    });
  },
);

test('an edit is finished although its report is lost', async () => {
  const space = repository().synth();
  const adding = 'paddock run add ana/one --image busybox:1 -- true >/dev/full 2>/dev/full';
  expect(await inShell(space, adding)).toMatchObject({ status: 1 });
  expect(Object.keys(space.files('dist/runs'))).toContainEqual(expect.stringContaining('/one/'));
  expect(space.paddock('check').status).toBe(0);
});

test('bad input keeps its exit code where the error cannot be written', async () => {
  expect(await inShell(repository().synth(), 'paddock check --config absent 2>/dev/full')).toMatchObject({ status: 2 });
});

test('a reader that has left changes no exit code', async () => {
  const { stderr } = await inShell(repository().synth(), '{ paddock verify; echo "exit $?" >&2; } | true');
  expect(stderr).toBe('exit 0\n');
});

test.each([
  [
    'the working folder is gone',
    'mkdir gone && cd gone && rmdir ../gone && paddock init --repo-url https://git.example.com/a.git',
    /uv_cwd/,
  ],
  ['a folder is a loop of links', 'paddock synth --out loop/dist', /loop/],
  ['a name is too long for the file system', `paddock reach ${'a'.repeat(300)}`, /aaa/],
  ['no file may grow', 'ulimit -f 0 && paddock run add ana/one --image busybox:1 -- true', /EFBIG|too large/],
])('where %s, there is one line', async (_what, line, cause) => {
  const space = repository().synth();
  symlinkSync('loop', space.path('loop'));
  const { status, stderr } = await inShell(space, line);
  expect(status).toBeOneOf([1, 2]);
  expect(stderr).toMatch(cause);
  // The shell has its own word for a working folder that is gone.
  expect(stderr.replace(/^.*getcwd.*\n/gm, '')).toMatch(/^[^\n]+\n$/);
});
