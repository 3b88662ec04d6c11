// Runs merge without review, so each pod and claim must stay within the ceilings that its caller's Namespace records.
import { parseDuration } from '../../core/duration.js';
import { at, canonical, fieldsAt, listAt, textAt, textOf } from '../../core/fields.js';
import { rewriteImage, rewritePairs } from '../../core/images.js';
import { QUEUE_NAME } from '../../core/labels.js';
import { localQueueName } from '../../core/names.js';
import { matchesImage, matchesPattern } from '../../core/patterns.js';
import { parseQuantity } from '../../core/quantity.js';
import { INDEX_FIELDS } from '../../manifests/job.js';
import { annotationOf, type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import { inPart } from '../../manifests/output.js';
import {
  isJob,
  type ManifestPod,
  podsIn,
  secretsIn,
  secretsReadBy,
  type Task,
  tasksIn,
} from '../../manifests/workloads.js';
import { withoutPatch } from '../fence/pod-patch.js';
import { type Ceilings, ceilingsOf, type Platform, type RecordedPool } from '../fence/recorded.js';
import { servicesOf } from '../fence/service-links.js';
import { ANY_HOST, hostsBeyond, hostsIn, hostsOf } from '../fence/squid.js';
import { type Breach, breachAt, breachesAt, differs, type Exception, type Finding, unknownFields } from './findings.js';
import { flowFlaws } from './flow.js';
import {
  isOwnContainer,
  isUpload,
  missingContainerFlaws,
  ownContainerFlaws,
  type PodScope,
  repositoryFlaws,
  tokenFlaws,
} from './own-containers.js';
import { isAdded } from './placement.js';
import type { Scope } from './scope.js';

/** Others can start it twice. With `ttlSecondsAfterFinished`, the Job is deleted and Argo CD creates it again. */
const JOB_FIELDS = ['activeDeadlineSeconds', 'backoffLimit', 'podFailurePolicy', 'template'];
const ADMISSION = [{ name: 'kueue.x-k8s.io/admission' }];
/** The fields of a podPatch that can change where a proxy connects. */
const REDIRECTS_SQUID = ['env', 'hostAliases', 'volumeMounts'];

export function verifyCeilings(scope: Scope): Finding[] {
  const { caller, installation, platform } = scope;
  if (!caller.namespaceObject) return [];
  const tasks = tasksIn(caller.manifests, installation.keys);
  const ceilings = ceilingsOf(caller.namespaceObject, installation.keys);
  const ofTasks = tasks.flatMap((task) =>
    breachesAt('ceilings', task.manifest, [
      ...durationFlaws(task.pod, scope),
      ...missingContainerFlaws(task),
      ...secondRunFlaws(task),
      ...flowFlaws(task, tasks),
    ]),
  );
  if (!platform || !ceilings) return [...ofTasks, ...verifyRecord(caller.namespaceObject, ceilings)];

  const services = [...servicesOf(caller, installation.keys).values()];
  const added = podsIn(caller.manifests).filter(({ manifest }) => isAdded(manifest, installation) && !isJob(manifest));
  const claims = inPart(ofType(caller.manifests, TYPES.claim), 'shared', 'runs', 'objects');
  const within = (pod: ManifestPod, own: Ceilings, ...more: string[]): Breach[] =>
    breachesAt('ceilings', pod.manifest, [
      ...networkFlaws(pod, own, scope),
      ...podFlaws({ pod, ceilings: own, platform }),
      ...more,
    ]);
  return [
    ...ofTasks,
    ...[...tasks.map(({ pod }) => pod), ...added].flatMap((pod) =>
      within(
        pod,
        ceilings,
        ...proxyLabelFlaws(pod, scope),
        ...reservedSecretFlaws({ pod, ceilings, platform }, services),
      ),
    ),
    // A service may have a Secret that no run may read.
    ...services.flatMap((pod) => within(pod, { ...ceilings, allowedSecrets: undefined })),
    ...claims.flatMap((claim) => breachesAt('ceilings', claim, sizeFlaws(claim.body, ceilings))),
    ...ofType(caller.manifests, TYPES.service).flatMap((each) =>
      breachesAt('ceilings', each, typeFlaws(each, ceilings)),
    ),
    ...verifyQueue(tasks, ceilings, scope),
  ];
}

/** Without its record nothing can be proved of a namespace's pods, not even of those that come later. */
export function verifyRecord(namespace: Manifest | undefined, record: Ceilings | Platform | undefined): Breach[] {
  const witness = 'its annotation run-settings is missing or cannot be read; run paddock synth';
  return namespace && !record ? [breachAt('ceilings', namespace, witness)] : [];
}

export function podPatchExceptions(platform: Platform | undefined): Exception[] {
  return Object.entries(platform?.pools ?? {}).flatMap(([name, { podPatch }]): Exception[] => {
    const { containers, ...ofPod } = podPatch ?? {};
    const added = Object.keys({ ...ofPod, ...fieldsAt(containers, '*') });
    const ofProxies = name === 'default' ? added.filter((field) => REDIRECTS_SQUID.includes(field)) : [];
    const exception = (guarantee: Exception['guarantee'], summary: string): Exception[] => [
      { guarantee, setting: `pools.${name}.podPatch`, summary },
    ];
    return [
      ...(podPatch ? exception('ceilings', `the pool's pods get ${added.join(', ')}, which no ceiling limits`) : []),
      ...(ofProxies.length > 0
        ? exception('proxies', `proxies get ${ofProxies.join(', ')}, which can change where Squid connects`)
        : []),
    ];
  });
}

/** A pod does not name its pool, so it passes if it has no flaw in one of the pools that it fits. */
function podFlaws(scope: PodScope): string[] {
  const { ceilings, platform } = scope;
  const flawsOf = (pod: ManifestPod): string[] => [
    ...[imageFlaws, secretFlaws, privilegeFlaws, tokenFlaws, repositoryFlaws, ownContainerFlaws].flatMap((each) =>
      each({ ...scope, pod }),
    ),
    ...pod.volumes.flatMap(({ fields }) => sizeFlaws(at(fields, 'ephemeral', 'volumeClaimTemplate'), ceilings)),
    ...listAt(pod.manifest.body, 'spec', 'volumeClaimTemplates').flatMap((claim) => sizeFlaws(claim, ceilings)),
  ];
  const [fewest] = ceilings.allowedPools
    .flatMap((name) => inPool(scope.pod, platform.pools[name] ?? {}) ?? [])
    .map(flawsOf)
    .sort((a, b) => a.length - b.length);
  const inNoPool = `its pod's node selector, tolerations, runtime class and podPatch match none of the allowedPools (${ceilings.allowedPools.join(', ')})`;
  return fewest ?? [inNoPool, ...flawsOf(scope.pod)];
}

function durationFlaws({ activeDeadlineSeconds: seconds }: ManifestPod, { caller, installation }: Scope): string[] {
  const most = annotationOf(caller.namespaceObject, installation.keys.maxTaskDuration) ?? 'not set';
  if (seconds !== undefined && seconds <= (parseDuration(most) ?? 0)) return [];
  return [`its pod may run for ${seconds === undefined ? 'ever' : `${seconds}s`}, and maxTaskDuration is ${most}`];
}

function proxyLabelFlaws({ labels }: ManifestPod, { installation: { keys } }: Scope): string[] {
  return labels.get(keys.network) === 'proxy' ? ["its pod has a proxy's label, and with it a proxy's network"] : [];
}

function networkFlaws(pod: ManifestPod, { maxNetwork }: Ceilings, { caller, installation: { keys } }: Scope): string[] {
  if (maxNetwork === 'open') return [];
  return hostsBeyond(hostsOf(pod, caller, keys), hostsIn(maxNetwork)).map(
    (host) => `its pod ${host === ANY_HOST ? 'has an open network' : `reaches ${host}`}, which is beyond maxNetwork`,
  );
}

/** The pod without the pool's patch, or undefined if it is not in the pool. It may select fewer nodes than the pool has. */
function inPool(
  patched: ManifestPod,
  { nodeSelector = {}, tolerations = [], runtimeClass, podPatch }: RecordedPool,
): ManifestPod | undefined {
  const pod = withoutPatch(patched, podPatch);
  const tolerated = tolerations.map(canonical);
  const fits =
    at(pod?.spec, 'nodeName') === undefined &&
    at(pod?.spec, 'runtimeClassName') === runtimeClass &&
    Object.entries(nodeSelector).every(([key, value]) => at(pod?.spec, 'nodeSelector', key) === value) &&
    listAt(pod?.spec, 'tolerations').every((toleration) => tolerated.includes(canonical(toleration)));
  return fits ? pod : undefined;
}

function imageFlaws(scope: PodScope): string[] {
  const { pod, platform } = scope;
  const { allowedImages, requireDigests } = scope.ceilings;
  if (!allowedImages && !requireDigests) return [];
  const images = new Set([
    ...pod.allContainers.flatMap((container) => (isOwnContainer(container, scope) ? [] : textOf(container.image))),
    ...pod.volumes.flatMap(({ fields }) => textAt(fields, 'image', 'reference') ?? []),
  ]);
  const isAllowed = (image: string): boolean =>
    allowedImages?.some((pattern) => namesOf(image, platform).some((name) => matchesImage(pattern, name))) ?? true;
  return [...images].flatMap((image) => [
    ...(isAllowed(image) ? [] : [`the image ${image} is not among allowedImages`]),
    ...(requireDigests && !image.includes('@')
      ? [`the image ${image} has no digest, though requireDigests is set`]
      : []),
  ]);
}

/** The image, and each name that `imageRewrites` turns into it. */
function namesOf(image: string, { imageRewrites }: Platform): string[] {
  const stem = (text: string): string => text.replace(/\/$/, '');
  const typed = rewritePairs(imageRewrites).flatMap(([prefix, target]) => [
    prefix + image.slice(target.length),
    stem(prefix) + image.slice(stem(target).length),
  ]);
  return [image, ...typed.filter((name) => rewriteImage(name, imageRewrites) === image)];
}

function privilegeFlaws({ pod, ceilings }: PodScope): string[] {
  if (ceilings.allowPrivilegeEscalation) return [];
  return pod.allContainers
    .filter(({ fields }) => at(fields, 'securityContext', 'allowPrivilegeEscalation') !== false)
    .map(({ name }) => `the container ${name} may gain privileges, though allowPrivilegeEscalation is false`);
}

function secretFlaws(scope: PodScope): string[] {
  const { spec } = scope.pod;
  const { allowedSecrets, imagePullSecrets, artifactStore } = scope.ceilings;
  if (!allowedSecrets && !artifactStore) return [];
  const ofContainers = scope.pod.allContainers.flatMap((container) =>
    secretsIn(container.fields).filter((name) => name !== artifactStore?.secret || !isUpload(container, scope)),
  );
  const forPulls = listAt(spec, 'imagePullSecrets')
    .map((secret) => textOf(at(secret, 'name')))
    .filter((name) => !imagePullSecrets.includes(name));
  return [...new Set([...ofContainers, ...secretsIn(at(spec, 'volumes')), ...forPulls])].flatMap((name) => {
    if (name === artifactStore?.secret)
      return `the Secret ${name} of the artifactStore is given to something other than the upload of artifacts`;
    const isAllowed = allowedSecrets?.some((pattern) => matchesPattern(pattern, name)) ?? true;
    return isAllowed ? [] : `the Secret ${name} is not among allowedSecrets`;
  });
}

/** A run may read a pull Secret, or a shared service's Secret, only if `allowedSecrets` has its exact name. */
function reservedSecretFlaws({ pod, ceilings, platform }: PodScope, services: readonly ManifestPod[]): string[] {
  // A pool's patch may give one Secret to services and tasks alike.
  const readBy = (patched: ManifestPod): string[] => {
    const bare = ceilings.allowedPools.flatMap((name) => inPool(patched, platform.pools[name] ?? {}) ?? []);
    return [...bare, patched].map(secretsReadBy).reduce((a, b) => (b.length < a.length ? b : a));
  };
  const reserved = [...ceilings.imagePullSecrets, ...services.flatMap(readBy)];
  return [...new Set(readBy(pod))]
    .filter((name) => reserved.includes(name) && !ceilings.allowedSecrets?.includes(name))
    .map(
      (name) =>
        `the Secret ${name} is a pull Secret or belongs to a shared service, and allowedSecrets does not name it`,
    );
}

function sizeFlaws(claim: unknown, { maxVolumeSize }: Ceilings): string[] {
  if (claim === undefined) return [];
  const size = textOf(at(claim, 'spec', 'resources', 'requests', 'storage'));
  const [asked, most] = [size, maxVolumeSize].map((text) => parseQuantity(text)?.millis);
  const fits = asked !== undefined && most !== undefined && asked <= most;
  return fits ? [] : [`a claim of ${size} is beyond maxVolumeSize, ${maxVolumeSize}`];
}

function typeFlaws({ body }: Manifest, { allowedServiceTypes }: Ceilings): string[] {
  const type = textAt(body, 'spec', 'type') ?? 'ClusterIP';
  const isAllowed = ['ClusterIP', 'ExternalName', ...allowedServiceTypes].includes(type);
  return isAllowed ? [] : [`the type ${type} is not among allowedServiceTypes`];
}

/** What would make a Job run its steps more often than its retries say. */
function secondRunFlaws({ labels, spec, pod }: Task): string[] {
  const causes = [
    labels.has(QUEUE_NAME) &&
      `the label ${QUEUE_NAME} is on the Job and not its pod, so Kueue suspends the Job to preempt it`,
    ...unknownFields(spec, 'spec.', [...JOB_FIELDS, ...(spec.completionMode === 'Indexed' ? INDEX_FIELDS : [])]),
    typeof spec.backoffLimit !== 'number' && 'it has no backoffLimit',
    pod.spec.restartPolicy !== 'Never' && "its pod's restartPolicy is not Never",
  ];
  return causes.flatMap((cause) => (cause ? `${cause}, and its steps may run twice` : []));
}

/** With `queue`, no quota bounds what tasks take, so each must wait in Kueue. */
function verifyQueue(tasks: readonly Task[], { queue }: Ceilings, { caller, folder }: Scope): Finding[] {
  const localQueues = ofType(caller.manifests, TYPES.localQueue);
  // No other is allowed, since one named `default` would make Kueue label the Jobs.
  const name = queue && localQueueName(queue.clusterQueue);
  const others = localQueues
    .filter((each) => each.name !== name)
    .map((each) => breachAt('ceilings', each, "it is not the LocalQueue of the caller's queue"));
  if (!queue) return others;

  const { clusterQueue } = queue;
  const own = localQueues.find((each) => each.name === name);
  const summary = `the ClusterQueue ${clusterQueue}, which is not in the repository, limits the tasks' resources in place of the quota`;
  return [
    ...others,
    ...(own
      ? breachesAt('ceilings', own, differs('its spec', at(own.body, 'spec'), { clusterQueue }))
      : [{ guarantee: 'delivery' as const, witness: `the LocalQueue ${name} is missing`, place: folder }]),
    ...tasks.flatMap(({ manifest, pod: { labels, spec } }) =>
      breachesAt('ceilings', manifest, [
        ...differs(`its pod's label ${QUEUE_NAME}`, labels.get(QUEUE_NAME), name),
        ...differs("its pod's list of schedulingGates", at(spec, 'schedulingGates'), ADMISSION),
      ]),
    ),
    { guarantee: 'ceilings', setting: 'queue', summary },
  ];
}
