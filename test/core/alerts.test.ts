// The rules, evaluated by Prometheus' own promtool. The series have the names and labels of kube-state-metrics 2.20.
import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { page } from '../docs/pages.js';
import { ANA, configOf, render } from '../support/config.js';
import { workspace } from '../support/workspace.js';

const { PROMTOOL } = process.env;
const PAGE = 'https://docs.example.com/troubleshooting.md';
const MINUTES = 120;

async function groupsOf(main = {}) {
  const { find } = await render(configOf({ main: { alerts: { runbook: PAGE }, ...main } }));
  return find('PrometheusRule').spec.groups;
}

/** One sample a minute. A number stays the same throughout. The labels are in the namespace of ana, unless they say so. */
function series(name, labels, values) {
  const all = Object.entries({ namespace: ANA, instance: 'a', ...labels }).map(([key, value]) => `${key}="${value}"`);
  return { series: `${name}{${all.join()}}`, values: typeof values === 'number' ? `${values}+0x${MINUTES}` : values };
}

const HAS_QUOTA = series('kube_resourcequota_created', { resourcequota: 'paddock-running' }, 1);
const HAS_NAME = series('kube_namespace_annotations', { annotation_paddock_dev_caller_name: 'ana' }, 1);

const SYSTEM = { namespace: 'paddock-system' };
const PRUNER = { ...SYSTEM, cronjob: 'paddock-pruner' };
const times = (labels, given) =>
  Object.entries(given).map(([metric, values]) => series(`kube_cronjob_${metric}_time`, labels, values));
const EACH_MINUTE = { next_schedule: `60+60x${MINUTES}`, status_last_schedule: `0+60x${MINUTES}` };
const replicas = (deployment, values, labels = {}) => [
  series('kube_deployment_status_replicas_available', { deployment, ...labels }, values),
];
const SOUND = {
  pruner: times(PRUNER, { ...EACH_MINUTE, status_last_successful: `5+60x${MINUTES}` }),
  canary: replicas('paddock-canary', 1, SYSTEM),
  caller: [HAS_QUOTA, HAS_NAME],
};

const NIGHTLY = { cronjob: 'schedule-nightly' };
const suspended = (values) => series('kube_cronjob_spec_suspend', NIGHTLY, values);
const job = (name, end = undefined, created = 0) => [
  series('kube_job_created', { job_name: name }, created),
  ...['true', 'false', 'unknown'].flatMap((condition) =>
    end ? series(`kube_job_${end}`, { job_name: name, condition }, Number(condition === 'true')) : [],
  ),
];
const tick = (number, end) => [
  ...job(`schedule-nightly-${number}`, end, number),
  series(
    'kube_job_owner',
    { job_name: `schedule-nightly-${number}`, owner_kind: 'CronJob', owner_name: NIGHTLY.cronjob },
    1,
  ),
];
const due = (active, suspend = 0) => [
  ...times(NIGHTLY, { next_schedule: 600 }),
  series('kube_cronjob_status_active', NIGHTLY, active),
  suspended(suspend),
];

const JOB = 'build-test-0123456789';
const owned = (pod) => series('kube_pod_owner', { pod, owner_kind: 'Job', owner_name: JOB }, 1);
const running = (pod, container, values) =>
  series('kube_pod_init_container_status_running', { pod, container }, values);
const gate = (pod, reason, ran = `1 0+0x${MINUTES}`) => [
  owned(pod),
  running(pod, 'gate', ran),
  series('kube_pod_init_container_status_terminated_reason', { pod, container: 'gate', reason }, `_ 1+0x${MINUTES}`),
];
const failures = (count, reason = '') => series('kube_job_status_failed', { job_name: JOB, reason }, count);

const quota = (resourcequota, used, hard) =>
  Object.entries({ used, hard }).map(([type, value]) =>
    series('kube_resourcequota', { resourcequota, resource: 'requests.storage', type }, value),
  );
