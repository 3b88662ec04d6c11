// Hands a live namespace over to a caller. That only marks it: the next sync brings the fence.
import type { Caller, Config } from '../../config/model.js';
import type { ApiObject } from '../../core/api-objects.js';
import { FailureError } from '../../core/errors.js';
import { NAMESPACES } from '../../core/kinds.js';
import { MANAGED_BY, POD_SECURITY } from '../../core/labels.js';
import { hasStatus } from '../../kube/api-error.js';
import type { Client } from '../../kube/client.js';
import { LAST_APPLIED } from '../../kube/ownership.js';
import { namespaceMismatch } from '../right-cluster.js';
import { type Concern, readAdoption } from './concern.js';
import { openingConcerns } from './openings.js';
import { ceilingConcerns, podSecurityConcerns, readNextPods } from './pods.js';
import { quotaConcerns } from './quota.js';
import { trafficConcerns } from './traffic.js';

/** Undefined where there is nothing to hand over, because the namespace is the caller's already. */
export async function findForAdoption(cluster: Client, config: Config, caller: Caller): Promise<ApiObject | undefined> {
  const namespace = await cluster.get(NAMESPACES, { name: caller.namespace });
  if (!namespace)
    throw new FailureError(
      `this cluster has no namespace ${caller.namespace}; check --context, or push, and Argo CD creates it`,
    );
  const mismatch = namespaceMismatch(namespace, config.installation);
  if (!mismatch) return undefined;
  if (namespace.metadata.labels?.[MANAGED_BY] !== 'paddock') return namespace;
  throw new FailureError(
    `${caller.namespace} belongs to another installation of Paddock; set another namespace in ${caller.file}`,
  );
}

export async function concernsOf(
  cluster: Client,
  config: Config,
  caller: Caller,
  namespace: ApiObject,
): Promise<Concern[]> {
  const adoption = await readAdoption({ cluster, config, caller, namespace });
  const next = await readNextPods(adoption);
  const concerns = await Promise.all([
    podSecurityConcerns(adoption),
    Promise.resolve(ceilingConcerns(adoption, next)),
    quotaConcerns(adoption, next),
    trafficConcerns(adoption),
    openingConcerns(adoption),
  ]);
  return [...new Map(concerns.flat().map((concern) => [concern.problem, concern])).values()];
}

export async function handOver(
  cluster: Client,
  { installation }: Config,
  caller: Caller,
  { metadata }: ApiObject,
): Promise<void> {
  const { keys } = installation;
  const replaced = [POD_SECURITY, MANAGED_BY, ...Object.keys(caller.namespaceLabels)];
  const annotations = {
    [keys.handedOver]: installation.name,
    [keys.labelsBefore]: JSON.stringify(
      Object.fromEntries(replaced.map((key) => [key, metadata.labels?.[key] ?? null])),
    ),
    // Argo CD would remove each label and annotation that an earlier `kubectl apply` has recorded there.
    [LAST_APPLIED]: null,
  };
  try {
    await cluster.patch(NAMESPACES, metadata, { metadata: { resourceVersion: metadata.resourceVersion, annotations } });
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
    throw new FailureError(
      `nothing was handed over: ${metadata.name} has changed since it was read; run the command again`,
    );
  }
}
