// Reads the callers' namespaces, and cuts each object down to the facts that the plan needs.
import { refusalIn } from '../core/admission/refusal.js';
import type { ApiObject, Claim, Deployment, Job, Lease, Pod, PodSpec } from '../core/api-objects.js';
import { parseDuration } from '../core/duration.js';
import {
  CLAIMS,
  CONFIG_MAPS,
  DEPLOYMENTS,
  EVENTS,
  JOBS,
  type Kind,
  LEASES,
  NAMESPACES,
  NETWORK_POLICIES,
  PODS,
  QUOTAS,
  SECRETS,
} from '../core/kinds.js';
import { MANAGED_BY, type PrunerKeys } from '../core/labels.js';
import { isHashedNamespace } from '../core/names.js';
import { PRUNED_KINDS } from '../core/pruner-settings.js';
import type { TextMap } from '../core/text.js';
import { parseTime } from '../core/time.js';
import { hasStatus } from '../kube/api-error.js';
import type { Client } from '../kube/client.js';
import { isCallersNamespace, isManaged, isPinned, syncedBy } from '../kube/ownership.js';
import { podProblemOf, recordedProblem } from '../kube/pod-problem.js';
import { hasEnded, hasStarted, isFinished, outcomeOf, recordsOutcome, zonesDiffer } from '../kube/tasks.js';
import { leaseEnd } from './lease.js';
import {
  type ClaimItem,
  type Item,
  type JobItem,
  keyOf,
  type LeaseItem,
  type NamespaceItem,
  type PassContext,
  type PodItem,
  type Snapshot,
  type WorkloadItem,
} from './snapshot.js';

/** The kinds that have rules of their own. Any other pruned kind just goes after its run's workloads. */
const WITH_OWN_RULES: readonly Kind[] = [PODS, JOBS, DEPLOYMENTS, CLAIMS, LEASES, NETWORK_POLICIES];

export async function readCallers(cluster: Client, context: PassContext): Promise<NamespaceItem[]> {
  const labelSelector = `${context.keys.managed}=true`;
  const callers = await cluster.listAs(NAMESPACES, { labelSelector }, (found) => callerIn(found, context));
  return callers.filter((caller) => caller !== undefined);
}

export async function readCaller(
  cluster: Client,
  context: PassContext,
  name: string,
): Promise<NamespaceItem | undefined> {
  const found = await cluster.get(NAMESPACES, { name });
  return found && callerIn(found, context);
}

/** Undefined for a namespace in which the pruner must not act. */
function callerIn(namespace: ApiObject, context: PassContext): NamespaceItem | undefined {
  const { metadata } = namespace;
  const isOurs = isManaged(metadata, context.keys) && isCallersNamespace(metadata, context);
  return isOurs && !metadata.deletionTimestamp ? callerNamespaceOf(namespace, context.keys) : undefined;
}

/** Throws unless every list is complete, except where that of Secrets is refused. */
export async function readSnapshot(cluster: Client, context: PassContext, caller: NamespaceItem): Promise<Snapshot> {
  const { keys } = context;
  const all = { namespace: caller.namespace };
  // A named namespace may be a team's, whose objects can have any label. Only a server's count without Paddock's own.
  const isTeams = !caller.hasServer && !isHashedNamespace(context.namespacePrefix, caller.namespace);
  const own = <Shape extends ApiObject>(object: Shape): Shape =>
    isTeams && !isManaged(object.metadata, keys)
      ? {
          ...object,
          metadata: { ...object.metadata, labels: { [keys.keep]: object.metadata.labels?.[keys.keep] ?? 'false' } },
        }
      : object;
  const ofRuns = { ...all, labelSelector: keys.run };
  // A label selector cannot say "of a run or of a proxy", so these lists have none.
  const listItems = async (kind: Kind, options = all): Promise<Item[]> =>
    (await cluster.listMetadata(kind, options)).map((found) => itemOf(kind, own(found), keys));
  let secretsRefusal: Error | undefined;
  // Only a server's runs have Secrets.
  const listSecrets = async (): Promise<Item[]> =>
    caller.hasServer
      ? listItems(SECRETS, ofRuns).catch((error: Error) => {
          if (!hasStatus(error, 403)) throw error;
          secretsRefusal = error;
          return [];
        })
      : [];

  // Pods are listed before Jobs, so a pod whose Job is not listed has really lost it.
  const pods = await cluster.listAs(PODS, all, (pod) => podOf(own(pod), keys));
  const [jobs, deployments, claims, leases, policies, ...others] = await Promise.all([
    cluster.listAs(JOBS, all, (job) => jobOf(own(job), keys)),
    cluster.listAs(DEPLOYMENTS, all, (deployment) => deploymentOf(own(deployment), keys)),
    cluster.listAs(CLAIMS, all, (claim) => claimOf(own(claim), keys)),
    cluster.listAs(LEASES, ofRuns, (lease) => leaseOf(own(lease), keys)),
    listItems(NETWORK_POLICIES),
    ...PRUNED_KINDS.filter((kind) => !WITH_OWN_RULES.includes(kind)).map((kind) =>
      kind === SECRETS ? listSecrets() : listItems(kind),
    ),
  ]);
  return {
    caller,
    pods,
    jobs: await withRefusals(cluster, context, jobs, pods),
    deployments,
    claims,
    leases,
    policies,
    others: others.flat(),
    secretsRefusal,
    quotas: [],
  };
}

