// Written here because the libraries on npm use floating point and none gives the API server's canonical form,
// without which Argo CD shows a difference for ever.

const DECIMAL_SUFFIXES = ['m', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_SUFFIXES = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const FORM = /^\+?(\d{0,30})(?:\.(\d{0,30}))?(?:[eE]([+-]?\d{1,2})|([KMGTPE]i)|([numkMGTPE]?))$/;
const MAX_MILLIS = (2n ** 63n - 1n) * 1000n;

/** A Kubernetes quantity that is not negative. */
export interface Amount {
  /** Thousandths, rounded up as the API server does. */
  readonly millis: bigint;
  /** Whether it was written in powers of 1024. */
  readonly binary: boolean;
}

export function parseQuantity(text: string): Amount | undefined {
  const match = FORM.exec(text);
  if (!match) return undefined;
  const [, whole = '', fraction = '', exponent, binary, decimal] = match;
  if (whole + fraction === '') return undefined;

  const tens = 3 - fraction.length + (decimal === undefined ? Number(exponent ?? 0) : powerOfTen(decimal));
  const twos = binary === undefined ? 0 : 10 * (BINARY_SUFFIXES.indexOf(binary) + 1);
  const numerator = BigInt(whole + fraction) * 2n ** BigInt(twos) * 10n ** BigInt(Math.max(tens, 0));
  const denominator = 10n ** BigInt(Math.max(-tens, 0));
  const millis = (numerator + denominator - 1n) / denominator;
  return millis > MAX_MILLIS ? undefined : { millis, binary: binary !== undefined };
}

function powerOfTen(suffix: string): number {
  if (suffix === 'n') return -9;
  return suffix === 'u' ? -6 : 3 * (DECIMAL_SUFFIXES.indexOf(suffix) - 1);
}

/** The form in which the API server gives the quantity back. */
export function formatQuantity({ millis, binary }: Amount): string {
  if (millis === 0n) return '0';
  return binary && millis % 1_024_000n === 0n
    ? withLargestSuffix(millis / 1_024_000n, 1024n, BINARY_SUFFIXES)
    : withLargestSuffix(millis, 1000n, DECIMAL_SUFFIXES);
}

function withLargestSuffix(amount: bigint, base: bigint, suffixes: readonly string[]): string {
  let index = 0;
  for (; amount % base === 0n && index < suffixes.length - 1; index++) amount /= base;
  return `${amount}${suffixes[index]}`;
}

/** For text that is known to be a quantity. */
export function millisOf(text: string): bigint {
  const quantity = parseQuantity(text);
  if (!quantity) throw new Error(`${JSON.stringify(text)} is no quantity`);
  return quantity.millis;
}
