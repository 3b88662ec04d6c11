// Warns of an allow list that its proxy could not serve. The task may not need those hosts, so it is no error.
import { cidrOf, contains, parseAddress, parseCidr } from '../../core/cidr.js';
import type { Caller, Installation } from '../model.js';
import type { Place } from '../place.js';

export function checkProxyReach(
  allow: readonly string[],
  { upstreamProxy }: Installation,
  caller: Caller,
  place: Place,
): void {
  const hosts = new Set(allow.map((entry) => entry.slice(0, entry.indexOf(':'))));
  if (upstreamProxy) hosts.add(upstreamProxy.host);
  for (const host of hosts) {
    const obstacle = obstacleTo(host, caller, !upstreamProxy || host === upstreamProxy.host);
    if (obstacle) place.warn(`its proxy cannot reach ${host}: ${obstacle}`);
  }
}

/** Whether the host is an address that the caller's pods cannot reach. */
export function isDenied(host: string, { deniedEgress, allowedEgress }: Caller): boolean {
  const address = parseCidr(`${host}/32`);
  const holds = (range: string): boolean => address !== undefined && contains(cidrOf(range), address);
  return deniedEgress.some(holds) && !allowedEgress.some(({ cidr }) => holds(cidr));
}

function obstacleTo(host: string, caller: Caller, mustResolve: boolean): string | undefined {
  if (isDenied(host, caller)) return "the address is denied; add it to the caller's allowedEgress";
  if (parseAddress(host)) return undefined;
  if (/\.(svc|pod)(\.cluster\.local)?$/.test(host))
    return 'proxies refuse names inside the cluster; use a service of the task';
  return mustResolve && caller.dns.length === 0 ? "the caller's dns is empty; name a range there" : undefined;
}
