// Each schedule's next time, last result and blockers. The time is that of its CronJob, which may not have the latest edit yet.
import { nextTick } from '../../config/next-tick.js';
import type { CronJob } from '../../core/api-objects.js';
import { CRON_JOBS } from '../../core/kinds.js';
import { cronJobName } from '../../core/names.js';
import { formatTime, parseTime } from '../../core/time.js';
import type { LostNode } from '../runs/lost-node.js';
import { readRuns, runKey } from '../runs/read.js';
import { reasonText } from '../runs/reason.js';
import { isOver, observeTask, type TaskStatus } from '../runs/state.js';
import { type Blocker, PATIENCE_SECONDS, type StatusContext } from './check.js';

export interface ScheduleStatus {
  readonly caller: string;
  readonly name: string;
  readonly state: 'unsynced' | 'suspended' | 'scheduled';
  readonly schedule: string;
  readonly timeZone: string;
  readonly nextAt?: number;
  /** The latest that has ended. */
  readonly lastTick?: TaskStatus;
  /** The one that waits or runs. */
  readonly activeTick?: TaskStatus;
  /** No tick follows while the pod of an earlier one is on this node. */
  readonly lostNode?: LostNode;
  readonly blockers: readonly Blocker[];
}

export async function readSchedules(context: StatusContext): Promise<ScheduleStatus[]> {
  const { cluster, installation, schedules, managed } = context;
  if (schedules.length === 0) return [];
  const { keys } = installation;
  const [listed, allTicks] = await Promise.all([
    cluster.list(CRON_JOBS, managed),
    readRuns(cluster, keys, { namespace: managed.namespace, ofSchedules: true, withReasons: true }),
  ]);
  const cronJobs = new Map(listed.map((each) => [runKey(each.metadata.namespace, each.metadata.name), each]));
  const now = cluster.now();

  return schedules.map(({ caller, id: name, timing }): ScheduleStatus => {
    const cronJob = cronJobs.get(runKey(caller.namespace, cronJobName(name)));
    const ticks = (allTicks.get(runKey(caller.namespace, name)) ?? []).map((tick) => observeTask(tick, keys, now));
    const { schedule, timeZone = timing.timeZone, suspend } = cronJob?.spec ?? timing;
    const lostNode = ticks.find((tick) => tick.lostNode)?.lostNode;
    return {
      caller: caller.name,
      name,
      state: cronJob ? (suspend ? 'suspended' : 'scheduled') : 'unsynced',
      schedule,
      timeZone,
      nextAt: cronJob && !suspend && !lostNode ? nextTick(schedule, timeZone, now, lastDue(cronJob, now)) : undefined,
      lastTick: ticks.findLast(isOver),
      activeTick: ticks.findLast((tick) => !isOver(tick)),
      lostNode,
      blockers: cronJob && !suspend ? scheduleBlockers(`${caller.name}/${name}`, cronJob, ticks, context) : [],
    };
  });
}

function lastDue({ metadata, status }: CronJob, now: number): number {
  return parseTime(status?.lastScheduleTime ?? metadata.creationTimestamp) ?? now;
}

/**
 * The time of a tick that Kubernetes should have started by now. It starts none while an earlier one is active, and
 * drops those that are older than the CronJob's deadline, as after a pause.
 */
export function missedTick(cronJob: CronJob, now: number): number | undefined {
  const { schedule, timeZone, startingDeadlineSeconds = Infinity } = cronJob.spec;
  if (cronJob.status?.active?.length) return undefined;
  const since = lastDue(cronJob, now);
  const due = nextTick(schedule, timeZone ?? 'UTC', Math.max(since, now - startingDeadlineSeconds), since);
  // Without a zone, the CronJob goes by that of the control plane, which may be hours off.
  const patience = PATIENCE_SECONDS + (timeZone ? 0 : 86_400);
  return due !== undefined && now - due >= patience ? due : undefined;
}

/** `ticks` are oldest first. */
function scheduleBlockers(
  address: string,
  cronJob: CronJob,
  ticks: readonly TaskStatus[],
  { cluster, commands }: StatusContext,
): Blocker[] {
  const kubectl = `${commands.kubectl} -n ${cronJob.metadata.namespace}`;
  const blockers: Blocker[] = [];
  const missed = missedTick(cronJob, cluster.now());
  if (missed !== undefined) {
    const message = `the schedule ${address} was due at ${formatTime(missed)}, and Kubernetes has made no Job for it`;
    blockers.push({ code: 'schedule-stopped', message, next: `${kubectl} describe cronjob ${cronJob.metadata.name}` });
  }
  const failed = ticks.slice(ticks.findLastIndex(({ state }) => state === 'succeeded') + 1).filter(isOver);
  const reason = failed.at(-1)?.reason;
  if (reason) {
    const jobs = failed.map(({ objects }) => objects?.job.metadata.name).join(' ');
    const message = `the last tick of the schedule ${address} has failed (${reasonText(reason)}); read its log and mend the cause, then wait for a tick that succeeds, or run ${kubectl} delete job ${jobs}`;
    blockers.push({ code: 'schedule-failing', message, next: commands.paddock('logs', address) });
  }
  return blockers;
}
