// The table of caller settings. The defaults, each profile and the caller are layers, and each may write any of them.
import * as z from 'zod';
import { LIMITS } from '../limits.js';
import { EXPOSED_SERVICE_TYPES } from '../object-kinds.js';
import { optional, removable, type KeyDocs, type WithDefaults } from './keys.js';
import {
  callerName,
  dnsLabel,
  entryName,
  labelKey,
  labelValue,
  objectName,
  patterned,
  roleName,
  serviceAccount,
  text,
  textOrEmpty,
} from './names.js';
import { network, ports, range, ranges } from './network.js';
import { sharedService, sharedServiceKey } from './process.js';
import { quota, removableResources, volumeSize } from './resources.js';
import { atMost, list, mapOf, object, oneOf, orNoSettings, unlessEmpty, withoutCredentials } from './shapes.js';
import { artifactStore, repositoryPattern } from './transfers.js';
import {
  duration,
  durationOrForever,
  flag,
  imagePattern,
  integer,
  positiveDuration,
  secretPattern,
  URL_CREDENTIALS,
} from './values.js';

/**
 * Marks a setting that governs runs which are yet to be written. No object shows such a setting, so it is recorded on the
 * caller's Namespace. `paddock diff` reports a change of it under `area`, and tells wider from narrower by `compare`.
 */
export interface Ceiling {
  readonly area: 'security' | 'access' | 'network' | 'storage' | 'quota' | 'run';
  readonly compare: Comparison;
}

export type Comparison =
  /** A network: more hosts are wider. */
  | 'hosts'
  /** A list: more names are wider. */
  | 'names'
  /** A list with `*`. Without the key, anything is allowed. */
  | 'namePatterns'
  | 'pathPatterns'
  /** A flag. It is recorded only while it has its stricter value. */
  | 'trueIsStricter'
  | 'falseIsStricter'
  /** A number or a quantity: more is wider. */
  | 'amount'
  | 'anyChangeWidens'
  | 'neutral'
  // These four settings have rules of their own.
  | 'apps'
  | 'artifactStore'
  | 'queue'
  | 'retention';

export const DEFAULT_POOL = 'default';

const labels = mapOf(labelKey, labelValue.nullable());
const annotations = mapOf(labelKey, textOrEmpty.nullable());

const entryPorts = removable(ports, {
  description:
    'The ports that are open. A port is TCP unless it names its protocol. An entry with caller must list them, and the other half of its link must list the same.',
  example: [443, '8000-8100', '53/UDP'],
  unset: 'all ports',
});

const egressEntry = object({
  cidr: removable(range, { description: 'The address range that pods may reach.', example: '10.20.0.0/24' }),
  namespace: removable(dnsLabel, {
    description: "The namespace whose pods may be reached. It must not be a caller's.",
    example: 'vault',
  }),
  caller: removable(callerName, {
    description: 'The caller whose open pods may be reached. That caller must name this one in its allowedIngress.',
    example: 'payments',
  }),
  podLabels: removable(labels, {
    description: 'Only pods with these labels may be reached. It goes with namespace or caller.',
    example: { app: 'vault' },
    unset: 'every pod of that namespace, or every open pod of that caller',
  }),
  ports: entryPorts,
});

const ingressEntry = object({
  namespace: removable(dnsLabel, {
    description: "The namespace whose pods may connect. It must not be another caller's.",
    example: 'monitoring',
  }),
  caller: removable(callerName, {
    description: 'The caller whose open pods may connect. That caller must name this one in its allowedEgress.',
    example: 'search',
  }),
  podLabels: removable(labels, {
    description: 'Only pods with these labels may connect.',
    example: { app: 'prometheus' },
    unset: 'every pod of that namespace, or every open pod of that caller',
  }),
  ports: entryPorts,
});

