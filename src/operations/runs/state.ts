// The state of a run, as a pure function of its objects and of what the config declares.
import type { Run, Task } from '../../config/model.js';
import type { Job, Pod } from '../../core/api-objects.js';
import { isOpen } from '../../core/hosts.js';
import type { LabelKeys } from '../../core/labels.js';
import { proxyName } from '../../core/names.js';
import { formatTime, parseTime } from '../../core/time.js';
import { podProblemOf } from '../../kube/pod-problem.js';
import {
  containersOf,
  endOf,
  hasEnded,
  hasRetriesLeft,
  hasStarted,
  hasSucceeded,
  isFinished,
  outcomeOf,
} from '../../kube/tasks.js';
import { readJob, type TaskJob } from '../../manifests/job.js';
import { gateOf } from './containers.js';
import { whyFailed } from './failure.js';
import { type LostNode, lostNodeOf, lostNodeReason } from './lost-node.js';
import type { TaskObjects } from './read.js';
import { type Reason, reasonText } from './reason.js';
import { notesOf, type TaskNotes, type Times, timesOf } from './task-details.js';
import { whyWaiting } from './waiting.js';

/** The gate goes by its node's clock, which may be behind. */
const CLOCK_SLACK_SECONDS = 60;

export type State = 'unsynced' | 'waiting' | 'running' | 'succeeded' | 'failed' | 'cancelled';

export interface DeclaredRun {
  /** Unset: the Jobs of any definition count. */
  readonly definition?: string;
  readonly startBy?: number;
  readonly tasks: readonly Pick<Task, 'name' | 'depth' | 'network' | 'timeout'>[];
}

export interface TaskStatus extends TaskNotes, Times {
  readonly name: string;
  /** `skipped`: by its `if` or `when`, or since an earlier task has failed. It may then have no Job. */
  readonly state: State | 'skipped';
  readonly reason?: Reason;
  /** Set once it is certain that no step of it runs or ever will. */
  readonly endedAt?: number;
  readonly objects?: TaskObjects;
  /** Also set where the task is over, but its Job still waits for the pod. */
  readonly lostNode?: LostNode;
}

export interface RunStatus {
  readonly state: State;
  readonly reason?: Reason;
  readonly tasks: readonly TaskStatus[];
  /** Set once every task has one. A run can be known to have failed before that. */
  readonly endedAt?: number;
}

export type ObservedRun = Run & { readonly status: RunStatus };

export function isOver({ state }: Pick<TaskStatus, 'state'>): boolean {
  return state !== 'unsynced' && state !== 'waiting' && state !== 'running';
}

export function runStatus(
  declared: DeclaredRun | undefined,
  objects: readonly TaskObjects[],
  keys: LabelKeys,
  now: number,
): RunStatus {
  const observed = objects.map((each) => observeTask(each, keys, now));
  const jobs = objects.map(({ job }) => readJob(job, keys));
  const waves = new Map([
    ...jobs.map(({ task, syncWave }) => [task, syncWave] as const),
    ...(declared?.tasks.map(({ name, depth }) => [name, depth] as const) ?? []),
  ]);
  const order = ({ name }: Pick<TaskStatus, 'name'>): number => waves.get(name) ?? Number.MAX_SAFE_INTEGER;
  const present = observed.map((task) =>
    inItsRun(
      task,
      observed.filter((each) => hasFailed(each) && order(each) < order(task)),
      keys,
    ),
  );
  const names = new Set([
    ...(declared?.tasks.map(({ name }) => name) ?? []),
    ...jobs.flatMap(({ runTasks }) => runTasks),
  ]);
  for (const { name } of present) names.delete(name);
  const startBy = declared ? declared.startBy : parseTime(jobs[0]?.startBy ?? '');

  const failures = present.filter(holdsLaterWaves);
  const missing = [...names].map((name): TaskStatus => {
    const isEarlier = (task: TaskStatus): boolean =>
      (waves.get(task.name) ?? Infinity) < (waves.get(name) ?? -Infinity);
    const expired = expiry(name, startBy, now);
    // Argo CD holds back later waves only. A Job of the failed task's own wave may still come.
    if (failures.length > 0)
      return {
        name,
        state: 'skipped',
        reason: afterFailure(present),
        endedAt: failures.find(isEarlier)?.endedAt ?? expired?.endedAt,
      };
    return (
      expired ?? {
        name,
        state: 'unsynced',
        reason: { code: 'not-synced', detail: 'Argo CD has not created its Job yet' },
      }
    );
  });
  const status = summarize([...present, ...missing].sort((a, b) => order(a) - order(b)));
  return declared ? comparedWithConfig(declared, status, keys) : status;
}

