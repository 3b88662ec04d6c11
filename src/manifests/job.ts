// What a task's Job says of itself, whether it is read from a file, from a cluster, or from a CronJob's `jobTemplate`.
// A Job cannot be changed, so a cluster may hold those of any release. What an older one lacks is left unset.
import { GATE_CONTAINER, IF_CONTAINER, WORKSPACE_CONTAINER } from '../core/containers.js';
import { at, type Fields, fieldsAt, textAt } from '../core/fields.js';
import { LEARNING_PROXY } from '../core/hosts.js';
import type { LabelKeys } from '../core/labels.js';
import { SYNC_WAVE } from '../core/sync-options.js';
import { type Container, type Labels, metadataMap, type PodTemplate, readPodTemplate } from './pod.js';

/** What Kubernetes takes where a Job names none. */
const DEFAULT_BACKOFF_LIMIT = 6;

/** What the spec of a Job has beside the usual where its run has `if` or `when`. */
export const INDEX_FIELDS = [
  'completionMode',
  'completions',
  'successPolicy',
  'backoffLimitPerIndex',
  'maxFailedIndexes',
];

export interface TaskJob {
  /** The task's name in the config, or the Job's own name if it has no such label. */
  readonly task: string;
  /** Set for the Job of a schedule. */
  readonly schedule: string | undefined;
  /** All tasks of its run, also those that have no Job yet. */
  readonly runTasks: readonly string[];
  /** Above 0 where the task has `needs`. */
  readonly syncWave: number;
  /** An ISO time. */
  readonly startBy: string | undefined;
  readonly retries: number;
  /** How the earlier tasks must have ended. */
  readonly when: string;
  readonly hasIf: boolean;
  /** The digest of its run's file. */
  readonly definition: string | undefined;
  /** The URL under which its artifacts go. Each Job of a schedule has a folder of its own name below that. */
  readonly artifactsUrl: string | undefined;
  /** False for `learn` too, which reaches as much as an open network. */
  readonly hasLimitedNetwork: boolean;
  /** The name of the proxy that serves its allow list. */
  readonly proxy: string | undefined;
  /** The shared services that it uses. */
  readonly uses: readonly string[];
  readonly gate: Container | undefined;
  readonly pod: PodTemplate;
  /** The Job's own, and not its pod's. */
  readonly labels: Labels;
  /** As it was written. */
  readonly spec: Fields;
}

export function readJob(job: unknown, keys: LabelKeys): TaskJob {
  const [labels, annotations] = [metadataMap(job, 'labels'), metadataMap(job, 'annotations')];
  const pod = readPodTemplate(at(job, 'spec', 'template'));
  return {
    task: labels.get(keys.task) ?? textAt(job, 'metadata', 'name') ?? '',
    schedule: labels.get(keys.schedule),
    runTasks: annotations.get(keys.tasks)?.split(',') ?? [],
    syncWave: Number(annotations.get(SYNC_WAVE) ?? 0),
    startBy: annotations.get(keys.startBy),
    retries: Number(
      at(job, 'spec', 'backoffLimitPerIndex') ?? at(job, 'spec', 'backoffLimit') ?? DEFAULT_BACKOFF_LIMIT,
    ),
    when: flowWordsOf(pod)?.[2] ?? 'success',
    hasIf: pod.initContainers.some(({ name }) => name === IF_CONTAINER),
    definition: pod.annotations.get(keys.definition),
    artifactsUrl: pod.annotations.get(keys.artifacts),
    hasLimitedNetwork: pod.labels.get(keys.network) === 'limited' && pod.labels.get(keys.proxy) !== LEARNING_PROXY,
    proxy: pod.labels.get(keys.proxy),
    uses: servicesUsedBy(pod.labels, keys),
    gate: pod.initContainers.find(({ name }) => name === GATE_CONTAINER),
    pod,
    labels,
    spec: fieldsAt(job, 'spec'),
  };
}

/** The task, its wave and its `when`, as the container `workspace` of an Indexed Job gets them. */
export function flowWordsOf({ initContainers }: PodTemplate): readonly string[] | undefined {
  const args = initContainers.find(({ name }) => name === WORKSPACE_CONTAINER)?.args ?? [];
  const start = args[0] === 'shared' ? 1 : 0;
  return args[start] === 'flow' ? args.slice(start + 1, start + 4) : undefined;
}

/** The shared services that a pod with these labels may reach. */
export function servicesUsedBy(labels: Labels, { uses }: LabelKeys): string[] {
  return [...labels.keys()].flatMap((key) => (key.startsWith(uses) ? key.slice(uses.length) : []));
}
