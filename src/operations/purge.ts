// The only place where Paddock deletes a namespace. It does so only when everything says that its caller has left.
import type { Installation } from '../config/model.js';
import { FailureError } from '../core/errors.js';
import {
  ACCOUNTS,
  APPLICATIONS,
  CLAIMS,
  CONFIG_MAPS,
  DEPLOYMENTS,
  JOBS,
  NAMESPACES,
  PODS,
  PROJECTS,
  SECRETS,
  SERVICES,
} from '../core/kinds.js';
import { isHashedNamespace } from '../core/names.js';
import { readArgoHealth } from '../kube/argocd/health.js';
import { requestReconcile, untilReconciled } from '../kube/argocd/reconcile.js';
import type { Client } from '../kube/client.js';
import type { Clusters } from '../kube/kubeconfig.js';
import type { ApiObject, Metadata } from '../core/api-objects.js';
import { isPinned } from '../kube/ownership.js';
import { isFinished } from '../kube/tasks.js';
import { handBack, paddocksObjectsIn } from './hand-back.js';
import { findOwnObjects } from './own-objects.js';
import { namespaceMismatch, rootMismatch } from './right-cluster.js';

export interface ContainedObject {
  readonly kind: string;
  readonly metadata: Metadata;
  /** A claim's size, or that a pod is running. */
  readonly note?: string;
}

export interface Inventory {
  readonly namespace: Metadata;
  /** Whether `caller adopt` has handed it over. It then stays, and `objects` are only Paddock's own. */
  readonly isAdopted: boolean;
  readonly objects: readonly ContainedObject[];
}

/** What a purge would destroy. Throws where it must not. */
export async function inspectForPurge(
  clusters: Clusters,
  installation: Installation,
  name: string,
): Promise<Inventory> {
  const found = await clusters.cluster.get(NAMESPACES, { name });
  if (!found) throw refusal(`this cluster has no namespace ${name}`);
  const obstacle =
    namespaceMismatch(found, installation) ?? (await whyGitMayDeclare(clusters.argocd, installation, name));
  if (obstacle) throw refusal(obstacle);

  // Argo CD deletes this account when a caller leaves git. Checking for it guards against having asked the wrong Argo
  // CD.
  const { taskAccount } = installation.names;
  if (await clusters.cluster.get(ACCOUNTS, { namespace: name, name: taskAccount })) {
    throw refusal(
      `${name} still has the account ${taskAccount}, so its caller may still be on this cluster; check --context, or delete that ServiceAccount`,
    );
  }

  const isAdopted = found.metadata.annotations?.[installation.keys.handedOver] !== undefined;
  const objects = isAdopted
    ? (await paddocksObjectsIn(clusters.cluster, installation, name)).map(({ kind, metadata }) => ({
        kind: kind.kind,
        metadata,
      }))
    : await objectsIn(clusters.cluster, installation, name);
  const pinned = [{ kind: NAMESPACES.kind, ...found }, ...objects].find(({ metadata }) =>
    isPinned(metadata, installation.keys),
  );
  if (pinned)
    throw refusal(
      `the ${pinned.kind} ${pinned.metadata.name} is marked ${installation.keys.keep}; remove the mark first`,
    );
  return { namespace: found.metadata, isAdopted, objects };
}

/** Checks again first, with a fresh view of git: the caller may have come back while the user was being asked. */
export async function purge(clusters: Clusters, installation: Installation, shown: Inventory): Promise<void> {
  const set = { namespace: installation.argocd.namespace, name: installation.argocd.names.of('callers') };
  await requestReconcile(clusters.argocd, set);
  await untilReconciled(clusters.argocd, set);
  const { namespace, isAdopted, objects } = await inspectForPurge(clusters, installation, shown.namespace.name);
  const known = new Set(shown.objects.map(({ metadata }) => metadata.uid));
  const hasNewClaim = objects.some(({ kind, metadata }) => kind === CLAIMS.kind && !known.has(metadata.uid));
  const changed = refusal(`the namespace ${namespace.name} has changed since it was shown; run the command again`);
  if (hasNewClaim || namespace.uid !== shown.namespace.uid || isAdopted !== shown.isAdopted) throw changed;
  await deleteProjects(clusters.argocd, installation, namespace.name);
  if (isAdopted) await handBack(clusters.cluster, installation, namespace);
  else if ((await clusters.cluster.delete(NAMESPACES, namespace)) === 'changed') throw changed;
}

