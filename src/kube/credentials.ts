// From a kubeconfig's cluster and user to the options of a request.
import { readFileSync } from 'node:fs';
import type { Agent, RequestOptions } from 'node:https';
import type { SecureContextOptions } from 'node:tls';
import { isatty } from 'node:tty';
import { FailureError, messageOf } from '../core/errors.js';
import { quote } from '../core/text.js';
import { runPlugin } from './exec-plugin.js';
import type { ClusterEntry, UserEntry } from './kubeconfig-file.js';
import type { Endpoint } from './transport.js';

/** How long a file's content is used, since something may replace it. */
const REREAD_MS = 30_000;

interface Fresh<Value> {
  readonly value: Value;
  readonly until: number;
}

export function credentialsOf(context: string, cluster: ClusterEntry, user: UserEntry): Endpoint['credentials'] {
  let options: Promise<RequestOptions> | undefined;
  let until = 0;
  const renew = async (): Promise<RequestOptions> => {
    // Requests that come meanwhile share this answer, so that a plugin starts once.
    until = Infinity;
    try {
      const fresh = await freshOptions(cluster, user);
      until = fresh.until;
      return fresh.value;
    } catch (error) {
      until = Date.now() + REREAD_MS;
      throw new FailureError(`no credentials for the context ${quote(context)}: ${messageOf(error).trim()}`);
    }
  };
  return () => (options && Date.now() <= until ? options : (options = renew()));
}

async function freshOptions(cluster: ClusterEntry, written: UserEntry): Promise<Fresh<RequestOptions>> {
  const { value: user, until } = await withSecrets(written, cluster);
  const config = new (await import('@kubernetes/client-node')).KubeConfig();
  // The library refuses plain HTTP, such as that of `kubectl proxy`, unless this is set.
  const skipTLSVerify = cluster.skipTLSVerify || cluster.server.startsWith('http:');
  config.loadFromClusterAndUser({ ...cluster, skipTLSVerify }, user);

  // Go trusts each certificate that it is given, and OpenSSL otherwise only a root.
  const options: RequestOptions & SecureContextOptions = { allowPartialTrustChain: true };
  options.headers = { ...user.impersonation };
  await config.applyToHTTPSOptions(options);
  // The library's agent makes a new connection for each request.
  (options.agent as Agent & { keepAlive: boolean }).keepAlive = true;
  return { value: options, until };
}

/** The user, with what its plugin or its token file gives written in. */
async function withSecrets(user: UserEntry, cluster: ClusterEntry): Promise<Fresh<UserEntry>> {
  if (!user.exec) {
    const token = user.tokenFile ? readFileSync(user.tokenFile, 'utf8').trim() : user.token;
    return { value: { ...user, token }, until: Date.now() + REREAD_MS };
  }
  const { token, clientCertificateData, clientKeyData, expirationTimestamp } = await runPlugin(user.exec, cluster);
  const [certData, keyData] = [clientCertificateData, clientKeyData].map((pem) => pem && btoa(pem));
  // On a terminal a plugin may prompt, so there an answer without an expiry is kept.
  const until = Date.parse(expirationTimestamp ?? '') || (isatty(0) ? Infinity : Date.now() + REREAD_MS);
  return { value: { ...user, exec: undefined, token, certData, keyData }, until };
}