const accessEntry = object({
  user: removable(text, { description: 'A user name, as the API server sees it.', example: 'ana@example.com' }),
  group: removable(text, { description: 'A group name, as the API server sees it.', example: 'sre' }),
  serviceAccount: removable(serviceAccount, {
    description: 'A ServiceAccount, as namespace/name.',
    example: 'ci/reader',
  }),
  role: removable(roleName, { description: 'The role: view, debug, or the name of a ClusterRole.', example: 'view' }),
});

const server = object({
  kind: removable(oneOf('User', 'Group', 'ServiceAccount'), {
    description: 'The kind of the RBAC subject.',
    example: 'ServiceAccount',
  }),
  name: removable(text, { description: 'The name of the RBAC subject.', example: 'hammerkit' }),
  namespace: removable(dnsLabel, { description: 'The namespace of a ServiceAccount.', example: 'hammerkit' }),
});

export const retentionSchema = object({
  maxAge: removable(duration, {
    description: 'How long a run stays in git after it has ended.',
    example: '7d',
    default: '24h',
  }),
  maxRuns: removable(integer(0), { description: 'How many runs stay in git.', example: 50, default: 20 }),
});

export const queueSchema = object({
  clusterQueue: removable(objectName, {
    description: "The ClusterQueue of Kueue that admits the caller's tasks.",
    example: 'shared',
  }),
  maxWaiting: removable(integer(1, 100_000), {
    description: 'How many tasks can wait in the queue, in order.',
    example: 500,
    default: 100,
  }),
});

const account = object({
  annotations: removable(unlessEmpty(annotations), {
    description: "The ServiceAccount's annotations, which usually name a role in a cloud.",
    example: { 'eks.amazonaws.com/role-arn': 'arn:aws:iam::111122223333:role/deploy' },
  }),
});

