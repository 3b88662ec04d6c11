// The Application of a folder, or the ApplicationSet that makes one of each subfolder.
import { posix } from 'node:path';
import { type Folder, FOLDERS, kindsIn } from '../../core/folders.js';
import { groupOf } from '../../core/kinds.js';
import type { ArgoSettings, Installation } from '../../config/model.js';
import { managedLabels } from '../../core/labels.js';
import { NAMESPACE_DIGITS } from '../../core/names.js';
import type { TextMap } from '../../core/text.js';
import { APPLICATION_DIGITS, IN_CLUSTER, type ArgoNames, type SetFolder } from '../../core/argocd-names.js';

/** A commit that touches no file of an Application starts no new sync of it. */
export const OWN_FOLDER_ONLY: TextMap = { 'argocd.argoproj.io/manifest-generate-paths': '.' };

const WITHOUT_FINALIZER = {
  syncPolicy: { preserveResourcesOnDeletion: true },
  // A cascading deletion adds a finalizer, which the ApplicationSet controller would remove. That completes the
  // deletion, but Argo CD 3.4 then writes the Application back into its cache, and never creates it again.
  ignoreApplicationDifferences: [{ jsonPointers: ['/metadata/finalizers'] }],
};

// Go templates over a folder's path. They must give the names that ArgoNames gives.
const LAST = '.path.basename';
const PARENT = '.path.path | dir | base';
const NAMESPACE_DIGEST = `{{ ${LAST} | trunc -${NAMESPACE_DIGITS} }}`;
const RUN_DIGEST = `{{ printf "%s\\x00%s" (${PARENT}) ${LAST} | sha256sum | trunc ${APPLICATION_DIGITS} }}`;

export function rootLabel(installation: Installation): TextMap {
  return { [installation.keys.root]: installation.argocd.names.root };
}

export function clusterOf({ argocd }: Installation, folder: Folder): ArgoSettings['destination'] {
  return folder === FOLDERS.argocd ? { server: IN_CLUSTER.server } : argocd.destination;
}

export function applicationSpec(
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
export function applicationSetSpec(installation: Installation, folder: Folder): object {
  const { argocd, keys } = installation;
  const ofRuns = folder.levels.includes('run');
  const namespace = `{{ ${ofRuns ? PARENT : LAST} }}`;
  const directories = [{ path: posix.join(argocd.path, folder.name, ...folder.levels.map(() => '*')) }];
  return {
    goTemplate: true,
    goTemplateOptions: ['missingkey=error'],
    generators: [{ git: { repoURL: argocd.repoURL, revision: argocd.revision, directories } }],
    ...(folder.leftToPruner && WITHOUT_FINALIZER),
    template: {
      metadata: {
        name: nameTemplate(argocd.names, folder.name as SetFolder),
        labels: {
          ...managedLabels(keys),
          ...rootLabel(installation),
          [keys.caller]: namespace,
          ...(ofRuns && { [keys.run]: `{{ ${LAST} }}` }),
        },
        annotations: OWN_FOLDER_ONLY,
      },
      spec: applicationSpec(installation, folder, namespace, '{{ .path.path }}'),
    },
  };
}

function nameTemplate(names: ArgoNames, folder: SetFolder): string {
  const rest = folder === 'runs' ? `{{ ${LAST} | trunc ${names.runIdLength} }}-${RUN_DIGEST}` : NAMESPACE_DIGEST;
  return names.start(folder) + rest;
}
