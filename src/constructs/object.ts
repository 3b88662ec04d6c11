import { ApiObject, App, type ApiObjectProps, JsonPatch } from 'cdk8s';
import { Construct } from 'constructs';
import { bodyOf } from './body.js';
import type { k8s } from './k8s.js';

interface Props {
  readonly metadata: k8s.ObjectMeta;
}

/** One of the generated classes of `k8s`. */
interface KubeClass<Own> {
  new (scope: Construct, id: string, props: Own): ApiObject;
  manifest(props: Own): object;
}

/** For charts that no program gets into its hands, so that nothing can patch or look up their objects. */
export class SealedApp extends App {}

/**
 * One of Paddock's objects in a SealedApp. It holds what `toJson()` would give: an ApiObject copies its metadata, and
 * walks every value four times to resolve tokens and apply patches.
 */
export class SealedObject extends Construct {
  constructor(
    scope: Construct,
    id: string,
    readonly manifest: object,
  ) {
    super(scope, id);
  }
}

const ownObjects = new WeakSet<ApiObject>();

/** `new Class(scope, id, props)`, for each object of Paddock's own. */
export function addObject<Own>(
  scope: Construct,
  id: string,
  Class: KubeClass<Own>,
  props: NoInfer<Own> & Props,
  patch?: (manifest: object) => object,
): void {
  const { metadata } = props;
  // The class would drop the fields of a patch that are newer than it is.
  const patched = patch?.({ ...Class.manifest({ ...props, metadata: undefined }), metadata });
  if (scope.node.root instanceof SealedApp) {
    new SealedObject(scope, id, patched ?? { ...bodyOf(id, Class, props), metadata });
    return;
  }
  const object = patched ? new ApiObject(scope, id, patched as ApiObjectProps) : new Class(scope, id, props);
  // cdk8s stamps a chart's namespace on every object, even on one that can have none.
  if (metadata.namespace === undefined && object.metadata.namespace !== undefined) {
    object.addJsonPatch(JsonPatch.remove('/metadata/namespace'));
  }
  ownObjects.add(object);
}

export function isOwnObject(object: ApiObject): boolean {
  return ownObjects.has(object);
}
