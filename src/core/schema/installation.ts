// The top-level keys of paddock.yaml.
import { isAbsolute, posix } from 'node:path';
import * as z from 'zod';
import { parseAddress, parseCidr } from '../cidr.js';
import type { Fields } from '../fields.js';
import { isHost, splitPort } from '../hosts.js';
import { callerSchema, settingsSchema } from './caller-settings.js';
import { clusterSchema } from './cluster.js';
import { schedule } from './cron.js';
import { optional, required } from './keys.js';
import {
  callerName,
  dnsLabel,
  entryName,
  labelKey,
  labelValue,
  letterFirstLabel,
  namePrefix,
  objectName,
  patterned,
  secretKey,
  textOrEmpty,
} from './names.js';
import { amounts } from './resources.js';
import {
  list,
  mapOf,
  object,
  oneOf,
  orNoSettings,
  Refusal,
  scalar,
  unlessEmpty,
  withoutCredentials,
} from './shapes.js';
import { provider } from './transfers.js';
import { duration, flag, image, integer, URL_CREDENTIALS } from './values.js';

// These values are copied into ApplicationSet templates and AppProject patterns, where braces and globs would act.
const NO_TEMPLATE = /^[^\s\p{C}{}*?\\!]+$/u;

const repoURL = withoutCredentials(
  patterned(
    new RegExp(`(?=^[^/]+:)${NO_TEMPLATE.source}`, 'u'),
    2000,
    'a git URL such as https://git.example.com/gitops.git',
  ),
  URL_CREDENTIALS,
  'give them to Argo CD as a repository Secret',
);

const repositoryPath = scalar(['string'], (text) => {
  const path = posix.normalize(text).replace(/\/$/, '');
  const isHidden = path !== '.' && /(^|\/)\./.test(path);
  return /^[^\p{C}{}*?\\[\];/][^\p{C}{}*?\\[\];]*$/u.test(path) && !isHidden
    ? path
    : new Refusal(
        'is not a path that Argo CD can list; write one such as clusters/prod/dist, from the top of the repository',
      );
});

const destination = object({
  name: optional(patterned(NO_TEMPLATE, 253, "the cluster's name in Argo CD"), {
    description: "The cluster's name in Argo CD.",
    example: 'prod',
  }),
  server: optional(patterned(/^https?:\/\/[^\s\p{C}{}*?\\!@]+$/u, 2000, 'a URL such as https://10.0.0.1:6443'), {
    description: "The cluster's URL in Argo CD.",
    example: 'https://10.0.0.1:6443',
  }),
}).refine(
  ({ name, server }) => (name === undefined) !== (server === undefined),
  'needs either name or server; keep one',
);

export const argocdSchema = object({
  repoURL: required(repoURL, {
    description: 'The URL of the repository that Argo CD reads, without credentials.',
    example: 'https://git.example.com/gitops.git',
  }),
  revision: optional(patterned(NO_TEMPLATE, 255, 'a branch, tag or commit'), {
    description: 'The branch that Argo CD follows.',
    example: 'prod',
    default: 'main',
  }),
  path: optional(repositoryPath, {
    description: 'The output folder, from the top of the repository.',
    example: 'clusters/prod/dist',
    default: 'dist',
  }),
  namespace: optional(dnsLabel, {
    description: 'The namespace in which Argo CD runs.',
    example: 'openshift-gitops',
    default: 'argocd',
  }),
  namePrefix: optional(namePrefix, {
    description: 'The start of the names of Applications, ApplicationSets and AppProjects.',
    example: 'prod-',
    unset: '<name>-',
  }),
  destination: optional(destination, {
    description: "The cluster that holds the callers' namespaces, by its name or its server.",
    example: { name: 'prod' },
    unset: 'the cluster in which Argo CD runs',
  }),
});

const toleration = object({
  key: optional(labelKey, { description: "The taint's key.", example: 'nvidia.com/gpu' }),
  operator: optional(oneOf('Equal', 'Exists'), {
    description: "Whether the taint's value must match.",
    example: 'Exists',
    unset: 'Equal',
  }),
  value: optional(labelValue, { description: "The taint's value.", example: 'present' }),
  effect: optional(oneOf('NoSchedule', 'PreferNoSchedule', 'NoExecute'), {
    description: "The taint's effect.",
    example: 'NoSchedule',
    unset: 'every effect',
  }),
  tolerationSeconds: optional(integer(0), {
    description: 'How long a pod stays on a node after the node gets a NoExecute taint.',
    example: 300,
    unset: 'no limit',
  }),
})
  .refine(({ key, operator }) => key !== undefined || operator === 'Exists', 'has no key; add one, or operator: Exists')
  .refine(({ operator, value }) => operator !== 'Exists' || !value, 'has operator: Exists and a value; remove one')
  .refine((each) => each.tolerationSeconds === undefined || each.effect === 'NoExecute', 'needs effect: NoExecute');

