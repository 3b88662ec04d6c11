// Sets of ports. The protocols lie on one line, and port 0, which is in no set, keeps them apart.
import { groupBy } from '../../core/collections.js';
import { covers, intersect, type Intervals, union } from './intervals.js';

export type Ports = Intervals;

export const PROTOCOLS = ['TCP', 'UDP', 'SCTP'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

export const MAX_PORT = 65_535;

export function portRange(protocol: Protocol, first = 1, last = MAX_PORT): Ports {
  const start = PROTOCOLS.indexOf(protocol) * (MAX_PORT + 1);
  return [[BigInt(start + first), BigInt(start + last)]];
}

export const ALL_PORTS = union(...PROTOCOLS.map((protocol) => portRange(protocol)));

export function dnsPorts(...numbers: number[]): Ports {
  return union(...numbers.flatMap((port) => [portRange('TCP', port, port), portRange('UDP', port, port)]));
}

export function portsByProtocol(ports: Ports): Partial<Record<Protocol, [number, number][]>> {
  const portOf = (point: bigint): number => Number(point) % (MAX_PORT + 1);
  const entries = PROTOCOLS.map((protocol) => {
    const own = intersect(ports, portRange(protocol));
    return [protocol, own.map(([first, last]): [number, number] => [portOf(first), portOf(last)])] as const;
  });
  return Object.fromEntries(entries.filter(([, own]) => own.length > 0));
}

/** `all ports`, `TCP 80, 8000-8080`, `TCP/UDP 53`. */
export function formatPorts(ports: Ports): string {
  if (covers(ports, ALL_PORTS)) return 'all ports';
  const alike = groupBy(Object.entries(portsByProtocol(ports)), ([, own]) =>
    own.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(', '),
  );
  return [...alike].map(([numbers, group]) => `${group.map(([name]) => name).join('/')} ${numbers}`).join(' and ');
}
