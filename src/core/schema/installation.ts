// The top-level keys of paddock.yaml.
import { posix } from 'node:path';
import * as z from 'zod';
import { parseAddress, parseCidr } from '../cidr.js';
import { isHost, splitPort } from '../hosts.js';
import { callerSchema, settingsSchema } from './caller-settings.js';
import { clusterFields } from './cluster.js';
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
import { schedule } from './cron.js';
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
        'is no path that Argo CD can list; write one such as clusters/prod/dist, from the top of the repository',
      );
});

const destination = object({
  name: patterned(NO_TEMPLATE, 253, "the cluster's name in Argo CD")
    .optional()
    .describe("The cluster's name in Argo CD"),
  server: patterned(/^https?:\/\/[^\s\p{C}{}*?\\!@]+$/u, 2000, 'a URL such as https://10.0.0.1:6443')
    .optional()
    .describe("The cluster's URL in Argo CD"),
}).refine(
  ({ name, server }) => (name === undefined) !== (server === undefined),
  'needs either name or server; keep one',
);

const argocd = object({
  repoURL: repoURL.describe('The repository that Argo CD reads'),
  revision: patterned(NO_TEMPLATE, 255, 'a branch, tag or commit').optional().describe('Its branch; main'),
  path: repositoryPath.optional().describe('The output folder inside the repository; dist'),
  namespace: dnsLabel.optional().describe("Argo CD's namespace; argocd"),
  namePrefix: namePrefix.optional().describe("Starts the names of Argo CD's objects; <name>-"),
  destination: destination.optional().describe("The callers' cluster; Argo CD's own"),
});

const toleration = object({
  key: labelKey.optional(),
  operator: oneOf('Equal', 'Exists').optional(),
  value: labelValue.optional(),
  effect: oneOf('NoSchedule', 'PreferNoSchedule', 'NoExecute').optional(),
  tolerationSeconds: integer(0).optional(),
})
  .refine(({ key, operator }) => key !== undefined || operator === 'Exists', 'has no key; add one, or operator: Exists')
  .refine(({ operator, value }) => operator !== 'Exists' || !value, 'has operator: Exists and a value; remove one')
  .refine((each) => each.tolerationSeconds === undefined || each.effect === 'NoExecute', 'needs effect: NoExecute');

const patchOperation = object({
  op: oneOf('add', 'remove', 'replace'),
  path: patterned(/^(\/[^/]+)+$/, 500, 'a JSON pointer into the spec, such as /priorityClassName'),
  value: z.unknown().optional(),
}).refine(({ op, value }) => (op === 'remove') === (value === undefined), 'needs a value, unless its op is remove');

const pool = object({
  nodeSelector: unlessEmpty(mapOf(labelKey, labelValue)).describe('Labels of the nodes'),
  tolerations: unlessEmpty(list(toleration, 100)).describe('As in a pod'),
  runtimeClass: objectName.optional().describe('A RuntimeClass, such as gvisor'),
  overhead: unlessEmpty(amounts).describe("What the RuntimeClass adds to each pod, for synth's check of the quota"),
  podLabels: unlessEmpty(mapOf(labelKey, labelValue)).describe("More labels for the pool's pods"),
  podAnnotations: unlessEmpty(mapOf(labelKey, textOrEmpty)).describe("More annotations for the pool's pods"),
  podPatch: unlessEmpty(list(patchOperation, 100)).describe("A JSON patch on the spec of callers' pods in the pool"),
});

const images = object({
  node: image.optional().describe('Runs the pruner'),
  busybox: image.optional().describe("Runs the gate, the canary and the steps' runner"),
  squid: image.optional().describe('Runs the egress proxies'),
  git: image.optional().describe('Runs a checkout'),
  rclone: image.optional().describe('Uploads artifacts'),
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
  url: proxyURL.describe('http://host:port'),
  noProxy: unlessEmpty(z.union([noProxyEntries, list(noProxyEntries, 500)])).describe(
    'Domains and ranges to reach directly',
  ),
});

const pruner = object({
  schedule: schedule.optional().describe('A cron schedule; every 5 minutes'),
  grace: duration.optional().describe('How long an orphan stays after it is marked; 10m'),
  maxDeletes: integer(0).optional().describe('The most deletions in one pass; 500'),
  dryRun: flag.optional().describe('Report only; false'),
  imagePullSecrets: unlessEmpty(list(objectName, 100)).describe('Secrets of the system namespace to pull images with'),
  pool: entryName.optional().describe('The pool of the pruner and the canary; any node'),
  argocdKubeconfig: object({ secret: objectName, key: secretKey })
    .optional()
    .describe("A Secret of the system namespace with a kubeconfig for Argo CD's cluster"),
});

export const namingFields = {
  name: letterFirstLabel(30).optional().describe('Starts the names of objects; paddock'),
  labelDomain: objectName.optional().describe("The domain of Paddock's labels; <name>.dev"),
  namespacePrefix: namePrefix.optional().describe("Starts the names of callers' namespaces; <name>-"),
  ...clusterFields,
};

const version = scalar(['integer'], (text) =>
  text === '1' ? 1 : new Refusal('is no version that this release reads; write 1, or upgrade Paddock'),
);

/** paddock.yaml with its layers left unread, so that each is checked, and can fail, on its own. */
export const installationSchema = object({
  version: version.optional().describe('The version of this format; 1'),
  ...namingFields,
  argocd: argocd.describe('Where Argo CD finds the output, and where it puts it'),
  networkPolicy: oneOf('enforced', 'unenforced')
    .optional()
    .describe('With unenforced, tasks start although the cluster enforces no NetworkPolicy; enforced'),
  pools: unlessEmpty(mapOf(entryName, orNoSettings(pool))).describe('Groups of nodes that tasks can ask for'),
  images: unlessEmpty(images).describe("The helpers' images"),
  imageRewrites: unlessEmpty(mapOf(imagePrefix, imageTarget)).describe(
    'Prefix to prefix, on the full name of every image',
  ),
  providers: unlessEmpty(mapOf(entryName, provider)).describe('Commands that fetch secrets for steps'),
  upstreamProxy: unlessEmpty(upstreamProxy).describe('A company proxy'),
  pruner: unlessEmpty(pruner).describe("The pruner's CronJob"),
  defaults: z.unknown().optional(),
  profiles: unlessEmpty(z.record(z.string(), z.unknown())),
  callers: unlessEmpty(z.record(z.string(), z.unknown())),
});

/** The whole of paddock.yaml, for editors and the reference. */
export function mainFileSchema(): z.ZodObject {
  return installationSchema.extend({
    defaults: settingsSchema.optional().describe('Settings of every caller'),
    profiles: mapOf(entryName, settingsSchema).optional().describe('Named settings that callers choose'),
    callers: mapOf(callerName, callerSchema).optional().describe('Callers, beside those in callers/'),
  });
}

export type Toleration = z.output<typeof toleration>;
export type PatchOperation = z.output<typeof patchOperation>;
export type InstallationInput = z.output<typeof installationSchema>;
