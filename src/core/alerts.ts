// The Prometheus rules of `alerts`. They find the callers in the metrics, so they are the same for any number of callers.
import { ARTIFACTS_CONTAINER, CHECKOUT_CONTAINER, GATE_CONTAINER, SERVICE_PREFIX, STEP_PREFIX } from './containers.js';
import type { LabelKeys } from './labels.js';
import { cronJobName, OBJECT_DIGITS, type ObjectNames, sharedServiceName } from './names.js';
import type { TextMap } from './text.js';

export interface AlertSettings {
  readonly name: string;
  readonly names: ObjectNames;
  readonly keys: LabelKeys;
  readonly enforced: boolean;
  /** Where the troubleshooting page is. */
  readonly runbook: string;
}

export interface RuleGroup {
  readonly name: string;
  readonly rules: readonly Rule[];
}

interface Rule {
  readonly record?: string;
  readonly alert?: string;
  readonly expr: string;
  readonly for?: string;
  readonly labels: TextMap;
  readonly annotations?: TextMap;
}

interface Alert {
  readonly alert: string;
  readonly severity: 'warning' | 'critical';
  readonly expr: string;
  readonly for: string;
  readonly summary: string;
  /** The anchor of its section on the troubleshooting page. */
  readonly section: string;
}

const CALLERS = 'paddock:caller:info';
const CLAIM_USE = 'paddock:kept_claim_used:ratio';
const NEARLY_FULL = 0.9;
const HASH = `[0-9a-f]{${OBJECT_DIGITS}}`;
const SCHEDULES = `cronjob=~"${cronJobName('.+')}"`;
const CALLER = '{{ $labels.caller }}';

/** One group, since the rules of a group are evaluated in order, and the later ones read the first. */
export function ruleGroups(settings: AlertSettings): RuleGroup[] {
  const labels = { installation: settings.name };
  const ofCallers = (expr: string): string =>
    `(${expr}) * on (namespace) group_left (caller) ${CALLERS}{installation="${settings.name}"}`;
  const records = {
    [CALLERS]: callers(settings),
    ...Object.fromEntries(Object.entries(usage()).map(([record, expr]) => [record, ofCallers(expr)])),
  };
  const alerts = [
    ...platformAlerts(settings),
    ...callerAlerts(settings).map((alert) => ({ ...alert, expr: ofCallers(alert.expr) })),
  ];
  const rules = [
    ...Object.entries(records).map(([record, expr]): Rule => ({ record, expr: oneLine(expr), labels })),
    ...alerts.map(({ alert, severity, expr, for: duration, summary, section }): Rule => ({
      alert,
      expr: oneLine(expr),
      for: duration,
      labels: { ...labels, severity },
      annotations: { summary, runbook_url: `${settings.runbook}#${section}` },
    })),
  ];
  return [{ name: settings.name, rules }];
}

function oneLine(expr: string): string {
  return expr.replace(/\s+/g, ' ');
}

function copied(expr: string, from: string, to: string): string {
  return `label_replace(${expr}, "${to}", "$1", "${from}", "(.+)")`;
}

/**
 * A caller's namespace is known by its quota of running tasks, which kube-state-metrics reports without an allow list.
 * Where the caller's name is not allowed, the namespace stands in for it, so that no alert is lost.
 */
function callers({ names, keys }: AlertSettings): string {
  const annotation = `annotation_${keys.callerName.replace(/\W/g, '_')}`;
  const namespaces = `group by (namespace) (kube_resourcequota_created{resourcequota="${names.runningQuota}"})`;
  const named = copied(`kube_namespace_annotations{${annotation}!=""}`, annotation, 'caller');
  // While a caller is renamed, two replicas of kube-state-metrics may give two names.
  return `topk by (namespace) (1, group by (namespace, caller) (${named})) and on (namespace) ${namespaces}
    or on (namespace) ${copied(namespaces, 'namespace', 'caller')}`;
}

