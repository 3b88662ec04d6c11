// What the checks of `paddock caller adopt` start from, and the form of what they find.
import type { Caller, Config } from '../../config/model.js';
import type { ApiObject, KubeService, Pod } from '../../core/api-objects.js';
import { PODS, SERVICES } from '../../core/kinds.js';
import type { Client } from '../../kube/client.js';
import { isFinished } from '../../kube/tasks.js';

export interface Adoption {
  readonly cluster: Client;
  readonly config: Config;
  readonly caller: Caller;
  readonly namespace: ApiObject;
  /** Those of the namespace that have not ended. */
  readonly pods: readonly Pod[];
  /** Of all namespaces. */
  readonly services: readonly KubeService[];
}

/** Something that the fence would break, or that would hold it open. */
export interface Concern {
  readonly problem: string;
  /** The settings that mend it, by the name of their caller. */
  readonly settings?: Readonly<Record<string, object>>;
  /** What else to do. */
  readonly step?: string;
}

export async function readAdoption(given: Omit<Adoption, 'pods' | 'services'>): Promise<Adoption> {
  const [pods, services] = await Promise.all([
    given.cluster.list(PODS, { namespace: given.caller.namespace }),
    given.cluster.list(SERVICES),
  ]);
  return { ...given, pods: pods.filter((pod) => !isFinished(pod)), services };
}

/** Such as `Deployment api`, so that its replicas are reported once. */
export function workloadOf({ metadata: { name, labels, ownerReferences } }: ApiObject): string {
  const owner = ownerReferences?.find(({ controller }) => controller);
  const hash = labels?.['pod-template-hash'];
  if (owner?.kind === 'ReplicaSet' && hash) return `Deployment ${owner.name.replace(`-${hash}`, '')}`;
  return owner ? `${owner.kind} ${owner.name}` : `Pod ${name}`;
}
