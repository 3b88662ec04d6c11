// Connects a workstation to a cluster. @kubernetes/client-node turns the kubeconfig's cluster and user into TLS
// options, a proxy and a token. The code here adds what kubectl does and that library does not: it merges files that
// repeat a name, reads `tokenFile`, and impersonates groups.
import { existsSync, readFileSync } from 'node:fs';
import type { Agent, RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import type { SecureContextOptions } from 'node:tls';
import { parse } from 'yaml';
import { decode } from '../core/decode.js';
import { codeOf, FailureError, InputError, messageOf, NoAnswerError } from '../core/errors.js';
import { at, type Fields, fieldsAt, listAt, textAt, textsAt } from '../core/fields.js';
import { quote } from '../core/text.js';
import { Client } from './client.js';
import { runExecPlugin } from './exec-plugin.js';
import { KUBECONFIG_YAML, podEndpoint } from './in-cluster.js';
import type { Endpoint } from './transport.js';

/** How long credentials without an expiry are used before they are read again. */
const REREAD_MS = 30_000;
const PATH_KEYS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];
/** kubectl starts no exec plugin for a user who has one of these. */
const CREDENTIAL_KEYS = ['token', 'tokenFile', 'username', 'client-certificate', 'client-certificate-data'];

export interface Clusters {
  /** Where the callers' namespaces are. */
  readonly cluster: Client;
  /** Where Argo CD's objects are; the same client unless `--argocd-context` names another. */
  readonly argocd: Client;
}

interface KubeconfigFile {
  readonly folder: string;
  readonly content: unknown;
}

/** Reads the usual kubeconfig. Nothing is sent to a cluster yet. */
export async function connect(options: { context?: string; argocdContext?: string }): Promise<Clusters> {
  const cluster = Client.of(await endpointOf('--context', options.context));
  if (options.argocdContext === undefined) return { cluster, argocd: cluster };
  return { cluster, argocd: Client.of(await endpointOf('--argocd-context', options.argocdContext)) };
}

async function endpointOf(flag: string, wanted: string | undefined): Promise<Endpoint> {
  const paths = (process.env.KUBECONFIG || join(homedir(), '.kube', 'config')).split(delimiter).filter(Boolean);
  const files = paths.filter((path) => existsSync(path)).map(readKubeconfig);
  if (files.length === 0) {
    const pod = process.env.KUBECONFIG || wanted !== undefined ? undefined : podEndpoint();
    if (pod) return pod;
    throw new NoAnswerError(`no cluster to ask: there is no kubeconfig at ${paths.join(' or ')}; set KUBECONFIG`);
  }

  const name = wanted ?? files.map(({ content }) => textAt(content, 'current-context')).find(Boolean);
  const contexts = files.flatMap(({ content }) => listAt(content, 'contexts')).map((each) => textAt(each, 'name'));
  const choices = `choose from: ${contexts.join(', ') || '(none)'}`;
  if (!name) throw InputError.at(flag, `is needed, as the kubeconfig has no current context; ${choices}`);
  const context = findEntry(files, 'context', name);
  const cluster = findEntry(files, 'cluster', context.cluster);
  const user = findEntry(files, 'user', context.user);
  const server = textAt(cluster.server);
  if (!server) throw InputError.at(flag, `${quote(name)} names no cluster in the kubeconfig; ${choices}`);
  if (!/^https?:\/\//.test(server) || !URL.canParse(server)) {
    throw InputError.at(flag, `${quote(name)} has the server ${quote(server)}; write it as https://HOST:PORT`);
  }

  const credentials = credentialsOf(name, cluster, user);
  // A plugin may prompt, which it should do before a command draws its progress.
  if (user.exec) await credentials();
  return { server, credentials };
}

function readKubeconfig(file: string): KubeconfigFile {
  try {
    const content: unknown = parse(decode(file, readFileSync(file)), KUBECONFIG_YAML);
    return { folder: dirname(file), content };
  } catch (error) {
    throw InputError.at(file, `is no readable kubeconfig (${codeOf(error) ?? 'bad form'}); try kubectl config view`);
  }
}

