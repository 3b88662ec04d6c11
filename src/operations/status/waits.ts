// The tasks that wait or are stuck, and the pods that hold their place.
import pMap from 'p-map';
import type { Caller } from '../../config/model.js';
import type { Pod } from '../../core/api-objects.js';
import { groupBy, unique } from '../../core/collections.js';
import { formatDuration } from '../../core/duration.js';
import { PODS } from '../../core/kinds.js';
import { type LabelKeys, QUEUE_NAME } from '../../core/labels.js';
import { someOf } from '../../core/text.js';
import { parseTime } from '../../core/time.js';
import { REQUESTS_AT_ONCE } from '../../kube/client.js';
import { isFinished } from '../../kube/tasks.js';
import { oldestFirst } from '../runs/read.js';
import { type ReasonCode, reasonText } from '../runs/reason.js';
import { isOver, type TaskStatus } from '../runs/state.js';
import { type Blocker, PATIENCE_SECONDS, type StatusContext } from './check.js';
import type { ScheduleStatus } from './schedules.js';

/** A task of a run, or a tick of a schedule, that has a Job and has not ended. */
export interface OpenTask {
  readonly caller: Caller;
  /** The run's id, or the schedule's name. */
  readonly id: string;
  readonly isTick: boolean;
  readonly task: TaskStatus;
  /** The pods that have the quota, the lock or the places in Kueue for which it waits, oldest first. */
  readonly holders: readonly Holder[];
}

interface Holder {
  readonly caller: Caller;
  readonly pod: Pod;
}

export interface Wait extends OpenTask {
  /** The holders in words, such as `ana/build (task test)`. */
  readonly heldBy: readonly string[];
}

/** No wait mends these, and a run cannot be edited. */
const HOPELESS: readonly ReasonCode[] = ['image-pull', 'queue-missing', 'zones-differ'];
/** These often pass, such as when an autoscaler adds a node. */
const STUCK_IF_LASTING: readonly ReasonCode[] = [
  'unschedulable',
  'cannot-start',
  'helper-not-ready',
  'service-unhealthy',
  'out-of-memory',
];
const HELD: readonly ReasonCode[] = ['quota', 'scope-in-use', 'workspace-in-use'];
/** Any other reason has a blocker of its own. */
const ORDINARY: readonly ReasonCode[] = [...HELD, 'queued', 'starting'];

const hasReason = ({ reason }: TaskStatus, codes: readonly ReasonCode[]): boolean =>
  reason !== undefined && codes.includes(reason.code);

export async function readOpenTasks(context: StatusContext, schedules: readonly ScheduleStatus[]): Promise<OpenTask[]> {
  const { cluster, runs, callers } = context;
  const byName = new Map(callers.map((caller) => [caller.name, caller]));
  const open = [
    ...runs.flatMap(({ caller, id, status }) => status.tasks.map((task) => ({ caller, id, isTick: false, task }))),
    ...schedules.flatMap(({ caller, name: id, activeTick: task }) =>
      task ? [{ caller: byName.get(caller) as Caller, id, isTick: true, task }] : [],
    ),
  ].filter(({ task }) => task.objects && !isOver(task));

  // All pods are read, since those of a retired run, of a server or of a team's apps fill a quota too.
  const namespaces = unique(open.filter(({ task }) => hasReason(task, HELD)).map(({ caller }) => caller.namespace));
  const lists = await pMap(namespaces, (namespace) => cluster.list(PODS, { namespace }), REQUESTS_AT_ONCE);
  const live = lists.flat().filter((pod) => !isFinished(pod));
  const pods = groupBy(live.sort(oldestFirst), ({ metadata }) => metadata.namespace);
  const admitted = groupBy(admittedByKueue(open), ({ caller }) => caller.queue?.clusterQueue);
  return open.map((each) => {
    const { caller, task } = each;
    const holders = hasReason(task, ['queued'])
      ? (admitted.get(caller.queue?.clusterQueue) ?? [])
      : (pods.get(caller.namespace) ?? [])
          .filter((pod) => holdsPlaceOf(task, pod, context))
          .map((pod) => ({ caller, pod }));
    return { ...each, holders };
  });
}

/** Several callers may share a ClusterQueue. Its other users are not Paddock's, and are not read. */
function admittedByKueue(open: readonly Omit<OpenTask, 'holders'>[]): Holder[] {
  return open
    .flatMap(({ caller, task }) => task.objects?.pods.map((pod) => ({ caller, pod })) ?? [])
    .filter(({ pod }) => pod.metadata.labels?.[QUEUE_NAME] && !pod.spec.schedulingGates?.length && !isFinished(pod))
    .sort((a, b) => oldestFirst(a.pod, b.pod));
}

function holdsPlaceOf(task: TaskStatus, pod: Pod, { installation: { keys, names } }: StatusContext): boolean {
  if (!hasReason(task, HELD)) return false;
  if (task.reason?.code === 'quota') {
    // The quota of running tasks counts only the pods that have a deadline.
    const full = /^exceeded quota: ([^,]+),/.exec(task.reason.detail)?.[1];
    return full === names.runningQuota ? pod.spec.activeDeadlineSeconds !== undefined : full !== undefined;
  }
  const [own, other] = [task.objects?.pods.at(-1)?.metadata.labels ?? {}, pod.metadata.labels ?? {}];
  const shares = (key: string): boolean => own[key] !== undefined && own[key] === other[key];
  return pod.spec.nodeName !== undefined && !shares(keys.run) && [keys.volumeScope, keys.workspace].some(shares);
}