/** Events are read only where a Job of Paddock's waits without a pod. */
async function withRefusals(
  cluster: Client,
  { name }: PassContext,
  jobs: readonly JobItem[],
  pods: readonly PodItem[],
): Promise<readonly JobItem[]> {
  const withPod = new Set(pods.filter(({ finished }) => !finished).map(({ job }) => job));
  const waiting = new Set(jobs.filter(({ open, ofPaddock, uid }) => open && ofPaddock && !withPod.has(uid)));
  const [first] = waiting;
  if (!first) return jobs;
  const events = await cluster.listAs(
    EVENTS,
    { namespace: first.namespace, fieldSelector: 'reason=FailedCreate' },
    ({ involvedObject: { uid }, message, lastTimestamp = '' }) => ({
      uid,
      message: refusalIn(message, name),
      at: parseTime(lastTimestamp) ?? 0,
    }),
  );
  const latest = new Map(events.sort((a, b) => a.at - b.at).map((event) => [event.uid, event]));
  return jobs.map((job) => {
    const { message, at = 0 } = (waiting.has(job) && latest.get(job.uid)) || {};
    return message === undefined ? job : { ...job, refusal: { message, at } };
  });
}

/** Only an eviction needs them, so they are not read with every snapshot. */
export async function withQuotas(cluster: Client, snapshot: Snapshot): Promise<Snapshot> {
  const { namespace } = snapshot.caller;
  return { ...snapshot, quotas: await cluster.listAs(QUOTAS, { namespace }, ({ status }) => status?.hard ?? {}) };
}

/** The one container of the Jobs that `paddock run cancel` makes. */
const PLACEHOLDER = 'cancelled';

function callerNamespaceOf({ metadata }: ApiObject, keys: PrunerKeys): NamespaceItem {
  const { annotations = {} } = metadata;
  return {
    namespace: metadata.name,
    name: annotations[keys.callerName],
    pinned: isPinned(metadata, keys),
    hasServer: annotations[keys.server] === 'true',
    syncedBy: syncedBy(metadata),
    keepFor: annotations[keys.keepFor],
    maxTaskDuration: parseDuration(annotations[keys.maxTaskDuration] ?? '') ?? Infinity,
    maxPending: parseDuration(annotations[keys.maxPending] ?? '') ?? Infinity,
  };
}

function itemOf(kind: Kind, { metadata }: ApiObject, keys: PrunerKeys): Item {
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
    recordsOutcome: recordsOutcome(pod),
    trouble: podProblemOf(pod),
    reportedAt: parseTime(reports.sort().at(-1) ?? ''),
  };
}

export function jobOf(job: Job, keys: PrunerKeys): JobItem {
  const stopped = job.metadata.annotations?.[keys.stopped] !== undefined && job.spec.activeDeadlineSeconds === 1;
  const failedAttempts = job.status?.failed ?? 0;
  const ofPaddock = job.metadata.labels?.[MANAGED_BY] === 'paddock';
  // Once a server's Job has run, its retries are left to the server.
  const retries = ofPaddock ? (job.spec.backoffLimit ?? 0) : 0;
  return {
    ...itemOf(JOBS, job, keys),
    uses: usesOf(job.spec.template.spec),
    open: !(hasEnded(job) || stopped || job.spec.suspend || job.status?.succeeded || failedAttempts > retries),
    failed: outcomeOf(job) === 'failed' && job.metadata.annotations?.[keys.stopped] === undefined,
    failedAttempts,
    ofPaddock,
    noted: recordedProblem(job, keys),
    placeholder: job.spec.template.spec.containers[0]?.name === PLACEHOLDER && syncedBy(job.metadata) === undefined,
  };
}

function deploymentOf(deployment: Deployment, keys: PrunerKeys): WorkloadItem {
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

function leaseOf(lease: Lease, keys: PrunerKeys): LeaseItem {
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
