import ipaddr from 'ipaddr.js';

export type Family = 4 | 6;

export interface Address {
  readonly family: Family;
  readonly value: bigint;
}

/** An address range. Both ends belong to it. */
export interface Cidr {
  readonly family: Family;
  readonly first: bigint;
  readonly last: bigint;
  /** In canonical form, with the host bits cleared. */
  readonly text: string;
}

const BITS = { 4: 32, 6: 128 } as const;

/** Refuses what programs read in different ways: octal, hex and short IPv4 forms, and IPv6 zones. */
export function parseAddress(text: string): Address | undefined {
  // This also turns host names away early: ipaddr.js refuses them by throwing, which is slow.
  if (!/^[\da-f.:]{2,45}$/i.test(text)) return undefined;
  const dotted = text.includes('.') ? text.slice(text.lastIndexOf(':') + 1) : undefined;
  if (dotted !== undefined && !ipaddr.IPv4.isValidFourPartDecimal(dotted)) return undefined;
  if (dotted !== text && !ipaddr.IPv6.isValid(text)) return undefined;
  const bytes = ipaddr.parse(text).toByteArray();
  return { family: dotted === text ? 4 : 6, value: bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n) };
}

export function formatAddress({ family, value }: Address): string {
  const bytes = Buffer.from(value.toString(16).padStart(BITS[family] / 4, '0'), 'hex');
  const address = ipaddr.fromByteArray([...bytes]);
  return address instanceof ipaddr.IPv6 ? address.toRFC5952String() : address.toString();
}

/** Host bits are cleared, as the API server does: `10.0.0.1/8` is `10.0.0.0/8`. */
export function parseCidr(text: string): Cidr | undefined {
  const [, addressText = '', lengthText] = /^([^/]+)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  const address = parseAddress(addressText);
  if (!address || Number(lengthText) > BITS[address.family]) return undefined;
  const { family } = address;
  const hostMask = (1n << BigInt(BITS[family] - Number(lengthText))) - 1n;
  const first = address.value & ~hostMask;
  return { family, first, last: first | hostMask, text: `${formatAddress({ family, value: first })}/${lengthText}` };
}

/** For text that is known to be a range. */
export function cidrOf(text: string): Cidr {
  const cidr = parseCidr(text);
  if (!cidr) throw new Error(`${JSON.stringify(text)} is no address range`);
  return cidr;
}

export function contains(outer: Cidr, inner: Cidr): boolean {
  return outer.family === inner.family && outer.first <= inner.first && inner.last <= outer.last;
}

/** What two ranges have in common, which is the smaller one or nothing. */
export function overlap(one: Cidr, other: Cidr): Cidr | undefined {
  return contains(one, other) ? other : contains(other, one) ? one : undefined;
}

/** The fewest ranges that hold all of `whole` but the holes, in order. */
export function complement(whole: Omit<Cidr, 'text'>, holes: readonly Cidr[]): string[] {
  const { family, first, last } = whole;
  const inside = holes.filter((hole) => hole.family === family && hole.first <= last && first <= hole.last);
  if (inside.some((hole) => hole.first <= first && last <= hole.last)) return [];
  const size = last - first + 1n;
  if (inside.length === 0)
    return [`${formatAddress({ family, value: first })}/${BITS[family] + 1 - size.toString(2).length}`];
  const middle = first + size / 2n;
  return [
    ...complement({ family, first, last: middle - 1n }, inside),
    ...complement({ family, first: middle, last }, inside),
  ];
}
