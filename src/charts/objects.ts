import type { Construct } from 'constructs';
import { FOLDERS } from '../core/folders.js';
import type { Caller, Installation } from '../config/model.js';
import { addOwnObject, ownObjectsOf } from '../constructs/own-objects.js';
import { FolderChart, ofCaller } from './folder-chart.js';

/** One caller's own objects, and its queue. */
export class ObjectsChart extends FolderChart {
  constructor(scope: Construct, installation: Installation, caller: Caller) {
    super(scope, FOLDERS.objects.name, installation, ofCaller(FOLDERS.objects, caller));
    for (const object of ownObjectsOf(caller)) addOwnObject(this, installation, caller, object);
  }
}
