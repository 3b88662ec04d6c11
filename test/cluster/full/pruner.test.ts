// The real CronJob beside real Argo CD. The tests follow one another on one installation.
import { renameSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BUSYBOX, Installation } from '../support/installation.js';
import { eventually, get, kubectl, list } from '../support/kubectl.js';
import { passOfCronJob } from '../support/pruner-job.js';

const lab = new Installation('prune');
const [ana, tight] = [lab.namespaceOf('ana'), lab.namespaceOf('tight')];
const pass = () => passOfCronJob('prune');

const configure = (pruner = {}) =>
  lab.configure({
    networkPolicy: 'unenforced',
    pruner: { schedule: '0 0 29 2 *', grace: '0s', ...pruner },
    pools: { nowhere: { nodeSelector: { disk: 'none' } } },
    callers: {
      ana: { subject: 'ana', keepVolumes: '0s' },
      tight: { subject: 'tight', quota: { persistentvolumeclaims: 1 }, maxPending: '1h' },
      hasty: { subject: 'hasty', maxPending: '1s', allowedPools: ['nowhere'] },
    },
  });
const run = (task = {}) => ({ tasks: { main: { image: BUSYBOX, cmds: ['true'], ...task } } });
const keeping = (path) => run({ keep: [{ path }] });
const claims = (namespace) => list(namespace, 'pvc').filter(({ metadata }) => !metadata.deletionTimestamp);
const jobOf = (namespace, id) => list(namespace, 'jobs', `prune.dev/run=${id}`)[0];
const passUntil = (check) => eventually(async () => check(await pass()));

let declaredJob;

beforeAll(async () => {
  configure().push({
    'config/runs/ana/stays.yaml': run(),
    'config/runs/ana/leaves.yaml': keeping('/cache'),
    'config/runs/ana/last.yaml': run(),
    'config/runs/tight/first.yaml': keeping('/old'),
    'config/runs/hasty/stuck.yaml': run({ pool: 'nowhere' }),
  });
  await lab.bootstrap().synced();
  ({ job: declaredJob } = await lab.ended(ana, 'stays', 'main'));
  await Promise.all([lab.ended(ana, 'leaves', 'main'), lab.ended(tight, 'first', 'main')]);
});
afterAll(() => lab.remove());

test('a stuck task is failed, and Argo CD leaves it so', async () => {
  const hasty = lab.namespaceOf('hasty');
  await passUntil(({ log }) => expect(log).toMatch(/cancel Job .*stuck-main.*\n(.*\n)*3 namespaces: 0 deleted/));
  const { job } = await lab.ended(hasty, 'stuck', 'main');
  await lab.push().synced();
  expect(jobOf(hasty, 'stuck')).toMatchObject({
    metadata: { uid: job.metadata.uid, annotations: { 'prune.dev/stopped': 'waited-too-long' } },
    spec: { activeDeadlineSeconds: 1 },
  });
  expect(lab.pods(hasty, 'stuck')).toEqual([]);
});

test('a run that leaves git disappears, its claim outlives it and then expires, and the others stay', async () => {
  lab.push({
    'config/runs/ana/leaves.yaml': null,
    'config/runs/tight/first.yaml': null,
    'config/runs/tight/second.yaml': keeping('/new'),
  });
  await passUntil(() => expect(jobOf(ana, 'leaves')).toBeUndefined());
  expect(claims(ana)).toHaveLength(1);
  await passUntil(() => expect(claims(ana)[0].metadata.annotations).toHaveProperty(['prune.dev/expires']));
  await passUntil(() => expect(claims(ana)).toEqual([]));
  expect(lab.pods(ana, 'leaves')).toEqual([]);
  expect(jobOf(ana, 'stays').metadata.uid).toBe(declaredJob.metadata.uid);
});

test('a run whose claim the quota refused gets its room by eviction', async () => {
  await passUntil(() => expect(claims(tight).filter(({ metadata }) => metadata.name.includes('old'))).toEqual([]));
  expect(list(tight, 'events').map(({ message }) => message)).toContainEqual(expect.stringContaining('needs its room'));
});

test.each<[string, RegExp, () => unknown, () => unknown]>([
  [
    'git unreachable',
    /fail +Application(Set)? argocd\/prune-/,
    async () => {
      renameSync(lab.remote, `${lab.remote}.away`);
      await eventually(() => {
        const { conditions } = get('argocd', 'applicationset', 'prune-runs').status;
        expect(conditions).toContainEqual(expect.objectContaining({ type: 'ErrorOccurred', status: 'True' }));
      });
    },
    () => {
      renameSync(`${lab.remote}.away`, lab.remote);
      // After an error a set would not look at git again for three minutes.
      const refresh = 'argocd.argoproj.io/application-set-refresh=true';
      kubectl(['annotate', 'applicationsets', '-n', 'argocd', '-l', 'prune.dev/managed', '--overwrite', refresh]);
    },
  ],
  [
    'the root Application deleted',
    /prune-root: it is missing/,
    () => kubectl(['delete', 'application', 'prune-root', '-n', 'argocd']),
    () => lab.bootstrap(),
  ],
  [
    'an ApplicationSet missing, and with it the Applications of all runs',
    /prune-runs: it is missing/,
    async () => {
      // Otherwise the root would heal it at once.
      kubectl([
        'patch',
        'application',
        'prune-root',
        '-n',
        'argocd',
        '--type=merge',
        '-p',
        '{"spec":{"syncPolicy":null}}',
      ]);
      kubectl(['delete', 'applicationset', 'prune-runs', '-n', 'argocd']);
      await eventually(() => expect(list('argocd', 'applications', 'prune.dev/run')).toEqual([]));
    },
    () => lab.bootstrap(),
  ],
])('with %s, nothing is deleted and the marks are cleared', async (_trouble, message, breakIt, mend) => {
  const mark = () => jobOf(ana, 'last').metadata.annotations['prune.dev/unwanted-since'];
  lab.push({ 'config/runs/ana/last.yaml': null });
  await passUntil(() => expect(mark()).toBeDefined());
  await breakIt();
  try {
    const { exitCode, log } = await pass();
    expect(log).toMatch(message);
    expect([exitCode, mark()]).toEqual([1, undefined]);
  } finally {
    mend();
  }
  expect(jobOf(ana, 'stays').metadata.uid).toBe(declaredJob.metadata.uid);
});

test('on its schedule it finishes the work by itself, and the evicting run has run', async () => {
  await passUntil(({ exitCode }) => expect(exitCode).toBe(0));
  configure({ schedule: '* * * * *' }).push();
  await eventually(() => expect(jobOf(ana, 'last')).toBeUndefined());
  expect((await lab.ended(tight, 'second', 'main')).succeeded).toBe(true);
  expect(jobOf(ana, 'stays').metadata.uid).toBe(declaredJob.metadata.uid);
  expect(lab.pods(ana, 'stays')).toHaveLength(1);
});
