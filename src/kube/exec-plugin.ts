// Runs a kubeconfig's exec plugin. @kubernetes/client-node can do that too, but gives the plugin no terminal and hides
// its standard error, so a login that shows a device code would hang without a word.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { codeOf } from '../core/errors.js';
import { at, type Fields, fieldsAt, listAt, textAt, textsAt } from '../core/fields.js';

/** `credentials` has the keys of a kubeconfig's user. */
export async function runExecPlugin(
  exec: Fields,
  cluster: Fields,
): Promise<{ credentials: Fields; expiresAt?: number }> {
  const command = textAt(exec.command) ?? '';
  const interactive = exec.interactiveMode !== 'Never' && isatty(0);
  if (exec.interactiveMode === 'Always' && !interactive)
    throw new Error(`${command} needs a terminal, and there is none`);
  const spec = { interactive, cluster: exec.provideClusterInfo ? clusterInfo(cluster) : undefined };
  const env = { ...process.env };
  for (const { name, value } of listAt(exec.env) as { name: string; value: string }[]) env[name] = value;
  env.KUBERNETES_EXEC_INFO = JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec });

  const child = spawn(command, textsAt(exec.args), {
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    env,
  });
  const [printed] = await Promise.all([text(child.stdout), once(child, 'close')]).catch((error: unknown) => {
    throw codeOf(error) === 'ENOENT'
      ? new Error(`${command} is not installed. ${textAt(exec.installHint) ?? ''}`)
      : error;
  });
  if (child.exitCode !== 0) throw new Error(`${command} ended with ${child.exitCode ?? child.signalCode}`);

  const { token, clientCertificateData, clientKeyData, expirationTimestamp } = statusIn(printed);
  if (!token && !clientCertificateData) throw new Error(`${command} printed no credential`);
  const [certificate, key] = [clientCertificateData, clientKeyData].map((pem) => btoa(textAt(pem) ?? ''));
  return {
    credentials: { token, 'client-certificate-data': certificate, 'client-key-data': key },
    // On a terminal the plugin may prompt each time, so there an answer without an expiry is kept.
    expiresAt: Date.parse(textAt(expirationTimestamp) ?? '') || (isatty(0) ? Infinity : undefined),
  };
}

function statusIn(printed: string): Fields {
  try {
    return fieldsAt(JSON.parse(printed), 'status');
  } catch {
    // The parser's message quotes the text, which may be a token.
    return {};
  }
}

function clusterInfo({ extensions, 'certificate-authority': file, ...cluster }: Fields): Fields {
  const forPlugins = listAt(extensions).find((each) => at(each, 'name') === 'client.authentication.k8s.io/exec');
  const authority = textAt(file) && { 'certificate-authority-data': readFileSync(file as string, 'base64') };
  return { ...cluster, ...authority, config: at(forPlugins, 'extension') };
}
