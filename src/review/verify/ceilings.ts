// Runs merge without review, so each Job and claim must keep what its caller's Namespace records as its ceilings.
import { parseDuration } from '../../core/duration.js';
import { rewriteImage, rewritePairs } from '../../core/images.js';
import { matchesImage, matchesPattern } from '../../core/patterns.js';
import { parseQuantity } from '../../core/quantity.js';
import { entryCovers, squidOf } from '../fence/squid.js';
import { at, canonical, isFields, listAt, textAt, textOf } from '../manifests/fields.js';
import { annotationOf, ofType, TYPES } from '../manifests/manifest.js';
import { type Ceilings, ceilingsOf, type Platform } from '../manifests/recorded.js';
import { containersOf, type Pod, podOf } from '../network/workloads.js';
import { type Breach, breachAt, breachesAt } from './findings.js';
import type { Scope } from './scope.js';
import { isHelper, isUpload, repositoryFlaws, type Task, tokenFlaws } from './task-helpers.js';

export function verifyCeilings(scope: Scope): Breach[] {
  const { caller, installation, platform } = scope;
  const pods = ofType(caller.manifests, TYPES.job).flatMap((job) => podOf(job) ?? []);
  const claims = ofType(caller.manifests, TYPES.claim);
  if (!caller.namespaceObject || pods.length + claims.length === 0) return [];
  const always = pods.flatMap((pod) =>
    breachesAt('ceilings', pod.manifest, [...durationFlaws(pod, scope), ...disguiseFlaws(pod, scope)]),
  );
  const ceilings = ceilingsOf(caller.namespaceObject, installation.keys);
  // The output of earlier releases records no more.
  if (!platform && !annotationOf(caller.namespaceObject, installation.keys.runSettings)) return always;
  if (!platform || !ceilings) {
    const witness = `the run-settings of ${ceilings ? 'the system' : 'this'} namespace are missing or cannot be read`;
    return [...always, breachAt('ceilings', caller.namespaceObject, witness)];
  }
  return [
    ...always,
    ...pods.flatMap((pod) =>
      breachesAt('ceilings', pod.manifest, [
        ...networkFlaws(pod, ceilings, scope),
        ...poolFlaws(pod, ceilings, platform),
        ...[imageFlaws, secretFlaws, privilegeFlaws, tokenFlaws, repositoryFlaws].flatMap((flawsOf) =>
          flawsOf({ pod, ceilings, platform }),
        ),
        ...listAt(pod.spec, 'volumes').flatMap((volume) =>
          sizeFlaws(at(volume, 'ephemeral', 'volumeClaimTemplate'), ceilings),
        ),
      ]),
    ),
    ...claims.flatMap((claim) => breachesAt('ceilings', claim, sizeFlaws(claim.body, ceilings))),
  ];
}

function durationFlaws({ spec }: Pod, { caller, installation }: Scope): string[] {
  const most = annotationOf(caller.namespaceObject, installation.keys.maxTaskDuration) ?? 'not set';
  const seconds = at(spec, 'activeDeadlineSeconds');
  if (typeof seconds === 'number' && seconds <= (parseDuration(most) ?? 0)) return [];
  return [
    `its pod may run for ${seconds === undefined ? 'ever' : `${textOf(seconds)}s`}, and maxTaskDuration is ${most}`,
  ];
}

function disguiseFlaws({ labels }: Pod, { installation: { keys } }: Scope): string[] {
  return labels.get(keys.network) === 'proxy' ? ["its pod has a proxy's label, and with it a proxy's network"] : [];
}

function networkFlaws({ labels }: Pod, { maxNetwork }: Ceilings, { caller, installation: { keys } }: Scope): string[] {
  if (maxNetwork === 'open') return [];
  if (labels.get(keys.network) !== 'limited') return ['its pod has an open network, which is beyond maxNetwork'];
  const permitted = maxNetwork === 'none' ? [] : maxNetwork.allow;
  return ofType(caller.manifests, TYPES.configMap)
    .filter(({ name }) => name === labels.get(keys.proxy))
    .flatMap((proxy) => squidOf(proxy).hosts)
    .filter((host) => !permitted.some((entry) => entryCovers(entry, host)))
    .map((host) => `its pod reaches ${host}, which is beyond maxNetwork`);
}

/** A pod may narrow its pool's nodes, but not leave them or their runtime. */
function poolFlaws({ spec }: Pod, { allowedPools }: Ceilings, { pools }: Platform): string[] {
  const fits = (name: string): boolean => {
    const { nodeSelector = {}, tolerations = [], runtimeClass } = pools[name] ?? {};
    const tolerated = tolerations.map(canonical);
    return (
      at(spec, 'runtimeClassName') === runtimeClass &&
      Object.entries(nodeSelector).every(([key, value]) => at(spec, 'nodeSelector', key) === value) &&
      listAt(spec, 'tolerations').every((toleration) => tolerated.includes(canonical(toleration)))
    );
  };
  return at(spec, 'nodeName') === undefined && allowedPools.some(fits)
    ? []
    : [
        `its pod's nodes, tolerations and runtime class are those of none of the allowedPools (${allowedPools.join(', ')})`,
      ];
}

function imageFlaws(task: Task): string[] {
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

function privilegeFlaws({ pod, ceilings }: Task): string[] {
  if (ceilings.allowPrivilegeEscalation) return [];
  return containersOf(pod)
    .filter((container) => at(container, 'securityContext', 'allowPrivilegeEscalation') !== false)
    .map(
      (container) => `the container ${textAt(container, 'name')} may gain privileges, against allowPrivilegeEscalation`,
    );
}

function secretFlaws(task: Task): string[] {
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

/** By the names of fields, which are alike for variables and for every kind of volume. */
function secretsIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(secretsIn);
  if (!isFields(value)) return [];
  return Object.entries(value).flatMap(([key, entry]) => {
    if (key === 'secretName') return textOf(entry);
    const name = /^secret$|secret(?:Key)?Ref$/i.test(key) ? textAt(entry, 'name') : undefined;
    return [...(name === undefined ? [] : [name]), ...secretsIn(entry)];
  });
}

function sizeFlaws(claim: unknown, { maxVolumeSize }: Ceilings): string[] {
  if (claim === undefined) return [];
  const size = textOf(at(claim, 'spec', 'resources', 'requests', 'storage'));
  const [asked, most] = [size, maxVolumeSize].map((text) => parseQuantity(text)?.millis);
  const fits = asked !== undefined && most !== undefined && asked <= most;
  return fits ? [] : [`a claim of ${size} is beyond maxVolumeSize, ${maxVolumeSize}`];
}
