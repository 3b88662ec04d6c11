// Whether Kueue's settings and ClusterQueues would admit the tasks of the callers that have a queue.
import { parse } from 'yaml';
import * as z from 'zod';
import type { Caller } from '../../config/model.js';
import { stepsAndIf } from '../../config/resolve/flow.js';
import { effectiveResources, NO_RESOURCES } from '../../config/resolve/resources.js';
import { groupBy } from '../../core/collections.js';
import { formatDuration, parseDuration } from '../../core/duration.js';
import { CONFIG_MAPS, DEPLOYMENTS, LOCAL_QUEUES } from '../../core/kinds.js';
import { managedLabels, NAMESPACE_NAME, POD_SECURITY } from '../../core/labels.js';
import { unless } from '../../kube/api-error.js';
import { CLUSTER_QUEUES, type ClusterQueue, type LabelSelector } from '../../kube/kueue.js';
import { matches, requirementsOf, selectorOf } from '../../review/network/selector.js';
import { type Facts, flagOf, type Mismatch, nameOf, type Observation, some, Unchecked } from './check.js';
import { isOlder } from './platform.js';

/** Kueue's own manifests and its Helm chart agree on these. */
const MANAGER = 'app.kubernetes.io/name=kueue,control-plane=controller-manager';
const [VOLUME, FILE] = ['manager-config', 'controller_manager_config.yaml'];
const READY_TIMEOUT = { since: '0.19', byDefault: 30 * 60, gate: 'DisableWaitForPodsReady' };
const UNUSED: Observation = { summary: 'no caller has a queue', findings: [] };

const settingsSchema = z.object({
  manageJobsWithoutQueueName: z.boolean().nullish(),
  managedJobsNamespaceSelector: z.custom<LabelSelector>().nullish(),
  integrations: z.object({ frameworks: z.array(z.string()).nullish() }).nullish(),
  waitForPodsReady: z.object({ timeout: z.string().nullish(), blockAdmission: z.boolean().nullish() }).nullish(),
  featureGates: z.record(z.string(), z.boolean()).nullish(),
  resources: z
    .object({
      quotaCheckStrategy: z.string().nullish(),
      excludeResourcePrefixes: z.array(z.string()).nullish(),
      transformations: z.array(z.object({ input: z.string(), strategy: z.string().nullish() })).nullish(),
    })
    .nullish(),
});
type Settings = z.output<typeof settingsSchema>;

const namesOf = (callers: readonly Caller[]): string => some(callers.map(({ name }) => name));

/** With `waitForPodsReady` as it is in force. */
async function readSettings({ cluster }: Facts): Promise<Settings> {
  const [manager] = await cluster.list(DEPLOYMENTS, { labelSelector: MANAGER });
  const { volumes, containers = [] } = manager?.spec.template.spec ?? {};
  const name = volumes?.find((volume) => volume.name === VOLUME)?.configMap?.name;
  if (!manager || !name) throw new Unchecked(`no Deployment with the labels ${MANAGER} has a volume ${VOLUME}`);
  const found = await cluster.get(CONFIG_MAPS, { namespace: manager.metadata.namespace, name });
  let settings: Settings;
  try {
    settings = settingsSchema.parse(parse(found?.data?.[FILE] ?? '', { merge: true, logLevel: 'error' }));
  } catch {
    throw new Unchecked(`${FILE} in the ConfigMap ${name} is no configuration of Kueue`);
  }
  const { since, gate } = READY_TIMEOUT;
  const version = /:(v?\d+\.\d+)/.exec(containers[0]?.image?.split('/').at(-1)?.split('@')[0] ?? '')?.[1] ?? since;
  const isOff = settings.featureGates?.[gate] || flagOf(manager, 'feature-gates')?.includes(`${gate}=true`);
  return {
    ...settings,
    waitForPodsReady: isOff ? null : (settings.waitForPodsReady ?? (isOlder(version, since) ? null : {})),
  };
}