const patchOperation = object({
  op: required(oneOf('add', 'remove', 'replace'), { description: 'The JSON patch operation.', example: 'add' }),
  path: required(patterned(/^(\/[^/]+)+$/, 500, 'a JSON pointer into the spec, such as /priorityClassName'), {
    description: "A JSON pointer into the pod's spec.",
    example: '/priorityClassName',
  }),
  value: optional(z.unknown(), { description: 'The new value, for add and replace.', example: 'batch' }),
}).refine(({ op, value }) => (op === 'remove') === (value === undefined), 'needs a value, unless its op is remove');

const pool = object({
  nodeSelector: optional(unlessEmpty(mapOf(labelKey, labelValue)), {
    description: "The labels of the pool's nodes.",
    example: { 'example.com/pool': 'gpu' },
  }),
  tolerations: optional(unlessEmpty(list(toleration, 100)), {
    description: "The tolerations of the pool's pods.",
    example: [{ key: 'nvidia.com/gpu', operator: 'Exists' }],
  }),
  runtimeClass: optional(objectName, { description: "The RuntimeClass of the pool's pods.", example: 'gvisor' }),
  overhead: optional(unlessEmpty(amounts), {
    description: 'What the RuntimeClass adds to each pod. Paddock counts it when it checks that a task fits the quota.',
    example: { cpu: '250m', memory: '160Mi' },
  }),
  podLabels: optional(unlessEmpty(mapOf(labelKey, labelValue)), {
    description: "More labels for the pool's pods.",
    example: { tier: 'gpu' },
  }),
  podAnnotations: optional(unlessEmpty(mapOf(labelKey, textOrEmpty)), {
    description: "More annotations for the pool's pods.",
    example: { 'karpenter.sh/do-not-disrupt': 'true' },
  }),
  podPatch: optional(unlessEmpty(list(patchOperation, 100)), {
    description: "A JSON patch on the spec of callers' pods in the pool.",
    example: [{ op: 'add', path: '/priorityClassName', value: 'batch' }],
  }),
});

export const imagesSchema = object({
  node: optional(image, {
    description: 'The image of the pruner.',
    example: 'mirror.example.com/node:22-alpine',
    default: 'docker.io/library/node:22.21.1-alpine',
  }),
  busybox: optional(image, {
    description: 'The image of the gate, of the canary, and of the runner that starts each step.',
    example: 'mirror.example.com/busybox:1.37.0-musl',
    default: 'docker.io/library/busybox:1.37.0-musl',
  }),
  squid: optional(image, {
    description: 'The image of the egress proxies.',
    example: 'mirror.example.com/squid:6.6-24.04_beta',
    default: 'docker.io/ubuntu/squid:6.6-24.04_beta',
  }),
  git: optional(image, {
    description: 'The image that runs a checkout.',
    example: 'mirror.example.com/git:v2.49.1',
    default: 'docker.io/alpine/git:v2.49.1',
  }),
  rclone: optional(image, {
    description: 'The image that uploads artifacts.',
    example: 'mirror.example.com/rclone:1.71.2',
    default: 'docker.io/rclone/rclone:1.71.2',
  }),
});

const imageTarget = patterned(
  /^[A-Za-z0-9][-\w.:/@]*$/,
  255,
  'the start of an image name, such as mirror.example.com/hub/',
);
const imagePrefix = patterned(
  /^(?!index\.docker\.io)([-\w]+[.:][-\w.:]+|localhost)(\/[-\w.:/@]*)?$/,
  255,
  'the start of a full name, such as docker.io/library/',
);

const proxyURL = withoutCredentials(
  scalar(['string'], (text) => {
    const [, host = '', port = '80'] = /^http:\/\/([^:/]+)(?::([1-9]\d{0,4}))?\/?$/.exec(text.toLowerCase()) ?? [];
    return isHost(host) && Number(port) <= 65_535
      ? { host, port: Number(port) }
      : new Refusal('is not valid here; write http://proxy.example.com:3128');
  }),
  /@/,
  'let the proxy admit the cluster by address',
);

const noProxyEntries = scalar(['string'], (text) => {
  const entries = text
    .toLowerCase()
    .split(/\s*,\s*/)
    .filter(Boolean);
  const isEntry = (entry: string): boolean => {
    const { target, port } = splitPort(entry);
    return (
      Boolean(parseAddress(target) ?? (port ? undefined : parseCidr(target))) || isHost(target.replace(/^\*?\./, ''))
    );
  };
  return entries.every(isEntry)
    ? entries
    : new Refusal('is not valid here; write example.com, .example.com, example.com:8443 or 10.0.0.0/8');
});

