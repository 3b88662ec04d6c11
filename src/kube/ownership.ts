// Who owns an object, going by the labels and annotations of Paddock and of Argo CD.
import type { Metadata } from '../core/api-objects.js';
import type { TypeMeta } from '../core/kinds.js';
import { INSTANCE, type PrunerKeys } from '../core/labels.js';

export function isManaged({ labels }: Metadata, keys: PrunerKeys): boolean {
  return labels?.[keys.managed] === 'true';
}

/** Whether it carries the keep mark. Whoever writes `True` or `yes` means it too. */
export function isPinned({ labels, annotations }: Metadata, keys: PrunerKeys): boolean {
  return [labels?.[keys.keep], annotations?.[keys.keep]].some((value) => !/^(false|no)$/i.test(value ?? 'no'));
}

/** `[<namespace>_]<application>:<group>/<kind>:<namespace>/<name>`. Argo CD 2 used the instance label instead. */
const TRACKING_ID = 'argocd.argoproj.io/tracking-id';

/** The Application that has applied the object, if one has. */
export function syncedBy({ annotations, labels }: Metadata): string | undefined {
  return (annotations?.[TRACKING_ID] ?? labels?.[INSTANCE])?.split(':')[0]?.split('_').at(-1);
}

/** The same, but not for what a controller has made and given its owner's labels and annotations. */
export function appliedBy({ kind }: TypeMeta, metadata: Metadata): string | undefined {
  const { namespace, name, annotations, ownerReferences = [] } = metadata;
  const isItself =
    annotations?.[TRACKING_ID]?.endsWith(`/${kind}:${namespace}/${name}`) ?? ownerReferences.length === 0;
  return isItself ? syncedBy(metadata) : undefined;
}
