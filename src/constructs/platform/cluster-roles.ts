import { Construct } from 'constructs';
import type { Naming } from '../../config/model.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addObject } from '../object.js';

const READ = ['get', 'list', 'watch'];
const WRITE = [...READ, 'create', 'update', 'patch', 'delete', 'deletecollection'];

const VIEW: k8s.PolicyRule[] = [
  {
    apiGroups: [''],
    resources: ['events', 'limitranges', 'persistentvolumeclaims', 'pods', 'resourcequotas', 'services'],
    verbs: READ,
  },
  // Through a RoleBinding, `namespaces` is that one namespace.
  { apiGroups: [''], resources: ['namespaces', 'pods/log'], verbs: ['get'] },
  { apiGroups: ['apps'], resources: ['deployments'], verbs: READ },
  { apiGroups: ['batch'], resources: ['cronjobs', 'jobs'], verbs: READ },
  { apiGroups: ['events.k8s.io'], resources: ['events'], verbs: READ },
  { apiGroups: ['kueue.x-k8s.io'], resources: ['localqueues', 'workloads'], verbs: READ },
  { apiGroups: ['networking.k8s.io'], resources: ['networkpolicies'], verbs: READ },
];

// kubectl opens an exec with GET over WebSocket, and with POST over SPDY.
const DEBUG: k8s.PolicyRule[] = [...VIEW, { apiGroups: [''], resources: ['pods/exec'], verbs: ['get', 'create'] }];

const RUNS: k8s.PolicyRule[] = [
  { apiGroups: [''], resources: ['configmaps', 'persistentvolumeclaims', 'pods', 'secrets', 'services'], verbs: WRITE },
  { apiGroups: [''], resources: ['events', 'limitranges', 'resourcequotas'], verbs: READ },
  { apiGroups: [''], resources: ['namespaces', 'pods/log'], verbs: ['get'] },
  { apiGroups: [''], resources: ['pods/attach', 'pods/exec', 'pods/portforward'], verbs: ['get', 'create'] },
  { apiGroups: ['apps'], resources: ['deployments'], verbs: WRITE },
  { apiGroups: ['batch'], resources: ['jobs'], verbs: WRITE },
  { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: WRITE },
  // A server writes the policies of its own limited pods. RBAC cannot leave out the fence's; admission does.
  { apiGroups: ['networking.k8s.io'], resources: ['networkpolicies'], verbs: WRITE },
];

function clusterRole(scope: Construct, naming: Naming, name: string, rules: k8s.PolicyRule[]): void {
  addObject(scope, name, k8s.KubeClusterRole, { metadata: metadata(naming, { name }), rules });
}

/** The ClusterRoles behind `view` and `debug`. They grant nothing until a caller's namespace binds them. */
export class AccessRoles extends Construct {
  constructor(scope: Construct, id: string, naming: Naming) {
    super(scope, id);
    clusterRole(this, naming, naming.names.viewRole, VIEW);
    clusterRole(this, naming, naming.names.debugRole, DEBUG);
  }
}

/** The ClusterRole of a `server` that names no `runRole`. */
export class RunRole extends Construct {
  constructor(scope: Construct, id: string, naming: Naming) {
    super(scope, id);
    clusterRole(this, naming, naming.names.runs, RUNS);
  }
}
