// Sets of addresses. Both families lie on one line, IPv6 well above IPv4, so that no interval spans the two.
import { type Address, type Cidr, cidrOf, formatAddress } from '../../core/cidr.js';
import { intersect, type Interval, type Intervals, subtract, union } from './intervals.js';

export type Addresses = Intervals;

const IPV6_START = 1n << 128n;

export function addressSet({ family, value }: Address): Addresses {
  const point = family === 6 ? IPV6_START + value : value;
  return [[point, point]];
}

export function rangeSet({ family, first, last }: Cidr): Addresses {
  const start = family === 6 ? IPV6_START : 0n;
  return [[start + first, start + last]];
}

function ranges(...texts: string[]): Addresses {
  return union(...texts.map((text) => rangeSet(cidrOf(text))));
}

export const IPV4 = ranges('0.0.0.0/0');
export const IPV6 = ranges('::/0');
export const ALL_ADDRESSES = union(IPV4, IPV6);

/** The metadata services of Azure and Oracle, which lie in no private range. */
export const PUBLIC_METADATA = ranges('168.63.129.16/32', '192.0.0.192/32');
/** Link-local, and the metadata services that lie elsewhere: those two, Alibaba's, and AWS's and Google's in IPv6. */
export const METADATA = union(
  PUBLIC_METADATA,
  ranges('169.254.0.0/16', 'fe80::/10', '100.100.100.200/32', 'fd00:ec2::254/128', 'fd20:ce::254/128'),
);
export const PRIVATE = ranges('10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', 'fc00::/7');
/** Not private by name, and yet used inside clusters. */
export const CLUSTER_INTERNAL = ranges('34.118.224.0/20', '192.0.0.0/24', '198.18.0.0/15', '240.0.0.0/4');

export function formatPoint(point: bigint): string {
  return formatAddress(point < IPV6_START ? { family: 4, value: point } : { family: 6, value: point - IPV6_START });
}

const PREFERRED_SAMPLES = [ranges('169.254.169.254/32'), METADATA, PRIVATE, ALL_ADDRESSES];

/** The address of the set that makes the best witness. */
export function sampleAddress(set: Addresses): string {
  return formatPoint(PREFERRED_SAMPLES.flatMap((preferred) => intersect(set, preferred))[0]?.[0] ?? 0n);
}

/** `10.0.0.0/8` where the interval is one block, and else `10.0.0.5-10.0.0.9`. */
export function formatRange([first, last]: Interval): string {
  if (first === last) return formatPoint(first);
  const size = last - first + 1n;
  if ((size & (size - 1n)) !== 0n || first % size !== 0n) return `${formatPoint(first)}-${formatPoint(last)}`;
  return `${formatPoint(first)}/${(first < IPV6_START ? 32 : 128) - (size.toString(2).length - 1)}`;
}

/** A set as people write it: ranges, and where most of a family is in it, the whole family less its holes. */
export function outline(set: Addresses): { ranges: string[]; except: string[] } {
  const families = [IPV4, IPV6].map((family) => {
    const part = intersect(set, family);
    return 2n * sizeOf(part) > sizeOf(family) ? { part: family, holes: subtract(family, part) } : { part, holes: [] };
  });
  return {
    ranges: families.flatMap(({ part }) => part.map(formatRange)),
    except: families.flatMap(({ holes }) => holes.map(formatRange)),
  };
}

function sizeOf(set: Addresses): bigint {
  return set.reduce((sum, [first, last]) => sum + last - first + 1n, 0n);
}