const KEPT = 'keep-test-cache-0123456789';
const claim = (persistentvolumeclaim, available, exists = 1) => [
  series('kubelet_volume_stats_available_bytes', { persistentvolumeclaim }, available),
  series('kubelet_volume_stats_capacity_bytes', { persistentvolumeclaim }, 100),
  series('kube_persistentvolumeclaim_info', { persistentvolumeclaim }, exists),
];
const PROXY = 'proxy-example-com-0123456789';

/** What must fire after 45 minutes, and the parts of the cluster that differ from `SOUND`. */
const FIRING = {
  PaddockPrunerNotSucceeding: {
    summary: 'The pruner of paddock has been due for 30 minutes without a success, or its metrics are missing.',
    section: 'pruner-failing',
    when: {
      'its passes fail': { pruner: times(PRUNER, { ...EACH_MINUTE, status_last_successful: 5 }) },
      'it has never succeeded': { pruner: times(PRUNER, EACH_MINUTE) },
      'no pass starts': {
        pruner: times(PRUNER, { next_schedule: 60, status_last_schedule: 0, status_last_successful: 5 }),
      },
      'it is suspended': { pruner: times(PRUNER, { status_last_schedule: 0, status_last_successful: 5 }) },
      'it is gone': { pruner: [] },
    },
  },
  PaddockCanaryDown: {
    severity: 'critical',
    summary: 'The canary of paddock is down, so open tasks may not get past their gate.',
    section: 'helper-down',
    when: { 'it has no ready pod': { canary: replicas('paddock-canary', 0, SYSTEM) }, 'it is gone': { canary: [] } },
  },
  PaddockPoliciesNotEnforced: {
    severity: 'critical',
    about: { job_name: JOB },
    summary: `The gate of the Job ${JOB} of ana found its NetworkPolicies unenforced, or no DNS.`,
    section: 'policies-not-enforced',
    when: { 'a gate has tried and failed its Job': { work: [...gate('one', 'Error'), failures(1)] } },
  },
  PaddockProxyDown: {
    about: { deployment: PROXY },
    summary: `The egress proxy ${PROXY} of ana is down, so its tasks cannot start.`,
    section: 'helper-down',
    when: { 'it has no ready pod': { work: replicas(PROXY, 0) } },
  },
  PaddockServiceDown: {
    about: { deployment: 'service-db' },
    summary: 'The shared service service-db of ana is down, so its tasks cannot start.',
    section: 'helper-down',
    when: { 'it has no ready pod': { work: replicas('service-db', 0) } },
  },
  PaddockScheduleFailing: {
    about: NIGHTLY,
    summary: 'The last tick of schedule-nightly of ana has failed.',
    section: 'schedule-failing',
    when: {
      'its only tick has failed': { work: [suspended(0), ...tick(1, 'failed')] },
      'a failure follows a success': { work: [suspended(0), ...tick(1, 'complete'), ...tick(2, 'failed')] },
    },
  },
  PaddockScheduleStopped: {
    about: NIGHTLY,
    summary: 'A tick of schedule-nightly of ana is due, and has not started.',
    section: 'schedule-stopped',
    when: { 'a tick is overdue': { work: due(0) } },
  },
  PaddockTaskWaiting: {
    about: { job_name: JOB },
    summary: `The Job ${JOB} of ana has waited for 30 minutes.`,
    section: 'long-wait',
    when: {
      'it has no pod': { work: job(JOB) },
      'only its service runs': {
        work: [...job(JOB), owned('one'), running('one', 'service-db', 1), running('one', 'step-1', 0)],
      },
    },
  },
  PaddockQuotaNearlyFull: {
    about: { resourcequota: 'paddock', resource: 'requests.storage' },
    summary: 'ana uses 95% of its quota of requests.storage.',
    section: 'a-quota-is-nearly-full',
    when: { 'little is left': { work: quota('paddock', 95, 100) } },
  },
  PaddockClaimNearlyFull: {
    about: { persistentvolumeclaim: KEPT },
    summary: `The kept claim ${KEPT} of ana is 96% full.`,
    section: 'a-kept-claim-is-nearly-full',
    when: {
      'it is mounted': { work: claim(KEPT, 4) },
      'it was last mounted a while ago': { work: claim(KEPT, '50 4 stale') },
    },
  },
};