/** Each by namespace. `max` drops the copies that a second replica or a second scrape gives. */
function usage(): TextMap {
  const sum = (expr: string): string => `sum by (namespace) (max by (namespace, pod, container) (${expr}))`;
  const containers = '{container!="", container!="POD"}';
  // A task's one ordinary container requests what its steps do, and its services run beside them.
  const requested = (resource: string): string =>
    sum(`(kube_pod_container_resource_requests{resource="${resource}", node!=""}
      or kube_pod_init_container_resource_requests{resource="${resource}", node!="", container=~"${SERVICE_PREFIX}.+"})
      and on (namespace, pod) kube_pod_status_phase{phase=~"Pending|Running"} == 1`);
  const kept = '{persistentvolumeclaim=~"keep-.+"}';
  return {
    'paddock:caller_cpu_used:cores': sum(`rate(container_cpu_usage_seconds_total${containers}[5m])`),
    'paddock:caller_memory_used:bytes': sum(`container_memory_working_set_bytes${containers}`),
    'paddock:caller_cpu_requested:cores': requested('cpu'),
    'paddock:caller_memory_requested:bytes': requested('memory'),
    [CLAIM_USE]: `max by (namespace, persistentvolumeclaim)
      (1 - kubelet_volume_stats_available_bytes${kept} / (kubelet_volume_stats_capacity_bytes${kept} > 0))`,
  };
}

function platformAlerts({ name, names, enforced }: AlertSettings): Alert[] {
  const system = `namespace="${names.systemNamespace}"`;
  const pruner = (metric: string): string => `max(kube_cronjob_${metric}{${system}, cronjob="${names.pruner}"})`;
  const canary: Alert = {
    alert: 'PaddockCanaryDown',
    severity: 'critical',
    expr: `absent(max(kube_deployment_status_replicas_available{${system}, deployment="${names.canary}"}) > 0)`,
    for: '10m',
    summary: `The canary of ${name} is down, so open tasks may not get past their gate.`,
    section: 'helper-down',
  };
  return [
    {
      alert: 'PaddockPrunerNotSucceeding',
      severity: 'warning',
      // This goes by what is due, so it holds for any schedule. A CronJob that is gone or suspended has no next time.
      expr: `absent(${pruner('next_schedule_time')} > time()
        unless (${pruner('status_last_schedule_time')}
          unless ${pruner('status_last_successful_time')} >= ${pruner('status_last_schedule_time')}))`,
      for: '30m',
      summary: `The pruner of ${name} has been due for 30 minutes without a success, or its metrics are missing.`,
      section: 'pruner-failing',
    },
    ...(enforced ? [canary] : []),
  ];
}

/** Each by namespace, and by what it is about. */
function callerAlerts({ name, names, enforced }: AlertSettings): Alert[] {
  const down = (pattern: string): string =>
    `max by (namespace, deployment) (kube_deployment_status_replicas_available{deployment=~"${pattern}"}) == 0`;
  const quota = (type: string): string =>
    `max by (namespace, resourcequota, resource)
      (kube_resourcequota{resourcequota=~"${names.quota}|${names.helpersQuota}", type="${type}"})`;
  const gate: Alert = {
    alert: 'PaddockPoliciesNotEnforced',
    severity: 'critical',
    expr: failedGates(),
    for: '2m',
    summary: `The gate of the Job {{ $labels.job_name }} of ${CALLER} found its NetworkPolicies unenforced, or no DNS.`,
    section: 'policies-not-enforced',
  };
  return [
    ...(enforced ? [gate] : []),
    {
      alert: 'PaddockProxyDown',
      severity: 'warning',
      expr: down(`proxy-.+-${HASH}`),
      for: '10m',
      summary: `The egress proxy {{ $labels.deployment }} of ${CALLER} is down, so its tasks cannot start.`,
      section: 'helper-down',
    },
    {
      alert: 'PaddockServiceDown',
      severity: 'warning',
      expr: down(sharedServiceName('.+')),
      for: '10m',
      summary: `The shared service {{ $labels.deployment }} of ${CALLER} is down, so its tasks cannot start.`,
      section: 'helper-down',
    },
    {
      alert: 'PaddockScheduleFailing',
      severity: 'warning',
      expr: `(${lastTick('failed')} unless ${lastTick('complete')} > ${lastTick('failed')})
        and on (namespace, cronjob) kube_cronjob_spec_suspend{${SCHEDULES}} == 0`,
      for: '1m',
      summary: `The last tick of {{ $labels.cronjob }} of ${CALLER} has failed.`,
      section: 'schedule-failing',
    },
    {
      alert: 'PaddockScheduleStopped',
      severity: 'warning',
      // Kubernetes leaves out a tick while the one before it runs, and does not make up for those of a pause.
      expr: `max by (namespace, cronjob) (time() - kube_cronjob_next_schedule_time{${SCHEDULES}}) > 0
        unless on (namespace, cronjob) kube_cronjob_status_active > 0
        unless on (namespace, cronjob) max_over_time(kube_cronjob_spec_suspend{${SCHEDULES}}[1d]) == 1`,
      for: '10m',
      summary: `A tick of {{ $labels.cronjob }} of ${CALLER} is due, and has not started.`,
      section: 'schedule-stopped',
    },
    {
      alert: 'PaddockTaskWaiting',
      severity: 'warning',
      expr: idleJobs(),
      for: '30m',
      summary: `The Job {{ $labels.job_name }} of ${CALLER} has waited for 30 minutes.`,
      section: 'long-wait',
    },
    {
      alert: 'PaddockQuotaNearlyFull',
      severity: 'warning',
      // The quota of running tasks is left out: it is a queue, and full whenever a task waits.
      expr: `${quota('used')} / (${quota('hard')} > 0) > ${NEARLY_FULL}`,
      for: '30m',
      summary: `${CALLER} uses {{ $value | humanizePercentage }} of its quota of {{ $labels.resource }}.`,
      section: 'a-quota-is-nearly-full',
    },
    {
      alert: 'PaddockClaimNearlyFull',
      severity: 'warning',
      // The kubelet measures a claim only while a pod mounts it.
      expr: `max by (namespace, persistentvolumeclaim) (last_over_time(${CLAIM_USE}{installation="${name}"}[1d]))
        > ${NEARLY_FULL} and on (namespace, persistentvolumeclaim) kube_persistentvolumeclaim_info`,
      for: '5m',
      summary: `The kept claim {{ $labels.persistentvolumeclaim }} of ${CALLER} is {{ $value | humanizePercentage }} full.`,
      section: 'a-kept-claim-is-nearly-full',
    },
  ];
}