/** As in kubectl, the first file that has the name wins, and the paths in an entry start at its file's folder. */
function findEntry(files: readonly KubeconfigFile[], kind: 'context' | 'cluster' | 'user', name: unknown): Fields {
  for (const { folder, content } of files) {
    const found = listAt(content, `${kind}s`).find((each) => name && at(each, 'name') === name);
    if (!found) continue;
    const entry = { ...fieldsAt(found, kind) };
    for (const key of PATH_KEYS) entry[key] = textAt(entry[key]) && resolve(folder, entry[key] as string);
    const command = textAt(entry.exec, 'command');
    if (command && /[\\/]/.test(command)) entry.exec = { ...fieldsAt(entry.exec), command: resolve(folder, command) };
    return entry;
  }
  return {};
}

/** Requests share one set of options until it expires, so that a plugin starts once and connections stay open. */
function credentialsOf(context: string, cluster: Fields, user: Fields): Endpoint['credentials'] {
  let options: Promise<RequestOptions> | undefined;
  let expiresAt = 0;
  const renew = async (): Promise<RequestOptions> => {
    expiresAt = Infinity;
    try {
      const usesPlugin = user.exec && !CREDENTIAL_KEYS.some((key) => user[key]);
      const plugin = usesPlugin ? await runExecPlugin(fieldsAt(user.exec), cluster) : undefined;
      expiresAt = plugin?.expiresAt ?? Date.now() + REREAD_MS;
      return await requestOptions(cluster, { ...user, ...plugin?.credentials });
    } catch (error) {
      expiresAt = Date.now() + REREAD_MS;
      throw new FailureError(`no credentials for the context ${quote(context)}: ${messageOf(error).trim()}`);
    }
  };
  return () => (options && Date.now() <= expiresAt ? options : (options = renew()));
}

async function requestOptions(cluster: Fields, user: Fields): Promise<RequestOptions> {
  const tokenFile = textAt(user.tokenFile);
  const token = tokenFile ? readFileSync(tokenFile, 'utf8').trim() : user.token;
  // The library refuses plain HTTP, such as that of `kubectl proxy`, unless this is set.
  const insecure = textAt(cluster.server)?.startsWith('http:') && { 'insecure-skip-tls-verify': true };
  const config = new (await import('@kubernetes/client-node')).KubeConfig();
  const chosen = {
    'current-context': 'chosen',
    contexts: [{ name: 'chosen', context: { cluster: 'chosen', user: 'chosen' } }],
    clusters: [{ name: 'chosen', cluster: { ...cluster, ...insecure } }],
    users: [{ name: 'chosen', user: { ...user, token, exec: undefined, as: undefined } }],
  };
  try {
    config.loadFromString(JSON.stringify(chosen));
  } catch {
    // The library's message may quote a token.
    throw new Error('its cluster or user cannot be read; try kubectl config view');
  }

  // Go trusts each certificate that it is given. Without this option, OpenSSL trusts only a root.
  const options: RequestOptions & SecureContextOptions = { allowPartialTrustChain: true };
  options.headers = impersonationHeaders(user);
  await config.applyToHTTPSOptions(options);
  // The library's agent would make a new connection for each request.
  (options.agent as Agent & { keepAlive: boolean }).keepAlive = true;
  return options;
}

function impersonationHeaders(user: Fields): Record<string, string[]> {
  const extra = Object.keys(fieldsAt(user['as-user-extra']));
  const headers: (readonly [string, string[]])[] = [
    ['User', user.as ? textsAt([user.as]) : []],
    ['Uid', user['as-uid'] ? textsAt([user['as-uid']]) : []],
    ['Group', textsAt(user['as-groups'])],
    ...extra.map((key) => [`Extra-${encodeURIComponent(key)}`, textsAt(user['as-user-extra'], key)] as const),
  ];
  // The API server reads a header as UTF-8, and Node writes it as Latin-1.
  const asBytes = (value: string): string => Buffer.from(value).toString('latin1');
  return Object.fromEntries(headers.map(([name, values]) => [`Impersonate-${name}`, values.map(asBytes)]));
}
