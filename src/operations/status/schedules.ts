// Each schedule's next time and last result. The time is that of its CronJob, which may not have the latest edit yet.
import { nextTick } from '../../config/next-tick.js';
import { CRON_JOBS } from '../../core/kinds.js';
import { cronJobName } from '../../core/names.js';
import { parseTime } from '../../core/time.js';
import type { LostNode } from '../runs/lost-node.js';
import { readRuns, runKey } from '../runs/read.js';
import { isOver, observeTask, type TaskStatus } from '../runs/state.js';
import type { StatusContext } from './check.js';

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
}

export async function readSchedules({
  cluster,
  installation,
  schedules,
  managed,
}: StatusContext): Promise<ScheduleStatus[]> {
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
    const since = parseTime(cronJob?.status?.lastScheduleTime ?? cronJob?.metadata.creationTimestamp ?? '') ?? now;
    const lostNode = ticks.find((tick) => tick.lostNode)?.lostNode;
    return {
      caller: caller.name,
      name,
      state: cronJob ? (suspend ? 'suspended' : 'scheduled') : 'unsynced',
      schedule,
      timeZone,
      nextAt: cronJob && !suspend && !lostNode ? nextTick(schedule, timeZone, now, since) : undefined,
      lastTick: ticks.findLast(isOver),
      activeTick: ticks.findLast((tick) => !isOver(tick)),
      lostNode,
    };
  });
}
