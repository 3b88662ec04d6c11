// Real packets, with the default fence. Under a real plugin, or the lab's enforcer, which leaves each new pod
// unrestricted for 5 s. IPv4 only.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { paddock as command } from '../../support/command.js';
import { BUSYBOX, Installation, PRIVATE_HOST, PUBLIC_HOST } from '../support/installation.js';
import { eventually, kubectl, list } from '../support/kubectl.js';
import { connects, fetches, findings, task } from '../support/probes.js';

const paddock = new Installation('net');
const misled = new Installation('misled');
const [ana, bob] = [paddock.namespaceOf('ana'), paddock.namespaceOf('bob')];
const NAMESERVER = '10.96.0.10';
const NODE = 'lab.test/node:1';
let secure;

const tunnelTo = (name, host, port) => ({
  image: NODE,
  run: `node -e '
    const proxy = new URL(process.env.https_proxy);
    require("http").request({ host: proxy.hostname, port: proxy.port, method: "CONNECT", path: "${host}:${port}" })
      .on("connect", ({ statusCode }, socket) => {
        if (statusCode !== 200) return console.log("${name}=" + statusCode), socket.destroy();
        const tls = require("tls").connect({ socket, rejectUnauthorized: false });
        tls.on("data", (data) => (console.log("${name}=" + String(data).split("\\n").pop()), tls.destroy()));
        tls.write("GET / HTTP/1.0\\r\\n\\r\\n");
      }).end();'`,
});

async function found(namespace, run, name) {
  const { succeeded, logs } = await paddock.ended(namespace, run, name);
  expect(succeeded, JSON.stringify(logs)).toBe(true);
  return findings(Object.values(logs).join('\n'));
}

const readyAddress = (namespace, selector) =>
  eventually(() => {
    const [pod] = list(namespace, 'pods', selector);
    const statuses = [...(pod?.status.initContainerStatuses ?? []), ...(pod?.status.containerStatuses ?? [])];
    expect(
      statuses.some(({ name, ready, state }) => (name === 'step-1' ? state.running : name === 'squid' && ready)),
    ).toBe(true);
    return pod.status.podIP;
  });

/** Gives its port. It runs where the test hosts are, which under Azure NPM is behind the node. */
async function startSecureServer() {
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=public.test -keyout - -out -'.split(' ');
  const pem = execFileSync('openssl', request, { stdio: ['ignore', 'pipe', 'ignore'], encoding: 'utf8' });
  const program = `const server = https.createServer({ key: process.env.PEM, cert: process.env.PEM });
    server.on('request', (_, response) => response.end('secret hello'));
    server.listen(0, '${PUBLIC_HOST}', () => console.log(String(server.address().port)));`;
  const network = existsSync('/run/netns/hosts') ? '/run/netns/hosts' : '/proc/self/ns/net';
  secure = spawn('nsenter', [`--net=${network}`, process.execPath, '-e', program], {
    env: { ...process.env, PEM: pem },
  });
  return Number(String(await once(secure.stdout, 'data')));
}

beforeAll(async () => {
  const port = await startSecureServer();
  const listener = task('httpd -f -p 8080 -h /tmp');
  paddock.configure({
    defaults: { maxRunningTasks: 8 },
    callers: {
      ana: { subject: 'ana' },
      bob: {
        subject: 'bob',
        dns: 'any',
        allowedEgress: {
          intranet: { cidr: `${PRIVATE_HOST}/32`, ports: [80] },
          pods: { cidr: '10.244.0.0/16', ports: [8080] },
        },
      },
    },
  });
  const first = connects('private', PRIVATE_HOST, 80);
  paddock.push({
    'config/runs/ana/listen.yaml': { tasks: { listener } },
    'config/runs/bob/listen.yaml': { tasks: { listener } },
    'config/runs/ana/probe.yaml': {
      tasks: {
        open: task([first, connects('public', 'public.test', 80)].join('\n')),
        none: task([first, connects('public', PUBLIC_HOST, 80), connects('dns', NAMESERVER, 53)].join('\n'), {
          network: 'none',
        }),
        listed: task(
          [
            [
              first,
              fetches('allowed', 'http://public.test'),
              fetches('other', 'http://other.test'),
              fetches('by-address', `http://${PUBLIC_HOST}`),
              fetches('other-port', 'http://public.test:81'),
              fetches('private-name', 'http://private.test'),
              connects('direct', PUBLIC_HOST, 80),
              connects('dns-tcp', NAMESERVER, 53),
              'timeout 4 nslookup public.test >/dev/null 2>&1 && echo dns=open || echo dns=closed',
            ].join('\n'),
            tunnelTo('tunnel', 'public.test', port),
            tunnelTo('other-tunnel', 'other.test', port),
          ],
          { network: { allow: ['public.test', `public.test:${port}`, 'private.test'] } },
        ),
        wild: task([fetches('below', 'http://www.public.test'), fetches('bare', 'http://public.test')].join('\n'), {
          network: { allow: ['*.public.test'] },
        }),
      },
    },
    'config/runs/bob/probe.yaml': {
      tasks: {
        open: task(first),
        listed: task(['public', 'other', 'private'].map((name) => fetches(name, `http://${name}.test`)).join('\n'), {
          network: { allow: ['*.test', 'public.test', '*.public.test'] },
        }),
      },
    },
  });
  paddock.bootstrap();

  misled
    .configure({ clusterDns: { namespace: 'elsewhere' }, callers: { ana: { subject: 'ana' } } })
    .push({ 'config/runs/ana/job.yaml': { tasks: { open: task('wget -O- public.test', { timeout: '3m' }) } } })
    .bootstrap();
});

