import { ApiObject, type ApiObjectProps, JsonPatch } from 'cdk8s';
import type { Construct } from 'constructs';
import type { k8s } from './k8s.js';

interface Props {
  readonly metadata: k8s.ObjectMeta;
}

/** One of the generated classes of `k8s`. */
interface KubeClass<Own> {
  new (scope: Construct, id: string, props: Own): ApiObject;
  manifest(props: Own): object;
}

const originals = new WeakMap<ApiObject, () => object>();

/** `new Class(scope, id, props)`, for each object of Paddock's own. */
export function addObject<Own>(
  scope: Construct,
  id: string,
  Class: KubeClass<Own>,
  props: NoInfer<Own> & Props,
  patch?: (manifest: object) => object,
): void {
  const { metadata } = props;
  const manifest = (): object => ({ ...Class.manifest({ ...props, metadata: undefined }), metadata });
  // The class would drop the fields of a patch that are newer than it is.
  const patched = patch?.(manifest());
  const object = patched ? new ApiObject(scope, id, patched as ApiObjectProps) : new Class(scope, id, props);
  // cdk8s stamps a chart's namespace on every object, even on one that can have none.
  if (metadata.namespace === undefined && object.metadata.namespace !== undefined) {
    object.addJsonPatch(JsonPatch.remove('/metadata/namespace'));
  }
  originals.set(object, patched ? (): object => patched : manifest);
}

export function isOwnObject(object: ApiObject): boolean {
  return originals.has(object);
}

/**
 * What `toJson()` gives for an object that no program has had in its hands, in a third of the time: `toJson()` walks
 * every value four times to resolve tokens and apply patches.
 */
export function untouchedManifest(object: ApiObject): unknown {
  return originals.get(object)?.() ?? object.toJson();
}
