// Whether what Argo CD's objects say about git can be believed.
import type { Condition } from '../../core/api-objects.js';
import { watchedSets, type ArgoNames } from '../../core/argocd-names.js';
import type { Application, ApplicationSet } from '../../core/argocd-objects.js';
import { formatDuration } from '../../core/duration.js';
import { APPLICATION_SETS, APPLICATIONS } from '../../core/kinds.js';
import { parseTime } from '../../core/time.js';
import type { Client } from '../client.js';

/** Five rounds of Argo CD's default polling. */
export const STALE_SECONDS = 15 * 60;

/** The ApplicationSets poll git each on its own, by default every three minutes. */
export const SET_LAG_SECONDS = 5 * 60;

export const UP_TO_DATE = 'ResourcesUpToDate';
/** The message that the pruner puts on that condition, for the ApplicationSet controller to replace. */
export const REQUEST_MESSAGE = 'Paddock waits for the ApplicationSet controller to confirm this';

const STATUS_LIMIT_SETTING = 'applicationsetcontroller.status.max.resources.count';

/** One of Argo CD's objects, and what is wrong with it: the end of a sentence that starts with its name. */
export interface ArgoProblem {
  readonly kind: string;
  readonly name: string;
  readonly problem: string;
}

export interface ArgoHealth {
  /** Empty while Argo CD is healthy. */
  readonly problems: readonly ArgoProblem[];
  /**
   * The Applications that the ApplicationSets list in their status. An Application that is listed but missing was
   * deleted by hand, and is still in git. While the ApplicationSet controller is down, only this list shows that.
   */
  readonly generated: ReadonlySet<string>;
  /** The ApplicationSets that have not been reconciled since `requestReconcile`. */
  readonly unreconciled: readonly string[];
}

export async function readArgoHealth(argocd: Client, namespace: string, names: ArgoNames): Promise<ArgoHealth> {
  const setNames = watchedSets(names);
  const [root, ...sets] = await Promise.all([
    argocd.get(APPLICATIONS, { namespace, name: names.root }),
    ...setNames.map((name) => argocd.get(APPLICATION_SETS, { namespace, name })),
  ]);
  const now = argocd.now();
  const findings = [
    { kind: APPLICATIONS.kind, name: names.root, problem: rootProblem(root, now) },
    ...setNames.map((name, index) => ({ kind: APPLICATION_SETS.kind, name, problem: setProblem(sets[index], now) })),
  ];
  return {
    problems: findings.filter((finding): finding is ArgoProblem => finding.problem !== undefined),
    generated: new Set(sets.flatMap((set) => set?.status?.resources?.map(({ name }) => name) ?? [])),
    unreconciled: setNames.filter((_name, index) => pendingRequest(sets[index])),
  };
}

/** Why an Application's list of resources may not be what git declares, if there is a reason. */
export function applicationProblem({ metadata, status }: Application, now: number): string | undefined {
  if (metadata.deletionTimestamp) return 'is being deleted';
  // A refusal by a quota comes after a successful comparison with git, and the pruner must act on it.
  const error = status?.conditions?.find(
    ({ type, message = '' }) => type.endsWith('Error') && !(type === 'SyncError' && message.includes('exceeded quota')),
  );
  if (error) return `reports ${error.type}`;
  const reconciled = parseTime(status?.reconciledAt ?? '');
  if (reconciled === undefined) return 'has not been compared with git yet';
  if (status?.sync?.status !== 'Synced' && status?.sync?.status !== 'OutOfSync') return 'is Unknown';
  if (now - reconciled > STALE_SECONDS) return `was last compared with git over ${formatDuration(STALE_SECONDS)} ago`;
  return undefined;
}

function rootProblem(root: Application | undefined, now: number): string | undefined {
  if (!root) return 'is missing';
  return applicationProblem(root, now) ?? (root.status?.sync?.status === 'Synced' ? undefined : 'is OutOfSync');
}

export function pendingRequest(set: ApplicationSet | undefined): Condition | undefined {
  return set?.status?.conditions?.find(({ message }) => message === REQUEST_MESSAGE);
}

/** Whether the controller has let a whole round of polling pass without reconciling. */
export function isOverdue(set: ApplicationSet, now: number): boolean {
  const request = pendingRequest(set);
  const asked = parseTime(request?.lastTransitionTime ?? '') ?? 0;
  // A time far ahead would never become overdue.
  return request !== undefined && Math.abs(now - asked) > SET_LAG_SECONDS;
}

export function setProblem(set: ApplicationSet | undefined, now: number): string | undefined {
  if (!set) return 'is missing';
  if (set.metadata.deletionTimestamp) return 'is being deleted';
  const trueConditions = set.status?.conditions?.filter(({ status }) => status === 'True') ?? [];
  // Argo CD's message is left out, since it can quote a repository's URL with its password.
  const error = trueConditions.find(({ type, reason }) => type === 'ErrorOccurred' || reason?.endsWith('Error'));
  if (error) return `reports ${error.reason ?? error.type}`;
  const { resources = [], resourcesCount = 0 } = set.status ?? {};
  if (resources.length < resourcesCount)
    return `lists only ${resources.length} of its ${resourcesCount} Applications (raise ${STATUS_LIMIT_SETTING} in argocd-cmd-params-cm)`;
  if (isOverdue(set, now))
    return `has not been reconciled for over ${formatDuration(SET_LAG_SECONDS)} (is the ApplicationSet controller running?)`;
  return trueConditions.some(({ type }) => type === UP_TO_DATE) ? undefined : 'is not up to date';
}
