// What a step gets, when it runs, and what its log shows.
import { createHash } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { AWKWARD_TEXTS } from '../../support/awkward-texts.js';
import { eventually, kubectl, list } from '../support/kubectl.js';
import { endings, NO_SHELL, PipelineInstallation, visible } from '../support/pipeline.js';
import { findings, task } from '../support/probes.js';

const paddock = new PipelineInstallation('steps');
const [baseline, restricted] = ['baseline', 'restricted'].map((subject) => paddock.namespaceOf(subject));
const DEVICE = 'steps.test/device';

const VALUES = {
  PLAIN: 'hunter2-hunter2',
  LONGER: 'hunter2-hunter2-and-more',
  PATTERN: '^a.*b[c-\\d+(e|f){2}$&/\\1',
  SHELL: `$(echo x) \`y\` "z" 'w' %s \\n`,
  OPTION: '-n --help',
  UNICODE: 'pässwörd-😀',
  NEWLINE: 'ends-with-a-break\n',
  LINES: '-----BEGIN KEY-----\nfirst+line/==\n\n  indented line\n-----END KEY-----\n',
  CRLF: 'windows-one\r\nwindows-two\r\n',
};
const variable = (key) => ({ env: key, secret: 'values', key });
const secrets = [variable('PLAIN')];
const printAll = Object.keys(VALUES)
  .map((key) => `printf '<%s>\\n' "$${key}"`)
  .join('\n');
const digestOf = (text) => createHash('sha256').update(text).digest('hex');

/** Names that a shell, the loader or a script around the step might take for its own. */
const ENV = {
  ...Object.fromEntries(AWKWARD_TEXTS.map((text, index) => [`TEXT_${index}`, text])),
  ...Object.fromEntries(
    'i n name value code status line file pid child mask when'.split(' ').map((name) => [name, '7']),
  ),
  PATH: '/opt/tool/bin',
  HOME: '/nowhere',
  TMPDIR: '/nowhere',
  LD_LIBRARY_PATH: '/opt/tool/lib',
  LC_ALL: 'tr_TR.UTF-8',
};
const PRINT_ENV = {
  env: { 'discovery.type': 'single-node' },
  command: ['/usr/local/bin/node', '-p', 'JSON.stringify(process.env)'],
  image: 'lab.test/node:1',
};
const KEY_FILE = { path: '/keys/deploy', secret: 'values', key: 'LINES' };
const MODES = 'echo modes=$(stat -Lc %a /keys/deploy /keys/plain); echo digest=$(sha256sum </keys/deploy | cut -c -64)';
const keyModes = task(MODES, {
  secrets: [
    { ...KEY_FILE, mode: '0400' },
    { ...KEY_FILE, path: '/keys/plain' },
  ],
});
const NO_NEW_PRIVILEGES = 'awk \'/NoNewPrivs/ { print "locked=" $2 }\' /proc/self/status';

const BASELINE = {
  when: task([
    { run: 'echo too early', when: 'failure' },
    'echo failing; exit 3',
    'echo passed over',
    { run: 'echo cleaning up; exit 4', when: 'failure' },
    { run: 'echo at last', when: 'always' },
  ]),
  own: task(
    [
      { run: 'echo seen=$SHARED,$OWN,${PLAIN:+secret},$PWD', env: { OWN: 'mine', SHARED: 'changed' }, secrets },
      { run: 'echo seen=$SHARED,$OWN,${PLAIN:+secret},$PWD', workingDir: '/tmp' },
      { run: 'true', resources: { limits: { memory: '48Mi' } } },
      '#!/bin/awk -f\nBEGIN { print 6 * 7 }\n',
    ],
    { env: { SHARED: 'shared' } },
  ),
  masked: task([printAll, `(${printAll}) >&2`, 'cat /keys/deploy; printf "$PLAIN$PLAIN, no break: $PLAIN"'], {
    secrets: [...Object.keys(VALUES).map(variable), KEY_FILE],
  }),
  unharmed: task(
    [`printf 'a\\033[1m\\rb\\n\\n\\tc \\\\ %%s\\n'`, 'sleep 3000 & echo left behind', 'echo $PLAIN; exit 42'],
    {
      secrets,
    },
  ),
  stopped: task(
    [
      'trap \'echo "bye $PLAIN"; exit 7\' TERM; echo "begun $PLAIN"; sleep 3000 & wait',
      { run: 'true', when: 'always' },
    ],
    { secrets },
  ),
  env: task(['echo "$PATH"', PRINT_ENV, { run: 'echo "$PATH"', secrets }, { ...PRINT_ENV, secrets }], { env: ENV }),
  preload: task('echo $LD_PRELOAD', { env: { LD_PRELOAD: '/missing.so' }, secrets }),
  runner: task('! touch /.paddock/step', { secrets }),
  modes: keyModes,
  folders: task(
    ['dd if=/dev/zero of=/dev/shm/big bs=1M count=80; echo note >/scratch/note', 'cat /scratch/note; ls /dev/shm'],
    { shm: '128Mi', scratch: { '/scratch': '16Mi' } },
  ),
  service: task(['wget -qO /dev/null http://web:8123/', NO_NEW_PRIVILEGES], {
    // The image's entry point is rclone.
    services: {
      web: { image: 'lab.test/rclone:1', args: ['serve', 'http', '/usr', '--addr', ':8123'], ports: [8123] },
    },
  }),
};

