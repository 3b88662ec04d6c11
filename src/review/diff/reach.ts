// What the pods of a run, a schedule or a service can reach.
import { isDeepStrictEqual } from 'node:util';
import { ON_LINUX } from '../../core/pod-metadata.js';
import { recordedValue } from '../../core/run-settings.js';
import { SERVICE_PREFIX, STEP_PREFIX } from '../../core/containers.js';
import { at, fieldsAt, listAt, textAt, textMapAt, textOf, textsAt } from '../../core/fields.js';
import { compareText, count } from '../../core/text.js';
import { unique } from '../collections.js';
import { withoutPatch } from '../fence/pod-patch.js';
import { servicesUsedBy } from '../fence/services.js';
import { ANY_HOST } from '../fence/squid.js';
import { hostsOf } from '../fence/tasks.js';
import { labelOf, type Manifest } from '../../manifests/manifest.js';
import type { CallerOutput } from '../../manifests/output.js';
import { runSettingsOf } from '../../manifests/recorded.js';
import { containersOf, type ManifestPod, podsIn, secretsIn } from '../network/workloads.js';
import { joined, listed, type Phrase, say, words } from '../phrase.js';
import type { Context } from './context.js';
import { checkoutsOf, maySkip, providedKeysOf, retriesIn } from './task-keys.js';

const MOST_TASKS = 10;
const USERS_CONTAINER = new RegExp(`^(?:${STEP_PREFIX}|${SERVICE_PREFIX})`);

export function describeTasks(jobs: readonly Manifest[], caller: CallerOutput, context: Context): Phrase {
  const { keys } = context.installation;
  const pods = podsIn(jobs);
  const open = pods.filter(({ labels }) => labels.get(keys.network) !== 'limited').length;
  const tasksThat = (what: Phrase, does: (job: Manifest) => boolean): Phrase[] => {
    const names = jobs.filter(does).map((job) => labelOf(job, keys.task) ?? job.name);
    return names.length > 0 ? [say`${listed(names, MOST_TASKS)} ${what}`] : [];
  };
  return joined(
    [
      say`${words(count(jobs.length, 'task'))}, ${open} with an open network`,
      ...describeReach(pods, caller, context),
      ...tasksThat(say`may run more than once`, ({ body }) => retriesIn(at(body, 'spec', 'backoffLimit')) > 0),
      ...tasksThat(say`may be skipped`, maySkip),
    ],
    '; ',
  );
}

export function describeReach(pods: readonly ManifestPod[], caller: CallerOutput, context: Context): Phrase[] {
  const { keys } = context.installation;
  const jobs = pods.map(({ manifest }) => manifest);
  const containers = pods.flatMap(containersOf);
  const helperImages = Object.values(fieldsAt(context.platformSettings, 'images'));
  const isHelper = (container: unknown): boolean =>
    !USERS_CONTAINER.test(textOf(at(container, 'name'))) && helperImages.includes(at(container, 'image'));
  const volumes = pods.flatMap(({ spec }) => listAt(spec, 'volumes'));
  const allowedPools = textsAt(runSettingsOf(caller.namespaceObject, keys), 'allowedPools');
  const each = (items: readonly unknown[], ...path: string[]): string[] =>
    items.flatMap((item) => textAt(item, ...path) ?? []);

  const reach = {
    image: each(
      containers.filter((container) => !isHelper(container)),
      'image',
    ),
    Secret: secretsIn([containers, volumes]),
    account: each(pods, 'spec', 'serviceAccountName'),
    pool: allowedPools.filter((name) => pods.some((pod) => isInPool(pod, at(context.platformSettings, 'pools', name)))),
    claim: each(volumes, 'persistentVolumeClaim', 'claimName'),
    host: pods.flatMap((pod) => hostsOf(pod, caller, keys)).filter((host) => host !== ANY_HOST),
    service: pods.flatMap((pod) => servicesUsedBy(pod, keys)),
    checkout: jobs.flatMap(checkoutsOf),
    'provided key': jobs.flatMap((job) => providedKeysOf(job, at(context.platformSettings, 'providers'))),
    'artifact folder': each(jobs, 'body', 'spec', 'template', 'metadata', 'annotations', keys.artifacts),
  };
  return Object.entries(reach).flatMap(([noun, found]) => {
    const names = unique(found).sort(compareText);
    return names.length > 0 ? [say`${words(names.length > 1 ? `${noun}s` : noun)} ${listed(names)}`] : [];
  });
}

/** A Job does not name its pool. It is in each that gives a pod what its pod has. */
function isInPool(patched: ManifestPod, pool: unknown): boolean {
  const pod = withoutPatch(patched, at(pool, 'podPatch'));
  if (!pod) return false;
  const { spec, labels, manifest } = pod;
  const annotations = textMapAt(manifest.body, 'spec', 'template', 'metadata', 'annotations');
  const nodesOf = (owner: unknown): unknown => ({ ...ON_LINUX, ...fieldsAt(owner, 'nodeSelector') });
  return (
    isDeepStrictEqual(nodesOf(spec), nodesOf(pool)) &&
    isDeepStrictEqual(listAt(spec, 'tolerations'), listAt(pool, 'tolerations')) &&
    at(spec, 'runtimeClassName') === at(pool, 'runtimeClass') &&
    [...textMapAt(pool, 'podLabels')].every(([key, value]) => labels.get(key) === value) &&
    [...textMapAt(pool, 'podAnnotations')].every(([key, value]) => recordedValue(annotations.get(key) ?? '') === value)
  );
}
