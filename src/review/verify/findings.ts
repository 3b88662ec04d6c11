import { isDeepStrictEqual } from 'node:util';
import { canonical, otherKeys } from '../../core/fields.js';
import type { Manifest } from '../../manifests/manifest.js';

export const GUARANTEES = {
  'callers-apart': "No caller's pod can connect to another caller's",
  metadata: 'Link-local and metadata addresses are unreachable',
  'limited-pods': 'A limited task reaches only its proxy and its services, and nothing reaches it',
  proxies: 'A proxy serves only the pods of its list, and only the hosts on it',
  services: 'Only the tasks that name a service reach it, and only on its ports',
  'named-traffic': 'All other traffic is to the internet or DNS, or is named in the config',
  rights: "No caller's subject has rights outside its namespace, or can alter its fence",
  'pod-security': 'Pod Security is enforced',
  ceilings: "Each Job, schedule, service and claim keeps its caller's ceilings",
  delivery: 'Argo CD applies these manifests as they are written, and the fence first',
  admission: 'The cluster itself refuses what would break a guarantee',
} as const;

export type Guarantee = keyof typeof GUARANTEES;

/** The guarantees that depend on the network plugin. */
export const NETWORK_GUARANTEES: readonly Guarantee[] = [
  'callers-apart',
  'metadata',
  'limited-pods',
  'proxies',
  'services',
  'named-traffic',
];

/** With this setting, none of the network guarantees is enforced. */
export const UNENFORCED = 'networkPolicy: unenforced';

export const NO_ADMISSION = 'admission: false';

/** The setting of the exceptions for what a program has added to the output. */
export const ADDED = 'library';

export interface Breach {
  readonly guarantee: Guarantee;
  /** The connection or right that should not exist. */
  readonly witness: string;
  /** `file:line` of the object that allows it, or the folder that lacks one. */
  readonly place: string;
  /** The part of that object. */
  readonly rule?: string;
  readonly caller?: string;
}

/** A departure from a guarantee that the operator asked for. */
export interface Exception {
  readonly guarantee: Guarantee;
  readonly setting: string;
  readonly summary: string;
  readonly caller?: string;
}

export type Finding = Breach | Exception;

export function isBreach(finding: Finding): finding is Breach {
  return 'witness' in finding;
}

export function breachAt(guarantee: Guarantee, { place, kind, name }: Manifest, witness: string, part = ''): Breach {
  return { guarantee, witness, place, rule: `${kind} ${name} ${part}`.trim() };
}

export function breachesAt(guarantee: Guarantee, manifest: Manifest, witnesses: readonly string[]): Breach[] {
  return witnesses.map((witness) => breachAt(guarantee, manifest, witness));
}

// Witnesses of a value that is not the one known to be safe.

export function differs(what: string, found: unknown, wanted: unknown): string[] {
  if (isDeepStrictEqual(found, wanted)) return [];
  // As JSON, a key that is undefined counts as left out.
  const [is, must] = [canonical(found), canonical(wanted)];
  return is === must ? [] : [`${what} is ${is}, and must be ${must}`];
}

export function unknownFields(value: unknown, path: string, known: readonly string[]): string[] {
  return otherKeys(value, known).map((key) => `it has the field ${path}${key}, which Paddock never writes`);
}
