// Status names each fault, and its next step clears it. The tests follow one another.
import { renameSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { Installation } from '../support/installation.js';
import { apply, eventually, get, kubectl, list } from '../support/kubectl.js';
import { follow } from '../support/on-call.js';
import { NO_PASSES, PROMETHEUS_RULES, statusOf, task } from '../support/operate.js';

const LIMIT = 120;
const lab = new Installation('oncall');
const ana = lab.namespaceOf('ana');
const callers = { ana: { subject: 'ana' }, bo: { subject: 'bo', maxRunningTasks: 4 } };
const MISTYPED = { image: 'lab.test/bussybox:1', cmds: ['true'] };
const KEEPING = { tasks: { go: task('trap exit TERM; sleep 900 & wait', { keep: [{ path: '/cache' }] }) } };
const LEAP_DAY = '0 0 29 2 *';

const configure = (alerts) => lab.configure({ networkPolicy: 'unenforced', pruner: NO_PASSES, alerts, callers });
/** Waits until status has a blocker with this code for each of these messages. */
const named = (code, ...messages) =>
  eventually(async () => {
    const { blockers } = await statusOf(lab);
    return messages.map(
      (words) =>
        blockers.find((each) => each.code === code && words.test(each.message)) ??
        expect.fail(`no ${code} with ${words} in ${JSON.stringify(blockers)}`),
    );
  }, LIMIT);
const followed = async (step) => expect(await follow(lab, step)).toMatchObject({ status: 0 });
const allClear = () =>
  eventually(async () => expect(await statusOf(lab)).toMatchObject({ status: 0, blockers: [], syncing: [] }), LIMIT);
const rules = () => list('oncall-system', 'prometheusrules').map(({ metadata }) => metadata.name);

beforeAll(() => {
  configure({})
    .push({
      'config/runs/ana/typo-1.yaml': { tasks: { go: MISTYPED } },
      'config/runs/ana/typo-2.yaml': { tasks: { go: MISTYPED } },
      'config/runs/bo/keeps-1.yaml': KEEPING,
      'config/runs/bo/keeps-2.yaml': KEEPING,
      'config/schedules/bo/failing.yaml': { schedule: LEAP_DAY, task: task('echo no such table; exit 3') },
      'config/schedules/bo/mistyped.yaml': { schedule: LEAP_DAY, task: MISTYPED },
    })
    .bootstrap();
});

afterAll(() => {
  lab.remove();
  kubectl(['delete', 'crd', PROMETHEUS_RULES.metadata.name, '--ignore-not-found', '--wait=false']);
});

test('without the kind PrometheusRule, all else of the platform is synced', async () => {
  await named('definition-missing', /PrometheusRule oncall-alerts.*install the Prometheus Operator, or remove alerts/);
  const { resources } = get('argocd', 'application', 'oncall-platform').status.operationState.syncResult;
  expect(resources).toHaveLength(lab.objects('dist/platform').length);
  expect(resources.filter(({ status }) => status !== 'Synced').map(({ kind }) => kind)).toEqual(['PrometheusRule']);
  apply(PROMETHEUS_RULES);
});

test('two mistyped images starve a third run, which starts once they are cancelled', async () => {
  await eventually(() => expect(list(ana, 'pods')).toHaveLength(2), LIMIT);
  // For the next test.
  for (const name of ['failing', 'mistyped']) {
    const tick = ['create', 'job', name, '-n', lab.namespaceOf('bo'), `--from=cronjob/schedule-${name}`];
    await eventually(() => kubectl(tick), LIMIT);
  }
  const tasks = { first: task('echo ran; exit 1') };
  lab.push({ 'config/runs/ana/third.yaml': { tasks } });
  const stuck = await named(
    'task-stuck',
    /^ana\/typo-1 \(task go\) is stuck, and keeps ana\/third \(task first\) waiting \(image pull: /,
    /^ana\/typo-2 \(task go\) is stuck, and keeps ana\/third \(task first\) waiting \(image pull: /,
  );
  expect(await paddock(lab, ['status'])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^ana\/third \(task first\) +\w+s +quota +(ana\/typo-\d \(task go\)(, |$)){2}/m),
  });

  await Promise.all(stuck.map(followed));
  expect((await lab.ended(ana, 'third', 'first')).logs['step-1']).toBe('ran\n');
});

test('a failed tick and a stuck one are blockers until they are dealt with, and a failed run is none', async () => {
  await followed(...(await named('task-stuck', /^the schedule bo\/mistyped is stuck/)));

  const [failing] = await named('schedule-failing', /bo\/failing has failed \(step failed: .* code 3\)/);
  expect(await follow(lab, failing)).toMatchObject({ status: 0, stdout: 'no such table\n' });
  await followed({ next: /or run (kubectl .*)$/.exec(failing.message)[1] });
  await allClear();
  expect(rules()).toEqual(['oncall-alerts']);
});

test('a run that waits for its turn on a claim is no blocker, and status names the run that has the claim', async () => {
  await eventually(async () => {
    const { status, runs, waiting } = await statusOf(lab, ['bo']);
    const holder = runs.find(({ state }) => state === 'running').id;
    const wait = { reasonCode: 'scope-in-use', heldBy: [`bo/${holder} (task go)`] };
    expect({ status, waiting }).toMatchObject({ status: 0, waiting: [wait] });
  }, LIMIT);
});

test('an ApplicationSet that has met an outage of git', async () => {
  renameSync(lab.remote, `${lab.remote}.away`);
  try {
    await named('application-error', /^the ApplicationSet /);
  } finally {
    renameSync(`${lab.remote}.away`, lab.remote);
  }
  await eventually(async () => {
    const { blockers } = await statusOf(lab);
    for (const each of blockers) await follow(lab, each);
    expect(blockers).toEqual([]);
  }, LIMIT);
});

test('the rules go with the key alerts', async () => {
  configure(undefined).push();
  await eventually(() => expect(rules()).toEqual([]), LIMIT);
});
