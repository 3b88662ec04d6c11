// The runner in BusyBox's shell, installed as the container `tools` does it. The steps run in this machine's shells.
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { podScript } from '../../src/core/scripts.js';
import { start } from '../support/command.js';
import { workspace } from '../support/workspace.js';

/** With `bash`, the runner finds that program where it looks for /bin/bash. */
function pod({ bash = '/bin/bash' } = {}) {
  const folder = workspace({ message: '', 'cgroup/memory.events': 'oom 0\noom_kill 0\n' });
  const tools = folder.path('tools');
  for (const name of ['tools', 'tools-state']) mkdirSync(folder.path(name));
  const files = ['step', podScript('runner.sh').replace('/bin/bash', bash), 'mask', podScript('mask.awk')];
  const applets = 'cp() { busybox cp "$@"; }; awk() { busybox awk "$@"; }\n';
  const installed = spawnSync('busybox', ['sh', '-ec', applets + podScript('tools.sh'), 'tools', tools, ...files]);
  expect(installed.status, String(installed.stderr)).toBe(0);

  let steps = 0;
  const runner = [`${tools}/ld`, '--library-path', tools, `${tools}/busybox`, 'sh', `${tools}/step`];
  const commandOf = (options, program) => [...runner, `step-${++steps}`, ...options, '--', ...program];
  const own = { PADDOCK_TERMINATION_LOG: folder.path('message'), PADDOCK_CGROUP: folder.path('cgroup') };
  const run = (options, program, env = {}) => {
    const [file, ...args] = commandOf(options, program);
    const { status, stdout, stderr } = spawnSync(file, args, {
      cwd: folder.root,
      env: { PATH: '/usr/bin:/bin', ...own, ...env },
      encoding: 'utf8',
      maxBuffer: 1 << 28,
    });
    return { status, stdout, stderr, message: folder.read('message').trim() };
  };
  const line = (text, options = [], env = {}) => run(['shell', ...options], ['dash', '-ec', text], env);
  return { folder, run, line, begin: (options, program) => start(folder.root, commandOf(options, program), own) };
}

/** A sh that has no pipefail, whatever this machine's dash has. */
function withOldDash({ folder }) {
  folder.write({ 'bin/sh': '#!/bin/dash\ncase "$*" in *pipefail*) exit 2 ;; esac\nexec /bin/dash "$@"\n' });
  chmodSync(folder.path('bin/sh'), 0o755);
  return folder.path('bin/sh');
}

describe.each([
  ['bash', '/bin/bash'],
  ['no bash', '/missing/bash'],
])('in an image with an old dash and %s, a shell line', (_, bash) => {
  const ran = (text) => {
    const made = pod({ bash });
    return made.run(['shell'], [withOldDash(made), '-ec', text]);
  };

  test.each([
    ['false | cat', 1],
    ['sh -c "exit 7" | tee /dev/null; echo never', 7],
    ['pipe="false | cat"; eval "$pipe"', 1],
    ['true | cat', 0],
    ['set +o pipefail; yes | head -1 >/dev/null', 0],
  ])('%s ends with %i', (text, status) => {
    expect(ran(text)).toMatchObject({ status, stdout: '' });
  });

  test('echoes as dash does', () => {
    expect(ran(String.raw`echo 'a\tb' {c,d}; echo -n e`).stdout).toBe('a\tb {c,d}\ne');
  });
});

test.each([[['busybox', 'sh']], [['/bin/bash', '-u']], [['/usr/bin/env', 'bash', '-eu', '-o', 'pipefail']]])(
  'a failing pipe fails in %j',
  (shell) => {
    expect(pod().run(['shell'], [...shell, '-ec', 'false | cat; echo never'])).toMatchObject({ status: 1, stdout: '' });
  },
);

describe('a kill for memory', () => {
  test.each([
    ['memory.events', 'oom 1\noom_kill 1\noom_group_kill 0\n'],
    ['memory/memory.oom_control', 'oom_kill_disable 0\nunder_oom 0\noom_kill 2\n'],
  ])('that %s counts fails the step, whatever its code and `when`', (file, text) => {
    const { folder, line } = pod();
    folder.write({ after: text, 'cgroup/memory/other': '' });
    expect(line(`cp after cgroup/${file}`, ['when=success'])).toMatchObject({ status: 137, message: 'out of memory' });
  });

  test('from before the step is not its own', () => {
    const { folder, line } = pod();
    folder.write({ 'cgroup/memory.events': 'oom_kill 4\n' });
    expect(line('true').status).toBe(0);
  });
});

