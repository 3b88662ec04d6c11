import { groupBy } from '../../core/collections.js';
import { canonical, fieldsAt, otherKeys, textAt } from '../../core/fields.js';
import { POD_FILES } from '../../core/pruner-settings.js';
import { bundledFile } from '../../core/scripts.js';
import { annotationOf, labelsOf, type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import { inPart, type Output, type OutputNames } from '../../manifests/output.js';
import { type ManifestPod, podsIn, secretsReadBy } from '../../manifests/workloads.js';
import type { Platform } from '../fence/recorded.js';
import { plain } from '../phrase.js';
import {
  accountSubject,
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
import { type Breach, breachAt, type Finding } from './findings.js';
import type { Scope } from './scope.js';

// The most that each role may hold. It does not come from the generator's tables, so that a mistake there shows.
// A Secret, or a write to a pod, a policy or a quota, is beyond view and debug.
const VIEW = rights(
  'get list watch',
  'events events.events.k8s.io limitranges namespaces persistentvolumeclaims pods pods/log resourcequotas services deployments.apps cronjobs.batch jobs.batch localqueues.kueue.x-k8s.io workloads.kueue.x-k8s.io networkpolicies.networking.k8s.io',
);
const DEBUG = [...VIEW, ...rights('get create', 'pods/exec')];
const SERVER = [
  ...DEBUG,
  ...rights('get create', 'pods/attach pods/portforward'),
  ...rights(
    'get list watch create update patch delete deletecollection',
    'configmaps persistentvolumeclaims pods secrets services deployments.apps jobs.batch leases.coordination.k8s.io networkpolicies.networking.k8s.io',
  ),
];
const PRUNER = {
  inCallers: [
    ...rights(
      'list patch delete',
      'configmaps persistentvolumeclaims pods services deployments.apps jobs.batch leases.coordination.k8s.io networkpolicies.networking.k8s.io',
    ),
    ...rights('list', 'resourcequotas'),
    ...rights('create list', 'events'),
  ],
  withServer: rights('list patch delete', 'secrets'),
  inCluster: rights('get list', 'namespaces'),
  inArgocd: [
    ...rights('get list', 'applications.argoproj.io'),
    ...rights('get', 'applicationsets.argoproj.io'),
    // Only the status: whoever can patch an ApplicationSet itself can deploy anything.
    ...rights('patch', 'applicationsets/status.argoproj.io'),
  ],
  inSystem: (lease: string): Right[] => [
    ...rights('create', 'leases.coordination.k8s.io'),
    ...rights('get patch', 'leases.coordination.k8s.io').map((right) => ({ ...right, name: lease })),
  ],
};

/** Each of these takes in the accounts of all callers. */
export const EVERYONE = [
  'Group system:authenticated',
  'Group system:unauthenticated',
  'Group system:serviceaccounts',
  'User system:anonymous',
];

function ceilingOf({ type, name, namespace }: Manifest, { names }: OutputNames): Right[] {
  if (type === TYPES.role) return namespace === names.systemNamespace ? PRUNER.inSystem(names.pruner) : PRUNER.inArgocd;
  const ceilings = new Map([
    [names.viewRole, VIEW],
    [names.debugRole, DEBUG],
    [names.runs, SERVER],
    [names.pruner, PRUNER.inCallers],
    [names.prunerSecrets, PRUNER.withServer],
    [names.prunerNamespaces, PRUNER.inCluster],
  ]);
  return ceilings.get(name) ?? [];
}

export function verifyRoles(roles: readonly Manifest[], installation: OutputNames): Breach[] {
  return roles.flatMap((role) => [
    ...[...groupBy(beyond(rightsOf(role), ceilingOf(role, installation)), ({ rule }) => `rules[${rule}]`)].map(
      ([rule, excess]) => breachAt('rights', role, `whoever holds it can ${plain(describeRights(excess))}`, rule),
    ),
    ...[...labelsOf(role).keys()]
      .filter((key) => key.includes('aggregate-to-'))
      .map((key) => breachAt('rights', role, `the label ${key} adds its rights to another role`)),
  ]);
}

export function verifyPlatformRights(manifests: readonly Manifest[], installation: OutputNames): Breach[] {
  const { names } = installation;
  const bindings = bindingsOf(manifests).flatMap((binding) => {
    const own =
      binding.manifest.type === TYPES.roleBinding ? `Role ${names.pruner}` : `ClusterRole ${names.prunerNamespaces}`;
    const isPruners = `${binding.roleKind} ${binding.role}` === own;
    return binding.subjects
      .filter((subject) => !isPruners || !isPruner(subject, installation))
      .map((subject) => granted(binding, subject));
  });
  return [
    ...verifyRoles(ofType(manifests, TYPES.clusterRole, TYPES.role), installation),
    ...bindings,
    ...verifyPrunerAccount(manifests, installation),
  ];
}

/** Its rights come with its account, and with the Secret that it mounts where Argo CD is on another cluster. */
function verifyPrunerAccount(manifests: readonly Manifest[], { names }: OutputNames): Breach[] {
  const isPrunerPod = ({ manifest }: ManifestPod): boolean =>
    manifest.type === TYPES.cronJob && manifest.name === names.pruner;
  const pods = podsIn(manifests);
  const secrets = pods.filter(isPrunerPod).flatMap(secretsReadBy);
  return pods
    .filter((pod) => !isPrunerPod(pod))
    .filter(
      (pod) => pod.serviceAccountName === names.pruner || secretsReadBy(pod).some((name) => secrets.includes(name)),
    )
    .map(({ manifest }) => breachAt('rights', manifest, "it is not the pruner, and can run with the pruner's rights"));
}

export function isPruner(subject: Subject, { names }: OutputNames): boolean {
  return formatSubject(subject) === formatSubject(accountSubject(names.systemNamespace, names.pruner));
}

/** Whether the pruner needs that ClusterRole in a caller's namespace. */
export function mayPrunerHave(role: string, namespace: Manifest | undefined, { names, keys }: OutputNames): boolean {
  return role === names.pruner || (role === names.prunerSecrets && annotationOf(namespace, keys.server) === 'true');
}

export function describeGrant({ manifest, roleKind, role }: Binding, subject: Subject): string {
  const where =
    manifest.type === TYPES.clusterRoleBinding ? 'the whole cluster' : (manifest.namespace ?? 'this namespace');
  return `${formatSubject(subject)} has the ${roleKind} ${role} in ${where}`;
}

export function granted(binding: Binding, subject: Subject, why = ', and no setting names that'): Breach {
  return breachAt('rights', binding.manifest, describeGrant(binding, subject) + why);
}

export function verifyCallerRights(scope: Scope): Finding[] {
  const { caller, fleet } = scope;
  return bindingsOf(caller.manifests).flatMap((binding) =>
    binding.subjects.flatMap((subject, index): Finding[] => {
      const owner = subject.namespace === caller.namespace ? undefined : fleet.ownerOf(subject.namespace);
      if (owner) return [granted(binding, subject, `, and belongs to the caller ${owner}`)];
      if (EVERYONE.includes(formatSubject(subject)))
        return [granted(binding, subject, ", and that includes every caller's pods")];
      const isOwn = binding.manifest.type === TYPES.roleBinding && binding.manifest.namespace === caller.namespace;
      // Each setting makes a binding of its own, with one subject.
      const named =
        isOwn && index === 0 && binding.roleKind === 'ClusterRole' ? judgeNamed(binding, subject, scope) : undefined;
      return named ?? [granted(binding, subject)];
    }),
  );
}

/** Undefined if no setting can have made the binding. */
function judgeNamed(
  { manifest: { name }, role }: Binding,
  subject: Subject,
  { installation, caller, platform }: Scope,
): Finding[] | undefined {
  const { names, keys } = installation;
  const holder = formatSubject(subject);
  if (name === names.pruner || name === names.prunerSecrets)
    return role === name && isPruner(subject, installation) && mayPrunerHave(role, caller.namespaceObject, installation)
      ? []
      : undefined;
  if (name === names.runs) {
    if (annotationOf(caller.namespaceObject, keys.server) !== 'true') return undefined;
    const unproved = platform?.admission
      ? 'with which it reads every Secret and volume there, and starts pods that have no gate and no time limit'
      : 'with which it starts pods and writes policies';
    const reach = role === names.runs ? unproved : 'whose rights are not verified';
    return [
      { guarantee: 'rights', setting: 'server', summary: `${holder} has the role ${role} in the namespace, ${reach}` },
    ];
  }

  const start = names.accessBinding('', '').replace(/[0-9a-f]+$/, '');
  const entry = name.startsWith(start) && /^(.+)-[0-9a-f]+$/.exec(name.slice(start.length))?.[1];
  if (!entry) return undefined;
  // A binding's name holds a digest of its role, which shows where the role was swapped by hand.
  const standard = [
    ['view', names.viewRole],
    ['debug', names.debugRole],
  ] as const;
  if (standard.some(([short, full]) => name === names.accessBinding(entry, short) && role !== full)) return undefined;
  if (standard.some(([, full]) => role === full)) return [];
  const summary = `${holder} has the custom role ${role} in the namespace, whose rights are not verified`;
  return [{ guarantee: 'rights', setting: `access.${entry}`, summary }];
}

const PRUNER_FIELDS = 'name image command resources securityContext terminationMessagePolicy volumeMounts'.split(' ');

/** The pruner may delete in every caller's namespace, so its rights go to this release's program alone. */
export function verifyPruner({ common, installation: { names } }: Output, { images }: Platform): Breach[] {
  const manifests = inPart(common.manifests, 'platform');
  const runsProgram = (pod: ManifestPod): boolean => {
    const [container, ...others] = pod.allContainers;
    const [program, ...mounts] = container?.volumeMounts ?? [];
    const volume = pod.volumes.find(({ name }) => name === program?.name);
    return (
      others.length + otherKeys(container?.fields, PRUNER_FIELDS).length === 0 &&
      container?.image === images.node &&
      canonical(container.command) === canonical(['node', `${POD_FILES.folder}/${POD_FILES.program}`]) &&
      program?.mountPath === POD_FILES.folder &&
      canonical(volume?.fields.configMap) === canonical({ name: names.pruner }) &&
      mounts.every(({ mountPath }) => mountPath === POD_FILES.argocdFolder)
    );
  };
  const otherPrograms = podsIn(manifests).filter((pod) => pod.serviceAccountName === names.pruner && !runsProgram(pod));
  const programs = ofType(manifests, TYPES.configMap).filter(({ name }) => name === names.pruner);
  const isOwn = ({ body }: Manifest, file: string): boolean =>
    file === POD_FILES.settings ||
    ((file === POD_FILES.program || file === POD_FILES.yamlParser) && textAt(body, 'data', file) === bundledFile(file));
  return [
    ...otherPrograms.map(({ manifest }) =>
      breachAt('rights', manifest, "its pods have the pruner's rights, and do not just run its program"),
    ),
    ...programs.flatMap((each) =>
      Object.keys(fieldsAt(each.body, 'data'))
        .filter((file) => !isOwn(each, file))
        .map((file) => breachAt('rights', each, `its ${file} is not that of this release; run paddock synth`)),
    ),
  ];
}
