import { Construct } from 'constructs';
import { FOLDERS } from '../core/folders.js';
import type { Caller, Naming, Run } from '../config/model.js';
import type { SharedClaim } from '../config/shared.js';
import { volumeScopeLabel } from '../core/names.js';
import { keepTime } from './caller/namespace.js';
import { k8s } from './k8s.js';
import { metadata } from './metadata.js';
import { addObject } from './object.js';
import { quantities } from './values.js';

function claimSpec({ storageClass }: Caller, size: string): k8s.PersistentVolumeClaimSpec {
  return {
    accessModes: ['ReadWriteOnce'],
    storageClassName: storageClass,
    resources: { requests: quantities({ storage: size }) },
  };
}

/** A claim of `keep`. It stays when it leaves git, a task's until its keep time is over, a service's for good. */
export class KeptClaim extends Construct {
  constructor(
    scope: Construct,
    id: string,
    naming: Naming,
    caller: Caller,
    { claim, size, volumeScope, service }: SharedClaim,
  ) {
    super(scope, id);
    addObject(this, 'claim', k8s.KubePersistentVolumeClaim, {
      metadata: metadata(naming, {
        name: claim,
        namespace: caller.namespace,
        labels: {
          [naming.keys.volumeScope]: volumeScopeLabel(volumeScope),
          ...(service && { [naming.keys.service]: service }),
        },
        content: FOLDERS.shared.holds.keptClaim,
        annotations: { [naming.keys.keepFor]: keepTime(service ? 'forever' : caller.keepVolumes) },
      }),
      spec: claimSpec(caller, size),
    });
  }
}

/**
 * Carries /workspace between the tasks of a run. It is in the first wave with its first user: a claim that binds on
 * first use would keep an earlier wave waiting for ever.
 */
export class WorkspaceClaim extends Construct {
  constructor(scope: Construct, id: string, naming: Naming, run: Run, { name, size }: NonNullable<Run['ownClaim']>) {
    super(scope, id);
    addObject(this, 'claim', k8s.KubePersistentVolumeClaim, {
      metadata: metadata(naming, {
        name,
        namespace: run.caller.namespace,
        labels: { [naming.keys.run]: run.id },
        content: FOLDERS.runs.holds.workspace,
      }),
      spec: claimSpec(run.caller, size),
    });
  }
}
