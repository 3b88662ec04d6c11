// The Jobs of a caller: those of its runs, and the one that each schedule makes at a tick.
import { at } from '../../core/fields.js';
import type { LabelKeys } from '../../core/labels.js';
import { labelOf, type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import { type CallerOutput, inPart, locate } from '../../manifests/output.js';
import type { ManifestPod } from '../network/workloads.js';
import { ANY_HOST, squidOf } from './squid.js';

/** It keeps the kind, the name and the place of its CronJob, by which messages name it. */
export function tickOf(cronJob: Manifest): Manifest {
  return { ...cronJob, type: TYPES.job, body: at(cronJob.body, 'spec', 'jobTemplate') };
}

export function jobsOf({ manifests }: CallerOutput): Manifest[] {
  return ofType(manifests, TYPES.job, TYPES.cronJob).map((each) => (each.type === TYPES.job ? each : tickOf(each)));
}

/** `RUN/TASK`, or the name of a schedule. */
export function taskNameOf(job: Manifest, keys: LabelKeys): string {
  const [run, task] = [locate(job.file.path)?.run, labelOf(job, keys.task) ?? job.name];
  return run === undefined ? task : `${run}/${task}`;
}

export function proxyOf(
  labels: ManifestPod['labels'],
  { manifests }: CallerOutput,
  keys: LabelKeys,
): Manifest | undefined {
  return inPart(ofType(manifests, TYPES.configMap), 'shared').findLast(({ name }) => name === labels.get(keys.proxy));
}

/** What a pod reaches outside its namespace. */
export function hostsOf({ labels }: ManifestPod, caller: CallerOutput, keys: LabelKeys): readonly string[] {
  if (labels.get(keys.network) !== 'limited') return [ANY_HOST];
  const proxy = proxyOf(labels, caller, keys);
  return proxy ? squidOf(proxy).hosts : [];
}
