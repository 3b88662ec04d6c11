// No deletion in Argo CD deletes a Job, a claim or a proxy. The tests follow one another on one installation.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { start } from '../../support/command.js';
import { deleteApplications } from '../support/argocd.js';
import { Installation } from '../support/installation.js';
import { eventually, kubectl, list } from '../support/kubectl.js';
import { NO_PASSES, statusOf, task } from '../support/operate.js';
import { passOfCronJob } from '../support/pruner-job.js';

const lab = new Installation('del');
const ana = lab.namespaceOf('ana');

const DONE = { build: task('true', { keep: [{ path: '/cache' }] }), deploy: task('true', { needs: ['build'] }) };
const RUNS = {
  'config/runs/ana/done.yaml': { tasks: DONE },
  'config/runs/ana/failed.yaml': { tasks: { first: task('false'), second: task('true', { needs: ['first'] }) } },
  'config/runs/ana/fetching.yaml': { tasks: { main: task('sleep 3000', { network: { allow: ['public.test'] } }) } },
};

const identities = (kinds = 'jobs,pods,pvc,services,deployments') =>
  list(ana, kinds).map(({ kind, metadata }) => [kind, metadata.name, metadata.uid, metadata.deletionTimestamp]);
const applicationsOf = (folders) => lab.applications().filter(({ spec }) => folders.test(spec.source.path));
const namesOf = (objects) => objects.map(({ metadata }) => metadata.name);
const runIn = (command) => start(lab.root, ['sh', '-c', command]).ended;
const settled = () => eventually(async () => expect(await statusOf(lab)).toMatchObject({ blockers: [], syncing: [] }));

/** Waits until each of these Applications has a successor. */
function replaced(applications) {
  return eventually(() => {
    const uids = applications.map(({ metadata }) => metadata.uid);
    const others = lab.applications().filter(({ metadata }) => !uids.includes(metadata.uid));
    expect(namesOf(others)).toEqual(expect.arrayContaining(namesOf(applications)));
  });
}

let before;
const blockersOfFirstSync = [];

beforeAll(async () => {
  const callers = { ana: { subject: 'ana', maxRunningTasks: 3 } };
  lab.configure({ pruner: { ...NO_PASSES, grace: '0s' }, callers }).push(RUNS);
  // The first release gave Jobs and workspaces no protection.
  for (const [path, text] of Object.entries(lab.files('dist/runs'))) {
    lab.write({ [`dist/runs/${path}`]: text.replace(/^ +argocd.argoproj.io\/(sync|compare)-options: .*\n/gm, '') });
  }
  lab.git('commit', '-qam', 'As the first release wrote it');
  lab.git('push', '-q', 'origin', 'main');
  lab.bootstrap();
  await eventually(async () => {
    const { blockers, runs } = await statusOf(lab);
    blockersOfFirstSync.push(...blockers.filter(({ code }) => code !== 'output-stale'));
    expect(runs.map(({ state }) => state)).toEqual(['succeeded', 'failed', 'running']);
  }, 380);
  before = identities();
});
afterAll(() => lab.remove());

test('status shows no blocker during the first sync', () => {
  expect(blockersOfFirstSync).toEqual([]);
});

test('an upgrade protects the Jobs and claims that exist, and runs none again', async () => {
  const options = () =>
    list(ana, 'jobs,pvc', 'del.dev/run').map(({ metadata }) => metadata.annotations['argocd.argoproj.io/sync-options']);
  expect(options()).toEqual(Array(6).fill(undefined));
  lab.push();
  await eventually(() => expect(options()).toEqual(Array(6).fill('Prune=false,Delete=false')));
  await settled();
  expect(identities()).toEqual(before);
});

