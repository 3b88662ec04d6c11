// The AppProjects must admit each folder's own kinds, in its own namespaces, and nothing else.
import { posix } from 'node:path';
import { IN_CLUSTER } from '../../core/argocd-names.js';
import { groupBy, unique } from '../../core/collections.js';
import { at, listAt, textAt } from '../../core/fields.js';
import type { Folder } from '../../core/folders.js';
import { type TypeMeta, typeOf } from '../../core/kinds.js';
import { isClusterWide } from '../../core/object-kinds.js';
import { type Manifest, TYPES } from '../../manifests/manifest.js';
import { type CallerOutput, locate, type Output } from '../../manifests/output.js';
import { OBJECT_NAME } from '../network/policy-schema.js';
import {
  ANY_DIGEST,
  type Argo,
  CLUSTER_WIDE,
  isNamed,
  NAMESPACED,
  projectOf,
  SET_FOLDERS,
  typeNamedBy,
  typesIn,
} from './argo-settings.js';
import { type Breach, breachAt, breachesAt, differs, unknownFields } from './findings.js';
import { kindRefusal, outlivesGit } from './own-objects.js';
import { mayBeAdded, TYPES_OF_PART } from './placement.js';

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

/** A project must admit all of its folder's kinds, or the fence is never applied, and no kind that could open it. */
export function projectFlaws(project: Manifest, folder: Folder, argo: Argo, output: Output, named?: string): string[] {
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
