// Applications sync in no order, so a named caller's could come before the policy that guards a live namespace. Only a
// missing namespace can hold a sync back. So the platform makes one after the policy, and each sync of such a caller
// begins with a ConfigMap in it. That is a hook, which Argo CD deletes again at once.
import { Construct } from 'constructs';
import type { Caller, Installation, Naming } from '../config/model.js';
import { handoverObjects } from '../core/admission/policies.js';
import { POD_SECURITY } from '../core/labels.js';
import { isHashedNamespace } from '../core/names.js';
import { PASSING_HOOK, SYNC_WAVE } from '../core/sync-options.js';
import { k8s } from './k8s.js';
import { metadata } from './metadata.js';
import { addObject } from './object.js';
import { addAdmissionObjects } from './platform/admission.js';

export class HandoverGuard extends Construct {
  constructor(scope: Construct, id: string, installation: Installation) {
    super(scope, id);
    addAdmissionObjects(
      this,
      installation,
      handoverObjects({ ...installation, argoNames: installation.argocd.names }),
      { [SYNC_WAVE]: '-1' },
    );
    addObject(this, 'namespace', k8s.KubeNamespace, {
      metadata: metadata(installation, {
        name: installation.names.handoverNamespace,
        labels: { [POD_SECURITY]: 'restricted' },
      }),
    });
  }
}

/** The id of its construct, and so the name of its file. */
export const GUARD_WAIT = 'wait-for-handover-guard';

/** Adds nothing where the namespace is hashed. `application` is the name of the folder's Application. */
export function waitForGuard(chart: Construct, naming: Naming, { namespace }: Caller, application: string): void {
  if (isHashedNamespace(naming.namespacePrefix, namespace)) return;
  addObject(chart, GUARD_WAIT, k8s.KubeConfigMap, {
    metadata: metadata(naming, {
      name: application,
      namespace: naming.names.handoverNamespace,
      annotations: PASSING_HOOK,
    }),
  });
}
