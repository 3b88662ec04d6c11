// Whether the ClusterQueues that callers name would admit their tasks.
import type { Caller } from '../../config/model.js';
import { effectiveResources, NO_RESOURCES } from '../../config/resolve/resources.js';
import { groupBy } from '../../core/collections.js';
import { unless } from '../../kube/api-error.js';
import { CLUSTER_QUEUES, type ClusterQueue } from '../../kube/kueue.js';
import { type Mismatch, nameOf, type Observation, some } from './check.js';
import type { Facts } from './facts.js';
import { namesOf, readSettings, selects, type Settings, UNUSED } from './kueue.js';

export async function checkClusterQueues(facts: Facts): Promise<Observation> {
  const users = groupBy(
    facts.callers.filter(({ queue }) => queue),
    ({ queue }) => queue?.clusterQueue ?? '',
  );
  if (users.size === 0) return UNUSED;
  const queues = await facts.cluster.list(CLUSTER_QUEUES).catch(unless(404));
  if (!queues) {
    const problem = `the cluster lacks ${CLUSTER_QUEUES.apiVersion}, so no task of ${namesOf([...users.values()].flat())} starts`;
    return { summary: 'no Kueue', findings: [{ problem, setting: 'queue', mend: 'install Kueue, or remove queue' }] };
  }
  // The other check says so where they cannot be read.
  const { resources } = await readSettings(facts).catch((): Settings => ({}));
  const isCounted = (name: string): boolean =>
    resources?.quotaCheckStrategy !== 'IgnoreUndeclared' &&
    !resources?.excludeResourcePrefixes?.some((prefix) => name.startsWith(prefix)) &&
    !resources?.transformations?.some(({ input, strategy }) => input === name && strategy === 'Replace');

  const findings = [...users].flatMap(([name, callers]): Mismatch[] => {
    const queue = queues.find((each) => nameOf(each) === name);
    if (queue) return queueFindings(queue, callers, requested(callers, facts).filter(isCounted), facts);
    const problem = `there is no ClusterQueue ${name}, so no task of ${namesOf(callers)} starts`;
    return [{ problem, setting: 'queue.clusterQueue', mend: 'create it, or name another in queue.clusterQueue' }];
  });
  return { summary: some([...users.keys()]), findings };
}

/** What the callers' defaults and the tasks in git ask for. A gate asks for the first two. */
function requested(callers: readonly Caller[], { config: { runs, schedules } }: Facts): string[] {
  const own = new Set(callers);
  const tasks = [...runs, ...schedules].filter(({ caller }) => own.has(caller)).flatMap((run) => run.tasks);
  const resources = [
    ...callers.map(({ defaultResources }) => defaultResources),
    ...tasks.flatMap(({ steps, services }) => [...steps, ...services]).map((each) => each.resources),
  ];
  const amounts = [
    ...resources.map((each) => effectiveResources(each, NO_RESOURCES).requests),
    ...tasks.map(({ pool }) => pool?.overhead ?? {}),
  ];
  return [...new Set(['cpu', 'memory', ...amounts.flatMap((each) => Object.keys(each))])];
}

function queueFindings(
  queue: ClusterQueue,
  callers: readonly Caller[],
  wanted: readonly string[],
  facts: Facts,
): Mismatch[] {
  const setting = `ClusterQueue ${nameOf(queue)}`;
  const { namespaceSelector: selector, resourceGroups = [] } = queue.spec ?? {};
  const inactive = queue.status?.conditions?.find(({ type, status }) => type === 'Active' && status === 'False');
  const shutOut = namesOf(callers.filter((caller) => !selector || !selects(selector, caller, facts)));
  const covered = resourceGroups.flatMap(({ coveredResources }) => coveredResources);
  const uncovered = wanted.filter((name) => !covered.includes(name)).join(', ');
  return [
    inactive && {
      problem: `the ${setting} is not active: ${inactive.message}`,
      setting,
      mend: 'mend what Kueue names',
    },
    shutOut && {
      problem: `the ${setting} admits nothing from the namespace of ${shutOut}`,
      setting,
      mend: `have its namespaceSelector match ${facts.installation.keys.managed}=true, or a label from namespaceLabels`,
    },
    uncovered && {
      problem: `the ${setting} admits no task that asks for ${uncovered}`,
      setting,
      mend: `add ${uncovered} to its coveredResources`,
    },
  ].flatMap((finding) => finding || []);
}