const RESTRICTED = {
  'no-shell': {
    image: NO_SHELL,
    cmds: [
      { command: ['echo', '$HOME', '$(HOME)', '*', 'a  b'] },
      { command: ['env'], secrets },
      { command: ['cat', '/keys/deploy'], secrets: [{ ...KEY_FILE, mode: '0400' }] },
    ],
  },
  modes: keyModes,
  devices: task(['true', { run: 'true', secrets }], {
    network: { allow: ['public.test'] },
    services: { idle: { image: 'lab.test/pause:1' } },
  }),
};

const setDevices = (count) => {
  const status = JSON.stringify({ status: { capacity: { [DEVICE]: count }, allocatable: { [DEVICE]: count } } });
  kubectl(['patch', 'node', 'lab', '--subresource=status', '--type=merge', '-p', status]);
};

beforeAll(async () => {
  setDevices('20');
  paddock.configure({
    callers: {
      baseline: { subject: 'baseline', maxRunningTasks: 12, allowPrivilegeEscalation: false },
      restricted: {
        subject: 'restricted',
        maxRunningTasks: 12,
        podSecurity: 'restricted',
        defaultResources: { limits: { [DEVICE]: 1 } },
      },
    },
  });
  paddock.push({
    'config/runs/baseline/all.yaml': { tasks: BASELINE },
    'config/runs/restricted/all.yaml': { tasks: RESTRICTED },
  });
  paddock.bootstrap();
  for (const namespace of [baseline, restricted]) await paddock.addSecrets(namespace, { values: VALUES });
});

afterAll(() => {
  paddock.remove();
  setDevices(null);
});

async function succeeded(namespace, name) {
  const ended = await paddock.ended(namespace, 'all', name);
  expect(ended.succeeded, visible(ended)).toBe(true);
  return ended;
}

describe('a masked step', () => {
  test('is read while it runs, gets SIGTERM, and is the last of a stopped task', async () => {
    const name = await eventually(() => {
      const [{ metadata }] = paddock.pods(baseline, 'all', 'stopped');
      expect(kubectl(['logs', '-n', baseline, metadata.name, '-c', 'step-1'])).toBe('begun ***\n');
      return metadata.name;
    });
    kubectl(['patch', 'pod', '-n', baseline, name, '-p', '{"spec":{"activeDeadlineSeconds":1}}']);

    const ended = await paddock.ended(baseline, 'all', 'stopped');
    expect([ended.succeeded, ended.logs['step-2']]).toEqual([false, undefined]);
    expect(ended.logs['step-1'], JSON.stringify(ended.pod?.status)).toBe('begun ***\nbye ***\n');
  });

  test('shows no secret on either stream, whatever its characters and lines', async () => {
    const { logs } = await succeeded(baseline, 'masked');
    // What is left of the lines' ends and indents is no secret.
    const shown = (log) => log.replace(/[ \r]/g, '');
    const all = `${'<***>\n'.repeat(6)}<***\n>\n<***\n***\n\n***\n***\n>\n<***\n***\n>\n`;

    expect([shown(logs['step-1']), shown(logs['step-2'])]).toEqual([all, all]);
    expect(shown(logs['step-3'])).toMatch(/^\*{3}\n\*{3}\n\n\*{3}\n\*{3}\n\*{3,6},nobreak:\*{3}\n?$/);
  });

  test('keeps other bytes and its exit code, and ends although a child still holds its output', async () => {
    const { logs, pod } = await paddock.ended(baseline, 'all', 'unharmed');
    expect(logs).toMatchObject({
      'step-1': 'a\x1b[1m\rb\n\n\tc \\ %s\n',
      'step-2': 'left behind\n',
      'step-3': '***\n',
    });
    expect(endings(pod)['step-3'].exitCode).toBe(42);
  });
});

