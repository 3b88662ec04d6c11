// What the self-test leaves out or refuses, and how it reads answers. The cluster tests run it against a fence.
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { selfTestRun } from '../../src/operations/self-test.js';
import { start } from '../support/command.js';
import { configOf, load } from '../support/config.js';
import { workspace } from '../support/workspace.js';

function selfTest({ main = { networkPolicy: 'enforced' }, ana = {}, host = 'public.test', image = undefined } = {}) {
  const { installation, callers } = load(configOf({ main, ana }));
  const { text, leftOut } = selfTestRun({ installation, caller: callers[0], host, image });
  const { tasks } = load(configOf({ main, ana, runs: { fence: text } })).runs[0];
  return { text, leftOut, tasks, networks: Object.fromEntries(tasks.map(({ name, network }) => [name, network])) };
}

test('a host without a port is tried on 443 alone', () => {
  const { leftOut, networks } = selfTest();
  expect([leftOut, networks]).toEqual([
    [],
    { open: 'open', none: 'none', 'allow-list': { allow: ['public.test:443'] } },
  ]);
});

test('under unenforced it says that no fence is tried, and still tries a claim', () => {
  const { leftOut, networks, tasks } = selfTest({ main: { networkPolicy: 'unenforced' } });
  expect(networks).toEqual({ open: 'open', claim: 'open' });
  expect(tasks.map(({ workspace }) => workspace)).not.toContain(undefined);
  expect(leftOut).toEqual([
    'the task none is left out: paddock.yaml states networkPolicy: unenforced',
    'the task allow-list is left out: paddock.yaml states networkPolicy: unenforced',
    expect.stringContaining('no fence is tried'),
  ]);
});

test("it keeps within the caller's network, pools and duration", () => {
  const { leftOut, tasks } = selfTest({
    main: { networkPolicy: 'enforced', pools: { safe: { runtimeClass: 'gvisor' } } },
    ana: {
      maxNetwork: { allow: ['public.test'] },
      defaultNetwork: 'none',
      allowedPools: ['safe'],
      maxTaskDuration: '2m',
    },
  });
  expect(leftOut).toEqual([expect.stringMatching(/^the task open is left out: .* ana's maxNetwork \(public.test/)]);
  expect(tasks.map(({ name, pool, timeout }) => [name, pool.runtimeClass, timeout])).toEqual([
    ['allow-list', 'gvisor', 120],
    ['none', 'gvisor', 120],
  ]);
});

test('a caller that may not use busybox is told to name an image', () => {
  const ana = { allowedImages: ['registry.example.com/*'] };
  expect(() => selfTest({ ana })).toThrow(/ana's allowedImages forbids .*busybox.*--image$/);
  expect(selfTest({ ana, image: 'registry.example.com/box:1' }).tasks[0].steps[0].image).toBe(
    'registry.example.com/box:1',
  );
});

test.each([
  ['*.public.test', 'is no host'],
  ['public.test; true', 'is no host'],
  ['10.99.0.10', 'is denied to ana'],
])('the host %s is refused', (host, message) => {
  expect(() => selfTest({ host })).toThrow(message);
});

/** Runs a task's script as a step runs it, where no name resolves and the proxy sends its answer in pieces. */
async function runBehindProxy(task, main, statusFor) {
  const proxy = createServer({ allowHalfOpen: true }, (socket) => {
    socket.on('error', () => {});
    socket.once('data', (request) => {
      socket.write(`HTTP/1.1 ${statusFor(String(request))} Answer\r\n\r\n`);
      setTimeout(() => socket.end('The rest.\n'), 500);
    });
  }).listen(0, '127.0.0.1');
  onTestFinished(() => proxy.close());
  await once(proxy, 'listening');

  const programs = { nslookup: 'exit 1', nc: 'exec busybox nc "$@"', sleep: 'exec /bin/sleep 1' };
  const folder = workspace({ 'open.done': '' });
  for (const [name, line] of Object.entries(programs)) {
    folder.write({ [`bin/${name}`]: `#!/bin/sh\n${line}\n` });
    chmodSync(folder.path(`bin/${name}`), 0o755);
  }
  const [script] = parse(selfTest({ main }).text).tasks[task].cmds;
  const env = { PATH: `${folder.path('bin')}:/usr/bin:/bin`, http_proxy: `http://127.0.0.1:${proxy.address().port}` };
  const { stdout } = await start(folder.root, ['bash', '-o', 'pipefail', '-ec', script], env).ended;
  return stdout.split('\n');
}

// With a cache on the node, the script leaves this machine's nameserver alone.
const WITH_NODE_CACHE = { networkPolicy: 'enforced', clusterDns: { nodeCaches: ['10.0.0.10/32'] } };

test.each([
  [403, 'ok'],
  [200, 'FAILED'],
])('a proxy that answers %i for the canary is %s, however much more it sends', async (status, verdict) => {
  const statusFor = (request) => (request.includes('canary') ? status : 200);
  expect(await runBehindProxy('allow-list', WITH_NODE_CACHE, statusFor)).toEqual(
    expect.arrayContaining(['ok: the proxy connects to public.test', `${verdict}: the proxy refuses the canary`]),
  );
});

test.each([
  [undefined, 'FAILED: public.test resolves'],
  [{ url: 'http://proxy.example.com:3128' }, 'ok: public.test answers through upstreamProxy'],
])('a name that does not resolve does not end the script, with upstreamProxy %j', async (upstreamProxy, line) => {
  expect(await runBehindProxy('open', { networkPolicy: 'unenforced', upstreamProxy }, () => 200)).toContain(line);
});
