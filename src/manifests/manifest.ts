import { remembered } from '../core/collections.js';
import { InputError, type Problem } from '../core/errors.js';
import { at, textAt } from '../core/fields.js';
import * as kinds from '../core/kinds.js';
import { SYNC_OPTIONS } from '../core/sync-options.js';
import { metadataMap } from './pod.js';
import type { TreeFile } from './tree.js';
import { type Document, parseDocuments } from './yaml.js';

/** One document of a file, or one item of a list. Parts that it lacks are empty. */
export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  /** `Kind.group`, or `Kind` alone in the core group. */
  readonly type: string;
  readonly name: string;
  readonly namespace: string | undefined;
  readonly body: unknown;
  readonly file: TreeFile;
  /** `file:line` */
  readonly place: string;
}

const { typeOf } = kinds;

/** The `type` of each kind that review tells apart. */
export const TYPES = {
  account: typeOf(kinds.ACCOUNTS),
  admissionBinding: typeOf(kinds.ADMISSION_BINDINGS),
  admissionPolicy: typeOf(kinds.ADMISSION_POLICIES),
  application: typeOf(kinds.APPLICATIONS),
  applicationSet: typeOf(kinds.APPLICATION_SETS),
  claim: typeOf(kinds.CLAIMS),
  clusterRole: typeOf(kinds.CLUSTER_ROLES),
  clusterRoleBinding: typeOf(kinds.CLUSTER_ROLE_BINDINGS),
  configMap: typeOf(kinds.CONFIG_MAPS),
  cronJob: typeOf(kinds.CRON_JOBS),
  deployment: typeOf(kinds.DEPLOYMENTS),
  job: typeOf(kinds.JOBS),
  lease: typeOf(kinds.LEASES),
  limitRange: typeOf(kinds.LIMIT_RANGES),
  localQueue: typeOf(kinds.LOCAL_QUEUES),
  namespace: typeOf(kinds.NAMESPACES),
  pod: typeOf(kinds.PODS),
  policy: typeOf(kinds.NETWORK_POLICIES),
  project: typeOf(kinds.PROJECTS),
  prometheusRule: typeOf(kinds.PROMETHEUS_RULES),
  quota: typeOf(kinds.QUOTAS),
  role: typeOf(kinds.ROLES),
  roleBinding: typeOf(kinds.ROLE_BINDINGS),
  secret: typeOf(kinds.SECRETS),
  service: typeOf(kinds.SERVICES),
} as const;

export function isManifestFile(file: TreeFile): boolean {
  return file.regular && /\.(?:ya?ml|json)$/.test(file.path);
}

/** The two sides of a comparison share the bytes of the files that are alike. */
const parsed = new WeakMap<Buffer, Document[]>();

export function readManifests(files: readonly TreeFile[]): Manifest[] {
  return flatMapAll(files.filter(isManifestFile), (file) => {
    const documents = remembered(parsed, file.bytes, () => parseDocuments(file.bytes, file.place));
    return documents.flatMap(({ value, line }) => unpack(value, file, line));
  });
}

/** Whatever has `items` is a list to kubectl and Argo CD, whatever its kind says. */
function unpack(body: unknown, file: TreeFile, line: number, list = { apiVersion: '', kind: '' }): Manifest[] {
  const apiVersion = textAt(body, 'apiVersion') ?? list.apiVersion;
  const kind = textAt(body, 'kind') ?? list.kind.replace(/List$/, '');
  const items = at(body, 'items');
  if (Array.isArray(items)) return items.flatMap((item) => unpack(item, file, line, { apiVersion, kind }));
  return [manifestOf(body, { apiVersion, kind }, file, `${file.place}:${line}`)];
}

export function manifestOf(
  body: unknown,
  { apiVersion, kind }: kinds.TypeMeta,
  file: TreeFile,
  place: string,
): Manifest {
  const name = textAt(body, 'metadata', 'name') ?? '';
  const namespace = textAt(body, 'metadata', 'namespace') || undefined;
  return { apiVersion, kind, type: typeOf({ apiVersion, kind }), name, namespace, body, file, place };
}

export function ofType(manifests: readonly Manifest[], ...types: readonly string[]): Manifest[] {
  return manifests.filter(({ type }) => types.includes(type));
}

export function labelsOf({ body }: Manifest): Map<string, string> {
  return metadataMap(body, 'labels');
}

export function labelOf(manifest: Manifest | undefined, key: string): string | undefined {
  return textAt(manifest?.body, 'metadata', 'labels', key);
}

export function annotationOf(manifest: Manifest | undefined, key: string): string | undefined {
  return textAt(manifest?.body, 'metadata', 'annotations', key);
}

export function syncOptionsOf({ body }: Manifest): string[] {
  return syncOptionsIn(at(body, 'metadata', 'annotations'));
}

export function syncOptionsIn(annotations: unknown): string[] {
  const options = textAt(annotations, SYNC_OPTIONS)?.split(',') ?? [];
  return options.map((option) => option.trim());
}

/** `flatMap` that reports the bad input of all items, and not only of the first. */
export function flatMapAll<Item, Value>(items: Iterable<Item>, read: (item: Item) => readonly Value[]): Value[] {
  const problems: Problem[] = [];
  const values = [...items].flatMap((item) => {
    try {
      return read(item);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(...error.problems);
      return [];
    }
  });
  if (problems.length > 0) throw new InputError(problems);
  return values;
}

/** Kubernetes' own groups have no dot, or end in k8s.io. */
export function isCustomKind(type: kinds.TypeMeta): boolean {
  return kinds.groupOf(type).includes('.') && !kinds.groupOf(type).endsWith('.k8s.io');
}
