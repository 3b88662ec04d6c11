// Whether what Argo CD's objects say about git can be believed.
import { APPLICATION_SETS, APPLICATIONS } from '../catalog/kinds.js';
import { formatDuration } from '../core/duration.js';
import { parseTime } from '../core/time.js';
import type { Client } from '../kube/client.js';
import type { ArgoNames } from './names.js';
import type { Application, ApplicationSet } from './objects.js';

/** Five rounds of Argo CD's default polling. */
export const STALE_SECONDS = 15 * 60;

const MOST_LISTED = 'applicationsetcontroller.status.max.resources.count';

/** One of Argo CD's objects, and what is wrong with it: the end of a sentence that starts with its name. */
export interface Trouble {
  readonly kind: string;
  readonly name: string;
  readonly problem: string;
}

export interface ArgoHealth {
  /** Empty while Argo CD is healthy. */
  readonly troubles: readonly Trouble[];
  /**
   * The Applications that the ApplicationSets list. One that is listed and missing was deleted by hand, and has not
   * left git. Nothing else shows that while the ApplicationSet controller is down.
   */
  readonly generated: ReadonlySet<string>;
}

export async function readArgoHealth(argocd: Client, namespace: string, names: ArgoNames): Promise<ArgoHealth> {
  const setNames = [names.of('callers'), names.of('shared'), names.of('runs')];
  const [root, ...sets] = await Promise.all([
    argocd.get(APPLICATIONS, { namespace, name: names.root }),
    ...setNames.map((name) => argocd.get(APPLICATION_SETS, { namespace, name })),
  ]);
  const findings = [
    { kind: APPLICATIONS.kind, name: names.root, problem: rootProblem(root, argocd.now()) },
    ...setNames.map((name, index) => ({ kind: APPLICATION_SETS.kind, name, problem: setProblem(sets[index]) })),
  ];
  return {
    troubles: findings.filter((finding): finding is Trouble => finding.problem !== undefined),
    generated: new Set(sets.flatMap((set) => set?.status?.resources?.map(({ name }) => name) ?? [])),
  };
}

/** Why an Application's list of resources may not be what git declares, if there is a reason. */
export function applicationProblem({ metadata, status }: Application, now: number): string | undefined {
  if (metadata.deletionTimestamp) return 'is being deleted';
  // A refusal by a quota comes after a sound comparison with git, and the pruner must act on it.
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

function setProblem(set: ApplicationSet | undefined): string | undefined {
  if (!set) return 'is missing';
  if (set.metadata.deletionTimestamp) return 'is being deleted';
  const holding = set.status?.conditions?.filter(({ status }) => status === 'True') ?? [];
  // Argo CD's message is left out, since it can quote a repository's URL with its password.
  const error = holding.find(({ type, reason }) => type === 'ErrorOccurred' || reason?.endsWith('Error'));
  if (error) return `reports ${error.reason ?? error.type}`;
  const { resources = [], resourcesCount = 0 } = set.status ?? {};
  if (resources.length < resourcesCount)
    return `lists only ${resources.length} of its ${resourcesCount} Applications (raise ${MOST_LISTED} in argocd-cmd-params-cm)`;
  return holding.some(({ type }) => type === 'ResourcesUpToDate') ? undefined : 'is not up to date';
}