// In a project, a leading ! would turn a pattern round, and a comma or a quote would end a group's name.
const appsRepo = withoutCredentials(
  patterned(/^[^\s\p{C}!{}[\]\\]+$/u, 2000, 'a URL with *, such as https://git.example.com/payments/*'),
  URL_CREDENTIALS,
  'give them to Argo CD as a repository Secret',
);
const appsGroup = patterned(/^(?! )[^\p{C},"]+(?<! )$/u, 253, "a group's name without commas or quotes");

const apps = object({
  repos: removable(list(appsRepo, 100), {
    description:
      'The repositories that the Applications may deploy from. A * stays within one part of the path, and ** crosses parts.',
    example: ['https://git.example.com/payments/*'],
  }),
  groups: removable(unlessEmpty(list(appsGroup, 100)), {
    description: 'The groups of Argo CD that may see and manage these Applications.',
    example: ['payments-developers'],
    unset: "only Argo CD's administrators",
  }),
});

const manifest = z.record(z.string(), z.unknown());

/** `removable`, with the type of `ceiling` checked. */
const setting: <Schema extends z.ZodType, Docs extends KeyDocs & { readonly ceiling?: Ceiling }>(
  schema: Schema,
  docs: Docs,
) => ReturnType<typeof removable<Schema, Docs>> = removable;

const SETTINGS = {
  issuer: setting(text, {
    description:
      "The OIDC issuer. A caller without namespace needs one, since its namespace's name is made from the issuer and the subject.",
    example: 'https://login.example.com',
  }),
  quota: setting(unlessEmpty(quota), {
    description: "The hard limits of the namespace's ResourceQuota.",
    example: { 'requests.cpu': 4, 'requests.memory': '8Gi' },
    default: {},
  }),
  defaultResources: setting(unlessEmpty(removableResources), {
    description: 'The requests and limits of containers that name none.',
    example: { requests: { cpu: '250m', memory: '256Mi' }, limits: { memory: '1Gi' } },
  }),
  deniedEgress: setting(unlessEmpty(ranges), {
    description:
      'Address ranges that pods cannot reach. Your list replaces the built-in one, but link-local and metadata addresses stay denied.',
    example: ['10.0.0.0/8', '192.168.0.0/16'],
    unset: 'the private and reserved ranges',
  }),
  extraDeniedEgress: setting(unlessEmpty(ranges), {
    description: 'More ranges to deny. The lists of the defaults, the profiles and the caller add up.',
    example: ['203.0.113.0/24'],
  }),
  allowedEgress: setting(unlessEmpty(z.union([mapOf(entryName, egressEntry.nullable()), ranges])), {
    description:
      'What pods may reach although it is denied. Write named entries, each with one of cidr, namespace and caller, or a list of ranges to open on all ports.',
    example: { artifacts: { cidr: '10.20.0.0/24', ports: [443] } },
  }),
  allowedIngress: setting(unlessEmpty(mapOf(entryName, ingressEntry.nullable())), {
    description:
      "Pods of other namespaces that may connect to the caller's pods whose network is open. Each entry has one of namespace and caller.",
    example: { metrics: { namespace: 'monitoring', ports: [9090] } },
  }),
  dns: setting(z.union([oneOf('any', 'cluster'), ranges]), {
    description:
      'Where pods may send DNS queries: cluster for the pods and caches of clusterDns, any for every address, or a list of ranges. Under policyForm: hammerkit the default is any.',
    example: ['10.0.0.53/32'],
    default: 'cluster',
  }),
  access: setting(unlessEmpty(mapOf(entryName, accessEntry.nullable())), {
    description: 'Who may look into the namespace. Each entry has a role, and one of user, group and serviceAccount.',
    example: { sre: { group: 'sre', role: 'view' } },
  }),
  server: setting(server, {
    description:
      "An RBAC subject that starts the caller's work from outside git. Such a caller has no runs in git, and the ceilings on Secrets do not bind the server.",
    example: { kind: 'ServiceAccount', name: 'hammerkit', namespace: 'hammerkit' },
  }),
  runRole: setting(roleName, {
    description: 'The ClusterRole that the server gets in the namespace.',
    example: 'job-runner',
    unset: 'a role that Paddock generates',
  }),
  apps: setting(apps, {
    description: "An Argo CD project in which the caller's team deploys its own apps into the namespace.",
    example: { repos: ['https://git.example.com/payments/*'] },
    ceiling: { area: 'access', compare: 'apps' },
  }),
  podSecurity: setting(oneOf('baseline', 'restricted'), {
    description: 'The Pod Security level that the namespace enforces.',
    example: 'restricted',
    default: 'baseline',
  }),
  maxRunningTasks: setting(integer(1), {
    description: 'How many tasks run at a time. The others wait, in no fixed order.',
    example: 8,
    default: 2,
  }),
  queue: setting(queueSchema, {
    description: "Queues the caller's tasks in Kueue. The ClusterQueue then limits what runs, in place of the quota.",
    example: { clusterQueue: 'shared' },
    ceiling: { area: 'quota', compare: 'queue' },
  }),
  maxTaskDuration: setting(positiveDuration, {
    description: 'The longest timeout that a task may ask for, and the timeout of a task that names none.',
    example: '4h',
    default: '1h',
  }),
  maxPending: setting(positiveDuration, {
    description: 'How long a task may wait to start before it fails.',
    example: '30m',
    default: '2h',
  }),
  defaultNetwork: setting(network, {
    description: 'The network of a task that names none: open, none, or a list of allowed hosts.',
    example: { allow: ['registry.npmjs.org'] },
    default: 'open',
    ceiling: { area: 'network', compare: 'hosts' },
  }),
  maxNetwork: setting(network, {
    description: 'The widest network that a task may ask for: open, none, or a list of allowed hosts.',
    example: { allow: ['registry.npmjs.org', '*.example.com'] },
    default: 'open',
    ceiling: { area: 'network', compare: 'hosts' },
  }),
  storageClass: setting(objectName, {
    description: 'The StorageClass of new claims.',
    example: 'gp3',
    unset: "the cluster's default class",
    ceiling: { area: 'storage', compare: 'anyChangeWidens' },
  }),
  volumeSize: setting(volumeSize, {
    description: "The size of a run's workspace, and of a kept folder that names no size.",
    example: '5Gi',
    default: '1Gi',
    ceiling: { area: 'storage', compare: 'neutral' },
  }),
  maxVolumeSize: setting(volumeSize, {
    description: 'The largest claim that a task or a service may ask for.',
    example: '50Gi',
    default: '10Gi',
    ceiling: { area: 'storage', compare: 'amount' },
  }),
  keepVolumes: setting(durationOrForever, {
    description:
      'How long the claim of a kept folder stays after the last run that uses it has left git: a duration, or forever.',
    example: '7d',
    default: '24h',
  }),
  retention: setting(unlessEmpty(retentionSchema), {
    description: 'Which finished runs paddock retire leaves in git.',
    example: { maxAge: '7d', maxRuns: 50 },
    ceiling: { area: 'run', compare: 'retention' },
  }),
  accounts: setting(unlessEmpty(mapOf(dnsLabel, orNoSettings(account).nullable())), {
    description: 'ServiceAccounts that tasks can run as, for workload identity. Each is named <name>-task-<account>.',
    example: { deploy: { annotations: { 'iam.gke.io/gcp-service-account': 'deploy@acme.iam.gserviceaccount.com' } } },
  }),
  allowedPools: setting(unlessEmpty(list(entryName, 1000)), {
    description: 'The pools that tasks may use. If the list lacks default, every task must name a pool.',
    example: ['default', 'gpu'],
    default: [DEFAULT_POOL],
    ceiling: { area: 'security', compare: 'names' },
  }),
  allowedImages: setting(list(imagePattern, 200), {
    description:
      'The images that runs may use, as full names before or after imageRewrites. A * stays within the registry, the path, the tag or the digest. A name without a tag allows every version, but app:1 does not allow app:1@sha256:…, because the digest overrides the tag. An empty list allows none.',
    example: ['ghcr.io/acme/*', 'docker.io/library/node'],
    unset: 'any image',
    ceiling: { area: 'security', compare: 'pathPatterns' },
  }),
  requireDigests: setting(flag, {
    description: 'Whether each image of a run must have a digest (@sha256:…).',
    example: true,
    default: false,
    ceiling: { area: 'security', compare: 'trueIsStricter' },
  }),
  allowedSecrets: setting(list(secretPattern, 200), {
    description:
      'The Secrets that runs may use, as names in which * stands for any text. A pull Secret, or a Secret of a shared service, must be listed by its exact name. An empty list allows none.',
    example: ['ci-*', 'db-password'],
    unset: 'any Secret except pull Secrets and those of shared services',
    ceiling: { area: 'access', compare: 'namePatterns' },
  }),
  allowedRepos: setting(list(repositoryPattern, 200), {
    description: 'The git URLs that a checkout may name. A URL may contain *.',
    example: ['https://git.example.com/acme/*'],
    unset: 'any repository',
    ceiling: { area: 'access', compare: 'pathPatterns' },
  }),
  allowedProviders: setting(unlessEmpty(list(entryName, 100)), {
    description: 'The providers that steps may ask for secrets.',
    example: ['vault'],
    default: [],
    ceiling: { area: 'access', compare: 'names' },
  }),
  artifactStore: setting(artifactStore, {
    description: "The S3 bucket to which the caller's tasks upload their artifacts.",
    example: { url: 's3://acme-artifacts/ana', secret: 'artifact-store' },
    ceiling: { area: 'access', compare: 'artifactStore' },
  }),
  allowPrivilegeEscalation: setting(flag, {
    description:
      'Whether steps and services can gain rights, as sudo does. It has an effect only under podSecurity: baseline.',
    example: true,
    default: false,
    ceiling: { area: 'security', compare: 'falseIsStricter' },
  }),
  allowedServiceTypes: setting(unlessEmpty(list(oneOf(...EXPOSED_SERVICE_TYPES), 10)), {
    description:
      'The types NodePort and LoadBalancer, if Services may have them. The fence still decides who reaches the pods. No Service may have externalIPs.',
    example: ['LoadBalancer'],
    default: [],
    ceiling: { area: 'network', compare: 'names' },
  }),
  imagePullSecrets: setting(unlessEmpty(list(objectName, 100)), {
    description: "Secrets in the caller's namespace with which its pods pull images.",
    example: ['registry'],
    default: [],
    ceiling: { area: 'access', compare: 'names' },
  }),
  namespaceLabels: setting(unlessEmpty(labels), {
    description: 'More labels for the Namespace. Keys that Paddock, Argo CD or the Job controller reads are refused.',
    example: { team: 'payments' },
    default: {},
  }),
  namespaceAnnotations: setting(unlessEmpty(annotations), {
    description: 'More annotations for the Namespace. The same keys are refused as in namespaceLabels.',
    example: { 'example.com/owner': 'ana' },
    default: {},
  }),
  // What these two do is up to the cluster: a label may admit a pod to a mesh, and an annotation give it a cloud role.
  podLabels: setting(unlessEmpty(labels), {
    description: "More labels for every pod. A pool's labels win. The same keys are refused as in namespaceLabels.",
    example: { 'cost-center': 'research' },
    default: {},
    ceiling: { area: 'security', compare: 'anyChangeWidens' },
  }),
  podAnnotations: setting(unlessEmpty(annotations), {
    description:
      "More annotations for every pod. A pool's annotations win. The same keys are refused as in namespaceLabels.",
    example: { 'example.com/owner': 'ana' },
    default: {},
    ceiling: { area: 'security', compare: 'anyChangeWidens' },
  }),
  services: setting(
    unlessEmpty(
      mapOf(sharedServiceKey, sharedService.nullable()).superRefine(atMost(LIMITS.sharedServices, 'services')),
    ),
    {
      description: 'Long-running services, such as a database. A task reaches those that it lists under uses.',
      example: { cache: { image: 'redis:7', ports: [6379] } },
    },
  ),
  objects: setting(
    unlessEmpty(mapOf(dnsLabel, manifest.nullable()).superRefine(atMost(LIMITS.ownObjects, 'objects'))),
    {
      description: 'More Kubernetes objects for the namespace. Each entry is a name and a manifest.',
      example: { flags: { apiVersion: 'v1', kind: 'ConfigMap', data: { color: 'blue' } } },
    },
  ),
};

export const settingsSchema = object(SETTINGS);

/** A file in config/callers/, or an entry of `callers`. */
export const callerSchema = object({
  subject: optional(text, {
    description: 'The OIDC subject, exactly as it stands in the token. A caller without namespace needs one.',
    example: '00417',
  }),
  profiles: optional(unlessEmpty(list(entryName, 100)), {
    description: 'Profiles whose settings apply over the defaults, in this order.',
    example: ['large'],
  }),
  namespace: optional(dnsLabel, {
    description: "The namespace's name. One that exists already must be handed over with paddock caller adopt.",
    example: 'payments',
    unset: 'namespacePrefix and the first 16 hex digits of the SHA-256 of the issuer, a NUL byte and the subject',
  }),
  ...SETTINGS,
});

type Settings = typeof SETTINGS;

export type SettingsLayer = z.output<typeof settingsSchema>;

type WithoutNull<Value> = Value extends readonly unknown[]
  ? Value
  : Value extends object
    ? { [Name in keyof Value]: WithoutNull<Exclude<Value[Name], null>> }
    : Value;

/** All layers of a caller, laid over one another. */
export type MergedSettings = WithoutNull<SettingsLayer> & { readonly profiles?: readonly string[] };

export type FilledSettings = WithDefaults<Settings, MergedSettings>;

export type CeilingKey = {
  [Name in keyof Settings]: Settings[Name]['docs'] extends { readonly ceiling: Ceiling } ? Name : never;
}[keyof Settings];

export const CEILINGS = Object.fromEntries(
  Object.entries(SETTINGS).flatMap(([name, { docs }]) => ('ceiling' in docs ? [[name, docs.ceiling]] : [])),
) as Readonly<Record<CeilingKey, Ceiling>>;
