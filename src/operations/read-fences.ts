// All that decides on a cluster who may connect and who may act. It takes only the rights to get and list.
import * as kinds from '../core/kinds.js';
import type { Client } from '../kube/client.js';
import type { ApiObject, Definition } from '../core/api-objects.js';

const DEFINITIONS: kinds.Kind<Definition> = kinds.kindNamed('apiextensions.k8s.io/v1', 'CustomResourceDefinition');

const BUILT_IN = [
  kinds.NAMESPACES,
  kinds.ADMISSION_POLICIES,
  kinds.ADMISSION_BINDINGS,
  kinds.NETWORK_POLICIES,
  kinds.ROLES,
  kinds.ROLE_BINDINGS,
  kinds.CLUSTER_ROLES,
  kinds.CLUSTER_ROLE_BINDINGS,
];

/** `isWanted` picks among the custom kinds of policy. */
export async function readFences(
  cluster: Client,
  isWanted: (type: kinds.TypeMeta) => boolean,
): Promise<(ApiObject & kinds.TypeMeta)[]> {
  const wanted = [...BUILT_IN, ...(await customPolicyKinds(cluster)).filter(isWanted)];
  // The items of a list do not say their kind.
  const lists = wanted.map((each) =>
    cluster.listAs(each, {}, (item) => ({ ...item, apiVersion: each.apiVersion, kind: each.kind })),
  );
  return (await Promise.all(lists)).flat();
}

/** By name first, since a definition with its schema can be a megabyte long. */
async function customPolicyKinds(cluster: Client): Promise<kinds.Kind[]> {
  const named = (await cluster.listMetadata(DEFINITIONS)).filter(({ metadata }) =>
    /^\w*policies\./.test(metadata.name),
  );
  const definitions = await Promise.all(named.map(({ metadata }) => cluster.get(DEFINITIONS, metadata)));
  return definitions.flatMap((definition) => {
    const version = definition?.spec.versions.find(({ served }) => served);
    if (!definition || !version) return [];
    const { group, names } = definition.spec;
    return [{ apiVersion: `${group}/${version.name}`, kind: names.kind, plural: names.plural }];
  });
}
