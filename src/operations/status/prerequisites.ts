// What the config takes for granted in the cluster: Secrets, storage classes, and sidecars.
import pMap from 'p-map';
import type { Run, Task } from '../../config/model.js';
import { taskOf } from '../../config/shared.js';
import { groupBy, ifAny } from '../../core/collections.js';
import { SECRETS, STORAGE_CLASSES } from '../../core/kinds.js';
import { parseRepository } from '../../core/repositories.js';
import { FEW } from '../../kube/client.js';
import { isOlder, SIDECARS_SINCE } from '../doctor/platform.js';
import { isDefaultClass } from '../doctor/storage.js';
import { isOver } from '../runs/state.js';
import { type Blocker, someOf } from './blocker.js';
import type { Survey } from './survey.js';

interface Reference {
  readonly namespace: string;
  readonly secret: string;
  /** Unset where any key will do. */
  readonly key?: string;
  readonly isForImages?: boolean;
  readonly by: string;
}

const nameOf = ({ caller, id }: Work): string => `${caller.name}/${id}`;

type Work = Pick<Run, 'caller' | 'id' | 'tasks' | 'ownClaim'>;

/** All that may still start a pod: runs that have not ended, schedules that are not suspended, and shared services. */
function openWork(
  { runs, schedules, callers }: Survey,
  having: (task: Task, work: Work) => boolean = () => true,
): Work[] {
  return [
    ...runs.filter(({ status }) => !isOver(status)),
    ...schedules.filter(({ timing }) => !timing.suspend),
    ...callers.flatMap((caller) => caller.services.map((each) => ({ caller, id: each.name, tasks: [taskOf(each)] }))),
  ].filter((work) => work.tasks.some((task) => having(task, work)));
}

export async function secretBlockers(survey: Survey): Promise<Blocker[]> {
  const groups = groupBy(secretReferences(survey), ({ namespace, secret }) => `${namespace}/${secret}`);
  return (await pMap(groups.values(), (references) => missingSecret(references, survey), FEW)).flat();
}

async function missingSecret(references: readonly [Reference, ...Reference[]], survey: Survey): Promise<Blocker[]> {
  const { namespace, secret: name } = references[0];
  // The API gives no keys without their values. Only the keys outlive this line.
  const held = await survey.cluster
    .get(SECRETS, { namespace, name })
    .then((secret) => secret && Object.keys(secret.data ?? {}));
  const unmet = references.filter(({ key }) => !held || (key !== undefined && !held.includes(key)));
  if (unmet.length === 0) return [];

  const keys = [...new Set(unmet.flatMap(({ key }) => key ?? []))];
  const users = someOf([...new Set(unmet.map(({ by }) => by))]);
  const message = `the Secret ${namespace}/${name} ${held ? `has no key ${someOf(keys)}` : 'is missing'}; it is needed by ${users}`;
  const create =
    keys.length > 0 || !references[0].isForImages
      ? `generic ${name} ${(ifAny(keys) ?? ['token']).map((key) => `--from-file=${key}=FILE`).join(' ')}`
      : `docker-registry ${name} --from-file=.dockerconfigjson=FILE`;
  const next = `${survey.commands.kubectl} -n ${namespace} ${held ? `edit secret ${name}` : `create secret ${create}`}`;
  return [{ code: 'secret-missing', message, next }];
}

function secretReferences(survey: Survey): Reference[] {
  const { names, pruner, argocd } = survey.installation;
  const ofPruner = [
    ...pruner.imagePullSecrets.map((secret) => ({ secret, isForImages: true })),
    ...(pruner.argocdKubeconfig && !argocd.inCluster ? [pruner.argocdKubeconfig] : []),
  ];
  return [
    ...ofPruner.map((reference) => ({ ...reference, namespace: names.systemNamespace, by: 'the pruner' })),
    ...survey.callers.flatMap(({ name, namespace, imagePullSecrets }) =>
      imagePullSecrets.map((secret) => ({
        namespace,
        secret,
        isForImages: true,
        by: `the imagePullSecrets of ${name}`,
      })),
    ),
    ...openWork(survey).flatMap((run) =>
      run.tasks
        .flatMap(secretsOf)
        .flatMap(({ secret, key }) =>
          secret ? { namespace: run.caller.namespace, secret, key, by: nameOf(run) } : [],
        ),
    ),
  ];
}

function secretsOf({ steps, services, checkout, artifacts }: Task): { secret?: string; key?: string }[] {
  const isSsh = checkout && parseRepository(checkout.repo)?.scheme === 'ssh';
  return [
    ...[...steps, ...services].flatMap(({ secrets }) => secrets),
    // A token may stand under either of two keys.
    ...(isSsh ? ['ssh-privatekey', 'known_hosts'] : [undefined]).map((key) => ({ secret: checkout?.secret, key })),
    ...['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'].map((key) => ({ secret: artifacts?.store.secret, key })),
  ];
}

export async function storageBlockers(survey: Survey): Promise<Blocker[]> {
  const naming = survey.callers.filter(({ storageClass }) => storageClass !== undefined);
  const defaulting = openWork(
    survey,
    ({ keep }, { caller, ownClaim }) => !caller.storageClass && (keep.length > 0 || !!ownClaim),
  );
  if (naming.length + defaulting.length === 0) return [];

  const classes = await survey.cluster.listMetadata(STORAGE_CLASSES);
  const missing = naming.filter(({ storageClass }) => !classes.some(({ metadata }) => metadata.name === storageClass));
  const messages = [...groupBy(missing, ({ storageClass }) => storageClass)].map(
    ([name, callers]) =>
      `the storage class ${name} is missing; it is named by ${someOf(callers.map((each) => each.name))}`,
  );
  if (defaulting.length > 0 && !classes.some(isDefaultClass)) {
    messages.push(
      `the cluster has no default storage class for the volumes of ${someOf(defaulting.map(nameOf))}; set storageClass`,
    );
  }
  return messages.map((message) => ({
    code: 'storage-class-missing',
    message,
    next: `${survey.commands.kubectl} get storageclass`,
  }));
}

export async function versionBlockers(survey: Survey): Promise<Blocker[]> {
  const runs = openWork(survey, ({ services }) => services.length > 0);
  if (runs.length === 0) return [];
  const { gitVersion } = await survey.cluster.version();
  if (!isOlder(gitVersion, SIDECARS_SINCE)) return [];
  const message = `the cluster runs Kubernetes ${gitVersion}, and the services of ${someOf(runs.map(nameOf))} need ${SIDECARS_SINCE}`;
  return [{ code: 'cluster-too-old', message, next: `${survey.commands.kubectl} version` }];
}
