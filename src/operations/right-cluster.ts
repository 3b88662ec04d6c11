// Clusters of one fleet have the same namespaces, so a wrong context looks much like the right one.
import { posix } from 'node:path';
import type { Installation } from '../config/model.js';
import type { ApiObject } from '../core/api-objects.js';
import type { Application } from '../core/argocd-objects.js';
import { FOLDERS } from '../core/folders.js';
import type { Kind } from '../core/kinds.js';
import type { Client } from '../kube/client.js';
import { isManaged, syncedBy } from '../kube/ownership.js';

/** This installation's objects of one of Argo CD's kinds, by name. */
export async function listOfInstallation<Shape extends ApiObject>(
  client: Client,
  { argocd: { namespace, names }, keys }: Installation,
  kind: Kind<Shape>,
): Promise<Map<string, Shape>> {
  const objects = await client.list(kind, { namespace, labelSelector: `${keys.root}=${names.root}` });
  return new Map(objects.map((each) => [each.metadata.name, each]));
}

/** Why the root Application is not that of this config, if there is a reason. */
export function rootMismatch(root: Application | undefined, { argocd }: Installation): string | undefined {
  const subject = `the Application ${argocd.names.root}`;
  if (!root) return `${subject} is not in the namespace ${argocd.namespace}`;
  const { repoURL, path } = root.spec?.source ?? {};
  if (repoURL !== argocd.repoURL) return `${subject} follows another repository than ${argocd.repoURL}`;
  const wanted = posix.join(argocd.path, FOLDERS.argocd.name);
  return path === wanted ? undefined : `${subject} follows ${path}, not ${wanted}`;
}

/** Why a caller's namespace is not this installation's, if there is a reason. */
export function namespaceMismatch({ metadata }: ApiObject, { name, keys, argocd }: Installation): string | undefined {
  const subject = `the namespace ${metadata.name}`;
  if (!isManaged(metadata, keys) || metadata.labels?.[keys.caller] !== metadata.name) {
    return `${subject} was not made by Paddock: it lacks the label ${keys.managed} or ${keys.caller}`;
  }
  const installation = metadata.labels?.[keys.installation] ?? name;
  if (installation !== name) return `${subject} belongs to the installation ${installation}, not ${name}`;
  const [owner, wanted] = [syncedBy(metadata), argocd.names.application('callers', metadata.name)];
  return owner === undefined || owner === wanted
    ? undefined
    : `${subject} belongs to the Application ${owner}, not ${wanted}`;
}
