// Paddock's own objects. The generated classes check their types, and a plain ApiObject holds the result: an instance of
// a generated class silently drops what a JSON patch adds, if that is a quantity or a field newer than the class.
import { ApiObject, type GroupVersionKind, JsonPatch, Lazy } from 'cdk8s';
import type { Construct } from 'constructs';
import type { k8s } from './k8s.js';

/** One of the generated classes of `k8s`. */
interface KubeClass<Props> {
  readonly GVK: GroupVersionKind;
  manifest(props: Props): object;
}

interface WorkloadProps<Spec> {
  readonly metadata: k8s.ObjectMeta;
  readonly spec: () => Spec;
  readonly patch?: (manifest: object) => object;
}

const ownObjects = new WeakSet<ApiObject>();

export function addObject<Props>(
  scope: Construct,
  id: string,
  Class: KubeClass<Props>,
  props: NoInfer<Props> & { readonly metadata: k8s.ObjectMeta },
): void {
  const { metadata } = props;
  const body = Class.manifest({ ...props, metadata: undefined });
  const object = new ApiObject(scope, id, { ...Class.GVK, ...body, metadata });
  // cdk8s stamps a chart's namespace on every object, even on one that can have none.
  if (metadata.namespace === undefined && object.metadata.namespace !== undefined) {
    object.addJsonPatch(JsonPatch.remove('/metadata/namespace'));
  }
  ownObjects.add(object);
}

/** An object with a pod template. Its spec is large, so it is made only while the object is rendered. */
export function addWorkload<Spec>(
  scope: Construct,
  id: string,
  Class: KubeClass<{ readonly spec: Spec }>,
  { metadata, spec, patch }: WorkloadProps<NoInfer<Spec>>,
): void {
  const produce = (): unknown => {
    const manifest = Class.manifest({ spec: spec() });
    return ((patch?.(manifest) ?? manifest) as { spec: unknown }).spec;
  };
  ownObjects.add(new ApiObject(scope, id, { ...Class.GVK, metadata, spec: Lazy.any({ produce }) }));
}

/** False for an object that a user's code has added. */
export function isOwnObject(object: ApiObject): boolean {
  return ownObjects.has(object);
}
