// What has left git and stays until a person deletes it: services' claims, and own objects.
import pMap from 'p-map';
import { shellLine } from '../../config/edit/arguments.js';
import type { Caller } from '../../config/model.js';
import { groupBy } from '../../core/collections.js';
import { APPLICATIONS, CLAIMS, groupOf, LOCAL_QUEUES, type TypeMeta, typeOf } from '../../core/kinds.js';
import { localQueueName } from '../../core/names.js';
import { unless } from '../../kube/api-error.js';
import { summarize } from '../../kube/argocd/applications.js';
import { REQUESTS_AT_ONCE } from '../../kube/client.js';
import { isCallersNamespace } from '../../kube/ownership.js';
import { findOwnObjects, type FoundObject } from '../own-objects.js';
import type { StatusContext } from './check.js';

export interface LeftObject {
  readonly caller: string;
  readonly namespace: string;
  /** `Kind.group`. */
  readonly kind: string;
  readonly name: string;
  /** The shared service whose data it holds. */
  readonly service: string | null;
  /** The command that deletes it. */
  readonly next: string;
}

export interface LeftBehind {
  readonly objects: readonly LeftObject[];
  /** Kinds that the cluster would not list, of which more may be left. */
  readonly unlistedKinds: readonly string[];
}

/** `withOwnObjects` is false for someone who sees only a caller's namespace, and would be refused nearly every kind. */
export async function readLeftBehind(context: StatusContext, withOwnObjects: boolean): Promise<LeftBehind> {
  const { cluster, installation, config, managed, namespaces, commands } = context;
  const { keys } = installation;
  const claims = await cluster.listMetadata(CLAIMS, {
    ...managed,
    labelSelector: `${managed.labelSelector},${keys.service}`,
  });
  const own = withOwnObjects ? await findOwnObjects(cluster, installation, managed.namespace) : undefined;

  const callers = new Map(config.callers.map((caller) => [caller.namespace, caller]));
  const notInConfig = ({ kind, metadata: { namespace = '', name } }: FoundObject): boolean =>
    isCallersNamespace(namespaces.get(namespace)?.metadata ?? { name: namespace }, installation) &&
    !declaredBy(callers.get(namespace)).some((each) => typeOf(each) === typeOf(kind) && each.name === name);
  const left = await Promise.all([
    notInArgocd(claims.map(({ metadata }) => ({ kind: CLAIMS, metadata })).filter(notInConfig), 'shared', context),
    notInArgocd((own?.found ?? []).filter(notInConfig), 'objects', context),
  ]);

  const objects = left.flat().map(({ kind, metadata: { namespace = '', name, labels } }): LeftObject => {
    const resource = [kind.plural, groupOf(kind)].filter(Boolean).join('.');
    const kubectl = (verb: string, ...more: string[]): string =>
      `${commands.kubectl} ${shellLine([verb, '-n', namespace, `${resource}/${name}`, ...more])}`;
    const isGuarded = installation.admission && typeOf(kind) === typeOf(CLAIMS);
    const allow = isGuarded ? [kubectl('annotate', `${keys.allowDeletion}=true`)] : [];
    return {
      caller: callers.get(namespace)?.name ?? namespaces.get(namespace)?.metadata.annotations?.[keys.callerName] ?? '-',
      namespace,
      kind: typeOf(kind),
      name,
      service: labels?.[keys.service] ?? null,
      next: [...allow, kubectl('delete')].join(' && '),
    };
  });
  return { objects, unlistedKinds: own?.unlisted ?? [] };
}

function declaredBy(caller: Caller | undefined): (TypeMeta & { readonly name: string })[] {
  const { services = [], objects = [], queue } = caller ?? {};
  return [
    ...services.flatMap(({ keep }) => keep.map(({ claim }) => ({ ...CLAIMS, name: claim }))),
    ...objects,
    ...(queue ? [{ ...LOCAL_QUEUES, name: localQueueName(queue.clusterQueue) }] : []),
  ];
}

/** The checkout may be behind git or ahead of it, and must not lead anyone to delete what git still declares. */
async function notInArgocd(
  candidates: readonly FoundObject[],
  folder: 'shared' | 'objects',
  { argocd, argoNames, installation }: StatusContext,
): Promise<FoundObject[]> {
  const staying = candidates.filter(({ metadata }) => !metadata.deletionTimestamp);
  const lists = await pMap(
    groupBy(staying, ({ metadata }) => metadata.namespace ?? ''),
    async ([namespace, own]) => {
      const address = { namespace: installation.argocd.namespace, name: argoNames.application(folder, namespace) };
      const application = await argocd.get(APPLICATIONS, address).catch(unless(403));
      const declared = application ? summarize(application, argocd.now()).declares : [];
      return own.filter(({ kind, metadata }) => !declared.includes(`${kind.kind}/${metadata.name}`));
    },
    REQUESTS_AT_ONCE,
  );
  return lists.flat();
}
