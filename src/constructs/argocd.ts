// For each folder of the output: its Application or ApplicationSet, and the AppProject that limits what those create.
import { posix } from 'node:path';
import { ApiObject, Lazy } from 'cdk8s';
import { Construct } from 'constructs';
import type { ArgoSettings, Caller, Installation } from '../config/model.js';
import { APPLICATION_DIGITS, type ArgoNames, HASHED_END, IN_CLUSTER, type SetFolder } from '../core/argocd-names.js';
import { ALL_FOLDERS, type Content, type Folder, FOLDERS, kindsIn, PARAMS_FILE } from '../core/folders.js';
import { CONFIG_MAPS, groupOf, NAMESPACES, type TypeMeta } from '../core/kinds.js';
import { managedLabels } from '../core/labels.js';
import { isHashedNamespace, NAMESPACE_DIGITS, OBJECT_DIGITS } from '../core/names.js';
import { isClusterWide } from '../core/object-kinds.js';
import { compareText, type TextMap } from '../core/text.js';
import { appsProjectSpec } from './apps-project.js';
import { metadata, type MetadataProps } from './metadata.js';

export interface FolderSyncProps {
  readonly installation: Installation;
  readonly folder: Folder;
  /** Asked when the project is rendered, since a program may add objects at any time before. */
  readonly added: (folder: Folder, namespace?: string) => readonly NamedObject[];
}

/** What brings one folder of the output to the cluster: its AppProject, and its Application or ApplicationSet. */
export class FolderSync extends Construct {
  constructor(scope: Construct, id: string, { installation, folder, added }: FolderSyncProps) {
    super(scope, id);
    const { project, application, applicationSet } = FOLDERS.argocd.holds;
    const name = installation.argocd.names.of(folder.name);
    const add = (content: Content, spec: unknown, annotations?: TextMap): void =>
      addArgoObject(this, installation, { name, content, annotations }, spec);

    add(project, Lazy.any({ produce: () => projectSpec(installation, folder, added(folder)) }));
    if (folder.levels.length > 0) add(applicationSet, applicationSetSpec(installation, folder));
    // It has no finalizer, so deleting it deletes nothing else.
    else add(application, applicationSpec(installation, folder, namespacesOf(installation, folder)[0]), MANIFEST_PATHS);
  }
}

/** The projects that only one caller has: one for each of its folders if its namespace is named, and that of its apps. */
export class CallerProjects extends Construct {
  constructor(
    scope: Construct,
    id: string,
    installation: Installation,
    caller: Caller,
    added: FolderSyncProps['added'],
  ) {
    super(scope, id);
    const { namespace, apps } = caller;
    const { names } = installation.argocd;
    const { project, projectOfNamed } = FOLDERS.argocd.holds;
    const labels = { [installation.keys.caller]: namespace };
    if (apps) {
      const spec = appsProjectSpec(installation, namespace, apps);
      addArgoObject(this, installation, { name: names.appsProject(namespace), content: project, labels }, spec);
    }
    if (isHashedNamespace(installation.namespacePrefix, namespace)) return;
    for (const folder of ALL_FOLDERS.filter(({ levels }) => levels.length > 0)) {
      if (folder.onDemand && added(folder, namespace).length === 0) continue;
      const name = names.projectOfNamed(folder.name as SetFolder, namespace);
      const produce = (): object => projectSpec(installation, folder, added(folder, namespace), namespace);
      addArgoObject(this, installation, { name, content: projectOfNamed, labels }, Lazy.any({ produce }));
    }
  }
}

function addArgoObject(
  scope: Construct,
  installation: Installation,
  props: MetadataProps & { readonly content: Content },
  spec: unknown,
): void {
  const { apiVersion, kind } = props.content.kind;
  const { namespace } = installation.argocd;
  const labels = { ...props.labels, ...rootLabel(installation) };
  const id = props.labels ? props.name : kind;
  new ApiObject(scope, id, {
    apiVersion,
    kind,
    metadata: metadata(installation, { ...props, namespace, labels }),
    spec,
  });
}

/** A commit that touches no file of an Application starts no new sync of it. */
const MANIFEST_PATHS: TextMap = { 'argocd.argoproj.io/manifest-generate-paths': '.' };

const WITHOUT_FINALIZER = {
  syncPolicy: { preserveResourcesOnDeletion: true },
  // A cascading deletion adds a finalizer, which the ApplicationSet controller would remove. That completes the
  // deletion, but Argo CD 3.4 then writes the Application back into its cache, and never creates it again.
  ignoreApplicationDifferences: [{ jsonPointers: ['/metadata/finalizers'] }],
};

// Go templates over a folder's path. They must give the names that ArgoNames gives.
const LAST = '.path.basename';
const PARENT = '.path.path | dir | base';
const RUN_DIGEST = `{{ printf "%s\\x00%s" (${PARENT}) ${LAST} | sha256sum | trunc ${APPLICATION_DIGITS} }}`;

function rootLabel(installation: Installation): TextMap {
  return { [installation.keys.root]: installation.argocd.names.root };
}