afterAll(() => {
  secure?.kill();
  misled.remove();
  paddock.remove();
});

test('an open task reaches the public host, and not the private one even with its first command', async () => {
  expect(await found(ana, 'probe', 'open')).toEqual({ private: 'closed', public: 'open' });
});

test('a task without a network reaches nothing, even with its first command', async () => {
  expect(await found(ana, 'probe', 'none')).toEqual({ private: 'closed', public: 'closed', dns: 'closed' });
});

test('a limited task reaches its hosts through the proxy, in the clear and in a tunnel, and nothing else', async () => {
  expect(await found(ana, 'probe', 'listed')).toEqual({
    private: 'closed',
    allowed: '200',
    other: '403',
    'by-address': '403',
    'other-port': '403',
    'private-name': '403',
    direct: 'closed',
    'dns-tcp': 'closed',
    dns: 'closed',
    tunnel: 'secret hello',
    'other-tunnel': '403',
  });
});

test("a refused host shows in the proxy's log", () => {
  const log = kubectl(['logs', '-n', ana, '-l', 'net.dev/network=proxy', '-c', 'squid', '--tail=-1']);
  expect(log).toMatch(/TCP_DENIED\/403 .* http:\/\/other\.test/);
});

test('a wildcard stands for the names below a domain, and not for the domain', async () => {
  expect(await found(ana, 'probe', 'wild')).toEqual({ below: '200', bare: '403' });
});

test('entries may overlap, and allowedEgress opens a private host to open tasks and to proxies, and port 8080 of pods closes no gate', async () => {
  expect(await found(bob, 'probe', 'listed')).toEqual({ public: '200', other: '200', private: '200' });
  expect(await found(bob, 'probe', 'open')).toEqual({ private: 'open' });
});

test('where clusterDns misses the DNS pods, a task fails and names it', async () => {
  const { status, stdout, stderr } = await command(misled, ['wait', 'ana/job', '--timeout', '7m']);
  expect([status, stdout + stderr]).toEqual([1, expect.stringMatching(/no name resolves.* clusterDns/)]);
  const { logs } = await misled.ended(misled.namespaceOf('ana'), 'job', 'open');
  expect(logs.gate).toMatch(/^no name resolves.*\n$/);
});

test("a pod without a policy reaches the canary where today's gates try it, and where the first release's do", async () => {
  const probes = [
    connects('first', 'net-canary.net-system.svc.cluster.local', 8080),
    connects('present', 'net-gate-canary.net-system.svc.cluster.local', 61837),
  ];
  kubectl(['run', 'unfenced', '-n', 'default', '--image', BUSYBOX, '--command', '--', 'sleep', '3000']);
  onTestFinished(() => void kubectl(['delete', 'pod', 'unfenced', '-n', 'default', '--now', '--wait=false']));
  await eventually(() =>
    expect(findings(kubectl(['exec', 'unfenced', '-n', 'default', '--', 'sh', '-c', probes.join('\n')]))).toEqual({
      first: 'open',
      present: 'open',
    }),
  );
});

test("a task reaches neither another caller's pod nor a proxy that is not its own", async () => {
  const [own, foreign] = await Promise.all([ana, bob].map((each) => readyAddress(each, 'net.dev/id=listener')));
  const proxyOf = (name) => paddock.pods(ana, 'probe', name)[0].metadata.labels['net.dev/proxy'];
  const addressOf = (name) => readyAddress(ana, `net.dev/network=proxy,net.dev/proxy=${proxyOf(name)}`);
  const [ownProxy, otherProxy] = [await addressOf('wild'), await addressOf('listed')];
  const probes = [
    connects('own-pod', own, 8080),
    connects('foreign-pod', foreign, 8080),
    connects('wild-proxy', ownProxy, 3128),
    connects('listed-proxy', otherProxy, 3128),
  ].join('\n');

  paddock.push({
    'config/runs/ana/pods.yaml': {
      tasks: {
        open: task(probes),
        wild: task(probes, { network: { allow: ['*.public.test'] } }),
        'through-proxy': task(fetches('own-pod', `http://${own}:8080`), { network: { allow: [`${own}:8080`] } }),
      },
    },
  });

  const closed = { 'own-pod': 'closed', 'foreign-pod': 'closed', 'wild-proxy': 'closed', 'listed-proxy': 'closed' };
  expect(await found(ana, 'pods', 'open')).toEqual({ ...closed, 'own-pod': 'open' });
  expect(await found(ana, 'pods', 'wild')).toEqual({ ...closed, 'wild-proxy': 'open' });
  expect(await found(ana, 'pods', 'through-proxy')).toEqual({ 'own-pod': '403' });
});
