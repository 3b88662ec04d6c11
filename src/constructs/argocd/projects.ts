// The AppProject of each folder: all that its Applications can create, whatever git holds.
import { isClusterWide } from '../../core/object-kinds.js';
import { type Folder, FOLDERS, kindsIn } from '../../core/folders.js';
import { groupOf, NAMESPACES, type TypeMeta } from '../../core/kinds.js';
import type { Installation } from '../../config/model.js';
import { NAMESPACE_DIGITS } from '../../core/names.js';
import { compareText } from '../../core/text.js';
import { clusterOf } from './applications.js';

export interface NamedObject extends TypeMeta {
  readonly name: string;
}

/** `added` are the objects that the config or a program has put into the folder. */
export function projectSpec(installation: Installation, folder: Folder, added: readonly NamedObject[]): object {
  const namespaces = namespacesOf(installation, folder);
  const own = folder.onDemand ? [] : kindsIn(folder);
  // Argo CD does not check a cluster-wide object against the destinations, so each kind is held to its names.
  const clusterWide = [
    ...own
      .filter(isClusterWide)
      .map((kind) => entry(kind, kind === NAMESPACES ? namespaces[0] : `${installation.name}-*`)),
    ...added.filter(isClusterWide).map((object) => entry(object, object.name)),
  ];
  return {
    description: folder.description,
    sourceRepos: [installation.argocd.repoURL],
    destinations: namespaces.map((namespace) => ({ ...clusterOf(installation, folder), namespace })),
    clusterResourceWhitelist: clusterWide.length > 0 ? sorted(clusterWide) : undefined,
    namespaceResourceWhitelist: sorted(
      [...own, ...added].filter((type) => !isClusterWide(type)).map((type) => entry(type)),
    ),
  };
}

/** Where the folder's objects may be. The first is where those go that name no namespace. */
export function namespacesOf({ argocd, names, namespacePrefix }: Installation, folder: Folder): [string, ...string[]] {
  if (folder === FOLDERS.argocd) return [argocd.namespace];
  // Not `<prefix>*`, which matches the system namespace too.
  if (folder !== FOLDERS.platform) return [namespacePrefix + '?'.repeat(NAMESPACE_DIGITS)];
  // The pruner's right to read Argo CD's objects is a Role in Argo CD's namespace.
  return argocd.inCluster ? [names.systemNamespace, argocd.namespace] : [names.systemNamespace];
}

interface Entry {
  readonly group: string;
  readonly kind: string;
  readonly name?: string;
}

function entry(type: TypeMeta, name?: string): Entry {
  return { group: groupOf(type), kind: type.kind, name };
}

/** By group, kind and name, each once. */
function sorted(entries: readonly Entry[]): Entry[] {
  const keyed = new Map(entries.map((each) => [`${each.group} ${each.kind} ${each.name}`, each]));
  return [...keyed].sort(([a], [b]) => compareText(a, b)).map(([, each]) => each);
}
