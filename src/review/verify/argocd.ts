// Argo CD's objects must bring these folders to the cluster, all of them and nothing else. Each is compared with the
// one form that is known to be safe. That form is written out here, so that a mistake in the generator shows.
import { posix } from 'node:path';
import { ArgoNames, IN_CLUSTER, type SetFolder } from '../../core/argocd-names.js';
import { groupBy, onceForEach, unique } from '../../core/collections.js';
import { at, canonical, fieldsAt, listAt, textAt, textsAt } from '../../core/fields.js';
import { ALL_FOLDERS, type Folder, folderNamed, FOLDERS } from '../../core/folders.js';
import { type TypeMeta, typeOf } from '../../core/kinds.js';
import { managedLabels } from '../../core/labels.js';
import { isHashedNamespace, NAMESPACE_DIGITS } from '../../core/names.js';
import { isClusterWide } from '../../core/object-kinds.js';
import { type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import { type CallerOutput, inPart, locate, type Output, type OutputNames } from '../../manifests/output.js';
import { OBJECT_NAME } from '../network/policy-schema.js';
import { type Breach, breachAt, breachesAt, differs, unknownFields } from './findings.js';
import { kindRefusal, outlivesGit } from './own-objects.js';
import { mayBeAdded, TYPES_OF_PART } from './placement.js';

const NAMESPACED = 'namespaceResourceWhitelist';
const CLUSTER_WIDE = 'clusterResourceWhitelist';
const ANY_DIGEST = '?'.repeat(NAMESPACE_DIGITS);

const WATCHED_PATHS = 'argocd.argoproj.io/manifest-generate-paths';
/** What the API server refuses to change, and the retries that a cancel takes away. All else must be healed. */
const IGNORABLE = [
  { group: 'batch', kind: 'Job', jsonPointers: ['/spec/template', '/spec/podFailurePolicy', '/spec/backoffLimit'] },
  { kind: 'PersistentVolumeClaim', jsonPointers: ['/spec'] },
].map(canonical);
const SYNC_OPTIONS = ['RespectIgnoreDifferences=true', 'Delete=false'];
const SET_FIELDS = [
  'generators',
  'goTemplate',
  'goTemplateOptions',
  'ignoreApplicationDifferences',
  'syncPolicy',
  'template',
];
/** Only for runs: a caller's Application needs its finalizer, which takes its access away when it leaves. */
const FINALIZERS = [{ jsonPointers: ['/metadata/finalizers'] }];
const LAST = '.path.basename';
const PARENT = '.path.path | dir | base';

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
function projectOf(argo: Argo | undefined, folder: Folder, namespace: string | undefined): Manifest | undefined {
  return isNamed(namespace, argo)
    ? argo?.project(argo.names.projectOfNamed(folder.name as SetFolder, namespace))
    : argo?.find(TYPES.project, folder);
}

const SET_FOLDERS = ALL_FOLDERS.filter(({ levels }) => levels.length > 0);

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

export function verifyArgo(output: Output): Breach[] {
  const argo = argoOf(output);
  if (!argo) return [{ guarantee: 'delivery', witness: 'there is no root Application', place: output.folder }];

  const unchecked = new Set<Manifest | undefined>(inPart(output.common.manifests, 'bootstrap', 'argocd'));
  for (const namespace of output.callers.keys())
    for (const name of ownProjectsOf(namespace, argo)) unchecked.delete(argo.project(name));
  const check = (type: string, folder: Folder, flawsOf: (manifest: Manifest) => string[]): Breach[] => {
    const manifest = argo.find(type, folder);
    if (!manifest) {
      const witness = `the ${type} ${argo.names.of(folder.name)} is missing`;
      return [{ guarantee: 'delivery', witness, place: output.folder }];
    }
    unchecked.delete(manifest);
    return breachesAt('delivery', manifest, flawsOf(manifest));
  };
  // Without its project, each object of such a folder is reported as not admitted.
  const isInUse = (folder: Folder): boolean =>
    !folder.onDemand || [TYPES.project, TYPES.applicationSet].some((type) => argo.find(type, folder));
  const breaches = ALL_FOLDERS.filter(isInUse).flatMap((folder) => [
    ...check(TYPES.project, folder, (project) => projectFlaws(project, folder, argo, output)),
    ...(folder.levels.length > 0
      ? check(TYPES.applicationSet, folder, ({ body }) => applicationSetFlaws(body, folder, argo, output.installation))
      : check(TYPES.application, folder, ({ body }) => applicationFlaws(body, folder, argo, output.installation))),
  ]);
  return [
    ...breaches,
    ...[...unchecked]
      .filter((each) => each !== undefined)
      .map((manifest) =>
        breachAt('delivery', manifest, "it is not one of Paddock's, and can bring anything to the cluster"),
      ),
  ];
}

/** A named namespace has projects of its own, and may exist before its caller does. */
export function verifyNamed({ namespace, files, guardWaits = [] }: CallerOutput, argo: Argo, output: Output): Breach[] {
  if (!isNamed(namespace, argo))
    return guardWaits.map((each) =>
      breachAt('delivery', each, 'its project does not admit it, so Argo CD syncs nothing of the folder'),
    );
  const waiting = new Set(guardWaits.map(({ file }) => posix.dirname(file.path)));
  const hasty = unique(files.map(({ path }) => posix.dirname(path))).filter((folder) => !waiting.has(folder));
  const { names } = output.installation;
  const breach = (witness: string): Breach[] => [
    { guarantee: 'delivery', witness, place: posix.join(output.folder, 'callers', namespace) },
  ];
  const isReserved =
    /^(?:default|kube-.*)$/.test(namespace) ||
    [argo.namespace, names.systemNamespace, names.handoverNamespace].includes(namespace);
  return [
    ...(isReserved ? breach(`the namespace ${namespace} is Kubernetes', Argo CD's or Paddock's own`) : []),
    ...hasty.flatMap((folder) =>
      breach(`${folder} does not wait for the handover's guard, so its sync can take a live namespace over`),
    ),
    ...SET_FOLDERS.flatMap((folder) => {
      const project = projectOf(argo, folder, namespace);
      if (project) {
        const outlives = outlivesGit(project)
          ? []
          : ["it goes when its caller leaves git, and the caller's Applications then cannot be deleted"];
        return breachesAt('delivery', project, [
          ...projectFlaws(project, folder, argo, output, namespace),
          ...outlives,
        ]);
      }
      const isNeeded = !folder.onDemand || files.some(({ path }) => locate(path)?.part === folder.name);
      return isNeeded ? breach(`its project for ${folder.name} is missing`) : [];
    }),
  ];
}

function applicationFlaws(body: unknown, folder: Folder, argo: Argo, { names }: OutputNames): string[] {
  const destination =
    folder.name === 'argocd'
      ? { server: IN_CLUSTER.server, namespace: argo.namespace }
      : { ...argo.cluster, namespace: names.systemNamespace };
  return [
    ...differs(WATCHED_PATHS, textAt(body, 'metadata', 'annotations', WATCHED_PATHS), '.'),
    ...specFlaws(at(body, 'spec'), folder, argo, posix.join(argo.path, folder.name), destination),
  ];
}

function applicationSetFlaws(body: unknown, folder: Folder, argo: Argo, { keys }: OutputNames): string[] {
  const spec = at(body, 'spec');
  const ofRuns = folder.name === 'runs';
  const namespace = `{{ ${ofRuns ? PARENT : LAST} }}`;
  const path = posix.join(argo.path, folder.name, ofRuns ? '*/*' : '*');
  const generators = [{ directories: [{ path }] }, { files: [{ path: `${path}/application.params` }] }].map(
    (finds) => ({
      git: { repoURL: argo.repoURL, revision: argo.targetRevision, values: { folder: '{{ .path.path }}' }, ...finds },
    }),
  );
  const ofNamed = `{{ if not (regexMatch "^${argo.callerPrefix}[0-9a-f]{16}$" (${ofRuns ? PARENT : LAST})) }}-${namespace}{{ end }}`;
  const labels = {
    ...managedLabels(keys),
    [keys.root]: argo.names.root,
    [keys.caller]: namespace,
    [keys.callerName]: '{{ dig "caller" "" . }}',
    ...(ofRuns && { [keys.run]: `{{ ${LAST} }}` }),
  };
  const metadata = at(spec, 'template', 'metadata');
  return [
    ...unknownFields(spec, 'spec.', SET_FIELDS),
    ...differs(
      'ignoreApplicationDifferences',
      at(spec, 'ignoreApplicationDifferences'),
      ofRuns ? FINALIZERS : undefined,
    ),
    ...unknownFields(at(spec, 'template'), 'template.', ['metadata', 'spec']),
    ...unknownFields(metadata, 'template.metadata.', ['name', 'labels', 'annotations']),
    ...differs('generators', at(spec, 'generators'), [{ merge: { mergeKeys: ['values'], generators } }]),
    ...differs('goTemplate', at(spec, 'goTemplate'), true),
    ...differs('goTemplateOptions', at(spec, 'goTemplateOptions'), ['missingkey=error']),
    ...differs('syncPolicy', at(spec, 'syncPolicy'), ofRuns ? { preserveResourcesOnDeletion: true } : undefined),
    ...differs('template.metadata.name', at(metadata, 'name'), nameTemplate(folder, argo)),
    ...differs('template.metadata.labels', at(metadata, 'labels'), labels),
    ...differs('template.metadata.annotations', at(metadata, 'annotations'), { [WATCHED_PATHS]: '.' }),
    ...specFlaws(
      at(spec, 'template', 'spec'),
      folder,
      argo,
      '{{ .path.path }}',
      { ...argo.cluster, namespace },
      ofNamed,
    ),
  ];
}

/** Where two folders get one name, only one of them is applied. */
function nameTemplate({ name }: Folder, { names }: Argo): string {
  if (name !== 'runs') {
    const named = `{{ ${LAST} | trunc ${names.namespaceLength} }}-{{ ${LAST} | sha256sum | trunc 10 }}`;
    return `${names.start(name as SetFolder)}{{ if regexMatch "[0-9a-f]{16}$" ${LAST} }}{{ ${LAST} | trunc -16 }}{{ else }}${named}{{ end }}`;
  }
  const digest = `{{ printf "%s\\x00%s" (${PARENT}) ${LAST} | sha256sum | trunc 16 }}`;
  return `${names.start('runs')}{{ ${LAST} | trunc ${names.runIdLength} }}-${digest}`;
}

function specFlaws(
  spec: unknown,
  folder: Folder,
  argo: Argo,
  path: string,
  destination: object,
  ofNamed = '',
): string[] {
  const { repoURL, targetRevision } = argo;
  const policy = at(spec, 'syncPolicy');
  return [
    ...unknownFields(spec, 'spec.', ['project', 'source', 'destination', 'ignoreDifferences', 'syncPolicy']),
    ...unknownFields(policy, 'syncPolicy.', ['automated', 'retry', 'syncOptions']),
    ...differs('project', at(spec, 'project'), argo.names.of(folder.name) + ofNamed),
    ...differs('source', at(spec, 'source'), { repoURL, targetRevision, path }),
    ...differs('the destination', at(spec, 'destination'), destination),
    ...differs('syncPolicy.automated', at(policy, 'automated'), { prune: true, selfHeal: true }),
    // Once its retries are spent, a sync that failed half-way is not tried again.
    ...differs('syncPolicy.retry.limit', at(policy, 'retry', 'limit'), -1),
    ...textsAt(policy, 'syncOptions')
      .filter((option) => !SYNC_OPTIONS.includes(option))
      .map((option) => `${option} changes whether or how Argo CD applies its objects`),
    ...listAt(spec, 'ignoreDifferences')
      .map(canonical)
      .filter((entry) => !IGNORABLE.includes(entry))
      .map((entry) => `it ignores the differences ${entry}, so Argo CD does not undo such edits on the cluster`),
  ];
}

function typesIn(project: Manifest | undefined, list: string): TypeMeta[] {
  return listAt(project?.body, 'spec', list).map(typeNamedBy);
}

function typeNamedBy(entry: unknown): TypeMeta {
  return { apiVersion: `${textAt(entry, 'group') ?? ''}/v1`, kind: textAt(entry, 'kind') ?? '' };
}

/** Undefined unless the project's first destination is a prefix and a digest. */
function callerPrefixIn(project: Manifest | undefined): string | undefined {
  const [destination] = listAt(project?.body, 'spec', 'destinations');
  const [, prefix, rest] = /^([-a-z0-9]*)(.*)$/s.exec(textAt(destination, 'namespace') ?? '') ?? [];
  return rest === ANY_DIGEST ? prefix : undefined;
}

/** A project must admit all of its folder's kinds, or the fence is never applied, and no kind that could open it. */
function projectFlaws(project: Manifest, folder: Folder, argo: Argo, output: Output, named?: string): string[] {
  const spec = at(project.body, 'spec');
  const { handoverNamespace } = output.installation.names;
  const awaitsGuard = named !== undefined;
  const home = named ?? homeOf(folder, argo, output);
  const namespaces = [home, ...(awaitsGuard ? [handoverNamespace] : [])];
  return [
    ...unknownFields(spec, 'spec.', ['description', 'destinations', 'sourceRepos', NAMESPACED, CLUSTER_WIDE]),
    ...differs('sourceRepos', at(spec, 'sourceRepos'), [argo.repoURL]),
    ...differs('the list of destinations', at(spec, 'destinations'), destinationsOf(folder, argo, namespaces)),
    ...kindFlaws(project, folder, awaitsGuard ? [TYPES.configMap] : []),
    ...listAt(spec, NAMESPACED).flatMap((entry) => unknownFields(entry, `${NAMESPACED}[].`, ['group', 'kind'])),
    ...listAt(spec, CLUSTER_WIDE).flatMap((entry) => {
      const type = typeOf(typeNamedBy(entry));
      if (mayBeAdded(typeNamedBy(entry), folder.name))
        return OBJECT_NAME.test(textAt(entry, 'name') ?? '') ? [] : [`it permits a ${type} without naming exactly one`];
      if (type === TYPES.namespace && folder.name === 'platform' && at(entry, 'name') === handoverNamespace) return [];
      const names = type === TYPES.namespace ? home : `${output.installation.name}-*`;
      return differs(`the name of a ${type}`, at(entry, 'name'), names);
    }),
    ...(folder.name === 'platform' ? [home, handoverNamespace] : folder.name === 'callers' ? [home] : [])
      .filter(
        (name) =>
          !listAt(spec, CLUSTER_WIDE).some(
            (entry) => at(entry, 'kind') === TYPES.namespace && at(entry, 'name') === name,
          ),
      )
      .map((name) => `it does not permit the Namespace ${name}`),
    ...(folder.name === 'callers' && named === undefined ? folderFlaws(argo, output) : []),
  ];
}

function homeOf({ name }: Folder, { callerPrefix = '<prefix>' }: Argo, { installation }: Output): string {
  return name === 'platform' ? installation.names.systemNamespace : callerPrefix + ANY_DIGEST;
}

function destinationsOf(folder: Folder, argo: Argo, namespaces: readonly string[]): object[] {
  if (folder.name === 'argocd') return [{ server: IN_CLUSTER.server, namespace: argo.namespace }];
  const isOwnCluster = argo.cluster.server === IN_CLUSTER.server || argo.cluster.name === IN_CLUSTER.name;
  // The pruner's right to read Argo CD's objects is a Role in Argo CD's namespace.
  const more = folder.name === 'platform' && isOwnCluster ? [argo.namespace] : [];
  return [...namespaces, ...more].map((namespace) => ({ ...argo.cluster, namespace }));
}

function kindFlaws(project: Manifest, { name: part }: Folder, more: readonly string[]): string[] {
  const [namespaced, clusterWide] = [typesIn(project, NAMESPACED), typesIn(project, CLUSTER_WIDE)];
  if (namespaced.length === 0) return ['it has no list of kinds, and so permits all'];
  const own = [...TYPES_OF_PART[part], ...more];
  const inForce = [...namespaced.filter((type) => !isClusterWide(type)), ...clusterWide.filter(isClusterWide)].map(
    typeOf,
  );
  const mayJoin = (type: TypeMeta): boolean => (part === 'objects' ? !kindRefusal(type) : mayBeAdded(type, part));
  return [
    ...[
      ...namespaced.filter((type) => !mayJoin(type)),
      ...clusterWide.filter((type) => !isClusterWide(type) || !mayJoin(type)),
    ]
      .map(typeOf)
      .filter((type) => !own.includes(type))
      .map((type) => `it permits ${type}, which does not belong in ${part}`),
    ...own
      .filter((type) => !inForce.includes(type))
      .map((type) => `it does not permit ${type}, so Argo CD syncs no folder that holds one`),
  ];
}

function folderFlaws({ names }: Argo, { callers }: Output): string[] {
  return [...groupBy(callers.keys(), (namespace) => names.application('callers', namespace))]
    .filter(([, namespaces]) => namespaces.length > 1)
    .map(([name, namespaces]) => `the folders ${namespaces.join(' and ')} both give the Application ${name}`);
}
