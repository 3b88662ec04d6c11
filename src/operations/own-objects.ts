// Finds callers' own objects on a cluster. Once the last of a kind has left git, nothing records that kind any more:
// not the config, not the project and not the Application. So every kind that the cluster serves is asked.
import pMap from 'p-map';
import type { Installation } from '../config/model.js';
import type { Metadata } from '../core/api-objects.js';
import { EVENTS, type Kind, typeOf } from '../core/kinds.js';
import { compareText } from '../core/text.js';
import { hasStatus } from '../kube/api-error.js';
import { type Client, REQUESTS_AT_ONCE } from '../kube/client.js';
import { appliedBy } from '../kube/ownership.js';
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
  const found = (await pMap(kinds, list, REQUESTS_AT_ONCE))
    .flat()
    .filter(
      ({ kind, metadata }) =>
        appliedBy(kind, metadata) === argocd.names.application('objects', metadata.namespace ?? ''),
    );
  return { found, unlisted: unlisted.sort(compareText) };
}

/** Aggregated discovery lists all groups at once. */
const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';

interface Resource {
  readonly resource: string;
  readonly responseKind?: { readonly kind: string };
  readonly scope: 'Cluster' | 'Namespaced';
  readonly verbs?: readonly string[];
}

interface Discovery {
  readonly items: readonly {
    readonly metadata: { readonly name?: string };
    /** The preferred one comes first. */
    readonly versions?: readonly { readonly version: string; readonly resources?: readonly Resource[] }[];
  }[];
}

/** The kinds whose objects are stored in namespaces, each in its preferred version. */
export async function namespacedKinds(cluster: Client): Promise<Kind[]> {
  const answers = await Promise.all(['api', 'apis'].map((path) => cluster.getPath<Discovery>(path, AGGREGATED)));
  const kinds = new Map<string, Kind>();
  for (const { metadata, versions = [] } of answers.flatMap(({ items }) => items)) {
    for (const { version, resources = [] } of versions) {
      const apiVersion = metadata.name ? `${metadata.name}/${version}` : version;
      for (const { resource: plural, responseKind, scope, verbs = [] } of resources) {
        const key = `${plural}.${metadata.name}`;
        const isStored = scope === 'Namespaced' && verbs.includes('list') && verbs.includes('delete');
        if (isStored && responseKind && !kinds.has(key))
          kinds.set(key, { apiVersion, kind: responseKind.kind, plural });
      }
    }
  }
  return [...kinds.values()];
}