/** The longest wait first. */
export function waitsOf(open: readonly OpenTask[], keys: LabelKeys): Wait[] {
  return open
    .filter(({ task }) => isWaiting(task))
    .map((each) => ({ ...each, heldBy: unique(each.holders.map((holder) => holderText(holder, keys))) }))
    .sort((a, b) => (b.task.waited ?? 0) - (a.task.waited ?? 0));
}

/** A task whose checkout runs has not begun a step, but waits no more. */
function isWaiting({ state, startedAt, reason }: TaskStatus): boolean {
  return state === 'waiting' && (startedAt === undefined || reason?.code !== 'starting');
}

function holderText({ caller, pod }: Holder, keys: LabelKeys): string {
  const { name, labels = {} } = pod.metadata;
  if (labels[keys.run]) return `${caller.name}/${labels[keys.run]} (task ${labels[keys.task]})`;
  if (labels[keys.schedule]) return `the schedule ${caller.name}/${labels[keys.schedule]}`;
  if (labels[keys.service]) return `the service ${caller.name}/${labels[keys.service]}`;
  return `the pod ${name}`;
}

export function titleOf({ caller, id, isTick, task }: OpenTask): string {
  return isTick ? `the schedule ${caller.name}/${id}` : `${caller.name}/${id} (task ${task.name})`;
}

export function stuckBlockers(open: readonly OpenTask[], { cluster, commands }: StatusContext): Blocker[] {
  const starved = groupBy(
    open.flatMap((each) => each.holders.map(({ pod }) => ({ job: pod.metadata.ownerReferences?.[0]?.uid, each }))),
    ({ job }) => job,
  );
  return open.flatMap((stuck): Blocker[] => {
    const { caller, id, isTick, task } = stuck;
    const { reason, objects } = task;
    if (!reason || !objects || !isStuck(task, cluster.now())) return [];
    const { name, uid } = objects.job.metadata;
    const kubectl = `${commands.kubectl} -n ${caller.namespace}`;
    const behind = unique((starved.get(uid) ?? []).map(({ each }) => titleOf(each)));
    const effect = behind.length > 0 ? `, and keeps ${someOf(behind)} waiting` : '';
    // A tick's Job is not in git, so nothing creates it again.
    const [advice, giveUp] = isTick
      ? ['mend the cause, and delete this tick so that the next can start', `${kubectl} delete job ${name}`]
      : [
          'cancel the run, mend the cause, and add the run under a new id',
          commands.paddock('run', 'cancel', `${caller.name}/${id}`),
        ];
    const [mend, next] = hasReason(task, HOPELESS)
      ? [advice, giveUp]
      : [`mend the cause, or give up with ${giveUp}`, `${kubectl} describe pod -l job-name=${name}`];
    return [
      { code: 'task-stuck', message: `${titleOf(stuck)} is stuck${effect} (${reasonText(reason)}); ${mend}`, next },
    ];
  });
}

function isStuck(task: TaskStatus, now: number): boolean {
  if (!hasReason(task, STUCK_IF_LASTING)) return hasReason(task, HOPELESS);
  // A task whose helper is late gets one pod after another. The time in the queue does not count.
  const pod = task.objects?.pods.at(task.reason?.code === 'helper-not-ready' ? 0 : -1);
  const since = parseTime(pod?.status?.startTime ?? pod?.metadata.creationTimestamp ?? '') ?? now;
  return now - since >= PATIENCE_SECONDS;
}

/** One for each caller, about its longest wait. After half of `maxPending`, there is still time to act. */
export function longWaitBlockers(waits: readonly Wait[], { commands }: StatusContext): Blocker[] {
  const long = waits.filter(
    ({ caller, task }) => hasReason(task, ORDINARY) && (task.waited ?? 0) >= caller.maxPending / 2,
  );
  return [...groupBy(long, ({ caller }) => caller).values()].map(([first, ...others]) => {
    const { caller, task, heldBy } = first;
    const message = [
      `${titleOf(first)} has waited ${formatDuration(task.waited ?? 0)}, and fails after the maxPending of ${formatDuration(caller.maxPending)} (${task.reason && reasonText(task.reason)})`,
      others.length > 0 && `the wait is long for ${someOf(others.map(titleOf))} too`,
      heldBy.length > 0 && `its place is held by ${someOf(heldBy)}`,
      'make room, cancel a run, or raise maxPending',
    ];
    const job = task.objects?.job.metadata.name;
    const look = heldBy.length > 0 ? 'get pods' : `describe job,pod -l job-name=${job}`;
    const next = `${commands.kubectl} -n ${caller.namespace} ${look}`;
    return { code: 'long-wait', message: message.filter(Boolean).join('; '), next };
  });
}
