// Follows one run by asking again and again. A watch would need the same lists after each dropped connection.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Installation } from '../../config/model.js';
import { NoAnswerError } from '../../core/errors.js';
import { APPLICATIONS } from '../../core/kinds.js';
import type { LabelKeys } from '../../core/labels.js';
import { ApiError, hasStatus } from '../../kube/api-error.js';
import { readArgoHealth } from '../../kube/argocd/health.js';
import type { Client } from '../../kube/client.js';
import type { Clusters } from '../../kube/kubeconfig.js';
import { readRuns, runKey, type TaskObjects } from './read.js';
import type { Reason } from './reason.js';
import { type DeclaredRun, failTasks, isOver, type RunStatus, runStatus, type TaskStatus } from './state.js';

const PAUSE_MS = { first: 1000, longest: 5000 };
/** Longer than an upgrade of the control plane, or than Argo CD's default polling, takes. */
const RETRY_WINDOW_MS = { noAnswer: 10 * 60_000, refusal: 5 * 60_000 };

export interface RunTarget extends Clusters {
  readonly installation: Installation;
  readonly namespace: string;
  readonly id: string;
  /** Unset where the config at hand lacks the run. */
  readonly declared?: DeclaredRun;
  /** Where `id` is a schedule: the name of the one Job that stands for the run. */
  readonly tick?: string;
}

export async function readRunStatus(target: RunTarget): Promise<RunStatus> {
  const { cluster, installation, declared } = target;
  return runStatus(declared, await readRun(target), installation.keys, cluster.now());
}

async function readRun({ cluster, installation, namespace, id, tick }: RunTarget): Promise<TaskObjects[]> {
  const ofSchedules = tick !== undefined;
  const runs = await readRuns(cluster, installation.keys, { namespace, id, ofSchedules, withReasons: true });
  return (runs.get(runKey(namespace, id)) ?? []).filter(({ job }) => !ofSchedules || job.metadata.name === tick);
}

/** Gives the run's status, or an error that may be temporary, until the reader leaves or the signal is aborted. */
export async function* watchRun(target: RunTarget, signal: AbortSignal): AsyncGenerator<RunStatus | Error, never> {
  const abortable = { ...target, cluster: target.cluster.until(signal) };
  const history = new RunHistory(target.declared, target.installation.keys);
  const git = new GitPresence(target);
  const lacksJob = ({ state }: TaskStatus): boolean => state === 'unsynced';
  const look = async (): Promise<RunStatus> => {
    const status = history.add(await readRun(abortable), target.cluster.now());
    const reason = !isOver(status) && status.tasks.some(lacksJob) ? await git.whyLeft(status, signal) : undefined;
    return failTasks(status, (task) => (lacksJob(task) ? reason : undefined));
  };
  let lastSeen = Date.now();
  for (let round = 0; ; round++) {
    const seen = await look().catch((error: unknown) => {
      if (error instanceof Error && Date.now() - lastSeen < retryWindowMs(error, round)) return error;
      throw error;
    });
    if (!(seen instanceof Error)) lastSeen = Date.now();
    yield seen;
    await sleep(Math.min(PAUSE_MS.first + 50 * round, PAUSE_MS.longest), undefined, { signal });
  }
}

function retryWindowMs(error: Error, round: number): number {
  // A new caller's rights come with its namespace, which Argo CD may not have made yet.
  if (hasStatus(error, 403)) return RETRY_WINDOW_MS.refusal;
  return round > 0 && isRetryable(error) ? RETRY_WINDOW_MS.noAnswer : 0;
}

export function isRetryable(error: unknown): boolean {
  return error instanceof NoAnswerError || (error instanceof ApiError && (error.status === 429 || error.status >= 500));
}

/** Remembers earlier polls. In a single poll, a deleted Job looks like a Job that Argo CD has yet to create. */
export class RunHistory {
  /** Each Job as it was last seen, by its uid. */
  private readonly seen = new Map<string, TaskObjects>();

  constructor(
    private readonly declared: DeclaredRun | undefined,
    private readonly keys: LabelKeys,
  ) {}

  /** A Job that was deleted after its end keeps its result. */
  add(present: readonly TaskObjects[], now: number): RunStatus {
    for (const task of present) this.seen.set(task.job.metadata.uid, task);
    const gone = [...this.seen.values()].filter((task) => !present.includes(task));
    const isNew = ({ job }: TaskObjects): boolean => !gone.some((old) => old.job.metadata.name === job.metadata.name);
    const status = runStatus(this.declared, [...gone, ...present.filter(isNew)], this.keys, now);
    if (gone.length === 0 || isOver(status)) return status;

    const names = gone.map(({ job }) => job.metadata.name).join(', ');
    return failTasks(status, (task: TaskStatus): Reason | undefined => {
      if (task.state === 'unsynced') {
        return { code: 'job-deleted', detail: `it has no Job, and other Jobs of the run were deleted: ${names}` };
      }
      const isLost = task.objects && gone.includes(task.objects) && !isOver(task);
      return isLost ? { code: 'job-deleted', detail: 'its Job was deleted before it had ended' } : undefined;
    });
  }
}

/** An ApplicationSet takes a moment to make an Application again that was deleted by hand. */
const SETTLING_SECONDS = 15;

/**
 * Finds out whether the run has left git, so that Argo CD will create no more of its Jobs. A Job that stays missing
 * proves nothing, since Argo CD may be slow or down. Without the right to read Applications, the pruner's marks decide.
 */
class GitPresence {
  private mayAskArgo = true;
  private wasSynced = false;
  private absentSince?: number;

  constructor(private readonly target: RunTarget) {}

  async whyLeft({ tasks }: RunStatus, signal: AbortSignal): Promise<Reason | undefined> {
    const { argocd, installation } = this.target;
    const jobs = tasks.flatMap(({ objects }) => objects?.job ?? []);
    if (jobs.length > 0) this.wasSynced = true;

    const application = this.mayAskArgo ? await this.ask(argocd.until(signal)) : 'unknown';
    if (application === 'present') this.wasSynced = true;
    this.absentSince = application === 'absent' && this.wasSynced ? (this.absentSince ?? argocd.now()) : undefined;
    if (this.absentSince !== undefined && argocd.now() - this.absentSince >= SETTLING_SECONDS) {
      return {
        code: 'left-git',
        detail: "it has no Job, and will get none, since the run's folder and Application are gone",
      };
    }
    // When a run comes back to git, its marks stay until the pruner's next pass. So Argo CD's answer outranks them.
    const since = jobs.map(({ metadata }) => metadata.annotations?.[installation.keys.unwantedSince]).find(Boolean);
    if (since === undefined || application === 'present') return undefined;
    return {
      code: 'left-git',
      detail: `it has no Job, and at ${since} the pruner found that the run's other Jobs are no longer in git`,
    };
  }

  private async ask(argocd: Client): Promise<'present' | 'absent' | 'unknown'> {
    const { installation, namespace: caller, id } = this.target;
    const { namespace, names } = installation.argocd;
    const name = names.runApplication(caller, id);
    try {
      if (await argocd.get(APPLICATIONS, { namespace, name })) return 'present';
      if (!this.wasSynced) return 'absent';
      const { problems, generated } = await readArgoHealth(argocd, namespace, names);
      return problems.length > 0 || generated.has(name) ? 'unknown' : 'absent';
    } catch (error) {
      // The run's own objects can be followed without Argo CD.
      if (!(error instanceof ApiError || error instanceof NoAnswerError)) throw error;
      this.mayAskArgo = !hasStatus(error, 403);
      return 'unknown';
    }
  }
}
