import { Construct } from 'constructs';
import { type Content, FOLDERS } from '../../core/folders.js';
import type { Subject } from '../../config/model.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addObject } from '../object.js';
import { roleRef, subjects } from '../rbac.js';
import type { CallerProps } from './props.js';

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