function selects({ matchLabels = {}, matchExpressions = [] }: LabelSelector, caller: Caller, facts: Facts): boolean {
  const { keys } = facts.installation;
  const labels = {
    ...caller.namespaceLabels,
    ...managedLabels(keys),
    [keys.caller]: caller.namespace,
    [NAMESPACE_NAME]: caller.namespace,
    [POD_SECURITY]: caller.podSecurity,
  };
  return matches(selectorOf([...requirementsOf(matchLabels), ...matchExpressions]), new Map(Object.entries(labels)));
}

export async function checkKueueSettings(facts: Facts): Promise<Observation> {
  const callers = facts.callers.filter(({ queue }) => queue);
  if (callers.length === 0) return UNUSED;
  const settings = await readSettings(facts);
  const { waitForPodsReady: ready, managedJobsNamespaceSelector: selector } = settings;
  const findings: Mismatch[] = [];
  const find = (setting: string, problem: string, mend: string): unknown => findings.push({ problem, setting, mend });

  const twice = 'Kueue manages the Jobs themselves, so the steps of a preempted task run twice';
  if (settings.manageJobsWithoutQueueName) find('manageJobsWithoutQueueName', twice, 'set it to false in Kueue');
  const defaults = await facts.cluster
    .listMetadata(LOCAL_QUEUES, { fieldSelector: 'metadata.name=default' })
    .catch(unless(404));
  for (const { name, namespace } of facts.callers) {
    if (!defaults?.some(({ metadata }) => metadata.namespace === namespace)) continue;
    find('LocalQueue default', `for ${name}, ${twice}`, `delete the LocalQueue default in ${namespace}`);
  }
  if (!settings.integrations?.frameworks?.includes('pod')) {
    find(
      'integrations.frameworks',
      'Kueue ignores pods, so no queued task starts',
      'add pod to integrations.frameworks',
    );
  }
  const ignored = namesOf(callers.filter((caller) => selector && !selects(selector, caller, facts)));
  if (ignored) {
    find(
      'managedJobsNamespaceSelector',
      `Kueue ignores the namespace of ${ignored}`,
      'change that selector in Kueue to match the namespace',
    );
  }
  if (!ready) return { summary: 'waitForPodsReady is off', findings };

  // A task's pod is not Ready before its steps have ended, and may wait for a node or a lock after it is admitted.
  const timeout = parseDuration(ready.timeout ?? '0');
  if (timeout === undefined) throw new Unchecked(`waitForPodsReady.timeout is ${ready.timeout}, which is no duration`);
  const inForce = timeout || READY_TIMEOUT.byDefault;
  const longest = Math.max(...callers.map(({ maxPending, maxTaskDuration }) => maxPending + maxTaskDuration));
  if (inForce < longest) {
    const problem = `Kueue evicts a task that has not ended ${formatDuration(inForce)} after it was admitted`;
    find(
      'waitForPodsReady.timeout',
      problem,
      `set it to ${formatDuration(longest)} or more: maxPending plus maxTaskDuration`,
    );
  }
  if (ready.blockAdmission) {
    find('waitForPodsReady.blockAdmission', 'Kueue admits nothing else while a task runs', 'set it to false in Kueue');
  }
  return { summary: `waitForPodsReady ends after ${formatDuration(inForce)}`, findings };
}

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
  // `checkKueueSettings` reports settings that cannot be read.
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
    ...tasks.flatMap((task) => [...stepsAndIf(task), ...task.services]).map((each) => each.resources),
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
  const unselected = namesOf(callers.filter((caller) => !selector || !selects(selector, caller, facts)));
  const covered = resourceGroups.flatMap(({ coveredResources }) => coveredResources);
  const uncovered = wanted.filter((name) => !covered.includes(name)).join(', ');
  return [
    inactive && {
      problem: `the ${setting} is not active: ${inactive.message}`,
      setting,
      mend: 'mend the problem that Kueue reports',
    },
    unselected && {
      problem: `the ${setting} admits nothing from the namespace of ${unselected}`,
      setting,
      mend: `make its namespaceSelector match ${facts.installation.keys.managed}=true, or a label from namespaceLabels`,
    },
    uncovered && {
      problem: `the ${setting} admits no task that asks for ${uncovered}`,
      setting,
      mend: `add ${uncovered} to its coveredResources`,
    },
  ].flatMap((finding) => finding || []);
}
