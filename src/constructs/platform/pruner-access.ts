import { Construct } from 'constructs';
import { prunerRights } from '../../core/pruner-settings.js';
import type { Installation } from '../../config/model.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addObject } from '../object.js';
import { roleRef, subjects } from '../values.js';

/** The pruner's account and its rights. */
export class PrunerAccess extends Construct {
  constructor(scope: Construct, id: string, installation: Installation) {
    super(scope, id);
    const { names, argocd } = installation;
    const rights = prunerRights(installation);
    const account = { name: names.pruner, namespace: names.systemNamespace };
    const toPruner = subjects({ kind: 'ServiceAccount', ...account });

    const grantIn = (namespace: string, rules: k8s.PolicyRule[]): void => {
      const named = metadata(installation, { name: names.pruner, namespace });
      addObject(this, `role-${namespace}`, k8s.KubeRole, { metadata: named, rules });
      addObject(this, `binding-${namespace}`, k8s.KubeRoleBinding, {
        metadata: named,
        roleRef: roleRef('Role', names.pruner),
        subjects: toPruner,
      });
    };

    addObject(this, 'account', k8s.KubeServiceAccount, {
      metadata: metadata(installation, account),
      automountServiceAccountToken: false,
    });

    // It grants nothing by itself: each caller's namespace binds it.
    addObject(this, 'in-callers', k8s.KubeClusterRole, {
      metadata: metadata(installation, { name: names.pruner }),
      rules: rights.callerNamespace,
    });

    // Only the namespaces of callers with a server bind this one.
    addObject(this, 'secrets', k8s.KubeClusterRole, {
      metadata: metadata(installation, { name: names.prunerSecrets }),
      rules: rights.serverNamespace,
    });

    const namespaces = metadata(installation, { name: names.prunerNamespaces });
    addObject(this, 'namespaces', k8s.KubeClusterRole, { metadata: namespaces, rules: rights.cluster });
    addObject(this, 'namespaces-binding', k8s.KubeClusterRoleBinding, {
      metadata: namespaces,
      roleRef: roleRef('ClusterRole', names.prunerNamespaces),
      subjects: toPruner,
    });

    grantIn(names.systemNamespace, rights.systemNamespace);
    if (argocd.inCluster) grantIn(argocd.namespace, rights.argocdNamespace);
  }
}