test('with `when`, the first failure is recorded and decides which steps run', () => {
  const { folder, line } = pod();
  expect(line('echo early', ['when=failure'])).toMatchObject({ status: 0, stdout: '', message: 'skipped' });
  expect(line('exit 3', ['when=success'])).toMatchObject({ status: 0, message: 'exited with code 3' });
  expect(line('echo late', ['when=success']).stdout).toBe('');
  expect(line('echo tidy; exit 4', ['when=failure']).stdout).toBe('tidy\n');
  expect(folder.read('tools-state/failed')).toBe('3 step-2\n');
});

test('a signal reaches the step, whose own code is the result', async () => {
  const { child, seen, ended } = pod().begin(
    [],
    ['dash', '-c', 'trap "exit 7" TERM; echo up; while :; do sleep 0.1; done'],
  );
  await expect.poll(() => seen.stdout, { timeout: 60_000 }).toBe('up\n');
  child.kill('SIGTERM');
  expect((await ended).status).toBe(7);
});

test('the runner adds nothing to the log of a step that a signal ends', async () => {
  const { child, seen, ended } = pod().begin([], ['dash', '-c', 'echo up >&2; exec sleep 600']);
  await expect.poll(() => seen.stderr, { timeout: 60_000 }).toBe('up\n');
  child.kill('SIGTERM');
  expect(await ended).toEqual({ status: 143, stdout: '', stderr: 'up\n' });
});

describe('variables', () => {
  test('build on those of the image, and stay text', () => {
    const options = ['expand=PATH=/opt/bin:$PATH:${HOME}/bin', 'expand=FLAGS=`touch x`; * \\n $(FLAGS)'];
    const { folder, line } = pod();
    const { stdout } = line('printf "%s|" "$PATH" "$FLAGS"', options, { HOME: '/home/a', FLAGS: '$HOME & \\1' });
    expect(stdout).toBe('/opt/bin:/usr/bin:/bin:/home/a/bin|`touch x`; * \\n $HOME & \\1|');
    expect(existsSync(folder.path('x'))).toBe(false);
  });

  test('reach a program under names that a shell drops, and are masked under them', () => {
    const env = { 'discovery.type': 'single\nnode', 'db-password': 'hunter2' };
    const { stdout } = pod().run(['mask=db-password'], ['printenv', 'discovery.type', 'db-password'], env);
    expect(stdout).toBe('single\nnode\n***\n');
  });
});

test("a provider's output goes to its file, which may not stay empty", () => {
  const { folder, line } = pod();
  expect(line('echo value', ['save=saved'])).toMatchObject({ status: 0, stdout: '' });
  expect(folder.read('saved')).toBe('value\n');
  expect(line('true', ['save=saved'])).toMatchObject({ status: 1, stderr: 'the provider printed no value\n' });
});

describe('masking', () => {
  const SECRETS = ["it's-hunter", "'hunter''two'", 'hunter\ttwo', 'hunter  two $x', 'hunter\\"two', "hünter'two"];

  test.each([[['dash']], [['bash']], [['busybox', 'sh']]])('hides a secret however %j traces or splits it', (shell) => {
    const { run } = pod();
    for (const secret of SECRETS) {
      const text = 'set -x; echo "$S" $S; copy=$S; : "Bearer $S!"';
      const { status, stdout, stderr } = run(['mask=S'], [...shell, '-ec', text], { S: secret });
      expect([status, stdout]).toEqual([0, expect.stringMatching(/^\*{3} ?\*{3}\n$/)]);
      expect(stderr, secret).toContain('Bearer');
      expect(stderr, secret).not.toMatch(/nter|two/);
    }
  });

  test('hides a secret wherever a long line is cut, and changes nothing else', () => {
    const secret = 'hunter2-and-a-long-tail';
    const text = Array.from({ length: 15_000 }, (_, index) => `${secret}${'.'.repeat(index % 7)}`).join('');
    const { folder, run } = pod();
    folder.write({ text: `${text}\nend` });
    const { stdout } = run(['mask=S', 'mask=SHORT'], ['cat', 'text'], { S: secret, SHORT: 'hunter2' });
    expect(stdout === `${text.replaceAll(secret, '***')}\nend`).toBe(true);
  });

  test('passes 100 MB without a line break in 32 MB of memory', () => {
    const { folder, run } = pod();
    const busybox = folder.path('tools/ld');
    folder.write({ 'tools/limited': `#!/bin/sh\nulimit -v 32768\nexec ${busybox}.real "$@"\n` });
    spawnSync('sh', ['-ec', `mv ${busybox} ${busybox}.real; mv tools/limited ${busybox}; chmod +x ${busybox}`], {
      cwd: folder.root,
    });
    const text = 'head -c 100000000 /dev/zero | tr "\\0" x; printf %s "$S"';
    const { status, stdout } = run(['mask=S'], ['dash', '-ec', text], { S: 'hunter2' });
    expect([status, stdout.length, stdout.slice(-4)]).toEqual([0, 100_000_003, 'x***']);
  });
});

