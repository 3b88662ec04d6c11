import { Construct } from 'constructs';
import type { Subject } from '../../config/model.js';
import { type Content, FOLDERS } from '../../core/folders.js';
import type { TextMap } from '../../core/text.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addObject } from '../object.js';
import { roleRef, subjects } from '../values.js';
import type { CallerProps } from './namespace.js';

/** The RoleBindings: the pruner's, the server's, and those of `access`. */
export class Bindings extends Construct {
  constructor(scope: Construct, id: string, { naming, caller }: CallerProps) {
    super(scope, id);
    const { names } = naming;
    const { access, prunerAccess } = FOLDERS.callers.holds;
    const bind = (name: string, role: string, subject: Subject, content: Content): void => {
      addObject(this, name, k8s.KubeRoleBinding, {
        metadata: metadata(naming, { name, namespace: caller.namespace, content }),
        roleRef: roleRef('ClusterRole', role),
        subjects: subjects(subject),
      });
    };

    const pruner: Subject = { kind: 'ServiceAccount', name: names.pruner, namespace: names.systemNamespace };
    bind(names.pruner, names.pruner, pruner, prunerAccess);

    if (caller.server) {
      bind(names.prunerSecrets, names.prunerSecrets, pruner, prunerAccess);
      bind(names.runs, caller.runRole ?? names.runs, caller.server, access);
    }

    for (const { name, role, subject } of caller.access) {
      const clusterRole = role === 'view' ? names.viewRole : role === 'debug' ? names.debugRole : role;
      bind(names.accessBinding(name, role), clusterRole, subject, access);
    }
  }
}

/** The ServiceAccounts that pods run as. None has a right in the cluster, or a mounted token. */
export class Accounts extends Construct {
  constructor(scope: Construct, id: string, { naming, caller }: CallerProps) {
    super(scope, id);
    const account = (name: string, annotations: TextMap): void => {
      addObject(this, name, k8s.KubeServiceAccount, {
        metadata: metadata(naming, {
          name,
          namespace: caller.namespace,
          content: FOLDERS.callers.holds.account,
          annotations,
        }),
        automountServiceAccountToken: false,
      });
    };

    account(naming.names.taskAccount, {});
    for (const { name, annotations } of caller.accounts) account(naming.names.account(name), annotations);
  }
}
