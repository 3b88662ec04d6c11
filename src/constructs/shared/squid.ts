// Squid's configuration for one allow list. Hosts, ports and ranges come from the schemas, which admit no other text.
import { ANY_HOST, splitPort } from '../../core/hosts.js';
import type { CallerSettings, UpstreamProxy } from '../../config/model.js';
import { cidrOf, contains, parseAddress, parseCidr } from '../../core/cidr.js';
import { PROXY_PORT } from '../../core/containers.js';
import { groupBy } from '../../core/collections.js';

const GENERAL = `http_port ${PROXY_PORT}
visible_hostname proxy
pid_filename none
access_log stdio:/dev/stdout
cache_log /dev/null
cache deny all
cache_mem 0 MB
max_filedescriptors 4096
pinger_enable off
shutdown_lifetime 1 second
forwarded_for delete
httpd_suppress_version_string on`;

/** `denied` is what `deniedAddresses` gives for the caller. */
export function squidConfiguration(allow: readonly string[], denied: string, upstream?: UpstreamProxy): string {
  const sections = [
    [GENERAL],
    ['# By name first, so that a name that is not on the list is never looked up.', ...allowList(allow)],
    ['# Then by address: a name on the list may point anywhere.', denied, 'http_access allow all'],
    ...(upstream ? [chainTo(upstream)] : []),
  ];
  return `${sections.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

/** Patterns, because to `dstdomain` a wildcard includes the bare domain, and entries that overlap are an error. */
function hostPattern(host: string): string {
  const escaped = host.replaceAll('.', '\\.');
  return host.startsWith('*') ? `${escaped.slice(1)}$` : `^${escaped}$`;
}

function allowList(allow: readonly string[]): string[] {
  const refusals = ['http_access deny manager', 'http_access deny !listed'];
  if (allow.includes(ANY_HOST)) return ['acl listed src all', ...refusals];
  const entries = allow.map((entry) => entry.split(':') as [host: string, port: string]);
  const ports = [...new Set(entries.map(([, port]) => port))].sort((a, b) => Number(a) - Number(b));
  return [
    ...ports.flatMap((port) => [
      ...entries.flatMap(([host, its]) =>
        its === port ? [`acl hosts_${port} dstdom_regex -n -i ${hostPattern(host)}`] : [],
      ),
      `acl port_${port} port ${port}`,
      `acl listed_${port} all-of port_${port} hosts_${port}`,
      `acl listed any-of listed_${port}`,
    ]),
    ...refusals,
  ];
}

/** The rules that all proxies of a caller have. They compare each range with every other, so make them once. */
export function deniedAddresses({ deniedEgress, allowedEgress }: CallerSettings): string {
  const exceptions = allowedEgress.flatMap(({ cidr, ports }, index) => {
    const name = `allowed_${index + 1}`;
    const tcp = ports?.filter(({ protocol }) => protocol === 'TCP').map(({ first, last }) => `${first}-${last}`) ?? [
      '1-65535',
    ];
    if (tcp.length === 0) return [];
    return [
      ...addressAcl(name, [cidr]),
      ...tcp.map((range) => `acl ${name}_ports port ${range}`),
      `http_access allow ${name} ${name}_ports`,
    ];
  });
  return [
    // The policies let a proxy reach the pods of its namespace; it is this list that keeps it from them.
    'acl in_cluster dstdom_regex -n -i \\.(svc|pod)(\\.cluster\\.local)?$',
    'http_access deny in_cluster',
    'http_access deny to_localhost',
    ...exceptions,
    ...(deniedEgress.length > 0 ? [...addressAcl('denied', deniedEgress), 'http_access deny denied'] : []),
  ].join('\n');
}

/** Squid mismatches where one range of a list lies inside another, and reads a prefix of 0 as both families. */
function addressAcl(name: string, ranges: readonly string[]): string[] {
  const cidrs = [...new Set(ranges)].map(cidrOf);
  return cidrs
    .filter((inner) => !cidrs.some((outer) => outer !== inner && contains(outer, inner)))
    .map(({ text, family }) => `acl ${name} dst ${text.endsWith('/0') ? `ipv${family}` : text}`);
}

function chainTo({ host, port, noProxy }: UpstreamProxy): string[] {
  const byPort = groupBy(noProxy.map(splitPort), (entry) => entry.port);
  return [
    `cache_peer ${host} parent ${port} 0 no-query no-digest default`,
    ...[...byPort].flatMap(([own, entries]) =>
      direct(
        entries.map(({ target }) => target),
        own,
      ),
    ),
    'never_direct allow all',
  ];
}

/** Passes by the company's proxy for these targets, on one port or on all. */
function direct(targets: readonly string[], port: string | undefined): string[] {
  const ranges = targets.flatMap((target) => {
    const family = parseAddress(target)?.family;
    return parseCidr(family ? `${target}/${family === 4 ? 32 : 128}` : target)?.text ?? [];
  });
  const domains = targets.filter((target) => !parseAddress(target) && !parseCidr(target));
  // As in no_proxy, a bare domain stands for its subdomains too.
  const hosts = domains.flatMap((domain) =>
    /^[.*]/.test(domain) ? [domain.replace(/^\./, '*.')] : [domain, `*.${domain}`],
  );
  const [suffix, onPort] = port ? [`_${port}`, ` direct_port_${port}`] : ['', ''];
  return [
    ...(port ? [`acl direct_port_${port} port ${port}`] : []),
    ...hosts.map((each) => `acl direct_hosts${suffix} dstdom_regex -n -i ${hostPattern(each)}`),
    ...(hosts.length > 0 ? [`always_direct allow direct_hosts${suffix}${onPort}`] : []),
    ...addressAcl(`direct_ranges${suffix}`, ranges),
    ...(ranges.length > 0 ? [`always_direct allow direct_ranges${suffix}${onPort}`] : []),
  ];
}
