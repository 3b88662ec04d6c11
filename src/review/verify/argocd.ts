// Argo CD's objects must bring these folders to the cluster, all of them and nothing else.
import { posix } from 'node:path';
import { ArgoNames } from '../../core/argocd-names.js';
import { ALL_FOLDERS, type Folder, FOLDERS } from '../../core/folders.js';
import { typeOf } from '../../core/kinds.js';
import { fieldsAt, textAt } from '../../core/fields.js';
import { type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import { inPart, type Output } from '../../manifests/output.js';
import { applicationFlaws, applicationSetFlaws } from './applications.js';
import type { Admitted } from './delivery.js';
import { type Breach, breachAt, breachesAt } from './findings.js';
import { callerPrefixIn, projectFlaws, typesIn } from './projects.js';
import type { Argo } from './scope.js';

/** What the root and the platform Application say, to which all other objects are held. */
export function argoOf(output: Output): Argo | undefined {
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
  };
}

export function admittedTypes(output: Output): Admitted {
  const argo = argoOf(output);
  return new Map(
    ALL_FOLDERS.map((folder) => [
      folder.name,
      typesIn(argo?.find(TYPES.project, folder), 'namespaceResourceWhitelist').map(typeOf),
    ]),
  );
}

export function verifyArgo(output: Output): Breach[] {
  const argo = argoOf(output);
  if (!argo) return [{ guarantee: 'delivery', witness: 'there is no root Application', place: output.folder }];

  const unchecked = new Set(inPart(output.common.manifests, 'bootstrap', 'argocd'));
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
    ...[...unchecked].map((manifest) =>
      breachAt('delivery', manifest, "it is none of Paddock's, and can bring anything to the cluster"),
    ),
  ];
}
