// The pods and the tasks that manifests describe.
import { onceForEach } from '../core/collections.js';
import { at, isFields, listAt, textAt, textOf } from '../core/fields.js';
import type { LabelKeys } from '../core/labels.js';
import { readJob, type TaskJob } from './job.js';
import { type Manifest, TYPES } from './manifest.js';
import { locate } from './output.js';
import { type PodSpec, type PodTemplate, readPodTemplate } from './pod.js';

/** A pod, or the template of some. */
export interface ManifestPod extends PodTemplate {
  readonly manifest: Manifest;
  readonly namespace: string;
  /** The workload that it counts as. */
  readonly owner: { readonly name: string; readonly kind: string };
}

/** A run's Job, or the Job that a schedule's CronJob makes each time. */
export interface Task extends TaskJob {
  readonly manifest: Manifest;
  readonly pod: ManifestPod;
  /** `RUN/TASK`, or the name of a schedule. */
  readonly title: string;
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
/** Whether it is one of Kubernetes' own kinds that make pods. */
export function isWorkloadType(type: string): boolean {
  return POD_PATHS.has(type);
}

/** Any other kind counts if it has a pod template where a Deployment has one, as a Rollout and a CloneSet do. */
function pathToPod({ type, body }: Manifest): readonly string[] | undefined {
  return POD_PATHS.get(type) ?? (listAt(body, ...TEMPLATE, 'spec', 'containers').length > 0 ? TEMPLATE : undefined);
}

/** Most checks ask for each pod, so it is read once. */
export const podOf = onceForEach((manifest: Manifest): ManifestPod | undefined => {
  const path = pathToPod(manifest);
  return path && podIn(manifest, readPodTemplate(at(manifest.body, ...path)));
});

function podIn(manifest: Manifest, template: PodTemplate): ManifestPod {
  const labels = new Map(template.labels);
  if (manifest.type === TYPES.job) {
    for (const key of ['job-name', 'batch.kubernetes.io/job-name']) labels.set(key, manifest.name);
  }
  return { ...template, labels, manifest, namespace: manifest.namespace ?? 'default', owner: ownerOf(manifest) };
}

export function podsIn(manifests: readonly Manifest[]): ManifestPod[] {
  return manifests.flatMap((manifest) => podOf(manifest) ?? []);
}

function ownerOf({ type, body, name, kind }: Manifest): ManifestPod['owner'] {
  const controller = listAt(body, 'metadata', 'ownerReferences').find(
    (owner) => type === TYPES.pod && at(owner, 'controller') === true && at(owner, 'kind') !== 'Node',
  );
  return { name: textAt(controller, 'name') ?? name, kind: textAt(controller, 'kind') ?? kind };
}

/** Reads a Job, or the Job template of a CronJob. */
export function taskOf(manifest: Manifest, keys: LabelKeys): Task {
  const { type, body, file, name } = manifest;
  const job = readJob(type === TYPES.cronJob ? at(body, 'spec', 'jobTemplate') : body, keys);
  const [run, task] = [locate(file.path)?.run, job.task || name];
  return { ...job, task, manifest, pod: podIn(manifest, job.pod), title: run ? `${run}/${task}` : task };
}

export function isJob({ type }: Manifest): boolean {
  return type === TYPES.job || type === TYPES.cronJob;
}

export function tasksIn(manifests: readonly Manifest[], keys: LabelKeys): Task[] {
  return manifests.filter(isJob).map((manifest) => taskOf(manifest, keys));
}

/** The Secrets that a pod's containers can read, which leaves out its pull Secrets. */
export function secretsReadBy({ allContainers, volumes }: PodSpec): string[] {
  return secretsIn([...allContainers, ...volumes].map(({ fields }) => fields));
}

/** Goes by the names of fields, which are alike for variables and for every kind of volume. */
export function secretsIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(secretsIn);
  if (!isFields(value)) return [];
  return Object.entries(value).flatMap(([key, entry]) => {
    if (key === 'secretName') return textOf(entry);
    const name = /^secret$|secret(?:Key)?Ref$/i.test(key) ? textAt(entry, 'name') : undefined;
    return [...(name === undefined ? [] : [name]), ...secretsIn(entry)];
  });
}
