// Runs merge without review, so each Job, service and claim must keep what its caller's Namespace records as its ceilings.
import { parseDuration } from '../../core/duration.js';
import { at, canonical, fieldsAt, listAt, textAt, textOf } from '../../core/fields.js';
import { rewriteImage, rewritePairs } from '../../core/images.js';
import { matchesImage, matchesPattern } from '../../core/patterns.js';
import { parseQuantity } from '../../core/quantity.js';
import { withoutPatch } from '../fence/pod-patch.js';
import { servicesOf } from '../fence/services.js';
import { ANY_HOST, hostsBeyond, hostsIn } from '../fence/squid.js';
import { hostsOf, jobsOf } from '../fence/tasks.js';
import { annotationOf, type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import { inPart } from '../../manifests/output.js';
import { type Ceilings, ceilingsOf, type Platform, type RecordedPool } from '../../manifests/recorded.js';
import { containersOf, type ManifestPod, podsIn, secretsIn } from '../network/workloads.js';
import { type Breach, breachAt, breachesAt, type Exception } from './findings.js';
import { ownContainerFlaws } from './own-containers.js';
import type { Scope } from './scope.js';
import { isHelper, isUpload, repositoryFlaws, type JudgedPod, tokenFlaws } from './task-helpers.js';

const STEERS_SQUID = ['env', 'hostAliases', 'volumeMounts'];

export function verifyCeilings(scope: Scope): Breach[] {
  const { caller, installation, platform } = scope;
  const tasks = podsIn(jobsOf(caller));
  const services = [...servicesOf(caller, installation.keys).values()];
  const claims = inPart(ofType(caller.manifests, TYPES.claim), 'shared', 'runs');
  if (!caller.namespaceObject) return [];
  const always = tasks.flatMap((pod) =>
    breachesAt('ceilings', pod.manifest, [...durationFlaws(pod, scope), ...disguiseFlaws(pod, scope)]),
  );
  const ceilings = ceilingsOf(caller.namespaceObject, installation.keys);
  if (!platform || !ceilings) return [...always, ...verifyRecord(caller.namespaceObject, ceilings)];
  const within =
    (own: Ceilings) =>
    (pod: ManifestPod): Breach[] =>
      breachesAt('ceilings', pod.manifest, [
        ...networkFlaws(pod, own, scope),
        ...podFlaws({ pod, ceilings: own, platform }),
      ]);
  return [
    ...always,
    ...tasks.flatMap(within(ceilings)),
    ...tasks.flatMap((pod) =>
      breachesAt('ceilings', pod.manifest, reservedSecretFlaws({ pod, ceilings, platform }, services)),
    ),
    // A service may have a Secret that no run may read.
    ...services.flatMap(within({ ...ceilings, allowedSecrets: undefined })),
    ...claims.flatMap((claim) => breachesAt('ceilings', claim, sizeFlaws(claim.body, ceilings))),
  ];
}

/** Without its record nothing can be proved of a namespace's pods, not even of those that come later. */
export function verifyRecord(namespace: Manifest | undefined, record: Ceilings | Platform | undefined): Breach[] {
  const witness = 'its run-settings are missing or cannot be read; run paddock synth';
  return namespace && !record ? [breachAt('ceilings', namespace, witness)] : [];
}

export function podPatchExceptions(platform: Platform | undefined): Exception[] {
  return Object.entries(platform?.pools ?? {}).flatMap(([name, { podPatch }]): Exception[] => {
    const { containers, ...ofPod } = podPatch ?? {};
    const added = Object.keys({ ...ofPod, ...fieldsAt(containers, '*') });
    const ofProxies = name === 'default' ? added.filter((field) => STEERS_SQUID.includes(field)) : [];
    const exception = (guarantee: Exception['guarantee'], summary: string): Exception[] => [
      { guarantee, setting: `pools.${name}.podPatch`, summary },
    ];
    return [
      ...(podPatch ? exception('ceilings', `the pool's pods get ${added.join(', ')}, which no ceiling binds`) : []),
      ...(ofProxies.length > 0
        ? exception('proxies', `proxies get ${ofProxies.join(', ')}, which can change where Squid connects`)
        : []),
    ];
  });
}

/** A pod does not name its pool. It passes if it does so in any that it fits. */
function podFlaws(task: JudgedPod): string[] {
  const { ceilings, platform } = task;
  const flawsOf = (pod: ManifestPod): string[] => [
    ...[imageFlaws, secretFlaws, privilegeFlaws, tokenFlaws, repositoryFlaws, ownContainerFlaws].flatMap((each) =>
      each({ ...task, pod }),
    ),
    ...listAt(pod.spec, 'volumes').flatMap((volume) =>
      sizeFlaws(at(volume, 'ephemeral', 'volumeClaimTemplate'), ceilings),
    ),
  ];
  const [fewest] = ceilings.allowedPools
    .flatMap((name) => inPool(task.pod, platform.pools[name] ?? {}) ?? [])
    .map(flawsOf)
    .sort((a, b) => a.length - b.length);
  const strayed = `its pod's nodes, tolerations, runtime class and patch are those of none of the allowedPools (${ceilings.allowedPools.join(', ')})`;
  return fewest ?? [strayed, ...flawsOf(task.pod)];
}

function durationFlaws({ spec }: ManifestPod, { caller, installation }: Scope): string[] {
  const most = annotationOf(caller.namespaceObject, installation.keys.maxTaskDuration) ?? 'not set';
  const seconds = at(spec, 'activeDeadlineSeconds');
  if (typeof seconds === 'number' && seconds <= (parseDuration(most) ?? 0)) return [];
  return [
    `its pod may run for ${seconds === undefined ? 'ever' : `${textOf(seconds)}s`}, and maxTaskDuration is ${most}`,
  ];
}

function disguiseFlaws({ labels }: ManifestPod, { installation: { keys } }: Scope): string[] {
  return labels.get(keys.network) === 'proxy' ? ["its pod has a proxy's label, and with it a proxy's network"] : [];
}

function networkFlaws(pod: ManifestPod, { maxNetwork }: Ceilings, { caller, installation: { keys } }: Scope): string[] {
  if (maxNetwork === 'open') return [];
  return hostsBeyond(hostsOf(pod, caller, keys), hostsIn(maxNetwork)).map(
    (host) => `its pod ${host === ANY_HOST ? 'has an open network' : `reaches ${host}`}, which is beyond maxNetwork`,
  );
}

/** The pod less the pool's patch, if it is in the pool. It may narrow the nodes, but not leave them or their runtime. */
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

function imageFlaws(task: JudgedPod): string[] {
  const { pod, platform } = task;
  const { allowedImages, requireDigests } = task.ceilings;
  if (!allowedImages && !requireDigests) return [];
  const images = new Set([
    ...containersOf(pod).flatMap((container) => (isHelper(container, task) ? [] : textOf(at(container, 'image')))),
    ...listAt(pod.spec, 'volumes').flatMap((volume) => textAt(volume, 'image', 'reference') ?? []),
  ]);
  const isAllowed = (image: string): boolean =>
    allowedImages?.some((pattern) => namesOf(image, platform).some((name) => matchesImage(pattern, name))) ?? true;
  return [...images].flatMap((image) => [
    ...(isAllowed(image) ? [] : [`the image ${image} is not among allowedImages`]),
    ...(requireDigests && !image.includes('@') ? [`the image ${image} has no digest, against requireDigests`] : []),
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

function privilegeFlaws({ pod, ceilings }: JudgedPod): string[] {
  if (ceilings.allowPrivilegeEscalation) return [];
  return containersOf(pod)
    .filter((container) => at(container, 'securityContext', 'allowPrivilegeEscalation') !== false)
    .map(
      (container) => `the container ${textAt(container, 'name')} may gain privileges, against allowPrivilegeEscalation`,
    );
}

function secretFlaws(task: JudgedPod): string[] {
  const { spec } = task.pod;
  const { allowedSecrets, imagePullSecrets, artifactStore } = task.ceilings;
  if (!allowedSecrets && !artifactStore) return [];
  const ofContainers = containersOf(task.pod).flatMap((container) =>
    secretsIn(container).filter((name) => name !== artifactStore?.secret || !isUpload(container, task)),
  );
  const forPulls = listAt(spec, 'imagePullSecrets')
    .map((secret) => textOf(at(secret, 'name')))
    .filter((name) => !imagePullSecrets.includes(name));
  return [...new Set([...ofContainers, ...secretsIn(at(spec, 'volumes')), ...forPulls])].flatMap((name) => {
    if (name === artifactStore?.secret)
      return `the Secret ${name} of the artifactStore goes to more than an upload to it`;
    const isAllowed = allowedSecrets?.some((pattern) => matchesPattern(pattern, name)) ?? true;
    return isAllowed ? [] : `the Secret ${name} is not among allowedSecrets`;
  });
}

/** A pull Secret, or one of a shared service, is for runs only where `allowedSecrets` has its very name. */
function reservedSecretFlaws({ pod: task, ceilings, platform }: JudgedPod, services: readonly ManifestPod[]): string[] {
  // A pool's patch may give one Secret to services and tasks alike.
  const readBy = (patched: ManifestPod): string[] => {
    const secretsOf = (pod: ManifestPod): string[] => secretsIn([...containersOf(pod), at(pod.spec, 'volumes')]);
    const bare = ceilings.allowedPools.flatMap((name) => inPool(patched, platform.pools[name] ?? {}) ?? []);
    return [...bare, patched].map(secretsOf).reduce((a, b) => (b.length < a.length ? b : a));
  };
  const reserved = [...ceilings.imagePullSecrets, ...services.flatMap(readBy)];
  return [...new Set(readBy(task))]
    .filter((name) => reserved.includes(name) && !ceilings.allowedSecrets?.includes(name))
    .map((name) => `the Secret ${name} is for pulls or a shared service, and allowedSecrets does not name it`);
}

function sizeFlaws(claim: unknown, { maxVolumeSize }: Ceilings): string[] {
  if (claim === undefined) return [];
  const size = textOf(at(claim, 'spec', 'resources', 'requests', 'storage'));
  const [asked, most] = [size, maxVolumeSize].map((text) => parseQuantity(text)?.millis);
  const fits = asked !== undefined && most !== undefined && asked <= most;
  return fits ? [] : [`a claim of ${size} is beyond maxVolumeSize, ${maxVolumeSize}`];
}
