// The project of a caller's `apps` must reach only that caller's namespace, and nothing of its fence.
// Its form is written out here, so that a mistake in the generator shows.
import { at, listAt, textAt } from '../../core/fields.js';
import { ceilingsOf } from '../fence/recorded.js';
import type { Argo } from './argo-settings.js';
import { breachesAt, differs, type Finding, unknownFields } from './findings.js';
import type { Scope } from './scope.js';

const FORBIDDEN =
  '*/*NetworkPolicy */EgressFirewall */SecurityGroupPolicy *antrea.io/* *cilium.io/* *cni.cncf.io/* *ovn.org/* *projectcalico.org/* /Endpoints discovery.k8s.io/EndpointSlice /LimitRange /ResourceQuota kueue.x-k8s.io/* authorization.openshift.io/* rbac.authorization.k8s.io/* argoproj.io/App* apps/ControllerRevision'.split(
    ' ',
  );
const FIELDS = ['description', 'sourceRepos', 'destinations', 'namespaceResourceBlacklist', 'roles'];

export function verifyApps({ caller, installation, platform, folder }: Scope, argo: Argo): Finding[] {
  const { namespace, namespaceObject } = caller;
  const apps = namespaceObject && ceilingsOf(namespaceObject, installation.keys)?.apps;
  const name = argo.names.appsProject(namespace);
  const project = argo.project(name);
  if (!project)
    return apps ? [{ guarantee: 'delivery', witness: `the AppProject ${name} is missing`, place: folder }] : [];
  if (!apps) return breachesAt('rights', project, ['no setting names it, and it can bring anything to the cluster']);

  const spec = at(project.body, 'spec');
  const forbidden = listAt(spec, 'namespaceResourceBlacklist').map(
    (entry) => `${textAt(entry, 'group') ?? ''}/${textAt(entry, 'kind')}`,
  );
  const policies = [
    ...['get', 'create', 'update', 'delete', 'sync'].map((action) => `applications, ${action}, ${name}/*, allow`),
    `logs, get, ${name}/*, allow`,
    `applications, create, ${name}/${argo.names.prefix}*, deny`,
  ].map((rule) => `p, proj:${name}:team, ${rule}`);
  const { repos, groups } = apps;
  const flaws = [
    ...unknownFields(spec, 'spec.', FIELDS),
    ...differs('sourceRepos', at(spec, 'sourceRepos'), repos),
    ...differs('the list of destinations', at(spec, 'destinations'), [{ ...argo.cluster, namespace }]),
    ...differs('roles', at(spec, 'roles'), groups.length > 0 ? [{ name: 'team', groups, policies }] : undefined),
    ...FORBIDDEN.filter((kind) => !forbidden.includes(kind)).map(
      (kind) => `it permits ${kind}, which can change the fence`,
    ),
    ...(platform?.admission ? [] : ['without the admission policies, no ceiling binds its pods and Services']),
  ];
  const managers = groups.length > 0 ? `, and ${groups.join(', ')} may manage them` : '';
  const summary = `Applications deploy from ${repos.join(', ')}${managers}; their pods keep the ceilings, but have no gate and can read every Secret of the namespace`;
  return flaws.length > 0 ? breachesAt('rights', project, flaws) : [{ guarantee: 'rights', setting: 'apps', summary }];
}
