// Follows one run by asking again and again. A watch would need the same lists after each dropped connection.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Installation } from '../../config/model.js';
import { NoAnswerError } from '../../core/errors.js';
import { ApiError, hasStatus } from '../../kube/api-error.js';
import type { Clusters } from '../../kube/kubeconfig.js';
import { RunHistory } from './history.js';
import { GitPresence } from './left-git.js';
import { readRuns, runKey, type TaskObjects } from './read.js';
import { type DeclaredRun, failTasks, isOver, type RunStatus, runStatus, type TaskStatus } from './state.js';

const PAUSE_MS = { first: 1000, longest: 5000 };
/** Longer than an upgrade of the control plane, or than Argo CD's default polling, takes. */
const PATIENCE_MS = { noAnswer: 10 * 60_000, refusal: 5 * 60_000 };

export interface RunTarget extends Clusters {
  readonly installation: Installation;
  readonly namespace: string;
  readonly id: string;
  /** Unset where the config at hand lacks the run. */
  readonly declared?: DeclaredRun;
  /** Where `id` is a schedule: the name of the one Job that stands for the run. */
  readonly tick?: string;
}

export async function lookAt(target: RunTarget): Promise<RunStatus> {
  const { cluster, installation, declared } = target;
  return runStatus(declared, await readRun(target), installation.keys, cluster.now());
}

async function readRun({ cluster, installation, namespace, id, tick }: RunTarget): Promise<TaskObjects[]> {
  const ofSchedules = tick !== undefined;
  const runs = await readRuns(cluster, installation.keys, { namespace, id, ofSchedules, withReasons: true });
  return (runs.get(runKey(namespace, id)) ?? []).filter(({ job }) => !ofSchedules || job.metadata.name === tick);
}

/** Gives the run's status, or the trouble that may pass, until the reader leaves or the signal is aborted. */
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
      if (error instanceof Error && Date.now() - lastSeen < patienceWith(error, round)) return error;
      throw error;
    });
    if (!(seen instanceof Error)) lastSeen = Date.now();
    yield seen;
    await sleep(Math.min(PAUSE_MS.first + 50 * round, PAUSE_MS.longest), undefined, { signal });
  }
}

function patienceWith(error: Error, round: number): number {
  // A new caller's rights come with its namespace, which Argo CD may not have made yet.
  if (hasStatus(error, 403)) return PATIENCE_MS.refusal;
  return round > 0 && isPassing(error) ? PATIENCE_MS.noAnswer : 0;
}

export function isPassing(error: unknown): boolean {
  return error instanceof NoAnswerError || (error instanceof ApiError && (error.status === 429 || error.status >= 500));
}
