// Allow lists. What passes here becomes proxy configuration, so only plain host names and ports do.
import { parseAddress } from './cidr.js';
import { proxyName } from './names.js';

/** An allow list holds `host:port` and `*.host:port`, sorted, and is never empty. */
export type Network = 'open' | 'none' | { readonly allow: readonly string[] };

/** The one entry of the list that `network: learn` stands for. No user can write it. */
export const ANY_HOST = '*';
export const LEARN: Network = { allow: [ANY_HOST] };
export const LEARNING_PROXY = proxyName([ANY_HOST]);

/** Whether it reaches every public host, directly or through a proxy. */
export function isOpen(network: Network): boolean {
  return typeof network === 'string' ? network === 'open' : network.allow.includes(ANY_HOST);
}

const WEB_PORTS = [80, 443];
const LABEL = /^[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9])?$/;

/** A DNS name in lower case, or an IPv4 address. */
export function isHost(host: string): boolean {
  const labels = host.split('.');
  if (/^(\d+|0x[0-9a-f]*)$/.test(labels.at(-1) ?? '')) return parseAddress(host)?.family === 4;
  return host.length <= 253 && labels.every((label) => LABEL.test(label));
}

/** `Example.com` gives `example.com:80` and `example.com:443`; `*.example.com:22` gives itself. */
export function parseHostEntry(text: string): string[] | undefined {
  const match = /^(\*\.)?([\w.-]+?)\.?(?::([1-9]\d{0,4}))?$/.exec(text.length > 300 ? '' : text);
  if (!match) return undefined;
  const [, wildcard = '', typedHost = '', port] = match;
  const host = typedHost.toLowerCase();
  if (!isHost(host) || Number(port) > 65_535 || (wildcard && parseAddress(host))) return undefined;
  return (port ? [port] : WEB_PORTS).map((each) => `${wildcard}${host}:${each}`);
}

/** What `wanted` asks for beyond `most`, in words; undefined where it asks for nothing more. */
export function excessOver(wanted: Network, most: Network): string | undefined {
  if (isOpen(most) || wanted === 'none') return undefined;
  if (wanted === 'open') return 'an open network';
  if (isOpen(wanted)) return 'learn, which counts as an open network';
  const permitted = new Set(typeof most === 'string' ? [] : most.allow);
  const endings = [...permitted].filter((entry) => entry.startsWith('*.')).map((entry) => entry.slice(1));
  const excess = wanted.allow.filter((entry) => !permitted.has(entry) && !endings.some((end) => entry.endsWith(end)));
  return excess.length > 0 ? excess.join(', ') : undefined;
}

export function describeNetwork(network: Network): string {
  return typeof network === 'string' ? network : network.allow.join(', ');
}

/** An entry of `noProxy`, such as `example.com:8443` or `[fd00::1]:8443`. Without a valid port, all of it is the target. */
export function splitPort(entry: string): { target: string; port?: string } {
  const [, inBrackets, plain, port] = /^(?:\[(.+)\]|([^:]+)):([1-9]\d{0,4})$/.exec(entry) ?? [];
  return Number(port) <= 65_535 ? { target: inBrackets ?? plain ?? '', port } : { target: entry };
}
