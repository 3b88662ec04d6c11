// The bindings that a cluster has and git lacks. Each is judged by its subjects and by what its role holds, never by
// its name, so that an edit to one of Kubernetes' default bindings or roles shows too.
import { labelOf, type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import type { CallerOutput, Output } from '../../manifests/output.js';
import { plain } from '../phrase.js';
import { type Binding, bindingsOf, formatSubject, type Grantee } from '../rbac/bindings.js';
import { beyond, describeRights, type Right, rights, rightsOf } from '../rbac/rights.js';
import type { Finding } from './findings.js';
import { describeGrant, EVERYONE, granted, isPruner, mayPrunerHave, verifyRoles } from './rights.js';
import type { Fleet } from './scope.js';

/** What Kubernetes and kubeadm give to everyone. */
const PUBLIC: readonly Right[] = [
  ...'/api /api/* /apis /apis/* /healthz /livez /openapi /openapi/* /readyz /version /version/ /.well-known/openid-configuration /.well-known/openid-configuration/ /openid/v1/jwks /openid/v1/jwks/'
    .split(' ')
    .map((resource) => ({ verb: 'get', resource })),
  ...rights(
    'create',
    'selfsubjectaccessreviews.authorization.k8s.io selfsubjectrulesreviews.authorization.k8s.io selfsubjectreviews.authentication.k8s.io',
  ),
  ...rights('get list watch', 'clustertrustbundles.certificates.k8s.io'),
  { verb: 'get', group: '', resource: 'configmaps', name: 'cluster-info' },
];

const ALTER_A_FENCE = [
  ...rights(
    'create update patch delete deletecollection',
    'namespaces networkpolicies.networking.k8s.io rolebindings.rbac.authorization.k8s.io clusterrolebindings.rbac.authorization.k8s.io',
  ),
  ...rights('escalate', 'clusterroles.rbac.authorization.k8s.io'),
  ...rights('impersonate', 'users groups serviceaccounts'),
];

export interface LiveScope {
  readonly output: Output;
  /** As git has them. */
  readonly callers: readonly CallerOutput[];
  /** As the cluster has them. */
  readonly fleet: Fleet;
  readonly argocdNamespace: string | undefined;
}

interface Grant {
  readonly binding: Binding;
  readonly subject: Grantee;
  /** What its role holds beyond what is public. */
  readonly held: readonly Right[];
  /** Whether the role is one of Paddock's. */
  readonly isOwnRole: boolean;
  /** Whether it is one of the pruner's in a caller's namespace, which outlive a caller that has left git. */
  readonly isPruners: boolean;
  /** A caller whose `access` or `server` names the subject. */
  readonly namedBy: string | undefined;
}

export function verifyLiveRights(manifests: readonly Manifest[], scope: LiveScope): Finding[] {
  const { output, callers } = scope;
  const roles = new Map(ofType(manifests, TYPES.role, TYPES.clusterRole).map((role) => [identityOf(role), role]));
  const ownRoles = ofType(output.common.manifests, TYPES.role, TYPES.clusterRole).flatMap(
    (role) => roles.get(identityOf(role)) ?? [],
  );
  const inGit = bindingsOf([...output.common.manifests, ...callers.flatMap((caller) => caller.manifests)]);
  const declared = new Set(inGit.flatMap((binding) => binding.subjects.map((subject) => keyOf(binding, subject))));
  const named = new Map(
    callers.flatMap((caller) =>
      bindingsOf(caller.manifests).flatMap(({ subjects }) =>
        subjects.map((each) => [formatSubject(each), caller.name]),
      ),
    ),
  );

  const namespaces = new Map(ofType(manifests, TYPES.namespace).map((each) => [each.name, each]));

  const grantsOf = (binding: Binding): Grant[] => {
    const { manifest, roleKind: kind, role: name } = binding;
    const role = roles.get(identityOf({ kind, name, namespace: kind === 'Role' ? manifest.namespace : undefined }));
    const isOwnRole = ownRoles.some((own) => own === role);
    const suitsPruner = isOwnRole && mayPrunerHave(name, namespaces.get(manifest.namespace ?? ''), output.installation);
    return binding.subjects
      .filter((subject) => !declared.has(keyOf(binding, subject)))
      .map((subject) => {
        const held = beyond(rightsOf(role), PUBLIC);
        const isPruners = suitsPruner && isPruner(subject, output.installation);
        return { binding, subject, held, isOwnRole, isPruners, namedBy: named.get(formatSubject(subject)) };
      });
  };
  return [
    ...verifyRoles(ownRoles, output.installation),
    ...bindingsOf(manifests)
      .flatMap(grantsOf)
      .flatMap((grant) => judge(grant, scope)),
  ];
}

function identityOf({ kind, namespace, name }: Pick<Manifest, 'kind' | 'namespace' | 'name'>): string {
  return JSON.stringify([kind, namespace, name]);
}

function keyOf({ manifest, roleKind, role }: Binding, subject: Grantee): string {
  return JSON.stringify([identityOf(manifest), roleKind, role, formatSubject(subject)]);
}

function judge(grant: Grant, { output: { installation }, fleet, argocdNamespace }: LiveScope): Finding[] {
  const { binding, subject, held, isOwnRole, isPruners, namedBy } = grant;
  const { namespace, place } = binding.manifest;
  const { systemNamespace } = installation.names;
  const breach = (why: string, caller?: string): Finding[] => [{ ...granted(binding, subject, why), caller }];

  const home = fleet.ownerOf(namespace);
  if (home && isPruners) return [];
  if (home || namespace === systemNamespace || isOwnRole) return breach(', and git lacks that', home);
  if (held.length === 0) return [];

  const owner = fleet.ownerOf(subject.namespace);
  if (owner) return breach(', and belongs to this caller', owner);
  if (subject.namespace === systemNamespace) return breach(', and git lacks that');
  if (EVERYONE.includes(formatSubject(subject)))
    return breach(`, so every caller's pods can ${plain(describeRights(held))}`);
  const reachesFences = namespace === undefined || namespace === argocdNamespace || namespace === 'kube-system';
  if (namedBy && reachesFences) return breach(", and is one of this caller's subjects", namedBy);

  const exception = (summary: string): Finding[] => [
    { guarantee: 'rights', setting: 'cluster', summary: `${summary} (${place})`, caller: namedBy },
  ];
  if (namedBy) return exception(describeGrant(binding, subject));
  const altersFences = namespace === undefined && beyond(ALTER_A_FENCE, held).length < ALTER_A_FENCE.length;
  return altersFences && !isControlPlane(grant)
    ? exception(`${describeGrant(binding, subject)}, and can alter any fence`)
    : [];
}

/** One of Kubernetes' own components, in a binding that the API server makes. */
function isControlPlane({ binding, subject }: Grant): boolean {
  const isOwn = subject.namespace ? subject.namespace === 'kube-system' : subject.name.startsWith('system:');
  return isOwn && labelOf(binding.manifest, 'kubernetes.io/bootstrapping') === 'rbac-defaults';
}
