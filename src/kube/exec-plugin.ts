// Runs a kubeconfig's exec plugin. @kubernetes/client-node would give it neither the terminal nor KUBERNETES_EXEC_INFO.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { codeOf } from '../core/errors.js';
import type { ClusterEntry, ExecPlugin } from './kubeconfig-file.js';

export interface ExecStatus {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

export async function runPlugin(plugin: ExecPlugin, cluster: ClusterEntry): Promise<ExecStatus> {
  const { apiVersion, command, args, env, installHint, interactiveMode, provideClusterInfo } = plugin;
  const interactive = interactiveMode !== 'Never' && isatty(0);
  if (interactiveMode === 'Always' && !interactive) throw new Error(`${command} needs a terminal, and there is none`);
  const spec = { interactive, cluster: provideClusterInfo ? clusterInfo(cluster) : undefined };

  // A plugin asks its questions on standard error.
  const child = spawn(command, args ?? [], {
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    env: {
      ...process.env,
      ...Object.fromEntries((env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
    },
  });
  const [printed] = await Promise.all([text(child.stdout), once(child, 'close')]).catch((error: unknown) => {
    throw codeOf(error) === 'ENOENT' ? new Error(`${command} is not installed. ${installHint ?? ''}`) : error;
  });
  if (child.exitCode !== 0) throw new Error(`${command} ended with ${child.exitCode ?? child.signalCode}`);
  const status = statusIn(printed);
  if (!status?.token && !status?.clientCertificateData) throw new Error(`${command} printed no credential`);
  return status;
}

function statusIn(printed: string): ExecStatus | undefined {
  try {
    return (JSON.parse(printed) as { status?: ExecStatus }).status;
  } catch {
    // The parser's message quotes the text, which may be a token.
    return undefined;
  }
}

function clusterInfo(cluster: ClusterEntry): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify,
    'certificate-authority-data': cluster.caFile ? readFileSync(cluster.caFile, 'base64') : cluster.caData,
    'proxy-url': cluster.proxyUrl,
    config: cluster.execConfig,
  };
}
