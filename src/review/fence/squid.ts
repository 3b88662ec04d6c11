// Reads a proxy's configuration back. It knows the lines that synth writes, and no others.
import { parseCidr } from '../../core/cidr.js';
import { remembered, unique } from '../../core/collections.js';
import { textAt, textsAt } from '../../core/fields.js';
import type { LabelKeys } from '../../core/labels.js';
import { compareText } from '../../core/text.js';
import { Recent } from '../../core/recent.js';
import { type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import { type CallerOutput, inPart } from '../../manifests/output.js';
import type { Labels } from '../../manifests/pod.js';
import type { ManifestPod } from '../../manifests/workloads.js';
import { type Addresses, ALL_ADDRESSES, IPV4, IPV6, rangeSet } from '../network/addresses.js';
import type { AddressArea } from '../network/grants.js';
import { subtract, union } from '../network/intervals.js';
import { portRange, type Ports } from '../network/ports.js';

export const SQUID_FILE = 'squid.conf';

export interface Squid {
  /** `host:port` or `*.host:port`, or `ANY_HOST` for `network: learn`. */
  readonly hosts: readonly string[];
  /** Where it connects when a host on the list resolves there. */
  readonly areas: readonly AddressArea[];
  /** `host:port` of each proxy that it hands requests to. */
  readonly upstreams: readonly string[];
  /** The lines that are about neither hosts nor addresses. */
  readonly settings: readonly string[];
  /** Why the rest cannot be relied on. */
  readonly flaw?: string;
}

const SETTING = new RegExp(
  `^(?:${[
    /http_port 3128|visible_hostname [\w.-]+|pid_filename none|(?:access|cache)_log (?:stdio:)?\/dev\/\w+/,
    /cache deny all|cache_mem \d+ MB|max_filedescriptors \d+|shutdown_lifetime \d+ seconds?/,
    /pinger_enable off|forwarded_for delete|httpd_suppress_version_string on|http_access deny !?\w+/,
    /acl in_cluster dstdom_regex -n -i \\\.\(svc\|pod\)\(\\\.cluster\\\.local\)\?\$/,
    // These only choose, for a request that is allowed, between the upstream proxy and none.
    /acl direct_\w+ (?:dstdom_regex -n -i [\w^$.\\-]*\$|dst [\w.:/]+|port \d+)/,
    /always_direct allow(?: direct_\w+)+|never_direct allow all/,
  ]
    .map(({ source }) => source)
    .join('|')})$`,
);
const UPSTREAM = /^cache_peer (\S+) parent (\d+) 0 no-query no-digest default$/;
const HOST = /^acl hosts_(\d+) dstdom_regex -n -i (\^|\\\.)((?:[\w-]|\\\.)+)\$$/;
const WIRING = /^acl (?:port_(\d+) port \1|listed_(\d+) all-of port_\2 hosts_\2|listed any-of listed_\d+)$/;
const LEARNING = 'acl listed src all';
const RANGE = /^acl (denied|allowed_\d+) dst (\S+)$/;
const PORTS = /^acl (allowed_\d+)_ports port ([1-9]\d{0,4})-(\d{1,5})$/;
const ALLOW = /^http_access allow (?:all|(allowed_\d+) \1_ports)$/;

const known = new Recent<Squid>();

export function squidOf(configMap: Manifest): Squid {
  const text = textAt(configMap.body, 'data', SQUID_FILE) ?? '';
  return remembered(known, text, () => readSquid(text));
}

function readSquid(text: string): Squid {
  const lines = text.split('\n').filter((line) => !/^(?:#.*[^\\\r])?$/.test(line));
  const hosts: string[] = [];
  const settings: string[] = [];
  const ranges = new Map<string, Addresses>();
  const ports = new Map<string, Ports>();
  let flaw: string | undefined;

  for (const line of lines) {
    const [, port, start, host] = HOST.exec(line) ?? [];
    const [, rangeList, range = ''] = RANGE.exec(line) ?? [];
    const [, portList, first, last] = PORTS.exec(line) ?? [];
    const addresses = addressesIn(range);
    if (line === LEARNING) hosts.push(ANY_HOST);
    else if (host) hosts.push(`${start === '^' ? '' : '*.'}${host.replaceAll('\\', '')}:${port}`);
    else if (rangeList && addresses) ranges.set(rangeList, union(ranges.get(rangeList) ?? [], addresses));
    else if (portList)
      ports.set(portList, union(ports.get(portList) ?? [], portRange('TCP', Number(first), Number(last))));
    else if (SETTING.test(line) || UPSTREAM.test(line)) settings.push(line);
    else if (!WIRING.test(line) && !ALLOW.test(line)) flaw ??= `has a line that Paddock does not write: ${line}`;
  }

  // The first line that matches a request decides.
  const areas: AddressArea[] = [];
  const earlier = new Set<string>();
  for (const line of lines.filter((each) => each.startsWith('http_access'))) {
    const allow = ALLOW.exec(line);
    earlier.add(line);
    if (!allow) continue;
    const missing = ['!listed', 'manager', 'in_cluster', 'to_localhost'].find(
      (list) => !earlier.has(`http_access deny ${list}`),
    );
    if (missing) flaw ??= `has "${line}" with no "http_access deny ${missing}" above it`;
    const [, list] = allow;
    const denied = earlier.has('http_access deny denied') ? (ranges.get('denied') ?? []) : [];
    areas.push({
      addresses: subtract(list ? (ranges.get(list) ?? []) : ALL_ADDRESSES, denied),
      ports: list ? (ports.get(list) ?? []) : portRange('TCP'),
    });
  }
  // Where no line matches, Squid does the opposite of the last one.
  if (!earlier.has('http_access allow all')) flaw ??= 'does not end with "http_access allow all"';
  if (!settings.some((line) => line.startsWith('acl in_cluster '))) flaw ??= 'does not say which names are in_cluster';
  const upstreams = settings.flatMap((line) => UPSTREAM.exec(line)?.slice(1).join(':') ?? []);
  return { hosts, areas, upstreams, settings, ...(flaw && { flaw }) };
}

function addressesIn(text: string): Addresses | undefined {
  const cidr = parseCidr(text);
  if (cidr) return rangeSet(cidr);
  return text === 'ipv4' ? IPV4 : text === 'ipv6' ? IPV6 : undefined;
}

/** Stands for an open network among the entries of an allow list. */
export const ANY_HOST = '*';

/** Whether an entry of an allow list lets through all that another does. */
export function entryCovers(outer: string, entry: string): boolean {
  return outer === ANY_HOST || outer === entry || (outer.startsWith('*.') && entry.endsWith(outer.slice(1)));
}

/** The entries that no entry of the other list covers, in order. */
export function hostsBeyond(hosts: readonly string[], others: readonly string[]): string[] {
  const exact = new Set(others);
  const wildcards = [...exact].filter((entry) => entry.startsWith('*'));
  return unique(hosts)
    .filter((host) => !exact.has(host) && !wildcards.some((outer) => entryCovers(outer, host)))
    .sort(compareText);
}

/** Of `maxNetwork` or `defaultNetwork`. */
export function hostsIn(network: unknown): string[] {
  return network === 'open' ? [ANY_HOST] : textsAt(network, 'allow');
}

/** The ConfigMap of the proxy that a pod with these labels uses. */
export function proxyOf(labels: Labels, { manifests }: CallerOutput, keys: LabelKeys): Manifest | undefined {
  return inPart(ofType(manifests, TYPES.configMap), 'shared').findLast(({ name }) => name === labels.get(keys.proxy));
}

/** What a pod reaches outside its namespace. */
export function hostsOf({ labels }: ManifestPod, caller: CallerOutput, keys: LabelKeys): readonly string[] {
  if (labels.get(keys.network) !== 'limited') return [ANY_HOST];
  const proxy = proxyOf(labels, caller, keys);
  return proxy ? squidOf(proxy).hosts : [];
}
