// Reads the state of every run, and chooses the runs that `paddock retire` takes out of git.
import pMap from 'p-map';
import type { Caller, CallerSettings, Config, Run } from '../config/model.js';
import { groupBy } from '../core/collections.js';
import { formatDuration } from '../core/duration.js';
import { FailureError } from '../core/errors.js';
import { APPLICATIONS, JOBS, NAMESPACES } from '../core/kinds.js';
import { compareText } from '../core/text.js';
import { REQUESTS_AT_ONCE } from '../kube/client.js';
import type { Clusters } from '../kube/kubeconfig.js';
import { listOfInstallation, namespaceMismatch, rootMismatch } from './right-cluster.js';
import { readRuns, runKey } from './runs/read.js';
import { type ObservedRun, type RunStatus, runStatus } from './runs/state.js';

export interface Candidate {
  readonly id: string;
  readonly status: Pick<RunStatus, 'state' | 'reason' | 'endedAt'>;
}

export interface Retirement<Of> {
  readonly retired: readonly { readonly run: Of; readonly reason: string }[];
  /** How many runs stay. Runs that have not ended or have just failed can keep this above `maxRuns`. */
  readonly left: number;
  /** How many of them are running or may still start. */
  readonly open: number;
}

/** `maxRuns` spares a failed run for this long, so that someone can read its logs. */
const KEEP_FAILED_SECONDS = 3600;

export function planRetirement<Of extends Candidate>(
  runs: readonly Of[],
  { maxAge, maxRuns }: CallerSettings['retention'],
  now: number,
): Retirement<Of> {
  const endOf = ({ status }: Of): number => status.endedAt ?? Infinity;
  const ended = runs
    .filter(({ status }) => status.endedAt !== undefined)
    .sort((a, b) => rank(a) - rank(b) || endOf(a) - endOf(b) || compareText(a.id, b.id));
  const isOld = (run: Of): boolean => now - endOf(run) > maxAge;
  const old = ended.filter(isOld);
  const isRecentFailure = (run: Of): boolean =>
    run.status.state === 'failed' && now - endOf(run) <= KEEP_FAILED_SECONDS;
  const surplus = ended
    .filter((run) => !isOld(run) && !isRecentFailure(run))
    .slice(0, Math.max(runs.length - old.length - maxRuns, 0));
  const retired = [
    ...old.map((run) => ({ run, reason: `it ended more than ${formatDuration(maxAge)} ago` })),
    ...surplus.map((run) => ({ run, reason: `its caller has more than ${maxRuns} runs` })),
  ];
  return { retired, left: runs.length - retired.length, open: runs.length - ended.length };
}

/** Successful runs are retired first, and runs that missed their `startBy` last. */
function rank({ status: { state, reason } }: Candidate): number {
  if (state === 'succeeded') return 0;
  return reason?.code === 'past-start-by' ? 2 : 1;
}

/** The config's runs, by caller. A run whose Jobs were missed would seem never to have started, so any doubt throws. */
export async function observeRuns({ cluster, argocd }: Clusters, config: Config): Promise<Map<Caller, ObservedRun[]>> {
  const { installation } = config;
  const { names } = installation.argocd;
  // Before the Jobs, so that a Job which an Application lists must be there.
  const applications = await listOfInstallation(argocd, installation, APPLICATIONS);
  refuse(rootMismatch(applications.get(names.root), installation));
  const applied = (application: string, kind: string): string[] =>
    (applications.get(application)?.status?.resources ?? [])
      .filter((resource) => resource.kind === kind && resource.status === 'Synced')
      .map(({ name }) => name);

  async function observe({ namespace }: Caller, runs: readonly Run[]): Promise<ObservedRun[]> {
    const found = await cluster.get(NAMESPACES, { name: namespace });
    if (!found) {
      const isSynced = applied(names.application('callers', namespace), NAMESPACES.kind).length > 0;
      refuse(isSynced ? `Argo CD has synced the namespace ${namespace}, which this cluster lacks` : undefined);
      return runs.map((run) => ({ ...run, status: { state: 'unsynced', tasks: [] } }));
    }
    refuse(namespaceMismatch(found, installation));

    const objects = await readRuns(cluster, installation.keys, { namespace, withReasons: false });
    return runs.map((run) => {
      const tasks = objects.get(runKey(namespace, run.id)) ?? [];
      const jobs = new Set(tasks.map(({ job }) => job.metadata.name));
      const unseen = applied(names.runApplication(namespace, run.id), JOBS.kind).find((name) => !jobs.has(name));
      refuse(unseen && `Argo CD has synced the Job ${namespace}/${unseen}, which this cluster lacks`);
      return { ...run, status: runStatus(run, tasks, installation.keys, cluster.now()) };
    });
  }

  const groups = groupBy(config.runs, ({ caller }) => caller);
  return new Map(
    await pMap(groups, async ([caller, runs]) => [caller, await observe(caller, runs)] as const, REQUESTS_AT_ONCE),
  );
}

function refuse(doubt: string | undefined): void {
  if (doubt) throw new FailureError(`nothing was retired: ${doubt}; check --context and --argocd-context`);
}
