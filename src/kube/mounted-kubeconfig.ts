// A kubeconfig from a Secret, for the pruner's pod: @kubernetes/client-node is too big for its bundle.
import { readFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { codeOf, FailureError } from '../core/errors.js';
import { fieldsAt, listAt, textAt, type Fields } from '../core/fields.js';
import type { Endpoint } from './transport.js';

/** The stock image has no plugin, and a Secret's key brings no other file along. */
const UNSUPPORTED = [
  'exec',
  'auth-provider',
  'tokenFile',
  'client-certificate',
  'client-key',
  'certificate-authority',
  'proxy-url',
];

/** Takes the current context, or the only one. No message quotes the file. */
export async function mountedKubeconfig(path: string): Promise<Endpoint> {
  const config = await parse(path);
  const context = entry(config, 'context', config['current-context']);
  const cluster = entry(config, 'cluster', context.cluster);
  const user = entry(config, 'user', context.user);

  const unsupported = UNSUPPORTED.find((key) => cluster[key] ?? user[key]);
  if (unsupported) throw unusable(`uses ${unsupported}; give it a token or a client certificate, with all data inline`);
  const server = textAt(cluster.server) ?? '';
  if (!server.startsWith('https://') || !URL.canParse(server)) throw unusable('names no https:// server');

  const token = textAt(user.token)?.trim();
  const agent = new Agent({
    keepAlive: true,
    allowPartialTrustChain: true,
    ca: decoded(cluster['certificate-authority-data']),
    cert: decoded(user['client-certificate-data']),
    key: decoded(user['client-key-data']),
    servername: textAt(cluster['tls-server-name']) || undefined,
    rejectUnauthorized: cluster['insecure-skip-tls-verify'] !== true,
  });
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  return { server, credentials: () => Promise.resolve({ agent, headers }) };
}

async function parse(path: string): Promise<Fields> {
  const { load } = await import('js-yaml');
  try {
    return fieldsAt(load(readFileSync(path, 'utf8')));
  } catch (error) {
    throw unusable(codeOf(error) === 'ENOENT' ? 'is not there; check its Secret and key' : 'is no readable YAML');
  }
}

function entry(config: Fields, kind: 'context' | 'cluster' | 'user', name: unknown): Fields {
  const entries = listAt(config, `${kind}s`).map((each) => fieldsAt(each));
  const [found, second] = name ? entries.filter((candidate) => candidate.name === name) : entries;
  if (!found || second) throw unusable(`does not say which ${kind} to use`);
  return fieldsAt(found[kind]);
}

function decoded(value: unknown): Buffer | undefined {
  const text = textAt(value);
  return text ? Buffer.from(text, 'base64') : undefined;
}

function unusable(problem: string): FailureError {
  return new FailureError(`the kubeconfig of pruner.argocdKubeconfig ${problem}`);
}
