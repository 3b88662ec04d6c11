import { CLAIMS, CRON_JOBS, DEPLOYMENTS } from '../core/kinds.js';
import { groupBy } from '../core/collections.js';
import { cronJobName } from '../core/names.js';
import { formatTime, parseTime } from '../core/time.js';
import {
  CALLER_HAS_LEFT,
  CLOCK_SLACK_SECONDS,
  type Decision,
  DECLARED,
  keep,
  PINNED,
  keepWanted,
  type PlanInput,
} from './decision.js';
import { type Item, keyOf, type PodItem, usedBy, workloadsOf } from './snapshot.js';

/** Deletions come out in the order in which they must be done. */
export function planOrphans(input: PlanInput): Decision[] {
  const { snapshot } = input;
  const jobs = new Set(snapshot.jobs.map(({ uid }) => uid));
  const decideAlone = deciderFor(input);
  const decisions: Decision[] = [];
  const going = new Set<string>();
  const stays = (item: Item & Pick<PodItem, 'job'>): boolean =>
    !item.terminating && !going.has(item.uid) && !going.has(item.job ?? '');
  const workloads = groupBy(
    workloadsOf(snapshot).filter(({ run }) => run !== undefined),
    ({ run }) => run,
  );
  const controllers = groupBy([...snapshot.jobs, ...snapshot.deployments], ({ run }) => run);

  const decide = <Of extends Item>(items: readonly Of[], obstacle: (item: Of) => string | false | undefined): void => {
    for (const item of items) {
      const decision = decideAlone(item);
      const waitsFor = decision?.action === 'delete' && obstacle(item);
      if (decision) decisions.push(waitsFor ? keep(item, waitsFor) : decision);
      if (decision?.action === 'delete' && !waitsFor) going.add(item.uid);
    }
  };
  const afterWorkloads = ({ run }: Item): string | false | undefined =>
    workloads.get(run)?.some(stays) && 'it is deleted only after the Jobs, Deployments and pods of its run';

  // Placeholder Jobs are deleted first. If they were left alone, their run would look as if Argo CD had yet to sync it.
  const placeholdersFirst = snapshot.jobs.toSorted((a, b) => Number(b.placeholder) - Number(a.placeholder));
  decide([...placeholdersFirst, ...snapshot.deployments], () => false);
  // A pod whose Job is there goes with it.
  decide(
    snapshot.pods.filter(({ job }) => !jobs.has(job ?? '')),
    ({ job, run }) =>
      !job && controllers.get(run)?.some(stays) && 'it is deleted only after the Jobs and Deployments of its run',
  );
  const stillUsed = usedBy(workloadsOf(snapshot).filter(stays));
  decide(
    [...snapshot.others, ...snapshot.leases],
    (item) => afterWorkloads(item) || (stillUsed.has(keyOf(item)) && 'a pod or Job uses it'),
  );
  // Even a pod that is going holds its claim, and needs its policy until it is gone.
  const mounted = usedBy(workloadsOf(snapshot));
  decide(
    snapshot.claims.filter(({ kept }) => !kept),
    (claim) => afterWorkloads(claim) || (mounted.has(keyOf(claim)) && 'it is deleted once no pod or Job uses it'),
  );
  decide(snapshot.policies, ({ run }) => workloads.has(run) && 'it is deleted once no pod of its run is left');
  return decisions;
}

