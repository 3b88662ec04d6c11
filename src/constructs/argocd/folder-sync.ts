import { ApiObject, Lazy } from 'cdk8s';
import { Construct } from 'constructs';
import { applicationSetSpec, applicationSpec, OWN_FOLDER_ONLY, rootLabel } from './applications.js';
import { type NamedObject, namespacesOf, projectSpec } from './projects.js';
import { type Content, type Folder, FOLDERS } from '../../core/folders.js';
import type { Installation } from '../../config/model.js';
import type { TextMap } from '../../core/text.js';
import { metadata } from '../metadata.js';

export interface FolderSyncProps {
  readonly installation: Installation;
  readonly folder: Folder;
  /** Asked when the project is rendered, since a program may add objects at any time before. */
  readonly added: (folder: Folder) => readonly NamedObject[];
}

/** What brings one folder of the output to the cluster: its AppProject, and its Application or ApplicationSet. */
export class FolderSync extends Construct {
  constructor(scope: Construct, id: string, { installation, folder, added }: FolderSyncProps) {
    super(scope, id);
    const { project, application, applicationSet } = FOLDERS.argocd.holds;
    const add = (content: Content, spec: unknown, annotations?: TextMap): void => {
      const { apiVersion, kind } = content.kind;
      new ApiObject(this, kind, {
        apiVersion,
        kind,
        metadata: metadata(installation, {
          name: installation.argocd.names.of(folder.name),
          namespace: installation.argocd.namespace,
          labels: rootLabel(installation),
          content,
          annotations,
        }),
        spec,
      });
    };

    add(project, Lazy.any({ produce: () => projectSpec(installation, folder, added(folder)) }));
    if (folder.levels.length > 0) add(applicationSet, applicationSetSpec(installation, folder));
    // It has no finalizer, so deleting it deletes nothing else.
    else
      add(application, applicationSpec(installation, folder, namespacesOf(installation, folder)[0]), OWN_FOLDER_ONLY);
  }
}
