// Compares each caller's live objects with the output, whatever Argo CD says of them.
import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '../../config/model.js';
import type { ApiObject } from '../../core/api-objects.js';
import { groupBy } from '../../core/collections.js';
import { FOLDERS, kindsIn } from '../../core/folders.js';
import { type Kind, NAMESPACES, NETWORK_POLICIES } from '../../core/kinds.js';
import { isHashedNamespace } from '../../core/names.js';
import { someOf, type TextMap } from '../../core/text.js';
import { hasLabels, isCallersNamespace, isManaged } from '../../kube/ownership.js';
import { namespaceMismatch } from '../right-cluster.js';
import type { Blocker, StatusContext } from './check.js';

export interface FenceObject extends ApiObject {
  readonly kind?: string;
  readonly spec?: { readonly limits?: readonly { readonly default?: TextMap; readonly defaultRequest?: TextMap }[] };
  readonly roleRef?: unknown;
  readonly subjects?: unknown;
  readonly automountServiceAccountToken?: boolean;
}

/** The objects of a caller's folder in the output. */
export type WantedFence = (caller: Caller) => readonly FenceObject[];

const KINDS: readonly Kind<FenceObject>[] = kindsIn(FOLDERS.callers).filter((kind) => kind !== NAMESPACES);

export async function fenceBlockers(
  context: StatusContext,
  wantedOf: WantedFence,
  unchecked: (error: unknown) => undefined,
): Promise<Blocker[]> {
  const { cluster, managed, present, namespaces, commands } = context;
  const live = new Map<string, ReadonlyMap<string, FenceObject>>([[NAMESPACES.kind, namespaces]]);
  const read = async (kind: Kind<FenceObject>): Promise<void> => {
    const objects = await cluster.list(kind, managed).catch(unchecked);
    if (objects) live.set(kind.kind, new Map(objects.map((object) => [keyOf(object), object])));
  };
  if (present.length > 0) await Promise.all(KINDS.map(read));

  return present.flatMap((caller) => {
    const [missing, drifted]: [string[], string[]] = [[], []];
    for (const wanted of wantedOf(caller).filter(({ kind = '' }) => live.has(kind))) {
      const found = live.get(wanted.kind ?? '')?.get(keyOf(wanted));
      if (!found || differs(wanted, found)) (found ? drifted : missing).push(`${wanted.kind} ${wanted.metadata.name}`);
    }
    const blocker = (code: Blocker['code'], what: string, objects: string[]): Blocker[] =>
      objects.length === 0
        ? []
        : [{ code, message: `the fence of ${caller.name} ${what} ${someOf(objects)}`, next: commands.diff(caller) }];
    return [
      ...blocker('fence-missing', 'lacks', missing),
      ...blocker('fence-drifted', 'differs from the output in', drifted),
    ];
  });
}

/**
 * The NetworkPolicies that git lacks, each as `caller/policy`. Policies add up, so such a policy may open a fence. It
 * may also be harmless, so it is not a blocker. `verify --live` can tell.
 */
export async function strayPolicies(context: StatusContext, wantedOf: WantedFence): Promise<string[]> {
  const { cluster, only, present, installation } = context;
  const { keys } = installation;
  if (present.length === 0) return [];
  const policies = (await cluster.listMetadata(NETWORK_POLICIES, { namespace: only?.namespace }))
    .map(({ metadata }) => metadata)
    // Those of proxies and shared services stay until the pruner removes them.
    .filter((policy) => !(isManaged(policy, keys) && (policy.labels?.[keys.proxy] ?? policy.labels?.[keys.service])));
  const byNamespace = groupBy(policies, ({ namespace }) => namespace ?? '');
  return present.flatMap((caller) => {
    const wanted = wantedOf(caller).filter(({ kind }) => kind === NETWORK_POLICIES.kind);
    return (byNamespace.get(caller.namespace) ?? [])
      .filter(({ name }) => !wanted.some(({ metadata }) => metadata.name === name))
      .map(({ name }) => `${caller.name}/${name}`);
  });
}

function keyOf({ metadata: { namespace, name } }: ApiObject): string {
  return namespace === undefined ? name : `${namespace}/${name}`;
}

/** The live object may have more labels, but no other difference. */
function differs(wanted: FenceObject, live: FenceObject): boolean {
  const lacksLabel = !hasLabels(live.metadata.labels, wanted.metadata.labels ?? {});
  return lacksLabel || (wanted.kind !== NAMESPACES.kind && !isDeepStrictEqual(normalized(wanted), normalized(live)));
}

/** As the API server stores it: with a LimitRange's requests filled in, and without what is empty. */
function normalized({ spec, roleRef, subjects, automountServiceAccountToken }: FenceObject): unknown {
  const limits = spec?.limits?.map((limit) => ({
    ...limit,
    defaultRequest: { ...limit.default, ...limit.defaultRequest },
  }));
  const text = JSON.stringify(
    { spec: { ...spec, limits }, roleRef, subjects, automountServiceAccountToken },
    (_key, value: unknown) => (value === '' || (Array.isArray(value) && value.length === 0) ? undefined : value),
  );
  return JSON.parse(text);
}

/** Reports a foreign namespace that has a name which Paddock needs, and a namespace whose caller has left git. */
export function namespaceBlockers({ installation, config, namespaces, commands }: StatusContext): Blocker[] {
  const { keys, names, namespacePrefix } = installation;
  const callers = new Map(config.callers.map((caller) => [caller.namespace, caller]));
  return [...namespaces].flatMap(([name, namespace]): Blocker[] => {
    const { metadata } = namespace;
    const foreign = (what: string, mend: string): Blocker[] => [
      {
        code: 'namespace-foreign',
        message: `${what}, and a sync would take it over; ${mend}`,
        next: `${commands.kubectl} describe namespace ${name}`,
      },
    ];
    if (name === names.systemNamespace && !isManaged(metadata, keys)) {
      return foreign(
        `the namespace ${name} was not made by Paddock`,
        `choose another name in paddock.yaml, or label it ${keys.managed}=true`,
      );
    }
    const [caller, mismatch] = [callers.get(name), namespaceMismatch(namespace, installation)];
    if (caller && mismatch && !isHashedNamespace(namespacePrefix, name)) {
      if (metadata.annotations?.[keys.handedOver] === installation.name) return [];
      const message = `the namespace ${name} of ${caller.name} exists and has not been handed over, so a sync changes nothing in it`;
      return [{ code: 'not-handed-over', message, next: commands.paddock('caller', 'adopt', caller.name) }];
    }
    if (!isCallersNamespace(metadata, installation)) return [];
    if (caller) return mismatch ? foreign(mismatch, `set another namespace in ${caller.file}`) : [];
    if (mismatch || metadata.deletionTimestamp) return [];
    const who = metadata.annotations?.[keys.callerName] ?? 'its caller';
    const message = `${who} is not in the config, and its namespace ${name} is still there with its volumes`;
    return [{ code: 'caller-left', message, next: `${commands.purge} ${name}` }];
  });
}
