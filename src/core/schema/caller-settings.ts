// Caller settings as one layer writes them: any key may be left out, and `null` removes what a lower layer set.
import * as z from 'zod';
import { LIMITS } from '../limits.js';
import {
  dnsLabel,
  entryName,
  labelKey,
  labelValue,
  objectName,
  roleName,
  serviceAccount,
  text,
  textOrEmpty,
} from './names.js';
import { network, ports, range, ranges } from './network.js';
import { sharedService, sharedServiceKey } from './process.js';
import { quota, removableResources, volumeSize } from './resources.js';
import { atMost, list, mapOf, object, oneOf, orNoSettings, unlessEmpty } from './shapes.js';
import { artifactStore, repositoryPattern } from './transfers.js';
import { duration, durationOrForever, flag, imagePattern, integer, positiveDuration, secretPattern } from './values.js';

const labels = mapOf(labelKey, labelValue.nullable());
const annotations = mapOf(labelKey, textOrEmpty.nullable());

const egressEntry = object({
  cidr: range.nullish().describe('The range that may be reached'),
  ports: ports.nullish().describe('443, 8000-8100 or 53/UDP; all unless named'),
});

const ingressEntry = object({
  namespace: dnsLabel.nullish().describe('The namespace whose pods may connect'),
  podLabels: labels.nullish().describe('Only its pods with these labels'),
  ports: ports.nullish().describe('443, 8000-8100 or 53/UDP; all unless named'),
});

const accessEntry = object({
  user: text.nullish().describe('A user name, as the API server sees it'),
  group: text.nullish().describe('A group name, as the API server sees it'),
  serviceAccount: serviceAccount.nullish().describe('namespace/name'),
  role: roleName.nullish().describe("view, debug, or a ClusterRole's name"),
});

const server = object({
  kind: oneOf('User', 'Group', 'ServiceAccount').nullish(),
  name: text.nullish(),
  namespace: dnsLabel.nullish().describe("A ServiceAccount's namespace"),
});

const retention = object({
  maxAge: duration.nullish().describe('How long after its end a run stays in git; 24h'),
  maxRuns: integer(0).nullish().describe('How many runs stay in git; 20'),
});

const queue = object({
  clusterQueue: objectName.nullish().describe("Kueue's ClusterQueue, which then bounds what runs at a time"),
  maxWaiting: integer(1, 100_000).nullish().describe('Tasks that can wait in it, in order; 100'),
});

const manifest = z.record(z.string(), z.unknown());

const account = orNoSettings(object({ annotations: unlessEmpty(annotations.nullable()) }));