const upstreamProxy = object({
  url: required(proxyURL, {
    description: "The proxy's address. If it is a private address, add it to allowedEgress too.",
    example: 'http://proxy.example.com:3128',
  }),
  noProxy: optional(unlessEmpty(z.union([noProxyEntries, list(noProxyEntries, 500)])), {
    description: 'Domains, addresses and ranges to reach without the proxy. A domain or an address may have a port.',
    example: ['.example.com', '10.0.0.0/8'],
  }),
});

const kubeconfigSecret = object({
  secret: required(objectName, { description: "The Secret's name.", example: 'argocd-kubeconfig' }),
  key: required(secretKey, { description: 'The key that holds the kubeconfig.', example: 'config' }),
});

export const prunerSchema = object({
  schedule: optional(schedule, {
    description: "The cron schedule of the pruner's passes.",
    example: '0 * * * *',
    default: '*/5 * * * *',
  }),
  grace: optional(duration, {
    description: 'How long an orphan stays after the pruner has marked it.',
    example: '1h',
    default: '10m',
  }),
  maxDeletes: optional(integer(0), {
    description: 'The most objects that one pass deletes. The oldest go first.',
    example: 100,
    default: 500,
  }),
  dryRun: optional(flag, {
    description: 'Whether the pruner only reports what it would do. This also holds for paddock prune.',
    example: true,
    default: false,
  }),
  imagePullSecrets: optional(unlessEmpty(list(objectName, 100)), {
    description: 'Secrets in the system namespace with which the pruner and the canary pull images.',
    example: ['registry'],
  }),
  pool: optional(entryName, {
    description: 'The pool in which the pruner and the canary run.',
    example: 'system',
    unset: 'any node',
  }),
  argocdKubeconfig: optional(kubeconfigSecret, {
    description:
      'A Secret in the system namespace with a kubeconfig for the cluster of Argo CD. The pruner needs it if Argo CD runs in another cluster.',
    example: { secret: 'argocd-kubeconfig', key: 'config' },
  }),
});

