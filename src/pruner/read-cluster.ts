import * as kinds from '../core/kinds.js';
import { PRUNED_KINDS } from '../core/pruner-settings.js';
import { isCallerNamespace } from '../core/names.js';
import { hasStatus } from '../kube/api-error.js';
import type { Client } from '../kube/client.js';
import type { ApiObject } from '../core/api-objects.js';
import { callerNamespaceOf, claimOf, deploymentOf, itemOf, jobOf, leaseOf, podOf } from './items.js';
import type { PassContext } from './context.js';
import type { NamespaceItem, Item, Snapshot } from './snapshot.js';

/** The kinds that have rules of their own. Any other pruned kind just goes after its run's workloads. */
const WITH_OWN_RULES: readonly kinds.Kind[] = [
  kinds.PODS,
  kinds.JOBS,
  kinds.DEPLOYMENTS,
  kinds.CLAIMS,
  kinds.LEASES,
  kinds.NETWORK_POLICIES,
];

export async function readCallers(cluster: Client, context: PassContext): Promise<NamespaceItem[]> {
  const labelSelector = `${context.keys.managed}=true`;
  const callers = await cluster.listAs(kinds.NAMESPACES, { labelSelector }, (found) => callerIn(found, context));
  return callers.filter((caller) => caller !== undefined);
}

export async function readCaller(
  cluster: Client,
  context: PassContext,
  name: string,
): Promise<NamespaceItem | undefined> {
  const found = await cluster.get(kinds.NAMESPACES, { name });
  return found && callerIn(found, context);
}

/** Undefined for a namespace in which the pruner must not act. */
function callerIn(namespace: ApiObject, { keys, namespacePrefix }: PassContext): NamespaceItem | undefined {
  const { name, labels, deletionTimestamp } = namespace.metadata;
  const isOurs = labels?.[keys.managed] === 'true' && isCallerNamespace(namespacePrefix, name);
  return isOurs && !deletionTimestamp ? callerNamespaceOf(namespace, keys) : undefined;
}

/** Throws unless every list is complete, except where that of Secrets is refused. */
export async function readSnapshot(cluster: Client, { keys }: PassContext, caller: NamespaceItem): Promise<Snapshot> {
  const all = { namespace: caller.namespace };
  const ofRuns = { ...all, labelSelector: keys.run };
  // No selector means "of a run or of a proxy".
  const listItems = async (kind: kinds.Kind, options = all): Promise<Item[]> =>
    (await cluster.listMetadata(kind, options)).map((found) => itemOf(kind, found, keys));
  let secretsRefusal: Error | undefined;
  // Only a server's runs have Secrets.
  const listSecrets = async (): Promise<Item[]> =>
    caller.hasServer
      ? listItems(kinds.SECRETS, ofRuns).catch((error: Error) => {
          if (!hasStatus(error, 403)) throw error;
          secretsRefusal = error;
          return [];
        })
      : [];

  // Pods are listed before Jobs, so a pod whose Job is not listed has really lost it.
  const pods = await cluster.listAs(kinds.PODS, all, (pod) => podOf(pod, keys));
  const [jobs, deployments, claims, leases, policies, ...others] = await Promise.all([
    cluster.listAs(kinds.JOBS, all, (job) => jobOf(job, keys)),
    cluster.listAs(kinds.DEPLOYMENTS, all, (deployment) => deploymentOf(deployment, keys)),
    cluster.listAs(kinds.CLAIMS, all, (claim) => claimOf(claim, keys)),
    cluster.listAs(kinds.LEASES, ofRuns, (lease) => leaseOf(lease, keys)),
    listItems(kinds.NETWORK_POLICIES),
    ...PRUNED_KINDS.filter((kind) => !WITH_OWN_RULES.includes(kind)).map((kind) =>
      kind === kinds.SECRETS ? listSecrets() : listItems(kind),
    ),
  ]);
  return {
    caller,
    pods,
    jobs,
    deployments,
    claims,
    leases,
    policies,
    others: others.flat(),
    secretsRefusal,
    quotas: [],
  };
}

/** Only an eviction needs them, so they are not read with every snapshot. */
export async function withQuotas(cluster: Client, snapshot: Snapshot): Promise<Snapshot> {
  const { namespace } = snapshot.caller;
  return { ...snapshot, quotas: await cluster.listAs(kinds.QUOTAS, { namespace }, ({ status }) => status?.hard ?? {}) };
}
