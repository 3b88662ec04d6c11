// Both ways to a cluster, against a TLS server on loopback that says who it was asked by.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { delimiter, join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { NAMESPACES } from '../../src/core/kinds.js';
import { Client } from '../../src/kube/client.js';
import { connect } from '../../src/kube/kubeconfig.js';
import { mountedKubeconfig } from '../../src/kube/in-cluster.js';
import { onTerminal } from '../support/command.js';
import { configOf } from '../support/config.js';
import { Workspace, workspace } from '../support/workspace.js';

const folder = new Workspace();
const base64 = (name) => readFileSync(folder.path(name), 'base64');
let server;

function answer(request, response) {
  const who = request.headers.authorization ?? request.socket.getPeerCertificate().subject?.CN;
  response.end(JSON.stringify({ who }));
}

const openssl = (...args) => execFileSync('openssl', args, { cwd: folder.root, stdio: 'ignore' });
const REQUEST = [
  'req',
  '-x509',
  '-newkey',
  'ec',
  '-pkeyopt',
  'ec_paramgen_curve:P-256',
  '-nodes',
  '-addext',
  'subjectAltName=IP:127.0.0.1',
];

function certify(name, authority, key) {
  const files = ['-keyout', `${name}.key`, '-out', `${name}.pem`];
  openssl(...REQUEST, '-subj', `/CN=${name}`, '-CA', authority, '-CAkey', key, ...files);
}

/** The `exec` of a shell script beside the kubeconfig, in which `$AT` is that folder. */
function plugin(script) {
  chmodSync(folder.write({ plugin: `#!/bin/sh\n${script}\n` }).path('plugin'), 0o755);
  return {
    apiVersion: 'client.authentication.k8s.io/v1',
    command: './plugin',
    env: [{ name: 'AT', value: folder.root }],
  };
}

beforeAll(async () => {
  openssl(...REQUEST, '-subj', '/CN=ana', '-keyout', 'key.pem', '-out', 'cert.pem');
  const [key, cert] = [folder.read('key.pem'), folder.read('cert.pem')];
  server = createServer({ key, cert, ca: cert, requestCert: true, rejectUnauthorized: false }, answer);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
});
afterEach(() => vi.unstubAllEnvs());
afterAll(() => {
  server.close().closeAllConnections();
  folder.remove();
});

function kubeconfig(user, { name = 'lab', ...cluster } = {}) {
  const url = `https://127.0.0.1:${server.address().port}`;
  return {
    'current-context': name,
    clusters: [{ name: 'lab', cluster: { server: url, 'certificate-authority-data': base64('cert.pem'), ...cluster } }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: 'lab', user: name } }],
  };
}
const certificate = () => ({ 'client-certificate-data': base64('cert.pem'), 'client-key-data': base64('key.pem') });
const whoIs = async (client) => (await client.get(NAMESPACES, { name: 'any' })).who;

