// The guarantees, proved from a cluster's own objects. Only git can name an exception, since anyone who may edit an
// object there may edit its annotations too.
import { groupBy, unique } from '../../core/collections.js';
import { InputError } from '../../core/errors.js';
import { at, listAt, textAt } from '../../core/fields.js';
import { FOLDERS } from '../../core/folders.js';
import type { TypeMeta } from '../../core/kinds.js';
import { isHashedNamespace } from '../../core/names.js';
import { annotationOf, labelOf, type Manifest, manifestOf, ofType, TYPES } from '../../manifests/manifest.js';
import { type CallerOutput, type Output, readCallers } from '../../manifests/output.js';
import { platformOf } from '../fence/recorded.js';
import { isUnmodelledPolicy } from '../network/policy.js';
import { plain } from '../phrase.js';
import {
  beyond,
  type Binding,
  bindingsOf,
  describeRights,
  formatSubject,
  type Right,
  rights,
  rightsOf,
  type Subject,
} from '../rbac.js';
import { verifyAdmissionObjects, verifyAdmitted } from './admission.js';
import { argoOf } from './argo-settings.js';
import { unmodelledFlaw } from './delivery.js';
import { type Breach, breachAt, type Finding } from './findings.js';
import { verifyNetwork } from './network.js';
import { verifyPodSecurity } from './pod-security.js';
import { describeGrant, EVERYONE, granted, isPruner, mayPrunerHave, verifyRoles } from './rights.js';
import { Fleet } from './scope.js';
import { verify } from './verify.js';

/** What the output breaks, and what the cluster does. */
export function verifyLive(output: Output, objects: readonly TypeMeta[]): Finding[] {
  const { installation } = output;
  const manifests = objects.map(liveManifest);
  const namespaces = new Map(ofType(manifests, TYPES.namespace).map((each) => [each.name, each]));
  const system = namespaces.get(installation.names.systemNamespace);
  if (!system) {
    const problem = `the cluster has no namespace ${installation.names.systemNamespace}`;
    throw InputError.at('', `${problem}; name the right one with --context, or see paddock status`);
  }

  const declared = new Map(readCallers(output).map((caller) => [caller.namespace, caller]));
  const [argo, platform] = [argoOf(output), platformOf(output)];
  const byNamespace = groupBy(manifests, ({ namespace }) => namespace ?? '');
  // A caller that has left git keeps its namespace, and perhaps its pods, until it is purged.
  const callers = [...namespaces.values()]
    .filter(
      (each) =>
        declared.has(each.name) ||
        isHashedNamespace(argo?.callerPrefix ?? '', each.name) ||
        labelOf(each, installation.keys.installation) === installation.name,
    )
    .map((namespaceObject): CallerOutput => {
      const { name: namespace } = namespaceObject;
      const name = declared.get(namespace)?.name ?? annotationOf(namespaceObject, installation.keys.callerName);
      return {
        name: name ?? namespace,
        namespace,
        namespaceObject,
        files: [],
        manifests: byNamespace.get(namespace) ?? [],
      };
    });
  const fleet = new Fleet(callers, new Set(callers.map(({ namespace }) => namespace)), output);
  const inGit = [...declared.values()];

  return [
    ...verify(output, inGit),
    ...inGit.filter(({ namespace }) => !namespaces.has(namespace)).map(notOnCluster),
    ...verifyPodSecurity(system, system.place),
    ...unmodelled(byNamespace.get('') ?? []),
    ...verifyAdmissionObjects(output, manifests, 'the cluster'),
    ...verifyLiveRights(manifests, { output, callers: inGit, fleet, argocdNamespace: argo?.namespace }),
    ...callers.flatMap((caller) => {
      const folder = `the namespace ${caller.namespace} on the cluster`;
      const scope = { installation, platform, caller, fleet, folder, inGit: declared.get(caller.namespace) };
      return [
        ...verifyPodSecurity(caller.namespaceObject, folder),
        ...verifyNetwork(scope),
        ...(scope.inGit ? verifyAdmitted(scope) : []),
        ...unmodelled(caller.manifests),
      ].map((finding) => ({ ...finding, caller: caller.name }));
    }),
  ];
}

function liveManifest(body: TypeMeta): Manifest {
  const metadata = at(body, 'metadata');
  const [namespace, name] = [textAt(metadata, 'namespace'), textAt(metadata, 'name')];
  const managers = listAt(metadata, 'managedFields')
    .filter((entry) => at(entry, 'subresource') === undefined)
    .flatMap((entry) => textAt(entry, 'manager') ?? []);
  const writers = unique(managers).join(' and ') || 'no recorded manager';
  const place = `${body.kind} ${namespace ? `${namespace}/` : ''}${name} on the cluster, written by ${writers}`;
  // On a cluster every policy isolates, as those of a caller's own folder do in git.
  const file = { path: `${FOLDERS.callers.name}/${namespace}/`, place, regular: true, bytes: Buffer.alloc(0) };
  return manifestOf(body, body, file, place);
}

function notOnCluster({ name, namespace }: CallerOutput): Breach {
  return { guarantee: 'delivery', witness: 'its namespace is not on the cluster', place: namespace, caller: name };
}

function unmodelled(manifests: readonly Manifest[]): Breach[] {
  return manifests.filter(isUnmodelledPolicy).map((each) => breachAt('delivery', each, unmodelledFlaw(each)));
}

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
  ...rights(
    'update patch delete deletecollection',
    'validatingadmissionpolicies.admissionregistration.k8s.io validatingadmissionpolicybindings.admissionregistration.k8s.io',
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
  readonly subject: Subject;
  /** What its role holds beyond what is public. */
  readonly held: readonly Right[];
  /** Whether the role is one of Paddock's. */
  readonly isOwnRole: boolean;
  /** Whether it is one of the pruner's in a caller's namespace, which outlive a caller that has left git. */
  readonly isPruners: boolean;
  /** A caller whose `access` or `server` names the subject. */
  readonly namedBy: string | undefined;
}

/**
 * The bindings that a cluster has and git lacks. Each is judged by its subjects and by what its role holds, never by
 * its name, so that an edit to one of Kubernetes' default bindings or roles shows too.
 */
function verifyLiveRights(manifests: readonly Manifest[], scope: LiveScope): Finding[] {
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

function keyOf({ manifest, roleKind, role }: Binding, subject: Subject): string {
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