test('a step cannot rewrite the runner, which later containers trust with their secrets', async () => {
  expect((await succeeded(baseline, 'runner')).logs['step-1']).toContain('Read-only file system');
});

test('after a failure only the steps with `when` run, and the task fails with the first exit code', async () => {
  const { succeeded: passed, logs, pod } = await paddock.ended(baseline, 'all', 'when');
  const printed = Object.values(logs).join('');

  expect(printed.match(/too early|failing|passed over|cleaning up|at last/g)).toEqual([
    'failing',
    'cleaning up',
    'at last',
  ]);
  expect([passed, endings(pod).done]).toMatchObject([
    false,
    { exitCode: 3, message: expect.stringMatching(/^step-2/) },
  ]);
});

test('a step has variables, secrets, a folder and resources of its own, and its interpreter', async () => {
  const { logs, pod } = await succeeded(baseline, 'own');
  const limited = pod.spec.initContainers.filter(({ resources }) => resources.limits?.memory === '48Mi');

  expect(logs).toMatchObject({
    'step-1': 'seen=changed,mine,secret,/workspace\n',
    'step-2': 'seen=shared,,,/tmp\n',
    'step-4': '42\n',
  });
  expect(limited.map(({ name }) => name)).toEqual(['step-3']);
});

test('a step starts whatever its variables hold, and gets them, masked or not', async () => {
  const { logs } = await succeeded(baseline, 'env');
  expect([logs['step-1'], logs['step-3']]).toEqual(['/opt/tool/bin\n', '/opt/tool/bin\n']);
  expect(JSON.parse(logs['step-2'])).toMatchObject({ ...ENV, ...PRINT_ENV.env });
  expect(JSON.parse(logs['step-4'])).toEqual({
    ...JSON.parse(logs['step-2']),
    PADDOCK_ENV: '/.paddock-state/step-4.values.new',
    PLAIN: '***',
  });
});

test("a masked step's LD_PRELOAD is loaded into the step alone", async () => {
  const lines = (await succeeded(baseline, 'preload')).logs['step-1'].trim().split('\n').sort();
  expect(lines).toEqual(['/missing.so', expect.stringContaining('cannot be preloaded')]);
});

test('a command runs in an image with no shell and no C library, with secrets too', async () => {
  const { logs } = await succeeded(restricted, 'no-shell');
  expect(logs['step-1']).toBe('$HOME $(HOME) * a  b\n');
  expect(findings(logs['step-2']).PLAIN).toBe('***');
  expect(logs['step-3']).toMatch(/^[*\s]{12,}$/);
});

test.each([
  ['root', baseline],
  ['another user', restricted],
])("a secret's file has the mode that was asked for, or 644, and %s can read it", async (_, namespace) => {
  const { logs } = await succeeded(namespace, 'modes');
  expect(findings(logs['step-1'])).toEqual({ modes: '400 644', digest: digestOf(VALUES.LINES) });
});

test('shared memory holds more than 64Mi, and the steps share it and their scratch folder', async () => {
  expect((await succeeded(baseline, 'folders')).logs['step-2']).toBe('note\nbig\n');
});

test("a service's args go to the image's entry point", async () => {
  const { pod } = await succeeded(baseline, 'service');
  expect(pod.status.initContainerStatuses.find(({ name }) => name === 'service-web').restartCount).toBe(0);
});

test('under baseline, a caller can keep its steps from gaining privileges', async () => {
  expect((await succeeded(baseline, 'service')).logs['step-2']).toBe('locked=1\n');
});

test("a device among the caller's defaults goes to the steps, and to no other container of the namespace", async () => {
  await succeeded(restricted, 'devices');
  const pods = list(restricted, 'pods');
  const containers = pods.flatMap(({ spec }) => [...(spec.initContainers ?? []), ...spec.containers]);
  const named = (hasDevice) =>
    new Set(
      containers
        .filter(({ resources }) => Number(resources.limits?.[DEVICE]) > 0 === hasDevice)
        .map(({ name }) => name),
    );

  expect(named(true)).toEqual(new Set(['step-1', 'step-2', 'step-3']));
  expect([...named(false)]).toEqual(expect.arrayContaining(['gate', 'tools', 'service-idle', 'squid', 'done']));
  expect([...named(false)].filter((name) => name.startsWith('step-'))).toEqual([]);
});
