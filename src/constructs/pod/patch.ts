// Merges what a pool's podPatch adds into a pod.
import { JsonPatch } from 'cdk8s';
import type { Pool } from '../../config/model.js';
import { valueAt } from '../../config/parse.js';
import { GATE_CONTAINER } from '../../core/containers.js';
import { isFields, type Fields } from '../../core/fields.js';

/** For `addWorkload`. `path` leads to the pod's template. */
export function poolPatch(pool: Pool | undefined, ...path: string[]): ((manifest: object) => object) | undefined {
  if (!pool?.podPatch) return undefined;
  const { containers, ...ofPod } = pool.podPatch;
  const patched = (container: Fields): unknown =>
    container.name === GATE_CONTAINER ? container : merged(container, valueAt(containers, ['*']) ?? {});
  return (manifest) => {
    const spec = merged(valueAt(manifest, [...path, 'spec']), ofPod) as Record<string, Fields[] | undefined>;
    const patch = JsonPatch.replace(`/${path.join('/')}/spec`, {
      ...spec,
      initContainers: spec.initContainers?.map(patched),
      containers: spec.containers?.map(patched),
    });
    return JsonPatch.apply(manifest, patch) as object;
  };
}

/** A variable or a mount path that the container has already stays its own, as does a longer grace period. */
function merged(own: unknown, added: unknown): unknown {
  if (Array.isArray(own) && Array.isArray(added)) {
    const keyOf = (item: unknown): unknown => valueAt(item, ['mountPath']) ?? valueAt(item, ['name']) ?? item;
    return [
      ...(own as unknown[]),
      ...(added as unknown[]).filter((item) => !own.some((each) => keyOf(each) === keyOf(item))),
    ];
  }
  if (typeof own === 'number' && typeof added === 'number') return Math.max(own, added);
  if (!isFields(own) || !isFields(added)) return added;
  return { ...own, ...Object.fromEntries(Object.entries(added).map(([key, value]) => [key, merged(own[key], value)])) };
}
