// What wait and logs --follow have in common.
import { setTimeout as sleep } from 'node:timers/promises';
import { suggest } from '../core/suggest.js';
import { formatDuration } from '../core/duration.js';
import { InputError, NoAnswerError } from '../core/errors.js';
import { printable } from '../core/text.js';
import { hasStatus } from '../kube/api-error.js';
import { hasRetriesLeft } from '../kube/tasks.js';
import { RunLogs } from '../operations/runs/logs.js';
import { isOver, type RunStatus, type TaskStatus } from '../operations/runs/state.js';
import { watchRun } from '../operations/runs/watch.js';
import type { LogPrinter } from './log-printer.js';
import { clearProgress, printWarning, showProgress, showsProgress } from './print.js';
import { runSentence } from './run-report.js';
import type { NamedRun } from './run-target.js';

/** The longest that a timer can wait. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** How long the logs get where the result is known while a step still writes. */
const LAST_LINES_MS = 2000;

/** Many clusters replace a dead node by themselves in about this time, and the task then gets its retry. */
const REPAIR_SECONDS = 15 * 60;

export interface Following {
  /** A run can be known to have failed before its tasks have ended. */
  readonly until: 'result' | 'end';
  /** Seconds. */
  readonly timeout?: number;
  readonly task?: string;
  readonly printer?: LogPrinter;
}

/** Gives the status once the run, or the one task, is over and its logs are printed. */
export async function followRun(run: NamedRun, { until, timeout, task, printer }: Following): Promise<RunStatus> {
  const stop = new AbortController();
  const timer =
    timeout === undefined ? undefined : setTimeout(() => stop.abort(), Math.min(timeout * 1000, MAX_TIMER_MS));
  const logs = printer && new RunLogs(run.cluster, printer, { follow: true, signal: stop.signal });
  const progress = new RunProgress(run.address, until === 'result');
  let last: RunStatus | Error | undefined;
  try {
    const watch = watchRun(run, stop.signal);
    for (;;) {
      const { value: seen } = await watch.next();
      if (seen instanceof Error && !(last instanceof Error)) warnOf(seen);
      last = seen;
      if (seen instanceof Error) continue;
      // With a timeout it is worth waiting for a run that someone else has yet to merge.
      if (seen.tasks.length === 0 && timeout === undefined) throw run.unknown;

      const tasks = chosenTasks(seen, task, printer);
      logs?.add(tasks.filter(({ reason }) => reason?.code !== 'definition-differs'));
      if (until === 'result' ? isOver(seen) : tasks.every(isOver)) {
        const goesOn = tasks.some(({ objects, endedAt }) => objects && endedAt === undefined);
        await (goesOn ? Promise.race([logs?.close(), sleep(LAST_LINES_MS, undefined, { ref: false })]) : logs?.close());
        if (logs && stop.signal.aborted) printWarning('the timeout has cut the logs short');
        return seen;
      }
      if (tasks.some((each) => isOnLostNodeTooLong(each, run.cluster.now()))) {
        throw new NoAnswerError(`no result: ${runSentence(run.address, seen)}`);
      }
      progress.show(seen);
    }
  } catch (error) {
    throw stop.signal.aborted ? timedOut(run, timeout ?? 0, last) : error;
  } finally {
    clearTimeout(timer);
    stop.abort();
    clearProgress();
  }
}

/** The task has not failed: a node that was only cut off may come back and report its success. */
function isOnLostNodeTooLong(task: TaskStatus, now: number): boolean {
  const { lostNode, objects } = task;
  if (!lostNode || !objects || isOver(task)) return false;
  return now > lostNode.overdueAt + (hasRetriesLeft(objects.job) ? REPAIR_SECONDS : 0);
}

/** All tasks or the one, and tells the printer whether they need telling apart. */
export function chosenTasks({ tasks }: RunStatus, task: string | undefined, printer?: LogPrinter): TaskStatus[] {
  const chosen = tasks.filter(({ name }) => task === undefined || name === task);
  if (task !== undefined && chosen.length === 0) {
    const names = tasks.map(({ name }) => name);
    throw InputError.at('--task', `${task} is no task of this run; ${suggest(task, names)}`);
  }
  if (printer) printer.namesTasks = chosen.length > 1;
  return chosen;
}

function warnOf(trouble: Error): void {
  clearProgress();
  const hope = hasStatus(trouble, 403) ? ', as Argo CD may not have synced the caller yet' : '';
  printWarning(`${trouble.message}; trying again${hope}`);
}

function timedOut({ address }: NamedRun, timeout: number, last: RunStatus | Error | undefined): Error {
  if (last instanceof Error && hasStatus(last, 403)) return last;
  const how = last instanceof Error ? last.message : last ? runSentence(address, last) : 'the cluster has not answered';
  return new NoAnswerError(`timed out after ${formatDuration(timeout)}: ${how}`);
}

/** CI systems end a job that has been silent for some minutes. */
const REPEAT_MS = 60_000;

/** Says what a run waits for: in one line that a terminal redraws, or in lines for a pipeline's log. */
export class RunProgress {
  private readonly began = Date.now();
  private last = { sentence: '', at: 0 };

  constructor(
    private readonly address: string,
    private readonly isLogged: boolean,
  ) {}

  show(status: RunStatus): void {
    const [sentence, at] = [runSentence(this.address, status), Date.now()];
    const line = `${formatDuration((at - this.began) / 1000)} ${sentence}`;
    if (showsProgress()) return showProgress(line);
    if (!this.isLogged || (sentence === this.last.sentence && at - this.last.at < REPEAT_MS)) return;
    this.last = { sentence, at };
    process.stderr.write(`${printable(line)}\n`);
  }
}