describe('on a workstation', () => {
  function connectWith(files, options = {}) {
    folder.write(files);
    const paths = ['missing', ...Object.keys(files)].map((name) => folder.path(name));
    vi.stubEnv('KUBECONFIG', paths.join(delimiter));
    return connect(options);
  }

  test('a client certificate works', async () => {
    expect(await whoIs((await connectWith({ config: kubeconfig(certificate()) })).cluster)).toBe('ana');
  });

  test.each([
    ['in UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['with a repeated key', (text) => `current-context: old\n${text}`],
  ])('a kubeconfig %s is read, as by kubectl', async (_how, saved) => {
    const { cluster } = await connectWith({ config: saved(stringify(kubeconfig({ token: 'a' }))) });
    expect(await whoIs(cluster)).toBe('Bearer a');
  });

  test('an exec plugin works, and is started once for many requests', async () => {
    const script = `fs.appendFileSync(process.argv[1], 'x'); console.log('{"status":{"token":"made"}}')`;
    const exec = { command: process.execPath, args: ['-e', script, folder.path('starts')] };
    const { cluster } = await connectWith({ config: kubeconfig({ exec }) });
    expect(await Promise.all([whoIs(cluster), whoIs(cluster)])).toEqual(['Bearer made', 'Bearer made']);
    await whoIs(cluster);
    expect(folder.read('starts')).toBe('x');
  });

  test('an intermediate CA is enough to vouch for a server', async () => {
    certify('middle', 'cert.pem', 'key.pem');
    certify('leaf', 'middle.pem', 'middle.key');
    const chained = createServer({ key: folder.read('leaf.key'), cert: folder.read('leaf.pem') }, answer);
    await once(chained.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => chained.close().closeAllConnections());
    const through = async (authority) => {
      const cluster = {
        server: `https://127.0.0.1:${chained.address().port}`,
        'certificate-authority-data': authority,
      };
      return whoIs((await connectWith({ config: kubeconfig({ token: 'a' }, cluster) })).cluster);
    };

    expect(await through(base64('middle.pem'))).toBe('Bearer a');
    await expect(through(undefined)).rejects.toThrow(/unable to (verify|get local issuer)/);
  });

  test("tokenFile starts at the kubeconfig's folder, and outranks a token and a plugin", async () => {
    folder.write({ 'below/token': 'from-file\n' });
    const user = { tokenFile: 'token', token: 'stale', exec: { command: 'false' } };
    const { cluster } = await connectWith({ empty: '', 'below/config': kubeconfig(user) });
    expect(await whoIs(cluster)).toBe('Bearer from-file');
  });

  test('an exec plugin beside the kubeconfig is told of the cluster, and may give a certificate', async () => {
    const status = { clientCertificateData: folder.read('cert.pem'), clientKeyData: folder.read('key.pem') };
    folder.write({ 'answer.json': JSON.stringify({ status }) });
    const exec = {
      ...plugin('echo "$KUBERNETES_EXEC_INFO" >"$AT/info"; cat "$AT/answer.json"'),
      provideClusterInfo: true,
    };
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'lab' } }];
    const config = kubeconfig({ exec }, { extensions });

    expect(await whoIs((await connectWith({ config })).cluster)).toBe('ana');
    const { extensions: _, ...cluster } = config.clusters[0].cluster;
    expect(JSON.parse(folder.read('info'))).toMatchObject({
      apiVersion: 'client.authentication.k8s.io/v1',
      kind: 'ExecCredential',
      spec: { interactive: false, cluster: { ...cluster, config: { audience: 'lab' } } },
    });
  });

  test('an exec plugin can prompt on the terminal', async () => {
    const exec = plugin(`printf 'code: ' >&2; read code; echo '{"status":{"token":"'$code'"}}'`);
    folder.write({ prompting: kubeconfig({ exec: { ...exec, interactiveMode: 'Always' } }) });
    const asked = once(server, 'request');
    const { child, seen } = onTerminal(workspace(configOf()), ['status'], { KUBECONFIG: folder.path('prompting') });
    onTestFinished(() => void child.kill());

    await vi.waitFor(() => expect(seen.stdout).toContain('code: '), 120_000);
    child.stdin.write('4711\n');
    expect((await asked)[0].headers.authorization).toBe('Bearer 4711');
  });

  test.each([
    ['is missing', () => ({ command: 'no-such-plugin', installHint: 'Ask IT.' }), /is not installed. Ask IT.$/],
    ['fails', () => plugin('exit 4'), /plugin ended with 4$/],
    ['prints something else', () => plugin('echo hunter2'), /plugin printed no credential$/],
    ['needs a terminal', () => ({ ...plugin('true'), interactiveMode: 'Always' }), /needs a terminal/],
  ])('an exec plugin that %s is named', async (_what, exec, message) => {
    await expect(connectWith({ config: kubeconfig({ exec: exec() }) })).rejects.toThrow(message);
  });

  test('several files merge as in kubectl, and each flag picks its context', async () => {
    const files = { a: kubeconfig({ token: 'a' }, { name: 'edge' }), b: kubeconfig({ token: 'b' }, { name: 'hub' }) };
    const { cluster, argocd } = await connectWith(files, { argocdContext: 'hub' });
    expect([await whoIs(cluster), await whoIs(argocd)]).toEqual(['Bearer a', 'Bearer b']);
    await expect(connectWith(files, { context: 'hbu' })).rejects.toThrow(/^--context "hbu" .* edge, hub$/);
  });

  test('with no kubeconfig no default address is tried', async () => {
    await expect(connectWith({})).rejects.toThrow('there is no kubeconfig');
  });

  test('a broken file is named, and not quoted', async () => {
    const error = await connectWith({ config: 'users: [token: hunter2\n  }' }).catch((thrown) => thrown);
    expect(error.message).toContain(folder.path('config'));
    expect(error.message).not.toContain('hunter2');
  });

  test('a warning of the parser does not print the token on its line', async () => {
    const warn = vi.spyOn(process, 'emitWarning').mockReturnValue();
    const config = stringify(kubeconfig({ token: 'hunter2' })).replace('token: ', 'token: !secret ');
    expect(await whoIs((await connectWith({ config })).cluster)).toBe('Bearer hunter2');
    expect(warn).not.toHaveBeenCalled();
  });

  test('a token that cannot be sent is not quoted', async () => {
    for (const token of ['hunter2\nmore', 'hunter2\x7f']) {
      const { cluster } = await connectWith({ config: kubeconfig({ token }) });
      await expect(whoIs(cluster)).rejects.toThrow(/^(?!.*hunter2)/s);
    }
  });

  test('the headers of an impersonation are sent, each value on its own', async () => {
    const as = { as: 'bo', 'as-uid': '7', 'as-groups': ['sre', 'on, call'], 'as-user-extra': { 'a/b': ['c'] } };
    const asked = once(server, 'request');
    await whoIs((await connectWith({ config: kubeconfig({ token: 'a', ...as }) })).cluster);
    expect((await asked)[0].headersDistinct).toMatchObject({
      'impersonate-user': ['bo'],
      'impersonate-uid': ['7'],
      'impersonate-group': ['sre', 'on, call'],
      'impersonate-extra-a%2fb': ['c'],
    });
  });
});

describe('from a Secret', () => {
  const mount = async (config) => Client.of(await mountedKubeconfig(join(folder.write({ config }).root, 'config')));

  test('a token works, in a file with a BOM and CRLF, and so does a client certificate in JSON', async () => {
    const saved = `\ufeff${stringify(kubeconfig({ token: 'abc' })).replaceAll('\n', '\r\n')}`;
    expect(await whoIs(await mount(saved))).toBe('Bearer abc');
    expect(await whoIs(await mount(JSON.stringify(kubeconfig(certificate()))))).toBe('ana');
  });

  test('a server that the file does not vouch for is refused', async () => {
    const client = await mount(kubeconfig({ token: 'abc' }, { 'certificate-authority-data': undefined }));
    await expect(whoIs(client)).rejects.toThrow('self-signed certificate');
  });

  test('what cannot work in the pod is named, and the file is not quoted', async () => {
    await expect(mount(kubeconfig({ exec: { command: 'aws' } }))).rejects.toThrow('uses exec; give it a token');
    await expect(mount('users: [token: hunter2\n  }')).rejects.toThrow(/is no readable YAML$/);
    await expect(mount('')).rejects.toThrow('does not say which context to use');
    await expect(mount(null)).rejects.toThrow('check its Secret and key');
  });
});