/** The Jobs that own one of these pods. */
function jobsOf(pods: string): string {
  const owners = `kube_pod_owner{owner_kind="Job"} and on (namespace, pod) (${pods})`;
  return `group by (namespace, job_name) (${copied(owners, 'owner_name', 'job_name')})`;
}

/** When each CronJob's latest Job with this end was created. */
function lastTick(end: 'failed' | 'complete'): string {
  const owners = copied('kube_job_owner{owner_kind="CronJob"}', 'owner_name', 'cronjob');
  return `max by (namespace, cronjob) (
    (kube_job_created and on (namespace, job_name) kube_job_${end}{condition="true"} == 1)
    * on (namespace, job_name) group_left (cronjob) group by (namespace, job_name, cronjob) (${owners}))`;
}

/** Tasks and ticks that have not ended and do no work. A Job of someone else's works in its ordinary containers. */
function idleJobs(): string {
  const work = `${STEP_PREFIX}.+|${CHECKOUT_CONTAINER}|${ARTIFACTS_CONTAINER}`;
  return `group by (namespace, job_name) (kube_job_created{job_name=~".+-${HASH}|${cronJobName('.+')}"})
    unless on (namespace, job_name) kube_job_complete{condition="true"} == 1
    unless on (namespace, job_name) kube_job_failed{condition="true"} == 1
    unless ${jobsOf(`kube_pod_init_container_status_running{container=~"${work}"} == 1
      or kube_pod_container_status_running == 1`)}`;
}

/**
 * No metric has the exit code of a container that is not restarted, so the gate's other ends are ruled out one by one.
 * Past `startBy`, it ends before it is seen running. For a late helper, the Job counts no failure. After a cancel, the
 * Job's failure has a reason.
 */
function failedGates(): string {
  const gate = `container="${GATE_CONTAINER}"`;
  const ended = (reason: string): string =>
    `kube_pod_init_container_status_terminated_reason{${gate}, reason="${reason}"} == 1`;
  const ran = `max_over_time(kube_pod_init_container_status_running{${gate}}[1h]) == 1`;
  return `${jobsOf(`${ended('Error')} and on (namespace, pod) ${ran}`)}
    and on (namespace, job_name) kube_job_status_failed{reason=""} > 0
    unless ${jobsOf(ended('Completed'))}`;
}
