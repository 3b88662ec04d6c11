// The kinds that a cluster serves.
import type { Kind } from '../core/kinds.js';
import type { Client } from './client.js';

/** One answer for all groups. Kubernetes has the first form from 1.30 on, and the second from 1.27. */
const AGGREGATED = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .join(',');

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

/** Those whose objects are stored in namespaces, each in its preferred version. */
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