const QUIET = {
  'all is well': {},
  'the pruner is due only tomorrow': { pruner: times(PRUNER, { next_schedule: 86_400 }) },
  'a proxy is down for five minutes': { work: replicas(PROXY, `1+0x39 0+0x${MINUTES}`) },
  "a team's own Deployment is down": { work: replicas('web', 0) },
  "the namespace is another installation's": { caller: [HAS_NAME], work: replicas(PROXY, 0) },
  'a gate waits for a late proxy': { work: [...gate('one', 'Error'), failures(0)] },
  'a step fails after a late proxy': { work: [...gate('one', 'Error'), ...gate('two', 'Completed'), failures(1)] },
  'a gate ends at once, past startBy': { work: [...gate('one', 'Error', 0), failures(1)] },
  'a run is cancelled in its gate': { work: [...gate('one', 'Error'), failures(1, 'DeadlineExceeded')] },
  'a tick succeeds after a failure': { work: [suspended(0), ...tick(1, 'failed'), ...tick(2, 'complete')] },
  'a failing schedule is suspended': { work: [suspended(1), ...tick(1, 'failed')] },
  'a tick outlasts the next one': { work: due(1) },
  'a pause has ended': { work: due(0, `1+0x15 0+0x${MINUTES}`) },
  'a run has failed': { work: job(JOB, 'failed') },
  'a run has succeeded': { work: job(JOB, 'complete') },
  'a step takes long': { work: [...job(JOB), owned('one'), running('one', 'step-2', 1)] },
  'a task has waited for twenty minutes': { work: [series('kube_job_created', { job_name: JOB }, '_x25 1500+0x30')] },
  "a server's Job works": {
    work: [
      ...job(JOB),
      owned('one'),
      series('kube_pod_container_status_running', { pod: 'one', container: 'main' }, 1),
    ],
  },
  'a quota has room': { work: quota('paddock', 80, 100) },
  'a quota allows nothing': { work: quota('paddock', 1, 0) },
  'all places for tasks are taken': { work: quota('paddock-running', 2, 2) },
  'a full claim was emptied': { work: claim(KEPT, '4+0x20 60 stale') },
  'a full claim was deleted': { work: claim(KEPT, '4 stale', '1 stale') },
  "a run's workspace is full": { work: claim('workspace-build-0123456789', 0) },
};

function alertOf(name, caller = 'ana') {
  const { severity = 'warning', about, summary, section } = FIRING[name];
  return {
    exp_labels: { installation: 'paddock', severity, ...(about && { ...about, caller, namespace: ANA }) },
    exp_annotations: { summary: summary.replace(/\bana\b/, caller), runbook_url: `${PAGE}#${section}` },
  };
}

const seriesOf = (parts) => Object.values({ ...SOUND, ...parts }).flat();
/** As from a second replica of kube-state-metrics. */
const twice = (all) => [...all, ...all.map((each) => ({ ...each, series: each.series.replace('"a"', '"b"') }))];

/** Exactly the alerts of `firing`, by name. */
const only = (firing) => ({
  alert_rule_test: Object.keys(FIRING).map((alertname) => ({
    eval_time: '45m',
    alertname,
    exp_alerts: firing[alertname] ? [firing[alertname]] : [],
  })),
});

