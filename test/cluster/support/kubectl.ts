import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

if (!process.env.LAB_INSIDE) throw new Error('These tests change the cluster. Start them with npm run test:cluster.');

export const LAB_DIR = process.env.LAB_INSIDE;

export function tryKubectl(args, input = undefined) {
  const { status, stdout, stderr } = spawnSync('kubectl', args, { input, encoding: 'utf8', maxBuffer: 1 << 28 });
  return { status, stdout, stderr };
}

export function kubectl(args, input = undefined) {
  const { status, stdout, stderr } = tryKubectl(args, input);
  if (status !== 0) throw new Error(`kubectl ${args.join(' ')}: ${stderr}`);
  return stdout;
}

export function apply(...items) {
  kubectl(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
}

/** One object, or undefined where there is none. */
export function get(namespace, kind, name) {
  const text = kubectl(['get', kind, name, '-n', namespace, '-o', 'json', '--ignore-not-found']);
  return text ? JSON.parse(text) : undefined;
}

export function list(namespace, kind, selector = '') {
  return JSON.parse(kubectl(['get', kind, '-n', namespace, '-l', selector, '-o', 'json'])).items;
}

const GROUPS = { pods: 'api/v1', jobs: 'apis/batch/v1', applications: 'apis/argoproj.io/v1alpha1' };
const AS_ADMIN = {
  ca: readFileSync(join(LAB_DIR, 'pki/apiserver.crt')),
  headers: { authorization: `Bearer ${readFileSync(join(LAB_DIR, 'pki/tokens.csv'), 'utf8').split(',')[0]}` },
};

/** One request, without the tenth of a second that a start of kubectl takes. `user` is impersonated. */
export async function send(method, path, body = undefined, user = undefined) {
  const type = method === 'PATCH' ? 'application/strategic-merge-patch+json' : 'application/json';
  const headers = { ...AS_ADMIN.headers, 'content-type': type, ...(user && { 'impersonate-user': user }) };
  const sent = request(`https://10.200.0.1:6443/${path}`, { ...AS_ADMIN, method, headers });
  const [response] = await once(sent.end(body && JSON.stringify(body)), 'response');
  return { ok: response.statusCode < 300, body: await json(response) };
}

/** `list` for long waits. */
export async function poll(namespace, kind, labelSelector) {
  const path = `${GROUPS[kind]}/namespaces/${namespace}/${kind}?${new URLSearchParams({ labelSelector })}`;
  const { ok, body } = await send('GET', path);
  if (!ok) throw new Error(`${path}: ${body.message}`);
  return body.items;
}

/** Tries until `attempt` no longer throws, and gives its result. After the time is up it throws the last error. */
export async function eventually(attempt, seconds = 480) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(1500);
  }
}
