// A schedule from its first tick until it has left git, beside a pruner that has no grace. The tests follow one another.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { Installation } from '../support/installation.js';
import { eventually, kubectl, list, poll } from '../support/kubectl.js';
import { NO_PASSES, statusOf, task } from '../support/operate.js';
import { passOfCronJob } from '../support/pruner-job.js';

const lab = new Installation('cron');
const [ana, hasty] = [lab.namespaceOf('ana'), lab.namespaceOf('hasty')];

/** Each tick notes a word in its cache, and prints all that is there. The first outlasts the time of the second. */
const often = (word, more = {}) => ({
  'config/schedules/ana/often.yaml': {
    schedule: '* * * * *',
    history: 100,
    task: task(
      `cd /cache; [ -e notes ] || sleep 60; echo ${word}-$(wget -qO- http://public.test/) >>notes; cat notes`,
      {
        keep: [{ path: '/cache' }],
        network: { allow: ['public.test'] },
      },
    ),
    ...more,
  },
});

const OFTEN = 'cron.dev/schedule=often';
const byAge = (a, b) => Date.parse(a.metadata.creationTimestamp) - Date.parse(b.metadata.creationTimestamp);
const ticks = async () =>
  (await poll(ana, 'pods', OFTEN)).filter((pod) => pod.status.phase === 'Succeeded').sort(byAge);
const logOf = ({ metadata }) => kubectl(['logs', '-n', ana, metadata.name, '-c', 'step-1']);
const namesOf = (kinds, selector = '') => list(ana, kinds, selector).map(({ metadata }) => metadata.name);
const pass = () => eventually(async () => expect(await passOfCronJob('cron')).toMatchObject({ exitCode: 0 }));
const passUntil = (check) => eventually(() => pass().then(check));

beforeAll(() => {
  lab.configure({
    pruner: { ...NO_PASSES, grace: '0s' },
    pools: { nowhere: { nodeSelector: { disk: 'none' } } },
    callers: { ana: { subject: 'ana' }, hasty: { subject: 'hasty', maxPending: '30s', allowedPools: ['nowhere'] } },
  });
  lab.push({
    ...often('first'),
    'config/schedules/ana/yearly.yaml': { schedule: '30 3 1 1 *', timeZone: 'Europe/Berlin', task: task('true') },
    'config/schedules/hasty/stuck.yaml': { schedule: '* * * * *', task: task('true', { pool: 'nowhere' }) },
  });
  lab.bootstrap();
});
afterAll(() => lab.remove());

test('three ticks share a cache and never overlap, and the pruner leaves them, their claim and their proxy', async () => {
  await eventually(async () => expect(await ticks()).not.toEqual([]));
  // The first would mark, and the second delete.
  await pass();
  await pass();
  await eventually(async () => expect((await ticks()).length).toBeGreaterThanOrEqual(3));

  const pods = (await ticks()).slice(0, 3);
  expect(pods.map(logOf)).toEqual([1, 2, 3].map((times) => 'first-hello\n'.repeat(times)));
  const [first, second] = list(ana, 'jobs', OFTEN).sort(byAge);
  expect(Date.parse(second.metadata.creationTimestamp)).toBeGreaterThanOrEqual(Date.parse(first.status.completionTime));
  const marks = list(ana, 'cronjobs,jobs,pvc,deployments,services').flatMap(({ metadata }) =>
    Object.keys(metadata.annotations ?? {}).filter((key) => /unwanted-since|expires/.test(key)),
  );
  expect(marks).toEqual([]);
});

test('the next tick takes an edit, and finds the cache', async () => {
  lab.push(often('second'));
  await eventually(() => expect(JSON.stringify(list(ana, 'cronjobs', OFTEN)[0].spec)).toContain('echo second-'));
  const earlier = namesOf('jobs', OFTEN);

  const next = await eventually(async () => {
    const found = (await ticks()).find(({ metadata }) => !earlier.includes(metadata.labels['job-name']));
    expect(found).toBeDefined();
    return found;
  });
  expect(logOf(next)).toMatch(/^(first-hello\n){3,}(second-hello\n)+$/);
});

test('once it is suspended, status gives the last result and logs the last tick; of another, the next time', async () => {
  lab.push(often('second', { suspend: true }));
  const schedules = await eventually(async () => {
    const report = await statusOf(lab, ['ana']);
    expect(report.schedules[0]).toMatchObject({ name: 'often', state: 'suspended', activeTick: null });
    return report.schedules;
  });

  expect(schedules).toMatchObject([
    { nextAt: null, lastTick: { state: 'succeeded', ranSeconds: expect.any(Number) } },
    { name: 'yearly', state: 'scheduled', nextAt: expect.stringMatching(/-01-01T02:30:00Z$/), lastTick: null },
  ]);
  expect(await paddock(lab, ['logs', 'ana/often'])).toMatchObject({ status: 0, stdout: logOf((await ticks()).at(-1)) });
});

test('the pruner ends a tick that cannot start, and a later one follows', async () => {
  const stopped = () => list(hasty, 'jobs').map(({ metadata }) => metadata.annotations['cron.dev/stopped']);
  await passUntil(() => expect(stopped()).toContain('waited-too-long'));
  await eventually(() => expect(stopped()).toContain(undefined));
});

test('schedules that leave git are cleared away, and the cache is kept for its time', async () => {
  const [claim] = list(ana, 'pvc');
  // Ana's folder stays for her other schedule. The other caller's goes, and with it its Application.
  lab.push({ 'config/schedules/ana/often.yaml': null, 'config/schedules/hasty': null });
  await eventually(() => expect(namesOf('cronjobs,jobs,pods', OFTEN)).toEqual([]));

  await passUntil(() => {
    expect(list(hasty, 'cronjobs,jobs,pods')).toEqual([]);
    expect(namesOf('cronjobs,deployments,services')).toEqual(['schedule-yearly']);
  });
  expect(list(ana, 'pvc')).toMatchObject([
    { metadata: { uid: claim.metadata.uid, annotations: { 'cron.dev/expires': expect.any(String) } } },
  ]);
});
