// What the output says of Argo CD: where it reads and syncs, and which project admits what.
import { posix } from 'node:path';
import { ArgoNames, type SetFolder } from '../../core/argocd-names.js';
import { onceForEach } from '../../core/collections.js';
import { at, fieldsAt, listAt, textAt } from '../../core/fields.js';
import { ALL_FOLDERS, type Folder, folderNamed, FOLDERS } from '../../core/folders.js';
import { type TypeMeta, typeOf } from '../../core/kinds.js';
import { isHashedNamespace, NAMESPACE_DIGITS } from '../../core/names.js';
import { isClusterWide } from '../../core/object-kinds.js';
import { type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import { inPart, locate, type Output } from '../../manifests/output.js';

export const NAMESPACED = 'namespaceResourceWhitelist';
export const CLUSTER_WIDE = 'clusterResourceWhitelist';
export const ANY_DIGEST = '?'.repeat(NAMESPACE_DIGITS);

/** Argo CD's settings, as the output states them. */
export interface Argo {
  readonly names: ArgoNames;
  readonly namespace: string;
  readonly repoURL: unknown;
  readonly targetRevision: unknown;
  /** The output folder's path in its repository. */
  readonly path: string;
  /** Where the callers' namespaces are. */
  readonly cluster: { readonly name: unknown; readonly server: unknown };
  /** What the name of each caller's namespace starts with. */
  readonly callerPrefix: string | undefined;
  /** The project, Application or ApplicationSet of a folder. */
  readonly find: (type: string, folder: Folder) => Manifest | undefined;
  readonly project: (name: string) => Manifest | undefined;
}

/** What the root and the platform Application say, to which all other objects are held. */
export const argoOf = onceForEach(readArgo);

function readArgo(output: Output): Argo | undefined {
  const root = ofType(inPart(output.common.manifests, 'bootstrap'), TYPES.application).find(({ name }) =>
    name.endsWith('root'),
  );
  if (!root?.namespace) return undefined;
  const { namespace } = root;
  const names = new ArgoNames(root.name.replace(/root$/, ''));
  const find: Argo['find'] = (type, { name: folder }) =>
    ofType(inPart(output.common.manifests, folder === 'argocd' ? 'bootstrap' : 'argocd'), type).find(
      (each) => each.name === names.of(folder) && each.namespace === namespace,
    );
  const projects = new Map(
    ofType(inPart(output.common.manifests, 'argocd'), TYPES.project).flatMap((each) =>
      each.namespace === namespace ? [[each.name, each]] : [],
    ),
  );
  const { repoURL, targetRevision } = fieldsAt(root.body, 'spec', 'source');
  const { name, server } = fieldsAt(find(TYPES.application, FOLDERS.platform)?.body, 'spec', 'destination');
  return {
    names,
    namespace,
    repoURL,
    targetRevision,
    path: posix.dirname(textAt(root.body, 'spec', 'source', 'path') ?? ''),
    cluster: { name, server },
    callerPrefix: callerPrefixIn(find(TYPES.project, FOLDERS.callers)),
    find,
    project: (projectName) => projects.get(projectName),
  };
}

export function isNamed(namespace: string | undefined, argo: Argo | undefined): namespace is string {
  return (
    namespace !== undefined && argo?.callerPrefix !== undefined && !isHashedNamespace(argo.callerPrefix, namespace)
  );
}

/** The project of a folder, or that of one caller's part of it. */
export function projectOf(argo: Argo | undefined, folder: Folder, namespace: string | undefined): Manifest | undefined {
  return isNamed(namespace, argo)
    ? argo?.project(argo.names.projectOfNamed(folder.name as SetFolder, namespace))
    : argo?.find(TYPES.project, folder);
}

export const SET_FOLDERS = ALL_FOLDERS.filter(({ levels }) => levels.length > 0);

/** The names that a caller's own projects may have. They are proved together with the caller. */
export function ownProjectsOf(namespace: string, argo: Argo): string[] {
  const folders = isNamed(namespace, argo) ? SET_FOLDERS : [];
  return [
    argo.names.appsProject(namespace),
    ...folders.map(({ name }) => argo.names.projectOfNamed(name as SetFolder, namespace)),
  ];
}

/** The namespaced kinds that the project of a folder admits. */
export function admittedTypes(output: Output, folder: Folder, namespace: string | undefined): string[] {
  return typesIn(projectOf(argoOf(output), folder, namespace), NAMESPACED).map(typeOf);
}

/** Whether the project of its folder admits an object. */
export type Admits = (manifest: Manifest) => boolean;

export function admissionIn(output: Output): Admits {
  const argo = argoOf(output);
  return (manifest) => {
    const location = locate(manifest.file.path);
    const folder = folderNamed(location?.part);
    const project = folder && projectOf(argo, folder, location?.namespace);
    return listAt(project?.body, 'spec', isClusterWide(manifest) ? CLUSTER_WIDE : NAMESPACED).some(
      (entry) => typeOf(typeNamedBy(entry)) === manifest.type && (at(entry, 'name') ?? manifest.name) === manifest.name,
    );
  };
}

export function typesIn(project: Manifest | undefined, list: string): TypeMeta[] {
  return listAt(project?.body, 'spec', list).map(typeNamedBy);
}

export function typeNamedBy(entry: unknown): TypeMeta {
  return { apiVersion: `${textAt(entry, 'group') ?? ''}/v1`, kind: textAt(entry, 'kind') ?? '' };
}

/** Undefined unless the project's first destination is a prefix and a digest. */
function callerPrefixIn(project: Manifest | undefined): string | undefined {
  const [destination] = listAt(project?.body, 'spec', 'destinations');
  const [, prefix, rest] = /^([-a-z0-9]*)(.*)$/s.exec(textAt(destination, 'namespace') ?? '') ?? [];
  return rest === ANY_DIGEST ? prefix : undefined;
}