const settings = {
  issuer: text.nullish().describe('The OIDC issuer; with the subject it names the namespace'),
  quota: unlessEmpty(quota.nullable()).describe("The ResourceQuota's hard limits"),
  defaultResources: unlessEmpty(removableResources.nullable()).describe(
    'Requests and limits of containers that name none',
  ),
  deniedEgress: unlessEmpty(ranges.nullable()).describe(
    'Ranges that pods cannot reach; replaces the built-in list, but for link-local and metadata addresses',
  ),
  extraDeniedEgress: unlessEmpty(ranges.nullable()).describe(
    'Ranges that are denied beside deniedEgress; the lists of all layers add up',
  ),
  allowedEgress: unlessEmpty(z.union([mapOf(entryName, egressEntry.nullable()), ranges]).nullable()).describe(
    'Ranges that can be reached although denied',
  ),
  allowedIngress: unlessEmpty(mapOf(entryName, ingressEntry.nullable()).nullable()).describe(
    'Pods of other namespaces that may connect to open pods',
  ),
  dns: z
    .union([oneOf('any', 'cluster'), ranges])
    .nullish()
    .describe('Where port 53 may go: any, cluster, or a list of ranges; cluster'),
  access: unlessEmpty(mapOf(entryName, accessEntry.nullable()).nullable()).describe('Who may look into the namespace'),
  server: server.nullish().describe('An RBAC subject that drives runs from outside git'),
  runRole: roleName.nullish().describe("The server's ClusterRole; generated unless named"),
  podSecurity: oneOf('baseline', 'restricted').nullish().describe('The Pod Security level that is enforced; baseline'),
  maxRunningTasks: integer(1).nullish().describe('Tasks at a time, while the others wait; 2'),
  queue: queue.nullish().describe('Queues the tasks in Kueue, in place of the quota'),
  maxTaskDuration: positiveDuration.nullish().describe("The longest timeout, and a task's default; 1h"),
  maxPending: positiveDuration.nullish().describe('How long a task may wait to start; 2h'),
  defaultNetwork: network.nullish().describe('The network of a task that names none; open'),
  maxNetwork: network.nullish().describe('The widest network that a task may ask for; open'),
  storageClass: objectName.nullish().describe("The class of new claims; the cluster's default"),
  volumeSize: volumeSize.nullish().describe('The size of a claim that names none; 1Gi'),
  maxVolumeSize: volumeSize.nullish().describe('The largest claim; 10Gi'),
  keepVolumes: durationOrForever
    .nullish()
    .describe('How long a kept claim outlives its last run: a duration or forever; 24h'),
  retention: unlessEmpty(retention.nullable()).describe('What paddock retire leaves in git'),
  accounts: unlessEmpty(mapOf(dnsLabel, account.nullable()).nullable()).describe(
    'ServiceAccounts for workload identity',
  ),
  allowedPools: unlessEmpty(list(entryName, 1000).nullable()).describe('The pools that tasks may use; [default]'),
  allowedImages: list(imagePattern, 200)
    .nullish()
    .describe('Full names with *, such as ghcr.io/acme/*, that runs may use; any'),
  requireDigests: flag.nullish().describe('Whether each image of a run needs a digest; false'),
  allowedSecrets: list(secretPattern, 200)
    .nullish()
    .describe('Names with * of the Secrets that runs may use; any but pull Secrets and those of shared services'),
  allowedRepos: list(repositoryPattern, 200).nullish().describe('Git URLs with * that a checkout may name; any'),
  allowedProviders: unlessEmpty(list(entryName, 100).nullable()).describe(
    'The providers that steps may ask for secrets; none',
  ),
  artifactStore: artifactStore.nullish().describe("Where tasks' artifacts go"),
  allowPrivilegeEscalation: flag
    .nullish()
    .describe('Whether steps and services under baseline can gain rights, as with sudo; false'),
  imagePullSecrets: unlessEmpty(list(objectName, 100).nullable()).describe(
    'Secrets of the namespace to pull images with',
  ),
  namespaceLabels: unlessEmpty(labels.nullable()).describe('More labels for the Namespace'),
  namespaceAnnotations: unlessEmpty(annotations.nullable()).describe('More annotations for the Namespace'),
  podLabels: unlessEmpty(labels.nullable()).describe('More labels for every pod'),
  podAnnotations: unlessEmpty(annotations.nullable()).describe('More annotations for every pod'),
  services: unlessEmpty(
    mapOf(sharedServiceKey, sharedService.nullable()).superRefine(atMost(LIMITS.sharedServices, 'services')).nullable(),
  ).describe('Services that tasks share through uses'),
  objects: unlessEmpty(
    mapOf(dnsLabel, manifest.nullable()).superRefine(atMost(LIMITS.ownObjects, 'objects')).nullable(),
  ).describe('Name to manifest: more objects for the namespace'),
};

export const settingsSchema = object(settings);

/** A file in config/callers/, or an entry of `callers`. */
export const callerSchema = object({
  subject: text.describe('The OIDC subject, exactly as in the token'),
  profiles: unlessEmpty(list(entryName, 100)).describe('Profiles, applied in this order over the defaults'),
  namespace: dnsLabel.optional().describe("Pins the namespace's name, so that the identity can change"),
  ...settings,
});

export type SettingsLayer = z.output<typeof settingsSchema>;