/** Adds what only the failures in the waves before a task can tell. */
function inItsRun(task: TaskStatus, failures: readonly TaskStatus[], keys: LabelKeys): TaskStatus {
  if (!task.objects || hasFailed(task)) return task;
  // Its Job has failed for an earlier task. Without that task's Job, the run must still not pass for a success.
  if (holdsLaterWaves(task) && failures.length === 0) {
    return {
      ...task,
      state: 'failed',
      reason: { code: 'job-deleted', detail: "an earlier task has failed, and that task's Job no longer shows it" },
    };
  }
  if (task.state !== 'skipped') return task;
  const { when } = readJob(task.objects.job, keys);
  if (when === 'success' && failures.length > 0) return { ...task, reason: afterFailure(failures) };
  const detail = when === 'failure' && failures.length === 0 ? 'no earlier task has failed' : 'its if is false';
  return { ...task, reason: { code: 'condition-not-met', detail } };
}

function afterFailure(tasks: readonly TaskStatus[]): Reason {
  const first = tasks.find(({ state }) => state === 'failed');
  return { code: 'earlier-failure', detail: first ? `the task ${first.name} has failed` : 'the run was cancelled' };
}

/** Argo CD goes by the Job, which completes after a failure if a task with `when` is yet to come. */
function holdsLaterWaves(task: TaskStatus): boolean {
  const job = task.objects?.job;
  return job && hasEnded(job) ? isOver(task) && !hasSucceeded(job) : hasFailed(task);
}

function comparedWithConfig(declared: DeclaredRun, status: RunStatus, keys: LabelKeys): RunStatus {
  const jobs = status.tasks.flatMap(({ objects }) => (objects ? readJob(objects.job, keys) : []));
  const reason = status.reason ?? (isOver(status) ? undefined : oldSettings(jobs, declared));
  return failTasks({ ...status, reason }, (task) => whyNotAsDeclared(task, jobs, declared, keys));
}

/**
 * Marks the tasks for which `why` gives a reason as failed, and the run with them. `endedAt` does not change, since
 * their pods may still be running.
 */
export function failTasks(status: RunStatus, why: (task: TaskStatus) => Reason | undefined): RunStatus {
  const tasks = status.tasks.map((task): TaskStatus => {
    const reason = why(task);
    return reason ? { ...task, state: 'failed', reason } : task;
  });
  const first = tasks.find((task, index) => task !== status.tasks[index]);
  return first ? { ...status, state: 'failed', reason: reasonOf(first), tasks } : status;
}

export function observeTask(objects: TaskObjects, keys: LabelKeys, now: number): TaskStatus {
  const lostNode = lostNodeOf(objects, now);
  const task = taskStatus(objects, keys, now, lostNode);
  return { ...task, lostNode, ...notesOf(objects, keys), ...timesOf(objects, task, keys, now) };
}

function taskStatus(objects: TaskObjects, keys: LabelKeys, now: number, lostNode?: LostNode): TaskStatus {
  const { job, pods } = objects;
  const manifest = readJob(job, keys);
  const name = manifest.task;
  const isAtWork = (pod: Pod): boolean => hasStarted(pod) && !isFinished(pod);
  const outcome = outcomeOf(job);
  if (outcome && !pods.some(isAtWork)) {
    const endedAt = endOf(job) ?? now;
    if (outcome !== 'failed') return { name, state: outcome, endedAt, objects };
    const reason = whyFailed(objects, keys);
    return { name, state: reason.code === 'cancelled' ? 'cancelled' : 'failed', reason, endedAt, objects };
  }
  // Neither the pod nor its Job ends by itself after a container that was killed for memory and has exited with 0.
  const last = pods.at(-1);
  const { kind, container } = (last && podProblemOf(last)) ?? {};
  const exit = containersOf(last).find((each) => each.name === container)?.state?.terminated;
  if (
    kind === 'out-of-memory' &&
    exit?.exitCode === 0 &&
    !hasRetriesLeft(job) &&
    job.spec.completionMode !== 'Indexed'
  ) {
    const endedAt = parseTime(exit.finishedAt ?? '') ?? now;
    return { name, state: 'failed', reason: whyFailed(objects, keys), endedAt, objects };
  }
  const reason = lostNode ? lostNodeReason(lostNode) : whyWaiting(objects, keys);
  if (pods.some(hasStarted) || job.status?.failedIndexes) return { name, state: 'running', reason, objects };
  const expired = gateOf(last)?.state?.terminated?.exitCode !== 0 && expiry(name, gatedStartBy(manifest), now, reason);
  return { ...(expired || { name, state: 'waiting', reason }), objects };
}

/** An edit in git changes a Job's annotation but not its template. So the time counts only if the gate has it too. */
function gatedStartBy({ startBy = '', gate }: TaskJob): number | undefined {
  return gate?.command.some((word) => word.includes(startBy)) ? parseTime(startBy) : undefined;
}

