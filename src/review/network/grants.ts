import { groupBy } from '../../core/collections.js';
import type { Labels, PodSpec } from '../../manifests/pod.js';
import type { Addresses } from './addresses.js';
import { covers, pieces, subtract, union } from './intervals.js';
import { type Direction, EVERYONE, type NamedPort, type Policy, type Rule } from './policy.js';
import { ALL_PORTS, MAX_PORT, portRange, type Ports } from './ports.js';
import { matches } from './selector.js';

/** A rule that applies to a pod. With no policy, it stands for the pod not being isolated. */
export interface Grant {
  readonly rule: Rule;
  readonly policy?: Policy;
}

/** The policies of a namespace that isolate a pod with these labels. */
export function isolating(policies: readonly Policy[], labels: Labels, direction: Direction): Policy[] {
  return policies.filter(({ pods, rules }) => rules[direction] && matches(pods, labels));
}

/** All that the policies of a namespace allow to, or from, a pod with these labels. */
export function grantsOf(policies: readonly Policy[], labels: Labels, direction: Direction): Grant[] {
  const selecting = isolating(policies, labels, direction);
  if (selecting.length === 0) return [{ rule: { direction, index: 0, ...EVERYONE, ports: ALL_PORTS, namedPorts: [] } }];
  return selecting.flatMap((policy) => (policy.rules[direction] ?? []).map((rule) => ({ rule, policy })));
}

/** For a pod that does not exist yet, which may give a port's name to any number. */
export function possiblePorts({ ports, namedPorts }: Rule): Ports {
  return union(ports, ...namedPorts.map(({ protocol }) => portRange(protocol)));
}

/** Addresses that all have the same ports. */
export interface AddressArea {
  readonly addresses: Addresses;
  readonly ports: Ports;
}

export function portsAt(areas: readonly AddressArea[], addresses: Addresses): Ports {
  return union(...areas.filter((area) => covers(area.addresses, addresses)).map(({ ports }) => ports));
}

/** What the areas allow and the others do not, with all addresses that have the same ports in one area. */
export function subtractAreas(areas: readonly AddressArea[], others: readonly AddressArea[]): AddressArea[] {
  const line = pieces([...areas, ...others].map(({ addresses }) => addresses));
  const indexOf = new Map(line.map(([first], index) => [first, index]));
  // Each area visits only its own pieces: to ask every area about every piece is quadratic.
  const portsByPiece = (own: readonly AddressArea[]): Ports[] => {
    const found = line.map((): Ports[] => []);
    for (const { addresses, ports } of own) {
      for (const [first, last] of addresses) {
        for (const list of found.slice(indexOf.get(first), indexOf.get(last + 1n))) list.push(ports);
      }
    }
    return found.map((list) => union(...list));
  };
  const [allowed, taken] = [portsByPiece(areas), portsByPiece(others)];
  const parts = line
    .map((piece, index) => ({ piece, ports: subtract(allowed[index] ?? [], taken[index] ?? []) }))
    .filter(({ ports }) => ports.length > 0);
  return [...groupBy(parts, ({ ports }) => ports.join()).values()].map((group) => ({
    addresses: union(group.map(({ piece }) => piece)),
    ports: group[0].ports,
  }));
}

/** The numbers that a pod's containers and sidecars give to these names. */
export function resolvePorts(names: readonly NamedPort[], { containers, initContainers }: PodSpec): Ports {
  const running = [...containers, ...initContainers.filter(({ isSidecar }) => isSidecar)];
  const ranges = names.flatMap(({ protocol, name }) =>
    running
      .flatMap(({ ports }) => ports)
      .filter((each) => each.name === name && each.protocol === protocol && each.port >= 1 && each.port <= MAX_PORT)
      .map(({ port }) => portRange(protocol, port, port)),
  );
  return union(...ranges);
}
