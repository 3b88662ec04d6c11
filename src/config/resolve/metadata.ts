import { isReservedKey } from '../../core/labels.js';
import type { Naming } from '../model.js';
import type { Path, Place } from '../place.js';

const FIELDS = [
  'namespaceLabels',
  'namespaceAnnotations',
  'podLabels',
  'podAnnotations',
  'labels',
  'annotations',
] as const;

type Metadata = { readonly [Field in (typeof FIELDS)[number]]?: object };

export function refuseReservedKeys(metadata: Metadata, naming: Naming, at: (...path: Path) => Place): void {
  for (const field of FIELDS) {
    for (const key of Object.keys(metadata[field] ?? {})) {
      if (isReservedKey(key, naming.labelDomain)) {
        at(field, key).report('this key is reserved: the fence, Argo CD or Kubernetes reads it; remove it');
      }
    }
  }
}

/** Where `key` stands in a manifest, at any depth. */
export function pathsTo(key: string, value: unknown): Path[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([own, each]) => {
    const step = Array.isArray(value) ? Number(own) : own;
    return own === key ? [[step]] : pathsTo(key, each).map((path) => [step, ...path]);
  });
}

export function refuseUnwritableKeys(manifest: unknown, place: Place): void {
  for (const path of pathsTo('constructor', manifest))
    place.at(...path).report('is a key that cdk8s cannot write; choose another');
}
