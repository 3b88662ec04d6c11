import { ApiObject, type GroupVersionKind, JsonPatch } from 'cdk8s';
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

/**
 * One of Paddock's objects. It has its own `toJson` for two reasons. That of a generated class silently drops what a
 * JSON patch adds, if that is a quantity or a field newer than the class. And that of ApiObject searches every value for
 * tokens, which takes a quarter of a synth, though only the metadata can hold one.
 */
export class OwnObject extends ApiObject {
  private readonly jsonPatches: JsonPatch[] = [];

  constructor(
    scope: Construct,
    id: string,
    { apiVersion, kind }: GroupVersionKind,
    metadata: k8s.ObjectMeta,
    private readonly body: () => object,
  ) {
    super(scope, id, { apiVersion, kind, metadata });
    // cdk8s stamps a chart's namespace on every object, even on one that can have none.
    if (metadata.namespace === undefined && this.metadata.namespace !== undefined) {
      this.addJsonPatch(JsonPatch.remove('/metadata/namespace'));
    }
  }

  override addJsonPatch(...patches: JsonPatch[]): void {
    this.jsonPatches.push(...patches);
  }

  override toJson(): unknown {
    const { apiVersion, kind } = this;
    const manifest = { apiVersion, kind, metadata: this.metadata.toJson() as unknown, ...this.body() };
    // A patch changes its target in place, and parts of a body may be shared with other objects.
    return this.jsonPatches.length > 0 ? JsonPatch.apply(structuredClone(manifest), ...this.jsonPatches) : manifest;
  }
}

export function addObject<Props>(
  scope: Construct,
  id: string,
  Class: KubeClass<Props>,
  props: NoInfer<Props> & { readonly metadata: k8s.ObjectMeta },
): void {
  new OwnObject(scope, id, Class.GVK, props.metadata, () => Class.manifest({ ...props, metadata: undefined }));
}

/** An object with a pod template. Its spec is large, so it is made only while the object is rendered. */
export function addWorkload<Spec>(
  scope: Construct,
  id: string,
  Class: KubeClass<{ readonly spec: Spec }>,
  { metadata, spec, patch = (manifest) => manifest }: WorkloadProps<NoInfer<Spec>>,
): void {
  new OwnObject(scope, id, Class.GVK, metadata, () => patch(Class.manifest({ spec: spec() })));
}

/** False for an object that a user's code has added. `instanceof` is true for every ApiObject. */
export function isOwnObject(object: ApiObject): boolean {
  return object.constructor === OwnObject;
}
