// A cluster that the release 5222c36 set up from the smallest config takes today's output. The fixture is what that
// release wrote, less the pruner's program. The tests follow one another.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { PROJECT } from '../../support/workspace.js';
import { Installation } from '../support/installation.js';
import { eventually, kubectl, list, poll } from '../support/kubectl.js';
import { statusOf } from '../support/operate.js';
import { passOfCronJob } from '../support/pruner-job.js';

const RELEASED = join(PROJECT, 'test/fixtures/5222c36/smallest');
const lab = new Installation('upgrade');
const ana = lab.namespaceOf('ana');

/** The uid of each object that holds work or data, and of each pod of a task, by its kind and name. */
function identities() {
  const objects = [
    ...list(ana, 'jobs,cronjobs,deployments,services,pvc,networkpolicies'),
    ...list(ana, 'pods', 'job-name'),
    ...lab.applications(),
  ];
  const staying = objects.filter(({ metadata }) => !metadata.deletionTimestamp);
  return Object.fromEntries(staying.map(({ kind, metadata }) => [`${kind} ${metadata.name}`, metadata.uid]));
}

async function printed(run, task) {
  const { succeeded, logs } = await lab.ended(ana, run, task);
  expect(succeeded, JSON.stringify(logs)).toBe(true);
  return logs['step-1'];
}

/** Gives the number of ticks that the schedule's kept folder has seen, and the number that the service has. */
async function tick(name) {
  const [cronJob] = list(ana, 'cronjobs');
  kubectl(['create', 'job', name, '-n', ana, `--from=cronjob/${cronJob.metadata.name}`]);
  const pod = await eventually(async () => {
    const succeeded = (await poll(ana, 'pods', `job-name=${name}`)).find(({ status }) => status.phase === 'Succeeded');
    expect(succeeded, `the end of ${name}`).toBeDefined();
    return succeeded;
  });
  return kubectl(['logs', '-n', ana, pod.metadata.name, '-c', 'step-1']);
}

function rolledOut() {
  const [service] = list(ana, 'deployments');
  kubectl(['rollout', 'status', '-n', ana, `deployment/${service.metadata.name}`, '--timeout=8m']);
}

const inFirstTask = (line) =>
  kubectl([
    'exec',
    '-n',
    ana,
    lab.pods(ana, 'under-way', 'first')[0].metadata.name,
    '-c',
    'step-1',
    '--',
    'sh',
    '-c',
    line,
  ]);

let installed, before;

beforeAll(async () => {
  cpSync(join(RELEASED, 'config'), lab.path('config'), { recursive: true });
  cpSync(join(RELEASED, 'output'), lab.path('dist'), { recursive: true });
  lab.git('add', '-A');
  lab.git('commit', '-q', '-m', 'Install');
  lab.git('push', '-q', 'origin', 'main');
  lab.bootstrap();
  installed = await printed('finished', 'test');
  rolledOut();
  expect([installed, await tick('before')]).toEqual([expect.stringMatching(/^[\da-f-]{36}\n$/), '1 1\n']);
  await eventually(() => inFirstTask('test -e note'));
  before = identities();
  lab.push();
});
afterAll(() => lab.remove());

test('a run that is between its waves ends well, with the files of its first task', async () => {
  await eventually(() => {
    const waiting = lab
      .applications()
      .filter(({ status }) => status.sync.status !== 'Synced' || status.sync.revision !== lab.git('rev-parse', 'HEAD'));
    expect(waiting.map(({ spec }) => spec.source.path)).toEqual([`dist/runs/${ana}/under-way`]);
  });
  expect(list(ana, 'jobs', 'upgrade.dev/run=under-way')).toHaveLength(1);
  inFirstTask('touch go');
  expect(await printed('under-way', 'second')).toBe('from first\n');
});

test('every Application becomes Synced, nothing is replaced or renamed, and no task runs again', async () => {
  await lab.synced();
  await eventually(() => {
    const unfinished = lab.applications().filter(({ status }) => status.operationState?.phase !== 'Succeeded');
    expect(unfinished.map(({ status }) => status.operationState?.message)).toEqual([]);
  });
  const now = identities();
  expect(now).toMatchObject(before);
  expect(Object.keys(now).filter((name) => !(name in before))).toEqual([
    expect.stringMatching(/^Job under-way-second-/),
    expect.stringMatching(/^Pod under-way-second-/),
  ]);
});

test('wait, logs and status read the old runs', async () => {
  expect(await paddock(lab, ['wait', 'ana/under-way'])).toMatchObject({ status: 0 });
  expect(await paddock(lab, ['wait', 'ana/finished', '--logs'])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(installed),
  });
  await eventually(async () => expect(await statusOf(lab)).toMatchObject({ blockers: [], strayPolicies: [] }));
  const { runs } = await statusOf(lab);
  expect(runs.map(({ id, state }) => `${id} ${state}`).sort()).toEqual(['finished succeeded', 'under-way succeeded']);
});

test("a new run finds the old cache, and a tick finds its folder and the service's data", async () => {
  lab.push({ 'config/runs/ana/again.yaml': lab.read('config/runs/ana/finished.yaml') });
  rolledOut();
  expect(await tick('after')).toBe('2 2\n');
  // An install that had run again would have written another value.
  expect(await printed('again', 'test')).toBe(installed);
});

test('the pruner finds nothing to delete or to mark', async () => {
  await lab.synced();
  const all = identities();
  for (const _pass of ['marks', 'deletes'])
    await eventually(async () => expect(await passOfCronJob('upgrade')).toMatchObject({ exitCode: 0 }));
  expect(identities()).toEqual(all);
  expect(JSON.stringify(list(ana, 'jobs,pvc,deployments,services'))).not.toMatch(
    /unwanted-since|upgrade\.dev\/expires/,
  );
});
