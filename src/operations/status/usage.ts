// What each caller uses of its quota, and the claims that it holds.
import { groupBy } from '../../core/collections.js';
import { CLAIMS, QUOTAS } from '../../core/kinds.js';
import { sortedEntries } from '../../core/text.js';
import type { StatusContext } from './check.js';

export interface CallerUsage {
  readonly name: string;
  readonly namespace: string;
  /**
   * By resource. `tasks` counts the tasks' pods. The prefix `tasks/` marks the tasks' quota, and `helpers/` the
   * helpers'.
   */
  readonly quota: Readonly<Record<string, { readonly used: string; readonly hard: string }>>;
  readonly claims: readonly { readonly name: string; readonly size: string | null; readonly expires: string | null }[];
  /** Runs with Jobs on the cluster that the config lacks: retired, or newer than the checkout. */
  readonly undeclaredRuns: readonly string[];
}

export async function readUsage({
  cluster,
  installation,
  callers,
  managed,
  undeclared,
}: StatusContext): Promise<CallerUsage[]> {
  const { keys, names } = installation;
  // A claim that someone made by hand counts against the quota too.
  const [allQuotas, allClaims] = await Promise.all([
    cluster.list(QUOTAS, managed),
    cluster.list(CLAIMS, { namespace: managed.namespace }),
  ]);
  const quotas = groupBy(allQuotas, ({ metadata }) => metadata.namespace);
  const claims = groupBy(allClaims, ({ metadata }) => metadata.namespace);
  const strays = groupBy(undeclared, (key) => key.split('/')[0]);

  return callers.map(({ name, namespace }) => {
    const amounts = (quotas.get(namespace) ?? []).flatMap(({ metadata, status }) =>
      sortedEntries(status?.hard ?? {}).map(([resource, hard]) => {
        const amount = { used: status?.used?.[resource] ?? '0', hard };
        const whose = { [names.helpersQuota]: 'helpers/', [names.runningQuota]: 'tasks/' }[metadata.name] ?? '';
        return [(whose + resource).replace('tasks/pods', 'tasks'), amount] as const;
      }),
    );
    return {
      name,
      namespace,
      quota: Object.fromEntries(amounts),
      claims: (claims.get(namespace) ?? []).map(({ metadata, spec }) => ({
        name: metadata.name,
        size: spec.resources?.requests?.storage ?? null,
        expires: metadata.annotations?.[keys.expires] ?? null,
      })),
      undeclaredRuns: (strays.get(namespace) ?? []).map((key) => key.slice(namespace.length + 1)),
    };
  });
}