function clusterOf({ argocd }: Installation, folder: Folder): ArgoSettings['destination'] {
  return folder === FOLDERS.argocd ? { server: IN_CLUSTER.server } : argocd.destination;
}

function applicationSpec(
  installation: Installation,
  folder: Folder,
  namespace: string,
  path = posix.join(installation.argocd.path, folder.name),
): object {
  const { repoURL, revision } = installation.argocd;
  const ignored = (folder.onDemand ? [] : kindsIn(folder)).flatMap((each) =>
    each.setOnce ? [{ group: groupOf(each) || undefined, kind: each.kind, jsonPointers: each.setOnce }] : [],
  );
  const syncOptions = [
    ...(ignored.length > 0 ? ['RespectIgnoreDifferences=true'] : []),
    // From Argo CD 3.4 on, this also protects objects that lack the annotation, such as Jobs of an older Paddock.
    ...(folder.leftToPruner ? ['Delete=false'] : []),
  ];
  return {
    project: installation.argocd.names.of(folder.name),
    source: { repoURL, targetRevision: revision, path },
    destination: { ...clusterOf(installation, folder), namespace },
    ignoreDifferences: ignored.length > 0 ? ignored : undefined,
    syncPolicy: {
      automated: { prune: true, selfHeal: true },
      syncOptions: syncOptions.length > 0 ? syncOptions : undefined,
      // A sync fails until its namespace exists or its quota has room. With a limit, it would then stay failed.
      retry: { limit: -1, refresh: true, backoff: { duration: '5s', factor: 2, maxDuration: '2m' } },
    },
  };
}

/** It finds its Applications by their folders, so that no file has to list them. */
function applicationSetSpec(installation: Installation, folder: Folder): object {
  const { argocd, keys } = installation;
  const ofRuns = folder.levels.includes('run');
  const namespace = `{{ ${ofRuns ? PARENT : LAST} }}`;
  const isHashed = `regexMatch "^${installation.namespacePrefix}${HASHED_END}" (${ofRuns ? PARENT : LAST})`;
  const path = posix.join(argocd.path, folder.name, ...folder.levels.map(() => '*'));
  const git = (finds: object): object => ({
    git: { repoURL: argocd.repoURL, revision: argocd.revision, ...finds, values: { folder: '{{ .path.path }}' } },
  });
  // The folders alone decide which Applications there are. A commit without the files, such as an earlier release's,
  // would otherwise delete them all.
  const generators = [git({ directories: [{ path }] }), git({ files: [{ path: `${path}/${PARAMS_FILE}` }] })];
  return {
    goTemplate: true,
    goTemplateOptions: ['missingkey=error'],
    generators: [{ merge: { mergeKeys: ['values'], generators } }],
    ...(folder.leftToPruner && WITHOUT_FINALIZER),
    template: {
      metadata: {
        name: nameTemplate(argocd.names, folder.name as SetFolder),
        labels: {
          ...managedLabels(keys),
          ...rootLabel(installation),
          [keys.caller]: namespace,
          [keys.callerName]: '{{ dig "caller" "" . }}',
          ...(ofRuns && { [keys.run]: `{{ ${LAST} }}` }),
        },
        annotations: MANIFEST_PATHS,
      },
      spec: {
        ...applicationSpec(installation, folder, namespace, '{{ .path.path }}'),
        project: `${argocd.names.of(folder.name)}{{ if not (${isHashed}) }}-${namespace}{{ end }}`,
      },
    },
  };
}

function nameTemplate(names: ArgoNames, folder: SetFolder): string {
  if (folder === 'runs') return `${names.start(folder)}{{ ${LAST} | trunc ${names.runIdLength} }}-${RUN_DIGEST}`;
  const hashed = `{{ ${LAST} | trunc -${NAMESPACE_DIGITS} }}`;
  const named = `{{ ${LAST} | trunc ${names.namespaceLength} }}-{{ ${LAST} | sha256sum | trunc ${OBJECT_DIGITS} }}`;
  return `${names.start(folder)}{{ if regexMatch "${HASHED_END}" ${LAST} }}${hashed}{{ else }}${named}{{ end }}`;
}

export interface NamedObject extends TypeMeta {
  readonly name: string;
}

/** `added` are the objects that the config or a program has put into the folder. `named` is a named caller's namespace. */
function projectSpec(
  installation: Installation,
  folder: Folder,
  added: readonly NamedObject[],
  named?: string,
): object {
  const { handoverNamespace } = installation.names;
  const homes = named === undefined ? namespacesOf(installation, folder) : [named];
  const awaitsGuard = named !== undefined;
  const namespaces = awaitsGuard ? [...homes, handoverNamespace] : homes;
  const own = [...(folder.onDemand ? [] : kindsIn(folder)), ...(awaitsGuard ? [CONFIG_MAPS] : [])];
  // Argo CD does not check a cluster-wide object against the destinations, so each kind is held to its names.
  const clusterWide = [
    ...own.filter(isClusterWide).map((kind) => entry(kind, kind === NAMESPACES ? homes[0] : `${installation.name}-*`)),
    ...(folder === FOLDERS.platform ? [entry(NAMESPACES, handoverNamespace)] : []),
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
