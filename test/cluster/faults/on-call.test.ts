// Status names each fault, and its next step clears it. The tests follow one another.
import { renameSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { controller, deleteApplications } from '../support/argocd.js';
import { Installation } from '../support/installation.js';
import { apply, eventually, get, kubectl, list } from '../support/kubectl.js';
import { follow, named } from '../support/on-call.js';
import { NO_PASSES, PROMETHEUS_RULES, statusOf, task } from '../support/operate.js';

const LIMIT = 120;
const lab = new Installation('oncall');
const ana = lab.namespaceOf('ana');
const MISTYPED = { image: 'lab.test/bussybox:1', cmds: ['true'] };
const LEAP_DAY = '0 0 29 2 *';

const configure = (alerts) =>
  lab.configure({ networkPolicy: 'unenforced', pruner: NO_PASSES, alerts, callers: { ana: { subject: 'ana' } } });
const blocker = (code, words) => named(lab, code, words, LIMIT);
const followed = async (step) => expect(await follow(lab, step)).toMatchObject({ status: 0 });
const allClear = () =>
  eventually(async () => expect(await statusOf(lab)).toMatchObject({ status: 0, blockers: [], syncing: [] }), LIMIT);
const rules = () => list('oncall-system', 'prometheusrules').map(({ metadata }) => metadata.name);

beforeAll(() => {
  configure({})
    .push({
      'config/runs/ana/typo-1.yaml': { tasks: { go: MISTYPED } },
      'config/runs/ana/typo-2.yaml': { tasks: { go: MISTYPED } },
      'config/schedules/ana/failing.yaml': { schedule: LEAP_DAY, task: task('echo no such table; exit 3') },
      'config/schedules/ana/mistyped.yaml': { schedule: LEAP_DAY, task: MISTYPED },
    })
    .bootstrap();
});

afterAll(async () => {
  await controller('start', 'applicationset-controller');
  lab.remove();
  kubectl(['delete', 'crd', PROMETHEUS_RULES.metadata.name, '--ignore-not-found', '--wait=false']);
});

test('without the kind PrometheusRule, all else of the platform is synced', async () => {
  await blocker(
    'definition-missing',
    /PrometheusRule oncall-alerts.*install the Prometheus Operator, or remove alerts/,
  );
  const { resources } = get('argocd', 'application', 'oncall-platform').status.operationState.syncResult;
  expect(resources).toHaveLength(lab.objects('dist/platform').length);
  expect(resources.filter(({ status }) => status !== 'Synced').map(({ kind }) => kind)).toEqual(['PrometheusRule']);
  apply(PROMETHEUS_RULES);
});

test('two mistyped images starve a third run, which starts once they are cancelled', async () => {
  await eventually(() => expect(list(ana, 'pods')).toHaveLength(2), LIMIT);
  const tasks = { first: task('echo ran; exit 1'), second: task('true', { needs: ['first'] }) };
  lab.push({ 'config/runs/ana/third.yaml': { tasks } });
  const stuck = [];
  for (const id of ['typo-1', 'typo-2']) {
    const words = `^ana/${id} \\(task go\\) is stuck, and keeps ana/third \\(task first\\) waiting \\(image pull: `;
    stuck.push(await blocker('task-stuck', new RegExp(words)));
  }
  expect(await paddock(lab, ['status'])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^ana\/third \(task first\) +\w+s +quota +(ana\/typo-\d \(task go\)(, |$)){2}/m),
  });

  await Promise.all(stuck.map(followed));
  expect((await lab.ended(ana, 'third', 'first')).logs['step-1']).toBe('ran\n');
});

test('a failed tick and a stuck one are blockers until they are dealt with, and a failed run is none', async () => {
  for (const name of ['failing', 'mistyped'])
    kubectl(['create', 'job', name, '-n', ana, `--from=cronjob/schedule-${name}`]);
  await followed(await blocker('task-stuck', /^the schedule ana\/mistyped is stuck/));

  const failing = await blocker('schedule-failing', /ana\/failing has failed \(step failed: .* code 3\)/);
  expect(await follow(lab, failing)).toMatchObject({ status: 0, stdout: 'no such table\n' });
  await followed({ next: /or run (kubectl .*)$/.exec(failing.message)[1] });
  await allClear();
  expect(rules()).toEqual(['oncall-alerts']);
});

// From here on, the blockers that the seeded faults leave behind. Argo CD heals the others by itself.
test('a root that was deleted', async () => {
  await deleteApplications(['oncall-root'], 'none');
  await followed(await blocker('application-missing', /oncall-root/));
  await allClear();
});

test("a failed run's Application that was deleted with cascade", async () => {
  const [{ metadata }] = list('argocd', 'applications', 'oncall.dev/run=third');
  await eventually(
    () => expect(get('argocd', 'application', metadata.name).status.operationState.retryCount).toBeGreaterThan(0),
    LIMIT,
  );
  await deleteApplications([metadata.name], 'foreground');
  await followed(await blocker('application-error', /waits for a sync that keeps failing/));
  await allClear();
});

test('an ApplicationSet controller that has stopped', async () => {
  await controller('stop', 'applicationset-controller');
  await deleteApplications([`oncall-caller-${ana.slice(-16)}`], 'none');
  await followed(await blocker('applicationset-controller', /has not replaced .*caller ana/));
  await allClear();
});

test('an ApplicationSet that has met an outage of git', async () => {
  renameSync(lab.remote, `${lab.remote}.away`);
  try {
    await blocker('application-error', /^the ApplicationSet /);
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