/** Those of a named caller outlive git, so that its Applications can finish their deletion. */
async function deleteProjects(
  client: Client,
  { argocd, keys, namespacePrefix }: Installation,
  caller: string,
): Promise<void> {
  if (isHashedNamespace(namespacePrefix, caller)) return;
  const labelSelector = `${keys.root}=${argocd.names.root},${keys.caller}=${caller}`;
  for (const { metadata } of await client.listMetadata(PROJECTS, { namespace: argocd.namespace, labelSelector }))
    await client.delete(PROJECTS, metadata);
}

/** The local config may be ahead of what is pushed, or behind it. So Argo CD decides, if it is healthy. */
async function whyGitMayDeclare(
  client: Client,
  installation: Installation,
  caller: string,
): Promise<string | undefined> {
  const { namespace, names } = installation.argocd;
  const mismatch = rootMismatch(await client.get(APPLICATIONS, { namespace, name: names.root }), installation);
  if (mismatch) return `${mismatch}; check --context and --argocd-context`;

  // Health is read before and after the list, to notice an ApplicationSet that is deleted or recreated meanwhile.
  const before = await readArgoHealth(client, namespace, names);
  const applications = await client.list(APPLICATIONS, {
    namespace,
    labelSelector: `${installation.keys.caller}=${caller}`,
  });
  const name = names.application('callers', caller);
  const own = await client.get(APPLICATIONS, { namespace, name });
  const after = await readArgoHealth(client, namespace, names);

  const [trouble] = [...before.problems, ...after.problems];
  if (trouble)
    return `the ${trouble.kind} ${trouble.name} ${trouble.problem}, so what git declares is not known; see paddock status`;
  const ours = applications.filter(({ metadata }) => metadata.labels?.[installation.keys.root] === names.root);
  const isGenerated = [before, after].some(({ generated }) => generated.has(name));
  const declaring = (own ?? ours[0])?.metadata.name ?? (isGenerated ? name : undefined);
  return (
    declaring &&
    `Argo CD still has the Application ${declaring}; push the caller's removal, and wait until it is synced`
  );
}

async function objectsIn(cluster: Client, installation: Installation, namespace: string): Promise<ContainedObject[]> {
  const entry = (kind: string, { metadata }: ApiObject, note?: string): ContainedObject => ({ kind, metadata, note });
  const lists = await Promise.all([
    cluster.listAs(CLAIMS, { namespace }, (claim) =>
      entry(CLAIMS.kind, claim, claim.spec.resources?.requests?.storage),
    ),
    cluster.listAs(PODS, { namespace }, (pod) => entry(PODS.kind, pod, isFinished(pod) ? undefined : 'not finished')),
    ...[SECRETS, JOBS, DEPLOYMENTS, SERVICES, CONFIG_MAPS].map(async (kind) =>
      (await cluster.listMetadata(kind, { namespace })).map((object) => entry(kind.kind, object)),
    ),
  ]);
  const usual = lists.flat();
  const { found } = await findOwnObjects(cluster, installation, namespace);
  const others = found.filter(({ metadata }) => !usual.some((each) => each.metadata.uid === metadata.uid));
  return [...others.map((own) => entry(own.kind.kind, own, "from the caller's objects")), ...usual];
}

function refusal(why: string): FailureError {
  return new FailureError(`nothing was deleted: ${why}`);
}