describe('values', () => {
  const setting = (...lines) => ['sh', '-c', 'printf "%s\\n" "$@" >>"$PADDOCK_ENV"', 'sh', ...lines];

  test('reach the later steps as text, the last of a name winning', () => {
    const { folder, run } = pod();
    const awkward = ` $(touch x) \`touch x\` "a" 'b' \\n * = `;
    expect(run(['values'], setting('A=1', '', `B=${awkward}`, 'IFS=/', 'A=2')).status).toBe(0);
    expect(run(['values'], setting('C=')).status).toBe(0);
    expect(run(['values'], ['printenv', 'A', 'B', 'C'], { A: 'of the task' }).stdout).toBe(`2\n${awkward}\n\n`);
    expect(existsSync(folder.path('x'))).toBe(false);
  });

  test('do not reach a container without the option, such as the upload', () => {
    const { run } = pod();
    run(['values'], setting('A=1'));
    expect(run([], ['printenv', 'A'])).toMatchObject({ status: 1, stdout: '' });
  });

  test.each([
    ['PADDOCK_RUN=hunter2', 'only Paddock sets PADDOCK_RUN'],
    ['paddock_state=hunter2', 'only Paddock sets paddock_state'],
    ['https_proxy=hunter2', 'only Paddock sets https_proxy'],
    ['JOB_COMPLETION_INDEX=1', 'only Paddock sets'],
    ['hunter2', 'line 1 is not NAME=value'],
    ['-u=hunter2', 'line 1 is not NAME=value'],
    [`A=hunter2${'x'.repeat(66_000)}`, 'over 64 KiB'],
  ])('fail their step at bad line %#, which is not printed', (line, message) => {
    const { run } = pod();
    const { status, stderr } = run(['values'], setting(line));
    expect([status, stderr]).toEqual([1, expect.stringContaining(message)]);
    expect(stderr).not.toContain('hunter2');
  });

  test("cannot replace a later step's secret, nor get round the check by way of the runner's folder", () => {
    const { folder, run } = pod();
    run(['values'], setting('TOKEN=mine'));
    expect(run(['mask=TOKEN', 'values'], ['echo', 'ran'], { TOKEN: 'real' })).toMatchObject({ status: 1, stdout: '' });
    folder.write({ 'tools-state/values': 'PADDOCK_TASK=other\n' });
    expect(run(['values'], ['echo', 'ran'])).toMatchObject({ status: 1, stdout: '' });
  });
});

test.each([
  ['true', 0, false],
  ['false', 0, true],
  ['exit 2', 2, false],
  ['gerp x', 127, false],
])('the if %s ends with %i, and skips: %s', (text, status, skips) => {
  const { folder, line } = pod();
  expect([line(text, ['condition', 'values']).status, existsSync(folder.path('tools-state/skip'))]).toEqual([
    status,
    skips,
  ]);
});

test('only the first index of an Indexed Job runs a step', () => {
  const { line } = pod();
  const outputs = ['0', '1', '3'].map(
    (JOB_COMPLETION_INDEX) => line('echo ran', ['once'], { JOB_COMPLETION_INDEX }).stdout,
  );
  expect(outputs).toEqual(['ran\n', '', '']);
});