function expiry(name: string, startBy: number | undefined, now: number, cause?: Reason): TaskStatus | undefined {
  if (startBy === undefined || now <= startBy + CLOCK_SLACK_SECONDS) return undefined;
  const detail = `it had not started by ${formatTime(startBy)}${cause ? ` (${reasonText(cause)})` : ''}`;
  return { name, state: 'failed', reason: { code: 'past-start-by', detail }, endedAt: startBy };
}

function hasFailed({ state }: TaskStatus): boolean {
  return state === 'failed' || state === 'cancelled';
}

function summarize(tasks: readonly TaskStatus[]): RunStatus {
  const having = (state: State): TaskStatus[] => tasks.filter((task) => task.state === state);
  // A task is unsynced beside one that has failed only if Argo CD goes on, for a task with `when`.
  const states = ['running', 'waiting', 'unsynced', 'failed', 'cancelled'] as const;
  const first = states.find((state) => having(state).length > 0) ?? (tasks.length > 0 ? 'succeeded' : 'unsynced');
  const state = first === 'unsynced' && tasks.some(isOver) ? 'waiting' : first;

  const isBlocked = ({ reason }: TaskStatus): boolean => reason !== undefined && reason.code !== 'starting';
  const failure = having('failed')[0] ?? having('cancelled')[0];
  const open = [...having('running'), ...having('waiting')];
  const hindered = open.find(({ lostNode }) => lostNode) ?? open.find(isBlocked);
  // What holds the run up comes first, since that can still be mended.
  const cause = reasonOf(hindered ?? failure ?? (state === 'running' ? undefined : having(first)[0]));
  const earlier = hindered && reasonOf(failure);
  const reason = cause && earlier ? { ...cause, detail: `${cause.detail}; ${reasonText(earlier)}` } : cause;
  const ends = tasks.map(({ endedAt }) => endedAt);
  const endedAt = ends.length > 0 && ends.every((end) => end !== undefined) ? Math.max(...ends) : undefined;
  return { state, reason, tasks, endedAt };
}

/** A task's reason as its run's. */
function reasonOf(task: TaskStatus | undefined): Reason | undefined {
  return task?.reason && { ...task.reason, detail: `${task.reason.detail.trim()} (task ${task.name})` };
}

/** An id can be used again and a file can be edited, so a run's Jobs may come from another definition. */
const DIFFERS: Reason = {
  code: 'definition-differs',
  detail: "its Job was made from another version of the run's file; cancel the run, and add it under a new id",
};

/** Argo CD never updates a Job's template. An old Job that has no digest counts as the same. */
export function differs(job: Job, declared: DeclaredRun | undefined, keys: LabelKeys): boolean {
  const { definition } = readJob(job, keys);
  return definition !== undefined && declared?.definition !== undefined && definition !== declared.definition;
}

/**
 * A sync that is under way stays on its commit, so a run takes no later change of its caller's settings, not even in
 * the Jobs that are yet to be created. The existing Jobs show whether that has happened.
 */
function oldSettings(jobs: readonly TaskJob[], { tasks }: DeclaredRun): Reason | undefined {
  for (const { task, hasLimitedNetwork, proxy, pod } of jobs) {
    const { network = 'open', timeout = Infinity } = tasks.find(({ name }) => name === task) ?? {};
    const wantedProxy = typeof network === 'object' ? proxyName(network.allow) : undefined;
    const hasOldNetwork = !isOpen(network) && (!hasLimitedNetwork || proxy !== wantedProxy);
    const hasOldTimeout = (pod.activeDeadlineSeconds ?? 0) > timeout;
    if (!hasOldNetwork && !hasOldTimeout) continue;
    const detail = `its tasks keep the ${hasOldNetwork ? 'network' : 'timeout'} that they were synced with, even the tasks that have not started; to apply the caller's new setting, cancel the run and add it under a new id`;
    return { code: 'old-settings', detail };
  }
  return undefined;
}

/** Why a task can give no result for the declared run, if there is a reason. */
function whyNotAsDeclared(
  task: TaskStatus,
  jobs: readonly TaskJob[],
  declared: DeclaredRun,
  keys: LabelKeys,
): Reason | undefined {
  if (task.objects) return differs(task.objects.job, declared, keys) ? DIFFERS : undefined;
  const { definition } = declared;
  if (definition === undefined || task.state !== 'unsynced') return undefined;
  // Argo CD updates the annotation that lists the tasks. If a Job of this definition lacks the task, a later commit has
  // removed it.
  const isDropped = jobs.some((job) => job.definition === definition && !job.runTasks.includes(task.name));
  return isDropped ? { code: 'left-git', detail: 'the run in git no longer has this task' } : undefined;
}
