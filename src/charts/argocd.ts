import type { Construct } from 'constructs';
import { CallerProjects, FolderSync, type FolderSyncProps } from '../constructs/argocd.js';
import { ownObjectsOf } from '../constructs/own-objects.js';
import { isHashedNamespace } from '../core/names.js';
import { ALL_FOLDERS, BOOTSTRAP_FILE, FOLDERS } from '../core/folders.js';
import type { Caller, Installation } from '../config/model.js';
import { FolderChart } from './folder-chart.js';

type Added = FolderSyncProps['added'];

const folder = FOLDERS.argocd;

/** The file that is applied once by hand: the root Application and its project. */
export class BootstrapChart extends FolderChart {
  constructor(scope: Construct, installation: Installation, added: Added) {
    const { namespace } = installation.argocd;
    super(scope, 'bootstrap', installation, { folder, path: '', namespace, owner: 'Argo CD' });
    new FolderSync(this, BOOTSTRAP_FILE.replace('.yaml', ''), { installation, folder, added });
  }
}

/** What the root Application syncs: for each other folder of the output, a project and what makes its Applications. */
export class ArgoChart extends FolderChart {
  constructor(scope: Construct, installation: Installation, added: Added, callers: readonly Caller[]) {
    const ownObjects = new Map(callers.map((caller) => [caller.namespace, ownObjectsOf(caller)]));
    const allOwn = [...ownObjects.values()].flat();
    const held: Added = (each, of) =>
      each.onDemand ? (of === undefined ? allOwn : (ownObjects.get(of) ?? [])) : added(each, of);
    const { namespace } = installation.argocd;
    super(scope, folder.name, installation, { folder, path: folder.name, namespace, owner: 'Argo CD' });
    for (const each of ALL_FOLDERS) {
      if (each === folder || (each.onDemand && allOwn.length === 0)) continue;
      new FolderSync(this, each.name, { installation, folder: each, added: held });
    }
    for (const caller of callers) {
      if (caller.apps || !isHashedNamespace(installation.namespacePrefix, caller.namespace))
        new CallerProjects(this, `caller-${caller.namespace}`, installation, caller, held);
    }
  }
}
