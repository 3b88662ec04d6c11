// A project must admit all of its folder's kinds, or the fence is never applied, and nothing else that could open it.
import { IN_CLUSTER } from '../../core/argocd-names.js';
import { isClusterWide } from '../../core/object-kinds.js';
import type { Folder } from '../../core/folders.js';
import { type TypeMeta, typeOf } from '../../core/kinds.js';
import { at, listAt, textAt } from '../../core/fields.js';
import { isCallerNamespace, NAMESPACE_DIGITS } from '../../core/names.js';
import { mayBeAdded } from '../../manifests/added.js';
import { TYPES_OF_PART } from '../../manifests/expected.js';
import { type Manifest, TYPES } from '../../manifests/manifest.js';
import type { Output } from '../../manifests/output.js';
import { differs, unknownFields } from './known.js';
import { kindRefusal } from './own-objects.js';
import type { Argo } from './scope.js';

const NAMESPACED = 'namespaceResourceWhitelist';
const CLUSTER_WIDE = 'clusterResourceWhitelist';
const ANY_DIGEST = '?'.repeat(NAMESPACE_DIGITS);

export function typesIn(project: Manifest | undefined, list: string): TypeMeta[] {
  return listAt(project?.body, 'spec', list).map(typeNamedBy);
}

function typeNamedBy(entry: unknown): TypeMeta {
  return { apiVersion: `${textAt(entry, 'group') ?? ''}/v1`, kind: textAt(entry, 'kind') ?? '' };
}

/** Nothing unless the project's first destination is a prefix and a digest. */
export function callerPrefixIn(project: Manifest | undefined): string | undefined {
  const [destination] = listAt(project?.body, 'spec', 'destinations');
  const [, prefix, rest] = /^([-a-z0-9]*)(.*)$/s.exec(textAt(destination, 'namespace') ?? '') ?? [];
  return rest === ANY_DIGEST ? prefix : undefined;
}

export function projectFlaws(project: Manifest, folder: Folder, argo: Argo, output: Output): string[] {
  const spec = at(project.body, 'spec');
  return [
    ...unknownFields(spec, 'spec.', ['description', 'destinations', 'sourceRepos', NAMESPACED, CLUSTER_WIDE]),
    ...differs('sourceRepos', at(spec, 'sourceRepos'), [argo.repoURL]),
    ...differs('the list of destinations', at(spec, 'destinations'), destinationsOf(folder, argo, output)),
    ...kindFlaws(project, folder),
    ...listAt(spec, NAMESPACED).flatMap((entry) => unknownFields(entry, `${NAMESPACED}[].`, ['group', 'kind'])),
    ...listAt(spec, CLUSTER_WIDE).flatMap((entry) => {
      const type = typeOf(typeNamedBy(entry));
      const names = type === TYPES.namespace ? homeOf(folder, argo, output) : `${output.installation.name}-*`;
      return differs(`the name of a ${type}`, at(entry, 'name'), names);
    }),
    ...(folder.name === 'callers' ? folderFlaws(argo, output) : []),
  ];
}

function homeOf({ name }: Folder, { callerPrefix = '<prefix>' }: Argo, { installation }: Output): string {
  return name === 'platform' ? installation.names.systemNamespace : callerPrefix + ANY_DIGEST;
}

function destinationsOf(folder: Folder, argo: Argo, output: Output): object[] {
  if (folder.name === 'argocd') return [{ server: IN_CLUSTER.server, namespace: argo.namespace }];
  const isOwnCluster = argo.cluster.server === IN_CLUSTER.server || argo.cluster.name === IN_CLUSTER.name;
  // The pruner's right to read Argo CD's objects is a Role in Argo CD's namespace.
  const more = folder.name === 'platform' && isOwnCluster ? [argo.namespace] : [];
  return [homeOf(folder, argo, output), ...more].map((namespace) => ({ ...argo.cluster, namespace }));
}

function kindFlaws(project: Manifest, { name: part }: Folder): string[] {
  const [namespaced, clusterWide] = [typesIn(project, NAMESPACED), typesIn(project, CLUSTER_WIDE)];
  if (namespaced.length === 0) return ['it has no list of kinds, and so permits all'];
  const own = TYPES_OF_PART[part];
  const inForce = [...namespaced.filter((type) => !isClusterWide(type)), ...clusterWide.filter(isClusterWide)].map(
    typeOf,
  );
  const mayJoin = (type: TypeMeta): boolean => (part === 'objects' ? !kindRefusal(type) : mayBeAdded(type, part));
  return [
    ...[...namespaced.filter((type) => !mayJoin(type)), ...clusterWide]
      .map(typeOf)
      .filter((type) => !own.includes(type))
      .map((type) => `it permits ${type}, which does not belong in ${part}`),
    ...own
      .filter((type) => !inForce.includes(type))
      .map((type) => `it does not permit ${type}, so Argo CD syncs no folder that holds one`),
  ];
}

function folderFlaws({ callerPrefix }: Argo, { callers }: Output): string[] {
  return [...callers.keys()]
    .filter((namespace) => callerPrefix !== undefined && !isCallerNamespace(callerPrefix, namespace))
    .map((namespace) => `the folder ${namespace} is not named as its callers' namespaces are`);
}
