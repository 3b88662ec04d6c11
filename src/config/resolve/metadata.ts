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
        at(field, key).report('this key is reserved, since Paddock, Argo CD or Kubernetes reads it; remove it');
      }
    }
  }
}

/** The paths, at any depth of a manifest, of the values that pass. */
export function pathsWhere(test: (key: string | number, value: unknown) => boolean, manifest: unknown): Path[] {
  if (typeof manifest !== 'object' || manifest === null) return [];
  return Object.entries(manifest).flatMap(([own, each]) => {
    const key = Array.isArray(manifest) ? Number(own) : own;
    return test(key, each) ? [[key]] : pathsWhere(test, each).map((path) => [key, ...path]);
  });
}

export function refuseUnwritable(manifest: unknown, place: Place): void {
  for (const path of pathsWhere((key) => key === 'constructor', manifest))
    place.at(...path).report('is a key that cdk8s cannot write; choose another');
  for (const path of pathsWhere((key, value) => typeof key === 'number' && value === null, manifest))
    place.at(...path).report('is an empty item; give it a value, or remove it');
}