/** Decides on one object with no regard to order. Undefined for an object that the pruner does not manage. */
function deciderFor(input: PlanInput): (item: Item & Partial<PodItem>) => Decision | undefined {
  const { snapshot, declared, graceSeconds, now } = input;
  const { jobs, deployments, pods, others, leases, claims, policies } = snapshot;
  const everything = [...jobs, ...deployments, ...pods, ...others, ...leases, ...claims, ...policies];
  const runs = groupBy(everything, ({ run }) => run);
  const alive = new Map([...runs.keys()].map((run) => [run, run && whyAlive(run, input)]));
  const createdAt = new Map([...runs].map(([run, items]) => [run, items.reduce(earliest, Infinity)]));
  const ownersOfPinned = new Set(everything.filter(({ pinned }) => pinned).flatMap(({ owners }) => owners));
  // A Deployment owns its pods through a ReplicaSet, which the pruner does not read.
  const runsOfPinnedPods = new Set(pods.filter(({ pinned }) => pinned).map(({ run }) => run));

  return (item) => {
    const lostItsJob = item.job !== undefined && (item.managed || item.run !== undefined);
    const isDropped = declared.droppedJobs.has(keyOf(item));
    const part = item.run === undefined ? item.partOf : undefined;
    if (item.run === undefined && !lostItsJob && !part) return undefined;
    if (item.terminating) return keep(item, 'it is being deleted');

    const ownsPinned = ownersOfPinned.has(item.uid) || (item.kind === DEPLOYMENTS && runsOfPinnedPods.has(item.run));
    const held =
      declared.doubt ||
      (part && declared.sharedDoubt) ||
      (part?.sort === 'schedule' &&
        declared.objects.has(keyOf({ kind: CRON_JOBS, name: cronJobName(part.name) })) &&
        'git declares its schedule') ||
      (!lostItsJob && !isDropped && alive.get(item.run)) ||
      (declared.objects.has(keyOf(item)) && DECLARED) ||
      (item.pinned && PINNED) ||
      (ownsPinned && 'something that it owns carries the keep mark') ||
      (item.kind === CLAIMS && declared.callerHasLeft && CALLER_HAS_LEFT);
    if (held) {
      if (item.unwantedSince === undefined) return keepWanted(item, held);
      return { action: 'unmark', item, reason: held, marks: { unwantedSince: null } };
    }

    const why =
      (lostItsJob && 'its Job is gone') ||
      (isDropped && 'its task has left git') ||
      (part && `the ${part.sort} ${part.name} has left git`) ||
      `the run ${item.run} is not in git, and shows no sign of running`;
    const since = parseTime(item.unwantedSince ?? '');
    if (since === undefined || since < item.created - CLOCK_SLACK_SECONDS || since > now + CLOCK_SLACK_SECONDS) {
      const reason = `${why}; it will be deleted after ${formatTime(now + graceSeconds)}`;
      return { action: 'mark', item, reason, marks: { unwantedSince: formatTime(now) } };
    }
    if (now < since + graceSeconds)
      return keep(item, `${why}; it will be deleted after ${formatTime(since + graceSeconds)}`);
    const group = {
      id: item.run ?? (part ? `${part.sort}/${part.name}` : item.uid),
      created: (item.run && createdAt.get(item.run)) || item.created,
    };
    return { action: 'delete', item, reason: `${why}, since ${formatTime(since)}`, group };
  };
}

/** Why a run's objects must stay, if there is a reason. */
function whyAlive(run: string, { snapshot, declared, now }: PlanInput): string | undefined {
  const { caller, jobs, leases, pods } = snapshot;
  if (declared.hasRun(run)) return 'git declares its run';
  // Its commit may wait for a review or for Argo CD, and nothing says for how long.
  const own = jobs.filter((job) => job.run === run);
  if (own.some(({ placeholder }) => placeholder) && !own.some(({ synced }) => synced))
    return 'its run was cancelled before Argo CD synced it, and may still arrive';
  if (leases.some((lease) => lease.run === run && lease.freshUntil > now))
    return 'the Lease of its run has not expired';
  const isAtWork = (pod: PodItem): boolean =>
    pod.run === run && !pod.finished && now - pod.created < caller.maxTaskDuration;
  return caller.hasServer && pods.some(isAtWork) ? 'its run has an unfinished pod' : undefined;
}

function earliest(time: number, { created }: Item): number {
  return Math.min(time, created);
}
