// What the pods of a run, a schedule or a service can reach.
import { isDeepStrictEqual } from 'node:util';
import { unique } from '../../core/collections.js';
import {
  CHECKOUT_CONTAINER,
  IF_CONTAINER,
  SECRET_PREFIX,
  SERVICE_PREFIX,
  STEP_PREFIX,
  UNCHANGED_CONTAINER,
} from '../../core/containers.js';
import { at, fieldsAt, listAt, textMapAt, textsAt } from '../../core/fields.js';
import { ON_LINUX } from '../../core/pod-metadata.js';
import { recordedValue } from '../../core/run-settings.js';
import { compareText, count } from '../../core/text.js';
import { servicesUsedBy } from '../../manifests/job.js';
import { type CallerOutput, runSettingsOf } from '../../manifests/output.js';
import { type Container, type PodSpec, variableOf, type Volume, withPrefix } from '../../manifests/pod.js';
import { type ManifestPod, secretsReadBy, type Task } from '../../manifests/workloads.js';
import { withoutPatch } from '../fence/pod-patch.js';
import { ANY_HOST, hostsOf } from '../fence/squid.js';
import { joined, listed, type Phrase, say, words } from '../phrase.js';
import { wordsOf } from '../verify/programs.js';
import type { Context } from './context.js';

const MOST_TASKS = 10;
const USERS_CONTAINER = new RegExp(`^(?:${STEP_PREFIX}|${SERVICE_PREFIX}|${IF_CONTAINER}$)`);

export function describeTasks(tasks: readonly Task[], caller: CallerOutput, context: Context): Phrase {
  const open = tasks.filter(({ hasLimitedNetwork }) => !hasLimitedNetwork).length;
  const tasksThat = (what: Phrase, does: (task: Task) => boolean): Phrase[] => {
    const names = tasks.filter(does).map(({ task }) => task);
    return names.length > 0 ? [say`${listed(names, MOST_TASKS)} ${what}`] : [];
  };
  return joined(
    [
      say`${words(count(tasks.length, 'task'))}, ${open} with an open network`,
      ...describeReach(
        tasks.map(({ pod }) => pod),
        caller,
        context,
      ),
      ...tasksThat(say`may run more than once`, ({ retries }) => retries > 0),
      ...tasksThat(say`may be skipped`, ({ pod, hasIf }) => hasIf || containers(pod, UNCHANGED_CONTAINER).length > 0),
      ...tasksThat(say`may run after a failure`, ({ when }) => when !== 'success'),
    ],
    '; ',
  );
}

export function describeReach(pods: readonly ManifestPod[], caller: CallerOutput, context: Context): Phrase[] {
  const {
    platformSettings,
    installation: { keys },
  } = context;
  const ownImages = Object.values(fieldsAt(platformSettings, 'images'));
  const isUsers = ({ name, image }: Container): boolean => USERS_CONTAINER.test(name) || !ownImages.includes(image);
  const allowedPools = textsAt(runSettingsOf(caller.namespaceObject, keys), 'allowedPools');
  const namesByNoun: Record<string, (pod: ManifestPod) => readonly (string | undefined)[]> = {
    image: (pod) => pod.allContainers.filter(isUsers).map(({ image }) => image),
    Secret: secretsReadBy,
    account: (pod) => [pod.serviceAccountName],
    pool: (pod) => allowedPools.filter((name) => isInPool(pod, at(platformSettings, 'pools', name))),
    claim: (pod) => pod.volumes.map(({ claimName }) => claimName),
    host: (pod) => hostsOf(pod, caller, keys).filter((host) => host !== ANY_HOST),
    service: (pod) => servicesUsedBy(pod.labels, keys),
    checkout: checkoutsOf,
    'provided key': (pod) => providedKeysOf(pod, at(platformSettings, 'providers')),
    'artifact folder': (pod) => [pod.annotations.get(keys.artifacts)],
  };
  return Object.entries(namesByNoun).flatMap(([noun, namesIn]) => {
    const names = unique(pods.flatMap(namesIn).filter((name) => name !== undefined)).sort(compareText);
    return names.length > 0 ? [say`${words(names.length > 1 ? `${noun}s` : noun)} ${listed(names)}`] : [];
  });
}

/** A Job does not name its pool. It counts as in every pool whose settings its pod has. */
function isInPool(patched: ManifestPod, pool: unknown): boolean {
  const pod = withoutPatch(patched, at(pool, 'podPatch'));
  if (!pod) return false;
  const { spec, labels, annotations } = pod;
  const nodesOf = (owner: unknown): unknown => ({ ...ON_LINUX, ...fieldsAt(owner, 'nodeSelector') });
  return (
    isDeepStrictEqual(nodesOf(spec), nodesOf(pool)) &&
    isDeepStrictEqual(listAt(spec, 'tolerations'), listAt(pool, 'tolerations')) &&
    at(spec, 'runtimeClassName') === at(pool, 'runtimeClass') &&
    [...textMapAt(pool, 'podLabels')].every(([key, value]) => labels.get(key) === value) &&
    [...textMapAt(pool, 'podAnnotations')].every(([key, value]) => recordedValue(annotations.get(key) ?? '') === value)
  );
}

const containers = (pod: PodSpec, prefix: string): Container[] => withPrefix(pod.initContainers, prefix);
const volumes = (pod: PodSpec, prefix: string): Volume[] => withPrefix(pod.volumes, prefix);

function checkoutsOf(pod: PodSpec): string[] {
  return containers(pod, CHECKOUT_CONTAINER).map(
    (each) =>
      `${variableOf(each, 'REPO') ?? ''} at ${variableOf(each, 'REF') ?? ''}${variableOf(each, 'SUBMODULES_FROM') ? ' with submodules' : ''}`,
  );
}

/** Such as `ci/hook of vault`. A pod does not name a provider, so that is found by its image and its token's audience. */
function providedKeysOf(pod: PodSpec, providers: unknown): string[] {
  return containers(pod, SECRET_PREFIX).flatMap((container) =>
    volumes(pod, 'token-')
      .filter((volume) => container.volumeMounts.some(({ name }) => name === volume.name))
      .flatMap(({ tokenAudiences }) => tokenAudiences)
      .map((audience) => {
        const names = Object.entries(fieldsAt(providers))
          .filter(([, each]) => at(each, 'audience') === audience && at(each, 'image') === container.image)
          .map(([name]) => name);
        return `${wordsOf(container).at(-1) ?? ''} of ${names.join(' or ') || 'an unknown provider'}`;
      }),
  );
}
