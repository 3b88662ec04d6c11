// A run's status as status, wait and the archive give it. Scripts go by these fields.
import { formatTime } from '../../core/time.js';
import { type Reason, reasonText } from './reason.js';
import type { RunStatus, TaskStatus } from './state.js';

export function runJson(caller: string, id: string, status: RunStatus, ofTask = taskJson): object {
  const { state, reason, endedAt, tasks } = status;
  return { caller, id, state, ...reasonJson(reason), endedAt: timeJson(endedAt), tasks: tasks.map(ofTask) };
}

export function taskJson(task: TaskStatus): object {
  const { name, state, reason, attempts, unchanged, artifacts } = task;
  return {
    name,
    state,
    ...reasonJson(reason),
    attempts,
    unchanged,
    artifacts,
    createdAt: timeJson(task.createdAt),
    startedAt: timeJson(task.startedAt),
    endedAt: timeJson(task.endedAt),
    waitedSeconds: task.waited ?? null,
    ranSeconds: task.ran ?? null,
  };
}

/** All Jobs of a schedule have the same task name, so the Job's name is given instead. */
export function tickJson(tick: TaskStatus | undefined): object | null {
  return tick ? { ...taskJson(tick), name: tick.objects?.job.metadata.name } : null;
}

export function reasonJson(reason: Reason | undefined): object {
  return { reason: reason ? reasonText(reason) : null, reasonCode: reason?.code ?? null };
}

export function timeJson(seconds: number | undefined): string | null {
  return seconds === undefined ? null : formatTime(seconds);
}
