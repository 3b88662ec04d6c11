import type { Construct } from 'constructs';
import { FOLDERS } from '../catalog/folders.js';
import type { Caller, Installation } from '../config/model.js';
import { addOwnObject, ownObjectsOf } from '../constructs/own-objects.js';
import { FolderChart } from './folder-chart.js';

/** One caller's own objects, and its queue. */
export class ObjectsChart extends FolderChart {
  constructor(scope: Construct, installation: Installation, caller: Caller) {
    const { namespace } = caller;
    const folder = FOLDERS.objects;
    super(scope, folder.name, installation, {
      folder,
      path: `${folder.name}/${namespace}`,
      namespace,
      owner: `caller ${caller.name}`,
      origin: caller.file,
    });
    for (const object of ownObjectsOf(caller)) addOwnObject(this, installation, caller, object);
  }
}
