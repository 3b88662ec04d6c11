// The objects that a user's code has put into an installation's charts.
import { ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import type { NamedObject } from '../constructs/argocd.js';
import { isClusterWide } from '../core/object-kinds.js';
import { type Folder, FOLDERS } from '../core/folders.js';
import type { Problem } from '../core/errors.js';
import { typeOf } from '../core/kinds.js';
import { filesOf, type FolderChart } from '../charts/folder-chart.js';
import { manifestOf } from '../charts/render.js';
import { isOwnObject } from '../constructs/object.js';

/** The same file on every file system, and none that makes Argo CD render the folder with Kustomize or Helm. */
const FILE_NAME = /^(?!(?:kustomization|chart)$)[a-z0-9][-\w.]{0,199}$/i;

function addedIn(chart: FolderChart): ApiObject[] {
  // Argo CD's objects are left out, since the projects among them are made from this answer.
  return chart.props.folder === FOLDERS.argocd
    ? []
    : [...filesOf(chart).values()].flat().filter((object) => !isOwnObject(object));
}

export function addedTo(charts: readonly FolderChart[], folder: Folder, namespace?: string): NamedObject[] {
  return charts
    .filter(({ props }) => props.folder === folder && props.namespace === (namespace ?? props.namespace))
    .flatMap(addedIn)
    .map(manifestOf)
    .map(({ apiVersion, kind, metadata }) => ({ apiVersion, kind, name: metadata.name }));
}

/** The objects that would not reach the cluster, or would reach another caller's part of it. */
export function misplacedObjects(paddock: Construct, charts: readonly FolderChart[]): Problem[] {
  const placed = new Set(charts.flatMap((chart) => [...filesOf(chart).values()].flat()));
  const outside = paddock.node.findAll().filter((each) => ApiObject.isApiObject(each) && !placed.has(each));
  return [
    ...outside.map(({ node }) => ({
      place: node.path,
      message: 'is in no Application; add it to the platform, a caller or a run',
    })),
    ...charts.flatMap(badFileNames),
    ...charts.flatMap((chart) =>
      addedIn(chart).flatMap((object) => {
        const message = wrongNamespace(object, chart);
        return message ? { place: object.node.path, message } : [];
      }),
    ),
  ];
}

function badFileNames(chart: FolderChart): Problem[] {
  const ids = [...filesOf(chart).keys()];
  const folded = ids.map((id) => id.toLowerCase());
  return ids
    .filter((id, index) => !FILE_NAME.test(id) || folded.indexOf(id.toLowerCase()) < index)
    .map((id) => ({
      place: `${chart.node.path}/${id}`,
      message: 'has an id that cannot name its file; choose another, of letters, digits and -',
    }));
}

function wrongNamespace(object: ApiObject, { props: { folder, namespace } }: FolderChart): string | undefined {
  const manifest = manifestOf(object);
  if (isClusterWide(manifest)) {
    if (folder === FOLDERS.platform) return undefined;
    return `is a ${typeOf(manifest)}, which has no namespace; add it to the platform`;
  }
  if (manifest.metadata.namespace === namespace) return undefined;
  if (manifest.metadata.namespace === undefined)
    return `is in a Chart of its own; use a Construct, or give that Chart the namespace ${namespace}`;
  return `names the namespace ${manifest.metadata.namespace}, and its Application has ${namespace}; leave it out`;
}
