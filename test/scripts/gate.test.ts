// The gate in BusyBox's shell. Stand-ins play the clock, DNS and the network; the cluster tests have the real ones.
import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { podScript } from '../../src/core/scripts.js';
import { podOf } from '../support/config.js';
import { workspace } from '../support/workspace.js';

const START = Date.parse('2030-01-31T12:00:00Z') / 1000;
const [CANARY, OTHER_CANARY, API, NAMESERVER] = ['10.1.0.5:61837', '10.1.0.6:61837', '10.2.0.1:443', '10.2.0.10:53'];
const NAMES = { 'canary.system': ['10.1.0.5', '10.1.0.6'], 'kubernetes.default': ['10.2.0.1'] };
const OPEN = ['--canary=canary.system:61837', '--patience=10'];

/** A pause takes a second, and nothing else takes time. A line of `ports` or `names` holds from one second to another. */
const STAND_INS = {
  sleep: 'echo $(($(cat clock) + 1)) >clock',
  date: `exec busybox date -d "@$((${START} + $(cat clock)))" "$@"`,
  nc: `if [ -e lose ]; then rm lose; exit 1; fi
    awk -v to="$3:$4" -v now="$(cat clock)" '$1 == to && $2 <= now && now < $3 { ok = 1 } END { exit !ok }' ports`,
  nslookup: `printf 'Server: 10.2.0.10\\nAddress: 10.2.0.10:53\\n\\n'
    awk -v name="$1" -v now="$(cat clock)" '$1 == name && now < $3 { print "Name: " name "\\nAddress: " $2 }' names`,
};

/** `ports` gives the seconds between which each answers. Names resolve until `dnsUntil`. */
function gate(inputs, { ports = {}, names = NAMES, dnsUntil = 999, env = {}, files = {} } = {}) {
  const lines = (rows) => rows.map((row) => `${row.join(' ')}\n`).join('');
  const folder = workspace({
    clock: '0\n',
    message: '',
    resolver: 'search ana.svc.cluster.test svc.cluster.test cluster.test\nnameserver 10.2.0.10\n',
    ports: lines(Object.entries(ports).map(([target, times]) => [target, ...times])),
    names: lines(
      Object.entries(names).flatMap(([name, all]) => all.map((each) => [`${name}.svc.cluster.test`, each, dnsUntil])),
    ),
    ...Object.fromEntries(Object.entries(STAND_INS).map(([name, text]) => [`bin/${name}`, `#!/bin/sh\n${text}\n`])),
    ...Object.fromEntries(
      ['awk', 'tee', 'timeout'].map((name) => [`bin/${name}`, `#!/bin/sh\nexec busybox ${name} "$@"`]),
    ),
    ...files,
  });
  for (const name of [...Object.keys(STAND_INS), 'awk', 'tee', 'timeout']) chmodSync(folder.path(`bin/${name}`), 0o755);
  const { status } = spawnSync('busybox', ['sh', '-ec', podScript('gate.sh'), 'gate', ...inputs], {
    cwd: folder.root,
    env: {
      PATH: `${folder.path('bin')}:${process.env.PATH}`,
      RESOLV_CONF: 'resolver',
      TERMINATION_LOG: 'message',
      KUBERNETES_SERVICE_HOST: '10.2.0.1',
      KUBERNETES_SERVICE_PORT: '443',
      ...env,
    },
  });
  return { status, seconds: Number(folder.read('clock')), message: folder.read('message').trim() };
}

const passedAfter = (seconds) => ({ status: 0, seconds, message: '' });
const failed = (status, seconds, message) => ({ status, seconds, message: expect.stringMatching(message) });

