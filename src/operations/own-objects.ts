// Finds callers' own objects on a cluster. Once the last of a kind has left git, nothing records that kind any more:
// not the config, not the project and not the Application. So every kind that the cluster serves is asked.
import pMap from 'p-map';
import { appliedBy } from '../kube/argocd/tracking.js';
import { EVENTS, type Kind, typeOf } from '../core/kinds.js';
import type { Installation } from '../config/model.js';
import { compareText } from '../core/text.js';
import { hasStatus } from '../kube/api-error.js';
import { type Client, FEW } from '../kube/client.js';
import { namespacedKinds } from '../kube/discovery.js';
import type { Metadata } from '../core/api-objects.js';
import { kindRefusal } from '../review/verify/own-objects.js';

export interface FoundObject {
  readonly kind: Kind;
  readonly metadata: Metadata;
}

export interface OwnObjects {
  readonly found: readonly FoundObject[];
  /** The kinds that the cluster would not list, as `Kind.group`. */
  readonly unlisted: readonly string[];
}

/** Of all callers, also those that have left git, or of the one in `namespace`. */
export async function findOwnObjects(
  cluster: Client,
  { keys, argocd }: Installation,
  namespace?: string,
): Promise<OwnObjects> {
  const kinds = (await namespacedKinds(cluster)).filter((kind) => kind.kind !== EVENTS.kind && !kindRefusal(kind));
  const unlisted: string[] = [];
  const list = async (kind: Kind): Promise<FoundObject[]> => {
    try {
      const objects = await cluster.listMetadata(kind, { namespace, labelSelector: `${keys.managed}=true` });
      return objects.map(({ metadata }) => ({ kind, metadata }));
    } catch (error) {
      // One operator's broken webhook must not hide the objects of all others.
      if (!hasStatus(error, 404)) unlisted.push(typeOf(kind));
      return [];
    }
  };
  const found = (await pMap(kinds, list, FEW))
    .flat()
    .filter(
      ({ kind, metadata }) =>
        appliedBy(kind, metadata) === argocd.names.application('objects', metadata.namespace ?? ''),
    );
  return { found, unlisted: unlisted.sort(compareText) };
}
