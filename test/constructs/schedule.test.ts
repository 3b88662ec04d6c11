// What a schedule becomes. That it ticks is tested on the cluster.
import { expect, test } from 'vitest';
import { ANA, configOf, problemsOf, render, runOf } from '../support/config.js';

const TASK = { image: 'busybox:1', cmds: ['true'] };
const MAIN = { networkPolicy: 'enforced' };

const configWith = (schedule = {}, { name = 'nightly', main = MAIN, ...more } = {}) => ({
  ...configOf({ main, ...more }),
  [`config/schedules/ana/${name}.yaml`]: { schedule: '0 3 * * *', task: TASK, ...schedule },
});

test('ticks never overlap, are dropped after maxPending, and three of each outcome stay', async () => {
  const { find, texts } = await render(configWith({}, { ana: { maxPending: '10m' } }));
  expect(texts[`shared/${ANA}/schedule-nightly.yaml`]).toContain('kind: CronJob');
  expect(find('CronJob', 'schedule-nightly').spec).toMatchObject({
    schedule: '0 3 * * *',
    timeZone: 'Etc/UTC',
    suspend: false,
    concurrencyPolicy: 'Forbid',
    startingDeadlineSeconds: 600,
    successfulJobsHistoryLimit: 3,
    failedJobsHistoryLimit: 3,
  });
});

test('takes its time zone, history and suspension', async () => {
  const { find } = await render(configWith({ timeZone: 'Asia/Kolkata', history: 7, suspend: true }));
  expect(find('CronJob', 'schedule-nightly').spec).toMatchObject({
    timeZone: 'Asia/Kolkata',
    suspend: true,
    failedJobsHistoryLimit: 7,
  });
});

test("a tick's pod is that of a run's task, and shares its cache and its proxy", async () => {
  const task = { ...TASK, keep: [{ path: '/cache' }], network: { allow: ['example.com'] }, retries: { onFailure: 1 } };
  const { find, all } = await render(configWith({ task }, { runs: { job: { tasks: { nightly: task } } } }));
  const { jobTemplate } = find('CronJob', 'schedule-nightly').spec;
  const { template, ...ofJob } = find('Job').spec;

  expect(jobTemplate.spec).toMatchObject(ofJob);
  template.spec.initContainers.at(-1).env.find(({ name }) => name === 'PADDOCK_RUN').value = 'nightly';
  expect({ ...jobTemplate.spec.template.spec, affinity: undefined }).toEqual({ ...template.spec, affinity: undefined });
  expect(all('PersistentVolumeClaim')).toHaveLength(1);
  for (const { labels } of [jobTemplate.metadata, jobTemplate.spec.template.metadata]) {
    expect(labels['paddock.dev/schedule']).toBe('nightly');
    expect(labels).not.toHaveProperty(['paddock.dev/run']);
  }
});

test('a tick waits for a run of its scope, even for one with its name as a label', async () => {
  const { find } = await render(configWith({ task: { ...TASK, keep: [{ path: '/cache' }] } }));
  const { affinity } = find('CronJob', 'schedule-nightly').spec.jobTemplate.spec.template.spec;
  const [{ labelSelector }] = affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution;
  expect(Object.keys(labelSelector)).toEqual(['matchLabels']);
});

test('each tick has a folder of its own for artifacts', async () => {
  const ana = { artifactStore: { url: 's3://builds/ci' } };
  const { find } = await render(configWith({ task: { ...TASK, artifacts: { paths: ['out'] } } }, { ana }));
  const upload = find('CronJob', 'schedule-nightly').spec.jobTemplate.spec.template.spec.initContainers.at(-1);
  expect(upload.args).toContain(`:s3:builds/ci/${ANA}/nightly/$(PADDOCK_TICK)/`);
  expect(upload.env.at(-1).valueFrom.fieldRef.fieldPath).toBe("metadata.labels['batch.kubernetes.io/job-name']");
});

test.each(['UTC', 'Etc/GMT-2', 'Europe/Kyiv', 'US/Eastern', 'America/Port-au-Prince'])(
  'takes the zone %s',
  (timeZone) => {
    expect(problemsOf(configWith({ timeZone }))).toEqual([]);
  },
);

const FILE = 'config/schedules/ana/nightly.yaml';

test.each([
  ['needs', configWith({ task: { ...TASK, needs: ['a'] } }), /task\.needs: unknown key/],
  ['a matrix', configWith({ task: { ...TASK, matrix: { A: ['1'] } } }), /task\.matrix: unknown key/],
  ['a zone in the cron text', configWith({ schedule: 'TZ=UTC 0 3 * * *' }), /schedule: .* is no cron schedule/],
  ['a zone in lower case', configWith({ timeZone: 'europe/berlin' }), /timeZone: .* is no time zone/],
  ['a zone in upper case', configWith({ timeZone: 'EUROPE/BERLIN' }), /timeZone: .* is no time zone/],
  ...['PST', 'Etc/Utc', 'Asia/KOLKATA'].map((timeZone) => [timeZone, configWith({ timeZone }), /is no time zone/]),
  ['an offset for a zone', configWith({ timeZone: '+01:00' }), /timeZone: .* is no time zone/],
  ['an unknown zone', configWith({ timeZone: 'Europe/Atlantis' }), /timeZone: .* is no time zone/],
  [
    'an image over the ceiling',
    configWith({}, { ana: { allowedImages: ['ghcr.io/*'] } }),
    /task\.image: .*allowedImages/,
  ],
  ['a network over the ceiling', configWith({}, { ana: { maxNetwork: 'none' } }), /task\.network: .*maxNetwork/],
  [
    'a server',
    configWith({}, { ana: { server: { kind: 'User', name: 'hk' } } }),
    /remove this schedule, or the server/,
  ],
  [
    'a task that the quota never admits',
    configWith({ task: { ...TASK, resources: { requests: { cpu: 2 } } } }, { ana: { quota: { 'requests.cpu': 1 } } }),
    /task: can never start/,
  ],
  ['more history than Jobs', configWith({}, { ana: { quota: { 'count/jobs.batch': 6 } } }), /needs 7 of count\/jobs/],
])('refuses %s', (_name, config, message) => {
  expect(problemsOf(config)).toEqual([expect.stringMatching(new RegExp(`^${FILE}:.*${message.source}`))]);
});

test("refuses a name that leaves no room for the tick's number", () => {
  expect(problemsOf(configWith({}, { name: 'a'.repeat(43) }))).toEqual([]);
  expect(problemsOf(configWith({}, { name: 'a'.repeat(44) }))).toEqual([expect.stringMatching(/by 1 character$/)]);
});

test('refuses a run with the name of a schedule', () => {
  expect(problemsOf(configWith({}, { runs: { nightly: runOf() } }))).toEqual([
    expect.stringMatching(/^config\/runs\/ana\/nightly.yaml.* config\/schedules\/ana\/nightly.yaml has this name too/),
  ]);
});
