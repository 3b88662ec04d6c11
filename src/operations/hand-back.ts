// Takes Paddock's objects out of a namespace that was adopted. The namespace and all that is the team's stay.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Installation } from '../config/model.js';
import type { Metadata } from '../core/api-objects.js';
import { FailureError, NoAnswerError } from '../core/errors.js';
import { fieldsAt } from '../core/fields.js';
import { FOLDERS, kindsIn } from '../core/folders.js';
import { CRON_JOBS, DEPLOYMENTS, JOBS, type Kind, NAMESPACES, PODS } from '../core/kinds.js';
import { MANAGED_BY, POD_SECURITY, TRACKING_ID } from '../core/labels.js';
import { SYNC_OPTIONS } from '../core/sync-options.js';
import { unique } from '../core/collections.js';
import type { Client, ListOptions } from '../kube/client.js';
import { deleteAsMeant } from '../kube/guarded-delete.js';
import { LAST_APPLIED, syncedBy } from '../kube/ownership.js';

const WORKLOADS: readonly Kind[] = [CRON_JOBS, JOBS, DEPLOYMENTS];
/** The fence comes last. */
const KINDS = unique([...WORKLOADS, ...kindsIn(FOLDERS.shared), ...kindsIn(FOLDERS.callers)]).filter(
  (kind) => kind !== NAMESPACES,
);
const PODS_END_MS = 120_000;
const INSTALLATION_ID = 'argocd.argoproj.io/installation-id';

export interface PaddocksObject {
  readonly kind: Kind;
  readonly metadata: Metadata;
}

const madeByPaddock = ({ keys }: Installation, namespace: string): ListOptions => ({
  namespace,
  labelSelector: `${keys.managed}=true,${MANAGED_BY}=paddock`,
});

/** Without the caller's `objects`, which may have been the team's before they were in git. */
export async function paddocksObjectsIn(
  cluster: Client,
  installation: Installation,
  namespace: string,
): Promise<PaddocksObject[]> {
  const ofObjects = installation.argocd.names.application('objects', namespace);
  const lists = KINDS.map(async (kind) =>
    (await cluster.listMetadata(kind, madeByPaddock(installation, namespace)))
      .filter(({ metadata }) => syncedBy(metadata) !== ofObjects && !metadata.ownerReferences)
      .map(({ metadata }) => ({ kind, metadata })),
  );
  return (await Promise.all(lists)).flat();
}

/** The Namespace's labels go last, so that a purge which is cut short can be run again. */
export async function handBack(cluster: Client, installation: Installation, namespace: Metadata): Promise<void> {
  const objects = await paddocksObjectsIn(cluster, installation, namespace.name);
  const remove = async (some: readonly PaddocksObject[]): Promise<void> => {
    for (const { kind, metadata } of some) {
      // A status can change at any time, so only the uid is held.
      const [now] = await cluster.listMetadata(kind, {
        namespace: namespace.name,
        fieldSelector: `metadata.name=${metadata.name}`,
      });
      if (
        now?.metadata.uid === metadata.uid &&
        (await deleteAsMeant(cluster, installation, kind, now.metadata)) === 'changed'
      )
        throw new FailureError(`the ${kind.kind} ${metadata.name} has just changed; run the command again`);
    }
  };
  await remove(objects.filter(({ kind }) => WORKLOADS.includes(kind)));
  await untilPodsAreGone(cluster, installation, namespace.name);
  await remove(objects.filter(({ kind }) => !WORKLOADS.includes(kind)));

  const { labelDomain, keys, argocd } = installation;
  const { labels = {}, annotations = {} } = namespace;
  const removed = (map: object, ...more: string[]): object =>
    Object.fromEntries(
      Object.keys(map)
        .filter((key) => key.startsWith(`${labelDomain}/`) || more.includes(key))
        .map((key) => [key, null]),
    );
  const before = fieldsAt(JSON.parse(annotations[keys.labelsBefore] ?? '{}'));
  // Argo CD's settings choose the key of this label. Its other labels may be the team's.
  const application = argocd.names.application('callers', namespace.name);
  const tracking = Object.keys(labels).filter((key) => labels[key] === application);
  await cluster.patch(NAMESPACES, namespace, {
    metadata: {
      labels: { ...removed(labels, MANAGED_BY, POD_SECURITY, ...tracking), ...before },
      annotations: removed(annotations, LAST_APPLIED, TRACKING_ID, INSTALLATION_ID, SYNC_OPTIONS),
    },
  });
}

/** No pod of Paddock's may outlast its fence. */
async function untilPodsAreGone(cluster: Client, installation: Installation, namespace: string): Promise<void> {
  const options = madeByPaddock(installation, namespace);
  const ofCaller = { ...options, labelSelector: `${options.labelSelector},${installation.keys.callerName}` };
  for (const deadline = Date.now() + PODS_END_MS; ; await sleep(1000)) {
    const [pod] = await cluster.listMetadata(PODS, ofCaller);
    if (!pod) return;
    if (Date.now() > deadline)
      throw new NoAnswerError(`the pod ${pod.metadata.name} has not ended, so the fence stays; run the command again`);
  }
}
