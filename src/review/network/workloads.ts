import { groupOf, type TypeMeta } from '../../core/kinds.js';
import { at, isFields, listAt, textAt, textOf } from '../../core/fields.js';
import { type Labels, labelsIn, type Manifest, TYPES } from '../../manifests/manifest.js';
import { union } from './intervals.js';
import type { NamedPort } from './policy.js';
import { MAX_PORT, portRange, type Ports } from './ports.js';
import { isUnmodelledPolicy } from './unmodelled.js';

/** A pod, or the template of some. */
export interface ManifestPod {
  readonly manifest: Manifest;
  readonly namespace: string;
  readonly labels: Labels;
  readonly spec: unknown;
  /** The workload that it counts as. */
  readonly owner: { readonly name: string; readonly kind: string };
}

const TEMPLATE = ['spec', 'template'];
const POD_PATHS = new Map<string, readonly string[]>([
  [TYPES.pod, []],
  ['ReplicationController', TEMPLATE],
  ['DaemonSet.apps', TEMPLATE],
  ['ReplicaSet.apps', TEMPLATE],
  ['StatefulSet.apps', TEMPLATE],
  [TYPES.deployment, TEMPLATE],
  [TYPES.job, TEMPLATE],
  [TYPES.cronJob, ['spec', 'jobTemplate', ...TEMPLATE]],
]);
/** Common custom kinds that make no pods beside them. */
const PODLESS =
  /^(?:App(?:lication|licationSet|Project)\.argoproj\.io|(?:\w+Monitor|PrometheusRule)\.monitoring\.coreos\.com|\w+\.(?:bitnami\.com|cert-manager\.io|external-secrets\.io|route\.openshift\.io))$/;

/** Kubernetes' own groups have no dot, or end in k8s.io. */
export function isCustomKind(type: TypeMeta): boolean {
  return groupOf(type).includes('.') && !groupOf(type).endsWith('.k8s.io');
}

/** Any other kind counts if it has a pod template where a Deployment has one, as a Rollout and a CloneSet do. */
function pathToPod({ type, body }: Manifest): readonly string[] | undefined {
  return POD_PATHS.get(type) ?? (listAt(body, ...TEMPLATE, 'spec', 'containers').length > 0 ? TEMPLATE : undefined);
}

export function podOf(manifest: Manifest): ManifestPod | undefined {
  const path = pathToPod(manifest);
  if (!path) return undefined;
  const labels = labelsIn(at(manifest.body, ...path, 'metadata'));
  if (manifest.type === TYPES.job) {
    for (const key of ['job-name', 'batch.kubernetes.io/job-name']) labels.set(key, manifest.name);
  }
  const spec = at(manifest.body, ...path, 'spec');
  return { manifest, namespace: manifest.namespace ?? 'default', labels, spec, owner: ownerOf(manifest) };
}

export function podsIn(manifests: readonly Manifest[]): ManifestPod[] {
  return manifests.flatMap((manifest) => podOf(manifest) ?? []);
}

/** Whether an object has no pod template, and its controller may make pods all the same. */
export function mayMakePods(manifest: Manifest): boolean {
  return (
    isCustomKind(manifest) && !pathToPod(manifest) && !PODLESS.test(manifest.type) && !isUnmodelledPolicy(manifest)
  );
}

function ownerOf({ type, body, name, kind }: Manifest): ManifestPod['owner'] {
  const controller = listAt(body, 'metadata', 'ownerReferences').find(
    (owner) => type === TYPES.pod && at(owner, 'controller') === true && at(owner, 'kind') !== 'Node',
  );
  return { name: textAt(controller, 'name') ?? name, kind: textAt(controller, 'kind') ?? kind };
}

export function containersOf({ spec }: ManifestPod): unknown[] {
  return [...listAt(spec, 'initContainers'), ...listAt(spec, 'containers')];
}

/** By the names of fields, which are alike for variables and for every kind of volume. */
export function secretsIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(secretsIn);
  if (!isFields(value)) return [];
  return Object.entries(value).flatMap(([key, entry]) => {
    if (key === 'secretName') return textOf(entry);
    const name = /^secret$|secret(?:Key)?Ref$/i.test(key) ? textAt(entry, 'name') : undefined;
    return [...(name === undefined ? [] : [name]), ...secretsIn(entry)];
  });
}

export function variableOf(container: unknown, name: string): string | undefined {
  const variable = listAt(container, 'env').findLast((each) => at(each, 'name') === name);
  return textAt(variable, 'value');
}

/** The numbers that a pod's containers and sidecars give to these names. */
export function resolvePorts(names: readonly NamedPort[], { spec }: ManifestPod): Ports {
  if (names.length === 0) return [];
  const sidecars = listAt(spec, 'initContainers').filter((container) => at(container, 'restartPolicy') === 'Always');
  const declared = [...listAt(spec, 'containers'), ...sidecars].flatMap((container) => listAt(container, 'ports'));
  const ranges = names.flatMap(({ protocol, name }) =>
    declared
      .filter((port) => at(port, 'name') === name && (at(port, 'protocol') ?? 'TCP') === protocol)
      .map((port) => Number(at(port, 'containerPort')))
      .filter((number) => Number.isInteger(number) && number >= 1 && number <= MAX_PORT)
      .map((number) => portRange(protocol, number, number)),
  );
  return union(...ranges);
}
