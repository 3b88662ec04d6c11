// Connects a pod to its own cluster, or to the cluster of a kubeconfig that it has mounted. The pruner's bundle has
// no room for @kubernetes/client-node.
import { existsSync, readFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { codeOf, FailureError } from '../core/errors.js';
import { type Fields, fieldsAt, listAt, textAt } from '../core/fields.js';
import type { Endpoint } from './transport.js';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const AGENT = { keepAlive: true, allowPartialTrustChain: true };

/** Reads as kubectl does. The parser's errors and warnings quote the file, and so may quote a token: print neither. */
export const KUBECONFIG_YAML = { uniqueKeys: false, merge: true, logLevel: 'error' } as const;

/** The pruner's image has no plugin, and a Secret's key brings no other file along. */
const UNSUPPORTED = 'exec auth-provider tokenFile client-certificate client-key certificate-authority proxy-url';

/** Undefined outside a pod, and in a pod without a mounted token. */
export function podEndpoint(): Endpoint | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  if (!host || !existsSync(`${ACCOUNT}/token`)) return undefined;
  const agent = new Agent({ ...AGENT, ca: readFileSync(`${ACCOUNT}/ca.crt`) });
  return {
    server: `https://${host.includes(':') ? `[${host}]` : host}:${port}`,
    credentials: () => {
      // The kubelet replaces the token while the pod runs.
      const token = readFileSync(`${ACCOUNT}/token`, 'utf8').trim();
      return Promise.resolve({ agent, headers: { authorization: `Bearer ${token}` } });
    },
  };
}

/** Takes the current context, or the only one. */
export async function mountedKubeconfig(path: string): Promise<Endpoint> {
  const config = await readYaml(path);
  const context = entry(config, 'context', config['current-context']);
  const cluster = entry(config, 'cluster', context.cluster);
  const user = entry(config, 'user', context.user);

  const unsupported = UNSUPPORTED.split(' ').find((key) => cluster[key] ?? user[key]);
  if (unsupported) throw unusable(`uses ${unsupported}; give it a token or a client certificate, with all data inline`);
  const server = textAt(cluster.server) ?? '';
  if (!server.startsWith('https://') || !URL.canParse(server)) throw unusable('names no https:// server');

  const token = textAt(user.token)?.trim();
  const agent = new Agent({
    ...AGENT,
    ca: decoded(cluster['certificate-authority-data']),
    cert: decoded(user['client-certificate-data']),
    key: decoded(user['client-key-data']),
    servername: textAt(cluster['tls-server-name']) || undefined,
    rejectUnauthorized: cluster['insecure-skip-tls-verify'] !== true,
  });
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  return { server, credentials: () => Promise.resolve({ agent, headers }) };
}

async function readYaml(path: string): Promise<Fields> {
  // Only a pruner that has a kubeconfig is given the parser's file.
  const { parse } = await import('yaml');
  try {
    return fieldsAt(parse(readFileSync(path, 'utf8'), KUBECONFIG_YAML));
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
