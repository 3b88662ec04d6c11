// Cuts the API's objects down to the facts that the plan needs.
import { syncedBy } from '../kube/argocd/tracking.js';
import { CLAIMS, CONFIG_MAPS, DEPLOYMENTS, JOBS, type Kind, LEASES, PODS, SECRETS } from '../core/kinds.js';
import { parseDuration } from '../core/duration.js';
import { MANAGED_BY, type PrunerKeys } from '../core/labels.js';
import type { TextMap } from '../core/text.js';
import { parseTime } from '../core/time.js';
import type { ApiObject, Claim, Deployment, Job, Lease, Pod, PodSpec } from '../core/api-objects.js';
import { isPinned } from '../kube/ownership.js';
import { hasEnded, hasStarted, hasSucceeded, isFinished, zonesDiffer } from '../kube/tasks.js';
import { notedTrouble, troubleOf } from '../kube/trouble.js';
import { leaseEnd } from './lease.js';
import {
  type NamespaceItem,
  type ClaimItem,
  type Item,
  type JobItem,
  keyOf,
  type LeaseItem,
  type PodItem,
  type WorkloadItem,
} from './snapshot.js';

/** The one container of the Jobs that `paddock run cancel` makes. */
const PLACEHOLDER = 'cancelled';

export function callerNamespaceOf({ metadata }: ApiObject, keys: PrunerKeys): NamespaceItem {
  const { annotations = {} } = metadata;
  return {
    namespace: metadata.name,
    pinned: isPinned(metadata, keys),
    hasServer: annotations[keys.server] === 'true',
    syncedBy: syncedBy(metadata),
    keepFor: annotations[keys.keepFor],
    maxTaskDuration: parseDuration(annotations[keys.maxTaskDuration] ?? '') ?? Infinity,
    maxPending: parseDuration(annotations[keys.maxPending] ?? '') ?? Infinity,
  };
}

export function itemOf(kind: Kind, { metadata }: ApiObject, keys: PrunerKeys): Item {
  return {
    kind,
    namespace: metadata.namespace ?? '',
    name: metadata.name,
    uid: metadata.uid,
    resourceVersion: metadata.resourceVersion,
    created: parseTime(metadata.creationTimestamp) ?? Infinity,
    terminating: metadata.deletionTimestamp !== undefined,
    pinned: isPinned(metadata, keys),
    run: metadata.labels?.[keys.run] || undefined,
    partOf: kind === PODS ? undefined : partOf(metadata.labels ?? {}, keys),
    unwantedSince: metadata.annotations?.[keys.unwantedSince],
    synced: syncedBy(metadata) !== undefined,
    owners: metadata.ownerReferences?.map(({ uid }) => uid) ?? [],
  };
}

function partOf(labels: TextMap, keys: PrunerKeys): Item['partOf'] {
  const sort = (['proxy', 'service', 'schedule'] as const).find((each) => labels[keys[each]]);
  return sort && labels[MANAGED_BY] === 'paddock' ? { sort, name: labels[keys[sort]] as string } : undefined;
}

export function podOf(pod: Pod, keys: PrunerKeys): PodItem {
  const { labels = {}, ownerReferences = [], managedFields = [] } = pod.metadata;
  const reports = managedFields.filter(({ subresource }) => subresource === 'status').map(({ time = '' }) => time);
  const owner = ownerReferences.find(({ kind, apiVersion }) => kind === JOBS.kind && apiVersion === JOBS.apiVersion);
  return {
    ...itemOf(PODS, pod, keys),
    uses: usesOf(pod.spec),
    // The label stays when a Job is deleted without its pods; the reference does not.
    job: owner?.uid ?? labels['batch.kubernetes.io/controller-uid'],
    managed: labels[keys.managed] === 'true',
    started: hasStarted(pod),
    finished: isFinished(pod),
    zonesDiffer: zonesDiffer(pod),
    trouble: troubleOf(pod),
    reportedAt: parseTime(reports.sort().at(-1) ?? ''),
  };
}

export function jobOf(job: Job, keys: PrunerKeys): JobItem {
  const stopped = job.metadata.annotations?.[keys.stopped] !== undefined && job.spec.activeDeadlineSeconds === 1;
  const failedAttempts = job.status?.failed ?? 0;
  const ofPaddock = job.metadata.labels?.[MANAGED_BY] === 'paddock';
  // A server's Job that has run is the server's business.
  const retries = ofPaddock ? (job.spec.backoffLimit ?? 0) : 0;
  return {
    ...itemOf(JOBS, job, keys),
    uses: usesOf(job.spec.template.spec),
    open: !(hasEnded(job) || stopped || job.spec.suspend || job.status?.succeeded || failedAttempts > retries),
    failed: hasEnded(job) && !hasSucceeded(job) && job.metadata.annotations?.[keys.stopped] === undefined,
    failedAttempts,
    ofPaddock,
    noted: notedTrouble(job, keys),
    placeholder: job.spec.template.spec.containers[0]?.name === PLACEHOLDER && syncedBy(job.metadata) === undefined,
  };
}

export function deploymentOf(deployment: Deployment, keys: PrunerKeys): WorkloadItem {
  return { ...itemOf(DEPLOYMENTS, deployment, keys), uses: usesOf(deployment.spec.template.spec) };
}

export function claimOf(claim: Claim, keys: PrunerKeys): ClaimItem {
  const { labels = {}, annotations = {} } = claim.metadata;
  return {
    ...itemOf(CLAIMS, claim, keys),
    kept: labels[keys.volumeScope] !== undefined,
    keepFor: annotations[keys.keepFor],
    expires: annotations[keys.expires],
    size: claim.spec.resources?.requests?.storage,
    storageClass: claim.spec.storageClassName,
  };
}

export function leaseOf(lease: Lease, keys: PrunerKeys): LeaseItem {
  return { ...itemOf(LEASES, lease, keys), freshUntil: leaseEnd(lease) };
}

function usesOf({ volumes = [], initContainers = [], containers, imagePullSecrets = [] }: PodSpec): string[] {
  const uses = new Set<string>();
  const add = (kind: Kind, name: string | undefined): unknown => name && uses.add(keyOf({ kind, name }));
  for (const { persistentVolumeClaim, configMap, secret, projected } of volumes) {
    add(CLAIMS, persistentVolumeClaim?.claimName);
    add(CONFIG_MAPS, configMap?.name);
    add(SECRETS, secret?.secretName);
    for (const source of projected?.sources ?? []) {
      add(CONFIG_MAPS, source.configMap?.name);
      add(SECRETS, source.secret?.name);
    }
  }
  for (const { env = [], envFrom = [] } of [...initContainers, ...containers]) {
    for (const { valueFrom } of env) {
      add(CONFIG_MAPS, valueFrom?.configMapKeyRef?.name);
      add(SECRETS, valueFrom?.secretKeyRef?.name);
    }
    for (const { configMapRef, secretRef } of envFrom) {
      add(CONFIG_MAPS, configMapRef?.name);
      add(SECRETS, secretRef?.name);
    }
  }
  for (const { name } of imagePullSecrets) add(SECRETS, name);
  return [...uses];
}
