// The AppProject in which a caller's team deploys its own apps, from its own repositories into its one namespace.
import type { Apps, Installation } from '../config/model.js';
import { ifAny } from '../core/collections.js';

/** As `group/Kind`, with Argo CD's patterns. A list of allowed kinds would have to know every operator's. */
const FORBIDDEN = [
  // The network's fence.
  '*/*NetworkPolicy',
  '*/EgressFirewall',
  '*/SecurityGroupPolicy',
  '*antrea.io/*',
  '*cilium.io/*',
  '*cni.cncf.io/*',
  '*ovn.org/*',
  '*projectcalico.org/*',
  // They can lead a Service to another caller's pod.
  '/Endpoints',
  'discovery.k8s.io/EndpointSlice',
  // The quota.
  '/LimitRange',
  '/ResourceQuota',
  'kueue.x-k8s.io/*',
  // Rights.
  'authorization.openshift.io/*',
  'rbac.authorization.k8s.io/*',
  'argoproj.io/App*',
  // It holds a pod template that no admission policy reads.
  'apps/ControllerRevision',
];

/** Not `override`, `exec` or the editing of an Application's objects, which act with Argo CD's own rights. */
const ACTIONS = ['get', 'create', 'update', 'delete', 'sync'];

export function appsProjectSpec({ argocd }: Installation, namespace: string, { repos, groups }: Apps): object {
  const name = argocd.names.appsProject(namespace);
  const rule = (resource: string, action: string, applications = '*', effect = 'allow'): string =>
    `p, proj:${name}:team, ${resource}, ${action}, ${name}/${applications}, ${effect}`;
  const policies = [
    ...ACTIONS.map((action) => rule('applications', action)),
    rule('logs', 'get'),
    // The admission policies and the pruner know Paddock's Applications by their names.
    rule('applications', 'create', `${argocd.namePrefix}*`, 'deny'),
  ];
  return {
    description: "A caller's own apps",
    sourceRepos: repos,
    destinations: [{ ...argocd.destination, namespace }],
    namespaceResourceBlacklist: FORBIDDEN.map((entry) => entry.split('/')).map(([group, kind]) => ({ group, kind })),
    roles: ifAny(groups) && [{ name: 'team', groups, policies }],
  };
}