test.each(['foreground', 'background'])('Applications that are deleted with cascade in the %s return', async (how) => {
  const doomed = applicationsOf(/done|fetching|shared|callers|platform/);
  expect(doomed).toHaveLength(5);
  const guards = () =>
    list('', 'validatingadmissionpolicies,validatingadmissionpolicybindings', 'del.dev/managed').map(
      ({ metadata }) => metadata.uid,
    );
  const guardsBefore = guards();
  expect(guardsBefore).toHaveLength(14);
  await deleteApplications(namesOf(doomed), how);
  await replaced(doomed);
  await settled();
  expect(identities()).toEqual(before);
  expect(guards()).toEqual(guardsBefore);
});

test.each(['foreground', 'background'])('the root, deleted with cascade in the %s, goes alone', async (how) => {
  const made = () => list('argocd', 'applicationsets,appprojects', 'del.dev/root').map(({ metadata }) => metadata.uid);
  const standing = made();
  await deleteApplications(['del-root'], how);
  await eventually(() => expect(applicationsOf(/argocd/)).toEqual([]));
  expect(made()).toEqual(standing);

  expect(await runIn((await statusOf(lab)).blockers[0].next)).toMatchObject({ status: 0 });
  await settled();
  expect(identities()).toEqual(before);
});

test.each(['foreground', 'background'])('ApplicationSets that are deleted in the %s return', async (how) => {
  const doomed = applicationsOf(/runs|shared|callers/);
  kubectl(['delete', 'applicationsets', '-n', 'argocd', '-l', 'del.dev/root', `--cascade=${how}`, '--wait=false']);
  await replaced(doomed);
  await settled();
  expect(identities()).toEqual(before);
});

test("status gives the step that ends the deletion of a failed run's Application", async () => {
  await eventually(() => expect(applicationsOf(/failed/)[0].status.operationState.retryCount).toBeGreaterThan(0));
  const doomed = applicationsOf(/failed/);
  await deleteApplications(namesOf(doomed), 'foreground');
  const { blockers } = await statusOf(lab);
  expect(blockers).toMatchObject([{ message: expect.stringContaining('waits for a sync that keeps failing') }]);
  expect(await runIn(blockers[0].next)).toMatchObject({ status: 0 });
  await replaced(doomed);
  expect(identities()).toEqual(before);
});

test('a task that ran through all this still reaches its proxy, and status tells when one cannot', async () => {
  // An earlier pod may have given up on a proxy that came late.
  const { metadata } = lab.pods(ana, 'fetching').find(({ status }) => status.phase !== 'Failed');
  const inStep = (command) => kubectl(['exec', '-n', ana, metadata.name, '-c', 'step-1', '--', 'sh', '-c', command]);
  expect(inStep('timeout 20 wget -qO- http://public.test/')).toBe('hello\n');

  kubectl(['delete', 'services', '-n', ana, '-l', 'del.dev/proxy']);
  await eventually(() => expect(list(ana, 'services')).toHaveLength(1));
  const lost = { code: 'proxy-lost', next: 'paddock run cancel ana/fetching' };
  expect((await statusOf(lab)).blockers).toContainEqual(expect.objectContaining(lost));
});

test('Argo CD prunes no Job or claim, and the pruner clears what has left git', async () => {
  const standing = identities('jobs,pvc');
  lab.push({ 'config/runs/ana/done.yaml': { tasks: { build: DONE.build } } });
  await eventually(() => {
    const { sync, resources } = applicationsOf(/done/)[0].status;
    expect([sync.status, sync.revision]).toEqual(['Synced', lab.git('rev-parse', 'HEAD')]);
    expect(resources.filter(({ requiresPruning }) => requiresPruning)).toHaveLength(2);
  });
  expect(identities('jobs,pvc')).toEqual(standing);

  const passUntil = (kinds, wanted) =>
    eventually(async () => {
      await passOfCronJob('del');
      expect(namesOf(list(ana, kinds))).toEqual(wanted.map((name) => expect.stringContaining(name)));
    });
  await passUntil('jobs,services', ['done-build', 'failed-first', 'fetching-main', 'proxy-']);
  await lab.push({ 'config/runs/ana': null }).synced();
  await passUntil('jobs,services,deployments,networkpolicies', ['egress', 'fail-closed', 'ingress', 'proxy-ingress']);
});