describe('an open pod', () => {
  test('is held until no pod of the canary answers', () => {
    expect(gate(OPEN, { ports: { [CANARY]: [0, 2], [OTHER_CANARY]: [0, 4] } })).toEqual(passedAfter(4));
  });

  test('is not let through by one lost packet', () => {
    expect(gate(OPEN, { ports: { [CANARY]: [0, 3] }, files: { lose: '' } })).toEqual(passedAfter(3));
  });

  test('fails where the canary goes on answering, and names the way out', () => {
    expect(gate(OPEN, { ports: { [CANARY]: [0, 999] } })).toEqual(
      failed(71, 10, /^network policies are not enforced: 10.1.0.5 port 61837 .* 10 s.* networkPolicy: unenforced/),
    );
  });

  test('goes by the API server while the canary has no address', () => {
    const names = { 'kubernetes.default': ['10.2.0.1'] };
    expect(gate(OPEN, { names, ports: { [API]: [0, 3] } })).toEqual(passedAfter(3));
    expect(gate(OPEN, { names, ports: { [API]: [0, 999] } })).toEqual(failed(75, 10, /^the canary is not up$/));
  });

  test('goes by the API server where it is meant to have no DNS', () => {
    expect(gate(OPEN, { names: {}, ports: { [API]: [0, 3] } })).toEqual(passedAfter(3));
    expect(gate(OPEN, { names: {}, ports: { [API]: [0, 999] } })).toEqual(failed(71, 10, /10.2.0.1 port 443 /));
  });

  test('that needs DNS names clusterDns where the policies close it, even if the API server is public', () => {
    const ports = { [CANARY]: [0, 2], [API]: [0, 999] };
    expect(gate([...OPEN, '--dns'], { ports, dnsUntil: 2 })).toEqual(failed(72, 10, /^no name resolves.* clusterDns/));
    expect(gate([...OPEN, '--dns'], { ports })).toEqual(passedAfter(2));
  });

  test('that needs DNS looks a name up once the policies hold', () => {
    const names = { 'canary.system': ['10.1.0.5'] };
    expect(gate([...OPEN, '--dns'], { names })).toEqual(failed(72, 10, /clusterDns/));
  });
});

test('a limited pod is held until its nameserver stops answering', () => {
  const limited = ['--nameserver', '--patience=10'];
  expect(gate(limited, { ports: { [NAMESERVER]: [0, 3] } })).toEqual(passedAfter(3));
  expect(gate(limited, { ports: { [NAMESERVER]: [0, 999] } })).toEqual(failed(71, 10, /port 53 .*nodeCaches/));
  expect(gate(limited, { ports: { [API]: [0, 2] }, files: { resolver: '' } })).toEqual(passedAfter(2));
});

describe('helpers', () => {
  const inputs = ['--helper-patience=5', 'PROXY:3128:the proxy', 'DB:5432:the service db'];
  const env = { PROXY: '10.2.0.7', DB: 'fd00::8' };
  const ports = { '10.2.0.7:3128': [1, 999], 'fd00::8:5432': [4, 999] };

  test('are waited for', () => expect(gate(inputs, { env, ports })).toEqual(passedAfter(4)));

  test('that are late or have no Service ask for another pod', () => {
    expect(gate(inputs, { env })).toEqual(failed(75, 5, /^the proxy is not up$/));
    expect(gate(inputs, { env: { ...env, DB: '' }, ports })).toEqual(
      failed(75, 1, /^the service db's Service does not exist yet$/),
    );
  });
});

test('startBy holds to the second, before the waiting and after it, in any time zone', () => {
  const by = (time, seconds) =>
    gate([`--start-by=${time}`, ...OPEN], { ports: { [CANARY]: [0, seconds] }, env: { TZ: 'XYZ-9' } });
  expect(by('2030-01-31T11:59:59Z', 3)).toEqual(failed(70, 0, /^past startBy \(2030-01-31T11:59:59Z\)/));
  expect(by('2030-01-31T12:00:02Z', 3)).toEqual(failed(70, 3, /^past startBy/));
  expect(by('2030-01-31T12:00:03Z', 3)).toEqual(passedAfter(3));
});

test('every Job has the same script, and its inputs as arguments', async () => {
  const commandOf = async (task, ana = {}, run = {}) =>
    (await podOf(task, { main: { networkPolicy: 'enforced' }, ana, run })).spec.initContainers[0].command;
  const open = await commandOf({}, { dns: 'cluster' });
  const limited = await commandOf({ network: 'none', timeout: '20s' }, {}, { startBy: '2030-01-31T13:00:00+01:00' });

  expect(limited.slice(0, 4)).toEqual(open.slice(0, 4));
  expect(open.slice(4)).toEqual(['--canary=paddock-gate-canary.paddock-system:61837', '--dns', '--patience=45']);
  expect(limited.slice(4)).toEqual(['--start-by=2030-01-31T12:00:00Z', '--nameserver', '--patience=14']);
});
