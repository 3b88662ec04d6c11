// Applications sync in no order, so a named caller's could come before the policy that guards a live namespace. Only a
// missing namespace can hold a sync back. So the platform makes one after the policy, and each such caller's sync begins
// with a ConfigMap in it.
import { Construct } from 'constructs';
import type { Caller, Installation, Naming } from '../config/model.js';
import { handoverObjects } from '../core/admission/policies.js';
import { POD_SECURITY } from '../core/labels.js';
import { SYNC_WAVE } from '../core/sync-options.js';
import { k8s } from './k8s.js';
import { metadata } from './metadata.js';
import { addObject } from './object.js';
import { addAdmissionObjects } from './platform/admission.js';

const FIRST = { [SYNC_WAVE]: '-1' };

export class HandoverGuard extends Construct {
  constructor(scope: Construct, id: string, installation: Installation) {
    super(scope, id);
    addAdmissionObjects(
      this,
      installation,
      handoverObjects({ ...installation, argoNames: installation.argocd.names }),
      FIRST,
    );
    addObject(this, 'namespace', k8s.KubeNamespace, {
      metadata: metadata(installation, {
        name: installation.names.handoverNamespace,
        labels: { [POD_SECURITY]: 'restricted' },
      }),
    });
  }
}

export class AfterHandoverGuard extends Construct {
  constructor(scope: Construct, id: string, naming: Naming, { namespace: name }: Caller) {
    super(scope, id);
    addObject(this, 'mark', k8s.KubeConfigMap, {
      metadata: metadata(naming, { name, namespace: naming.names.handoverNamespace, annotations: FIRST }),
    });
  }
}
