// The ranges that a caller's pods cannot reach, unless an entry of `allowedEgress` names them.
import { cidrOf, contains } from '../../core/cidr.js';
import type { ClusterSettings } from '../model.js';
import { hasHammerkitForm } from './cluster.js';
import type { MergedSettings } from './layers.js';

/** In the order in which a hammerkit server writes them. */
const PRIVATE = [
  '169.254.0.0/16',
  '10.0.0.0/8',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '100.64.0.0/10',
  'fe80::/10',
  'fc00::/7',
];
/** GKE's default range for Services, and reserved ranges that clusters borrow. */
const BORROWED = ['34.118.224.0/20', '192.0.0.0/24', '198.18.0.0/15', '240.0.0.0/4'];

/** Link-local, and the metadata services of Alibaba, and of AWS and Google in IPv6. */
const PRIVATE_METADATA = ['169.254.0.0/16', 'fe80::/10', '100.100.100.200/32', 'fd00:ec2::/32', 'fd20:ce::254/128'];
/** Those of Azure and Oracle, which a hammerkit server leaves open. */
const PUBLIC_METADATA = ['168.63.129.16/32', '192.0.0.192/32'];

const ALWAYS = [...PRIVATE_METADATA, ...PUBLIC_METADATA].map(cidrOf);

export function deniedRanges(
  { deniedEgress, extraDeniedEgress = [] }: MergedSettings,
  cluster: ClusterSettings,
): string[] {
  const isHammerkit = hasHammerkitForm(cluster);
  const own = deniedEgress ?? (isHammerkit ? PRIVATE : [...PRIVATE, ...BORROWED]);
  const named = [...new Set([...own, ...extraDeniedEgress, ...cluster.ranges])];
  const key = `${isHammerkit} ${named.join()}`;
  const all = known.get(key) ?? [...named, ...metadataBeyond(named, isHammerkit)];
  known.set(key, all);
  return all;
}

/** Most callers have the same list, and parsing it is slow. */
const known = new Map<string, string[]>();

function metadataBeyond(named: readonly string[], isHammerkit: boolean): string[] {
  const ranges = named.map(cidrOf);
  return ALWAYS.filter((metadata) => !ranges.some((range) => contains(range, metadata)))
    .map(({ text }) => text)
    .filter((text) => !isHammerkit || !PUBLIC_METADATA.includes(text));
}
