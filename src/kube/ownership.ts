// Who owns an object, going by the labels and annotations of Paddock and of Argo CD.
import type { Metadata } from '../core/api-objects.js';
import type { TypeMeta } from '../core/kinds.js';
import { isHashedNamespace } from '../core/names.js';
import type { TextMap } from '../core/text.js';
import { INSTANCE, type PrunerKeys, TRACKING_ID } from '../core/labels.js';

export function isManaged({ labels }: Metadata, keys: PrunerKeys): boolean {
  return labels?.[keys.managed] === 'true';
}

/** Whether it is or was a caller's in this installation. One that left git under an earlier release has no label. */
export function isCallersNamespace(
  { name, labels }: Pick<Metadata, 'name' | 'labels'>,
  installation: { readonly name: string; readonly namespacePrefix: string; readonly keys: PrunerKeys },
): boolean {
  return (
    isHashedNamespace(installation.namespacePrefix, name) ||
    labels?.[installation.keys.installation] === installation.name
  );
}

/** Whether it carries the keep mark. Any value but `false` and `no` counts. */
export function isPinned({ labels, annotations }: Metadata, keys: PrunerKeys): boolean {
  return [labels?.[keys.keep], annotations?.[keys.keep]].some((value) => !/^(false|no)$/i.test(value ?? 'no'));
}

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The Application that has applied the object, if one has. */
export function syncedBy({ annotations, labels }: Metadata): string | undefined {
  return (annotations?.[TRACKING_ID] ?? labels?.[INSTANCE])?.split(':')[0]?.split('_').at(-1);
}

/** Like `syncedBy`, but undefined for an object that a controller has created with a copy of its owner's metadata. */
export function appliedBy({ kind }: TypeMeta, metadata: Metadata): string | undefined {
  const { namespace, name, annotations, ownerReferences = [] } = metadata;
  const isItself =
    annotations?.[TRACKING_ID]?.endsWith(`/${kind}:${namespace}/${name}`) ?? ownerReferences.length === 0;
  return isItself ? syncedBy(metadata) : undefined;
}

export function hasLabels(labels: TextMap | undefined, wanted: TextMap): boolean {
  return Object.entries(wanted).every(([key, value]) => labels?.[key] === value);
}