// It stands in the alerts' annotations, which Prometheus reads as Go templates.
const runbook = withoutCredentials(
  patterned(/^[^\s\p{C}{}#]+$/u, 500, 'the address of a page, without braces or #'),
  URL_CREDENTIALS,
  'everyone who gets an alert would see them',
);

export const alertsSchema = object({
  labels: optional(unlessEmpty(mapOf(labelKey, labelValue)), {
    description: 'Labels for the PrometheusRule, such as those that the ruleSelector of your Prometheus asks for.',
    example: { release: 'kube-prometheus-stack' },
  }),
  runbook: optional(runbook, {
    description: "The address of Paddock's troubleshooting page. Each alert links to its section there.",
    example: 'https://git.example.com/platform/paddock/blob/main/docs/troubleshooting.md',
    default: 'node_modules/cdk8s-paddock/docs/troubleshooting.md',
  }),
});

export const namingSchema = object({
  name: optional(letterFirstLabel(30), {
    description: 'The start of the names of objects, such as the namespace <name>-system. At most 30 characters.',
    example: 'builds',
    default: 'paddock',
  }),
  labelDomain: optional(objectName, {
    description: "The domain of Paddock's labels and annotations.",
    example: 'builds.example.com',
    unset: '<name>.dev',
  }),
  namespacePrefix: optional(namePrefix, {
    description: "The start of the names of callers' namespaces. At most 31 characters.",
    example: 'ci-',
    unset: '<name>-',
  }),
  ...clusterSchema.shape,
});

const version = scalar(['integer'], (text) =>
  text === '1' ? 1 : new Refusal('is not a version that this release reads; write 1, or upgrade Paddock'),
);

/** paddock.yaml without the contents of defaults, profiles and callers. Each of those is checked on its own. */
export const installationSchema = object({
  version: optional(version, { description: 'The version of this format.', example: 1, default: 1 }),
  ...namingSchema.shape,
  argocd: required(argocdSchema, {
    description: 'Where Argo CD finds the output, and where it applies it.',
    example: { repoURL: 'https://git.example.com/gitops.git' },
  }),
  networkPolicy: optional(oneOf('enforced', 'unenforced'), {
    description:
      'With enforced, each task waits until its NetworkPolicies hold, and fails if they never do. Write unenforced if the cluster enforces none. Tasks then start without a network fence, and limited networks are refused.',
    example: 'unenforced',
    default: 'enforced',
  }),
  admission: optional(flag, {
    description:
      "Whether Paddock writes ValidatingAdmissionPolicies, with which the cluster itself refuses what would break a guarantee in a caller's namespace. Write false only if Argo CD may not create them.",
    example: false,
    default: true,
  }),
  pools: optional(unlessEmpty(mapOf(entryName, orNoSettings(pool))), {
    description: 'Named groups of nodes that tasks can ask for. Egress proxies run in the pool named default.',
    example: { gpu: { nodeSelector: { 'example.com/pool': 'gpu' } } },
  }),
  images: optional(unlessEmpty(imagesSchema), {
    description: "The images of Paddock's own containers.",
    example: { squid: 'mirror.example.com/squid:6.6-24.04_beta' },
  }),
  imageRewrites: optional(unlessEmpty(mapOf(imagePrefix, imageTarget)), {
    description:
      "Replaces the start of each image's full name, such as docker.io/library/postgres:17. A prefix may leave out library/. The longest prefix wins, and it must end where a word of the name ends.",
    example: { 'docker.io/': 'mirror.example.com/hub/' },
  }),
  providers: optional(unlessEmpty(mapOf(entryName, provider)), {
    description: 'Named commands that fetch secrets for steps from a store outside the cluster.',
    example: { vault: { image: 'ghcr.io/acme/vault-get:1', command: ['vault-get'], audience: 'vault' } },
  }),
  upstreamProxy: optional(unlessEmpty(upstreamProxy), {
    description: 'A company proxy. Tasks with an open network use it, and so do the egress proxies.',
    example: { url: 'http://proxy.example.com:3128' },
  }),
  pruner: optional(unlessEmpty(prunerSchema), {
    description: "The settings of the pruner's CronJob.",
    example: { dryRun: true },
  }),
  alerts: optional(orNoSettings(alertsSchema), {
    description:
      'Writes a PrometheusRule with alerts and recording rules. The cluster needs the Prometheus Operator and kube-state-metrics.',
    example: { labels: { release: 'kube-prometheus-stack' } },
    unset: 'no alerts',
  }),
  defaults: z.unknown().optional(),
  profiles: unlessEmpty(z.record(z.string(), z.unknown())),
  callers: unlessEmpty(z.record(z.string(), z.unknown())),
});

const isPortable = (path: string): boolean => !isAbsolute(path) && !/[\\\0]/.test(path);

const basePath = scalar(['string'], (path) =>
  isPortable(path)
    ? path
    : new Refusal('would not be the same folder on every machine; write a path from this folder, such as ../base'),
);

const appPath = scalar(['string'], (path) => {
  if (!isPortable(path))
    return new Refusal('would not be the same file on every machine; write a path from this folder, such as app.ts');
  return /\.[cm]?[jt]s$/.test(path)
    ? path
    : new Refusal('is no TypeScript or JavaScript file; name one, such as app.ts');
});

/** The keys of paddock.yaml that name other files. The library's props lack them. */
export const folderKeys = {
  extends: optional(basePath, {
    description:
      'Another config folder, as a path from this one. Its paddock.yaml and its callers are inherited, but not its runs and schedules.',
    example: '../base',
  }),
  app: optional(appPath, {
    description:
      'A TypeScript or JavaScript module, as a path from this folder. Its default export is called with the Paddock construct before anything is written.',
    example: 'app.ts',
  }),
};

/** paddock.yaml without `folderKeys`, for editors, the library's types and the reference. */
export function mainFileSchema(): z.ZodObject {
  return installationSchema.extend({
    defaults: optional(settingsSchema, {
      description: 'Caller settings for every caller.',
      example: { issuer: 'https://login.example.com' },
    }),
    profiles: optional(mapOf(entryName, settingsSchema), {
      description: 'Named sets of caller settings, which a caller lists under profiles.',
      example: { large: { maxRunningTasks: 8 } },
    }),
    callers: optional(mapOf(callerName, callerSchema), {
      description: 'Callers by name, in addition to the files in callers/.',
      example: { ana: { subject: '00417' } },
    }),
  });
}

export type PatchOperation = z.output<typeof patchOperation>;
export type InstallationInput = z.output<typeof installationSchema>;

export interface Pool extends Readonly<Omit<z.output<typeof pool>, 'podPatch'>> {
  /** What its patch adds to a pod's spec. `containers['*']` stands for each container but the gate. */
  readonly podPatch?: Fields;
}

export interface UpstreamProxy {
  readonly host: string;
  readonly port: number;
  readonly noProxy: readonly string[];
}

export type HelperImages = Readonly<Record<keyof typeof imagesSchema.shape, string>>;
