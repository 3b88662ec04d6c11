// What the config takes for granted in the cluster: Secrets, storage classes, and its version.
import pMap from 'p-map';
import type { Run, Task } from '../../config/model.js';
import { stepsAndIf } from '../../config/resolve/flow.js';
import { taskOf } from '../../config/shared.js';
import { groupBy, ifAny } from '../../core/collections.js';
import { SECRETS, STORAGE_CLASSES } from '../../core/kinds.js';
import { parseRepository } from '../../core/repositories.js';
import { someOf } from '../../core/text.js';
import { REQUESTS_AT_ONCE } from '../../kube/client.js';
import { versionProblem } from '../doctor/platform.js';
import { isDefaultClass } from '../doctor/storage.js';
import { isOver } from '../runs/state.js';
import type { Blocker, StatusContext } from './check.js';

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
  { runs, schedules, callers }: StatusContext,
  having: (task: Task, work: Work) => boolean = () => true,
): Work[] {
  return [
    ...runs.filter(({ status }) => !isOver(status)),
    ...schedules.filter(({ timing }) => !timing.suspend),
    ...callers.flatMap((caller) => caller.services.map((each) => ({ caller, id: each.name, tasks: [taskOf(each)] }))),
  ].filter((work) => work.tasks.some((task) => having(task, work)));
}

export async function secretBlockers(context: StatusContext): Promise<Blocker[]> {
  const groups = groupBy(secretReferences(context), ({ namespace, secret }) => `${namespace}/${secret}`);
  return (await pMap(groups.values(), (references) => missingSecret(references, context), REQUESTS_AT_ONCE)).flat();
}

async function missingSecret(
  references: readonly [Reference, ...Reference[]],
  context: StatusContext,
): Promise<Blocker[]> {
  const { namespace, secret: name } = references[0];
  // The API cannot give a Secret's keys without their values, so the values are dropped at once.
  const held = await context.cluster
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
  const next = `${context.commands.kubectl} -n ${namespace} ${held ? `edit secret ${name}` : `create secret ${create}`}`;
  return [{ code: 'secret-missing', message, next }];
}

function secretReferences(context: StatusContext): Reference[] {
  const { names, pruner, argocd } = context.installation;
  const ofPruner = [
    ...pruner.imagePullSecrets.map((secret) => ({ secret, isForImages: true })),
    ...(pruner.argocdKubeconfig && !argocd.inCluster ? [pruner.argocdKubeconfig] : []),
  ];
  return [
    ...ofPruner.map((reference) => ({ ...reference, namespace: names.systemNamespace, by: 'the pruner' })),
    ...context.callers.flatMap(({ name, namespace, imagePullSecrets }) =>
      imagePullSecrets.map((secret) => ({
        namespace,
        secret,
        isForImages: true,
        by: `the imagePullSecrets of ${name}`,
      })),
    ),
    ...openWork(context).flatMap((run) =>
      run.tasks
        .flatMap(secretsOf)
        .flatMap(({ secret, key }) =>
          secret ? { namespace: run.caller.namespace, secret, key, by: nameOf(run) } : [],
        ),
    ),
  ];
}

function secretsOf(task: Task): { secret?: string; key?: string }[] {
  const { services, checkout, artifacts } = task;
  const isSsh = checkout && parseRepository(checkout.repo)?.scheme === 'ssh';
  return [
    ...[...stepsAndIf(task), ...services].flatMap(({ secrets }) => secrets),
    // A token may stand under either of two keys.
    ...(isSsh ? ['ssh-privatekey', 'known_hosts'] : [undefined]).map((key) => ({ secret: checkout?.secret, key })),
    ...['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'].map((key) => ({ secret: artifacts?.store.secret, key })),
  ];
}

export async function storageBlockers(context: StatusContext): Promise<Blocker[]> {
  const naming = context.callers.filter(({ storageClass }) => storageClass !== undefined);
  const defaulting = openWork(
    context,
    ({ keep }, { caller, ownClaim }) => !caller.storageClass && (keep.length > 0 || !!ownClaim),
  );
  if (naming.length + defaulting.length === 0) return [];

  const classes = await context.cluster.listMetadata(STORAGE_CLASSES);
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
    next: `${context.commands.kubectl} get storageclass`,
  }));
}

export async function versionBlockers(context: StatusContext): Promise<Blocker[]> {
  const { gitVersion } = await context.cluster.version();
  const problem = versionProblem(gitVersion);
  if (!problem) return [];
  const message = `the cluster runs Kubernetes ${gitVersion}, and ${problem}`;
  return [{ code: 'cluster-too-old', message, next: `${context.commands.kubectl} version` }];
}
