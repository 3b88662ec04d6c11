// What git declares in one namespace, as far as Argo CD's Applications tell.
import { NETWORK_POLICIES } from '../core/kinds.js';
import type { ArgoView, RefusedClaim } from '../kube/argocd/applications.js';
import { SET_LAG_SECONDS } from '../kube/argocd/health.js';
import { keyOf, type PassContext } from './snapshot.js';

export interface Declared {
  /** Why nothing at all may be done in the namespace. */
  readonly doubt?: string;
  /** Why every kept claim, proxy, service and schedule counts as declared. */
  readonly sharedDoubt?: string;
  readonly callerHasLeft: boolean;
  /** A new run may want a kept claim that Argo CD has not listed yet. */
  readonly runIsArriving: boolean;
  /** Each as `keyOf` gives it. Labels are not trusted, since they can be written from inside the namespace. */
  readonly objects: ReadonlySet<string>;
  /** The Jobs of tasks that have left a run which git still declares. */
  readonly droppedJobs: ReadonlySet<string>;
  readonly refusals: readonly RefusedClaim[];
  hasRun(run: string): boolean;
}

export function declaredIn(
  namespace: string,
  view: ArgoView,
  { argoNames, names }: PassContext,
  now: number,
): Declared {
  const { applications, health } = view;
  const exists = (name: string): boolean => applications.has(name) || health.generated.has(name);
  const doubtOf = (name: string): string | undefined => {
    const problem = applications.has(name) || !exists(name) ? applications.get(name)?.problem : 'is missing';
    return problem && `the Application ${name} ${problem}`;
  };

  const all = [...applications.values()];
  const caller = argoNames.application('callers', namespace);
  const shared = argoNames.application('shared', namespace);
  // A Synced run's Jobs show which claims it wants. For any other run, only the shared Application does.
  const sharedAsOf = applications.get(shared)?.reconciled ?? now - SET_LAG_SECONDS;
  const runs = all.filter(({ name }) => name.startsWith(argoNames.start('runs')));
  // The fence outlasts its caller's Application.
  const fence = [names.ingressPolicy, names.egressPolicy, names.proxyIngressPolicy, names.backstopPolicy];

  return {
    doubt: health.problems.length > 0 ? 'Argo CD is not healthy, so what git declares is not known' : doubtOf(caller),
    sharedDoubt: doubtOf(shared),
    callerHasLeft: !exists(caller),
    runIsArriving: runs.some(({ synced, created }) => !synced && created >= sharedAsOf),
    objects: new Set([
      ...all.flatMap(({ declares }) => declares),
      ...fence.map((name) => keyOf({ kind: NETWORK_POLICIES, name })),
    ]),
    droppedJobs: new Set(runs.flatMap(({ droppedJobs }) => droppedJobs)),
    refusals: all.flatMap(({ refusals }) => refusals),
    hasRun: (run) => exists(argoNames.runApplication(namespace, run)),
  };
}