describe.skipIf(!PROMTOOL)('with the promtool that PROMTOOL names', () => {
  let groups;

  async function expectToPass(input_series, expectations) {
    groups ??= await groupsOf();
    const tests = [{ interval: '1m', input_series, ...expectations }];
    const { root } = workspace({ 'rules.yaml': { groups }, 'tests.yaml': { rule_files: ['rules.yaml'], tests } });
    const options = { cwd: root, encoding: 'utf8' } as const;
    const { status, stdout, stderr, error } = spawnSync(PROMTOOL, ['test', 'rules', 'tests.yaml'], options);
    expect(status, error?.message ?? stdout + stderr).toBe(0);
  }

  const cases = Object.entries(FIRING).flatMap(([name, { when }]) =>
    Object.entries(when).map((each) => [name, ...each]),
  );
  test.each(cases)('only %s fires when %s', async (name, _when, parts) => {
    await expectToPass(twice(seriesOf(parts)), only({ [name]: alertOf(name) }));
  });

  test.each(Object.entries(QUIET))('nothing fires when %s', async (_when, parts) => {
    await expectToPass(twice(seriesOf(parts)), only({}));
  });

  test("without kube-state-metrics' allow list, an alert names the caller's namespace", async () => {
    const parts = { caller: [HAS_QUOTA], work: replicas(PROXY, 0) };
    await expectToPass(seriesOf(parts), only({ PaddockProxyDown: alertOf('PaddockProxyDown', ANA) }));
  });

  test("each caller's CPU and memory are recorded, and each container counts once", async () => {
    const used = (pod, container, cores, bytes, more = {}) => [
      series('container_cpu_usage_seconds_total', { pod, container, ...more }, `0+${cores * 60}x${MINUTES}`),
      series('container_memory_working_set_bytes', { pod, container, ...more }, bytes),
    ];
    const requests = (metric, pod, container, cpu, memory, node = 'n1') =>
      Object.entries({ cpu, memory }).map(([resource, value]) =>
        series(`kube_pod_${metric}_resource_requests`, { pod, container, resource, node }, value),
      );
    const phase = (pod, now) =>
      ['Pending', 'Running', 'Failed'].map((each) =>
        series('kube_pod_status_phase', { pod, phase: each }, Number(each === now)),
      );
    const work = [
      used('one', 'step-1', 2, 300),
      used('one', 'service-db', 1, 200),
      used('one', '', 3, 500),
      used('theirs', 'web', 8, 900, { namespace: 'shop' }),
      phase('one', 'Pending'),
      requests('init_container', 'one', 'step-1', 4, 1000),
      requests('init_container', 'one', 'service-db', 1, 256),
      requests('container', 'one', 'done', 4, 1000),
      phase('ended', 'Failed'),
      requests('container', 'ended', 'done', 16, 8000),
      phase('queued', 'Pending'),
      requests('container', 'queued', 'done', 32, 9000, ''),
    ].flat();
    const wanted = {
      'cpu_used:cores': 3,
      'memory_used:bytes': 500,
      'cpu_requested:cores': 5,
      'memory_requested:bytes': 1256,
    };
    await expectToPass(twice(seriesOf({ work })), {
      promql_expr_test: Object.entries(wanted).map(([name, value]) => ({
        expr: `paddock:caller_${name}`,
        eval_time: '10m',
        exp_samples: [
          { labels: `paddock:caller_${name}{installation="paddock",caller="ana",namespace="${ANA}"}`, value },
        ],
      })),
    });
  });
});

const alertsOf = (groups) => groups.flatMap(({ rules }) => rules).filter(({ alert }) => alert);

test('each alert is tested above, is in the manual, and links to a section that exists', async () => {
  const groups = await groupsOf();
  const headings = page('docs/troubleshooting.md').match(/(?<=^### ).*/gm);
  const anchors = headings.map(
    (heading) => `${PAGE}#${heading.replaceAll('`', '').replaceAll(' ', '-').toLowerCase()}`,
  );
  expect(alertsOf(groups).map(({ alert }) => alert)).toEqual(Object.keys(FIRING));
  for (const { annotations } of alertsOf(groups)) expect(anchors).toContain(annotations.runbook_url);
  for (const { alert, record } of groups[0].rules)
    expect(page('docs/how-to/set-up-alerts.md')).toContain(`| \`${alert ?? record}\``);
});

test('where policies are not enforced, there is no alert for the canary or the gate', async () => {
  const left = alertsOf(await groupsOf({ networkPolicy: 'unenforced' })).map(({ alert }) => alert);
  expect(Object.keys(FIRING).filter((name) => !left.includes(name))).toEqual([
    'PaddockCanaryDown',
    'PaddockPoliciesNotEnforced',
  ]);
});
