import { Construct } from 'constructs';
import { FOLDERS } from '../../core/folders.js';
import { platformRunSettings } from '../../core/run-settings.js';
import type { Installation } from '../../config/model.js';
import { POD_SECURITY } from '../../core/labels.js';
import { thisRelease } from '../../core/scripts.js';
import { toYaml } from '../../output/yaml.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addObject } from '../object.js';

/** Where the pruner and the canary run. */
export class SystemNamespace extends Construct {
  constructor(scope: Construct, id: string, installation: Installation) {
    super(scope, id);
    addObject(this, 'namespace', k8s.KubeNamespace, {
      metadata: metadata(installation, {
        name: installation.names.systemNamespace,
        labels: { [POD_SECURITY]: 'restricted' },
        content: FOLDERS.platform.holds.namespace,
        annotations: {
          [installation.keys.release]: thisRelease(),
          [installation.keys.runSettings]: toYaml(platformRunSettings(installation)),
        },
      }),
    });
  }
}
