// Steps that exit with 0 on SIGTERM, as many programs do, are stopped in every way; and failed pods are deleted.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { BUSYBOX, Installation } from '../support/installation.js';
import { eventually, kubectl, list } from '../support/kubectl.js';
import { evict, NO_PASSES, task } from '../support/operate.js';

const NAME = 'interrupted';
const GRACEFUL = 'trap "exit 0" TERM; echo begun; sleep 3000 & wait';
/** A short timeout in the run's file could pass before a busy lab has started the step. */
const TIME_IS_UP = JSON.stringify({ spec: { activeDeadlineSeconds: 1 } });
const services = { db: { image: BUSYBOX, cmd: 'sleep 3000' } };
const graceful = {
  tasks: {
    last: task(GRACEFUL),
    earlier: task([GRACEFUL, 'echo too late'], { services }),
    deploy: task('true', { needs: ['last', 'earlier'] }),
  },
};

const RUNS = {
  evicted: graceful,
  deleted: graceful,
  cancelled: graceful,
  timeout: graceful,
  broken: { tasks: { step: task(['true', 'exit 3'], { services }), nodes: task('true', { pool: 'nowhere' }) } },
};

const repo = new Installation(NAME);
const ana = repo.namespaceOf('ana');

beforeAll(() => {
  repo.configure({
    pruner: NO_PASSES,
    pools: { nowhere: { nodeSelector: { pool: 'nowhere' } } },
    callers: { ana: { subject: 'ana', maxRunningTasks: 20, allowedPools: ['default', 'nowhere'] } },
  });
  repo.push(Object.fromEntries(Object.entries(RUNS).map(([id, run]) => [`config/runs/ana/${id}.yaml`, run])));
  repo.bootstrap();
});

afterAll(() => repo.remove());

/** The names of a run's pods, once their steps have set their traps. */
const begun = (run) =>
  eventually(() => {
    const names = repo.pods(ana, run).map(({ metadata }) => metadata.name);
    expect(names.map((name) => kubectl(['logs', '-n', ana, name, '-c', 'step-1']))).toEqual(['begun\n', 'begun\n']);
    return names;
  });

describe.concurrent('a task whose step exits with 0 on SIGTERM', () => {
  test.each([
    ['evicted', 'evicted', (pods) => pods.forEach((name) => evict(ana, name))],
    ['deleted', 'evicted', (pods) => kubectl(['delete', 'pod', '-n', ana, '--wait=false', ...pods])],
    ['cancelled', 'cancelled', () => paddock(repo, ['run', 'cancel', 'ana/cancelled'])],
    ['timeout', 'timeout', (pods) => kubectl(['patch', 'pod', '-n', ana, '-p', TIME_IS_UP, ...pods])],
  ])('fails, starts no further step, and holds back the next wave: %s', async (run, reasonCode, interrupt) => {
    const pods = await begun(run);
    await interrupt(pods);

    const { status, stdout } = await paddock(repo, ['wait', `ana/${run}`, '--format', 'json']);
    const reasons = JSON.parse(stdout).tasks.filter(({ name }) => name !== 'deploy');
    expect([status, reasons]).toMatchObject([1, [{ reasonCode }, { reasonCode }]]);
    await eventually(() => {
      const [{ status: application }] = list('argocd', 'applications', `${NAME}.dev/run=${run}`);
      expect(application.operationState.retryCount).toBeGreaterThan(0);
    });
    expect(list(ana, 'jobs', `${NAME}.dev/run=${run}`).filter((job) => job.status.succeeded)).toEqual([]);
    expect(repo.pods(ana, run, 'deploy')).toEqual([]);
    const started = list(ana, 'events')
      .filter(({ reason, involvedObject }) => reason === 'Started' && pods.includes(involvedObject.name))
      .map(({ involvedObject }) => /\{(.*)\}/.exec(involvedObject.fieldPath)[1]);
    expect(new Set(started)).toEqual(new Set(['gate', 'tools', 'service-db', 'step-1']));
  });
});

test('a failed step hides no task that cannot be scheduled, and outlasts its pod', async () => {
  const reason = async () => {
    const { stdout } = await paddock(repo, ['status', 'ana', '--format', 'json']);
    return JSON.parse(stdout).runs.find(({ id }) => id === 'broken').reason;
  };
  const both = /^unschedulable: .* \(task nodes\); step failed: step 2 exited with code 3 \(task step\)$/;
  const { pod } = await repo.ended(ana, 'broken', 'step');
  expect(await reason()).toMatch(both);

  kubectl(['delete', 'pod', '-n', ana, pod.metadata.name]);
  expect(await reason()).toMatch(both);
});
