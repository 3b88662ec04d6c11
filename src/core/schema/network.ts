// Ranges, ports and a task's network.
import * as z from 'zod';
import { cidrOf, contains, parseAddress, parseCidr } from '../cidr.js';
import { LEARN, parseHostEntry, type Network } from '../hosts.js';
import { LIMITS } from '../limits.js';
import { required } from './keys.js';
import { list, object, oneOf, Refusal, scalar } from './shapes.js';

export interface PortRange {
  readonly protocol: 'TCP' | 'UDP' | 'SCTP';
  readonly first: number;
  readonly last: number;
}

export interface EgressException {
  readonly name: string;
  readonly cidr: string;
  /** Unset: all ports. */
  readonly ports?: readonly PortRange[];
}

const IPV4_MAPPED = cidrOf('::ffff:0:0/96');

export const range = scalar(['string'], (text) => {
  const cidr = parseCidr(text);
  if (!cidr) {
    const family = parseAddress(text)?.family;
    const mend = family ? `${text}/${family === 4 ? 32 : 128} for this one address` : '10.20.0.0/24 or fd00::/8';
    return new Refusal(`is no address range; write ${mend}`);
  }
  if (contains(IPV4_MAPPED, cidr)) return new Refusal('is IPv4-mapped, which Kubernetes refuses; write it as IPv4');
  if (contains(cidr, IPV4_MAPPED) && cidr.text !== '::/0') {
    return new Refusal(
      'includes ::ffff:0:0/96, which proxies read as all of IPv4; write ::/0, or a range beside it such as ::/96',
    );
  }
  const [address = ''] = text.split('/');
  if (parseAddress(address)?.value === cidr.first) return cidr.text;
  return new Refusal(`has bits set past its prefix; write ${cidr.text}, or ${address}/${cidr.family === 4 ? 32 : 128}`);
});

export const ranges = list(range, LIMITS.rangesInList);

const portRange = scalar(['integer', 'string'], (text): PortRange | Refusal => {
  const [, first, last = first, protocol = 'TCP'] =
    /^([1-9]\d*)(?:-([1-9]\d*))?(?:\/(TCP|UDP|SCTP))?$/i.exec(text) ?? [];
  return Number(first) <= Number(last) && Number(last) <= 65_535
    ? { protocol: protocol.toUpperCase() as PortRange['protocol'], first: Number(first), last: Number(last) }
    : new Refusal('is no port; write 443, 8000-8100 or 53/UDP, with numbers from 1 to 65535');
});

// Kubernetes reads an empty list of ports as all of them.
export const ports = list(portRange, LIMITS.rangesInList).min(
  1,
  'is empty; name a port, or remove the key to allow all',
);

const hostEntry = scalar(
  ['string'],
  (text) =>
    parseHostEntry(text) ?? new Refusal('is no host; write example.com, "*.example.com" or example.com:8443, in ASCII'),
);

const allowList = object({
  allow: required(list(hostEntry, LIMITS.hostsInList), {
    description: 'The hosts that can be reached. An entry without a port allows ports 80 and 443.',
    example: ['example.com', '*.example.com', 'example.com:8443'],
  }),
}).transform(({ allow }): Network => (allow.length > 0 ? { allow: [...new Set(allow.flat())].sort() } : 'none'));

export const network: z.ZodType<Network> = z.union([oneOf('open', 'none'), allowList]);

export const taskNetwork: z.ZodType<Network> = z
  .union([oneOf('open', 'none', 'learn'), allowList])
  .transform((written) => (written === 'learn' ? LEARN : written));
