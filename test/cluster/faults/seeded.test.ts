// Runs under faults that a seed chooses. Each step writes to a kept folder what it did, and that is the witness.
//   FAULT_SEED=7 FAULT_ROUNDS=5 test/cluster/run faults
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { controller, deleteApplications, letQuestionsAge } from '../support/argocd.js';
import { faultsOf } from '../support/faults.js';
import { BUSYBOX, Installation } from '../support/installation.js';
import { eventually, kubectl, list } from '../support/kubectl.js';
import { follow } from '../support/on-call.js';
import { NO_PASSES, statusOf, task } from '../support/operate.js';

const SEED = Number(process.env.FAULT_SEED ?? 1);
const ROUNDS = Number(process.env.FAULT_ROUNDS ?? 1);
/** Of each round's runs. One hangs for each fault of pods. */
const FATES = ['ends', 'ends', 'fails', 'hangs', 'hangs'];
const RUNS_A_ROUND = FATES.length;
/** One run of each fate also has a task that is skipped, and a report with `when: always`. */
const hasReport = (id) => /-[123]$/.test(id);
const POD_FAULTS = ['evicted pods', 'deleted pods'];
/** Each task needs the one before it. */
const STEPS = { build: ['build-1', 'build-2'], deploy: ['deploy-1'] };
const ALL_STEPS = Object.values(STEPS).flat();

const lab = new Installation('faults');
const ana = lab.namespaceOf('ana');
const dice = fc.sample(fc.noBias(fc.nat()), { seed: SEED, numRuns: ROUNDS * 2000 });
const pick = (choices) => choices[dice.pop() % choices.length];

const tally = {};
const count = (what, amount = 1) => (tally[what] = (tally[what] ?? 0) + amount);
/** By run: what `wait` gave. */
const results = new Map();
const claimUids = new Set();
const cancelled = [];

/** `fate` is `ends`, `fails`, or `hangs` until its pod is stopped. Like many programs, it then exits with 0. */
function step(name, fate) {
  const note = (word) => `echo ${word} ${name} >>/witness/log`;
  const work = `sleep ${fate === 'hangs' ? 900 : pick([8, 12, 16])} & wait`;
  const end = fate === 'fails' ? `${note('failed')}; exit 3` : note('ended');
  return `trap '${note('stopped')}; exit 0' TERM; ${note('started')}; ${work}; ${end}`;
}

/** One of its steps, `at`, has the `fate`, and the others end well. */
function runOf({ id, fate, at }) {
  const taskOf = (steps, more = {}) =>
    task(
      steps.map((name) => step(name, name === at ? fate : 'ends')),
      { keep: [{ path: '/witness', size: '1Mi' }], ...more },
    );
  const tasks = { build: taskOf(STEPS.build), deploy: taskOf(STEPS.deploy, { needs: ['build'] }) };
  const flow = {
    docs: task('exit 9', { needs: ['build'], if: 'false' }),
    report: {
      ...taskOf([], { needs: ['deploy', 'docs'], when: 'always' }),
      cmds: ['echo "$PADDOCK_NEEDS" >>/witness/log'],
    },
  };
  return { volumeScope: id, tasks: { ...tasks, ...(hasReport(id) && flow) } };
}

/** The lines of a run's steps, read from the volumes themselves, so that those of a deleted claim count too. */
function witnessOf(id, tasks = Object.keys(STEPS)) {
  const volumes = list('', 'persistentvolumes').filter(({ spec }) => spec.claimRef?.namespace === ana);
  return tasks.flatMap((name) => {
    const [job] = lab
      .objects(`dist/runs/${ana}/${id}`)
      .filter(({ metadata }) => metadata.labels['faults.dev/id'] === name);
    // The first task also names the later one's claim, for its zone.
    const kept = job.spec.template.spec.volumes.filter((each) => each.name.startsWith('keep-'));
    const mounted = kept.map((each) => each.persistentVolumeClaim.claimName);
    return volumes
      .filter(({ spec }) => mounted.includes(spec.claimRef.name))
      .map(({ spec }) => join(spec.hostPath.path, 'log'))
      .flatMap((log) => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []));
  });
}

/** Does what an operator would: takes the steps that status gives for Argo CD's own troubles. */
async function mend() {
  const report = await statusOf(lab);
  for (const blocker of report.blockers.filter(({ next }) => next.startsWith('kubectl'))) {
    const isRestart = blocker.code === 'applicationset-controller';
    if (isRestart && !(await staysBlocked(blocker.message))) continue;
    count(`steps that status gave for ${blocker.code}`);
    await follow(lab, blocker);
    if (isRestart) break;
  }
  return report;
}

async function staysBlocked(message) {
  await sleep(15_000);
  return (await statusOf(lab)).blockers.some((each) => each.message === message);
}

const jobOf = (id) => list(ana, 'jobs', `faults.dev/run=${id}`)[0];
const settled = () => eventually(async () => expect(await mend()).toMatchObject({ blockers: [], syncing: [] }));

/** Once Argo CD has adopted the run's Job, nothing else can come of it. */
async function expectCancelToHold(id) {
  await eventually(() => expect(jobOf(id).metadata.annotations).toHaveProperty(['argocd.argoproj.io/tracking-id']));
  expect([jobOf(id).metadata.annotations['faults.dev/stopped'], lab.pods(ana, id)]).toEqual(['cancelled', []]);
}

async function playRound(round) {
  const runs = FATES.map((fate, index) => ({ id: `r${round}-${index}`, fate, at: pick(ALL_STEPS) }));
  const ids = runs.map(({ id }) => id);
  lab.push(Object.fromEntries(runs.map((run) => [`config/runs/ana/${run.id}.yaml`, runOf(run)])));
  for (const id of ids) {
    void paddock(lab, ['wait', `ana/${id}`, '--timeout', '6m', '--format', 'json']).then((ended) =>
      results.set(id, ended),
    );
  }
  const areOver = () => ids.every((id) => results.has(id));

  const hanging = runs.filter(({ fate }) => fate === 'hangs');
  const podAtWork = async () => {
    const { id, at } = hanging.pop();
    for (let turn = 1; !witnessOf(id).includes(`started ${at}`); turn++) {
      expect(results.get(id), `the end of ${id} before ${at}`).toBeUndefined();
      await (turn % 10 === 0 ? mend() : sleep(3000));
    }
    return lab.pods(ana, id, at.split('-')[0])[0];
  };
  const faults = faultsOf(lab, { pick, podAtWork, cancelled });
  const strike = async (name) => {
    for (const { metadata } of list(ana, 'pvc')) claimUids.add(metadata.uid);
    count(name, await faults[name]());
  };

  await eventually(() => expect(list(ana, 'pods').length).toBeGreaterThan(0));
  const strikeEach = async (left) => {
    while (left.length > 0) {
      await strike(left.splice(left.indexOf(pick(left)), 1)[0]);
      await sleep(pick([0, 1500, 3000]));
    }
  };
  // Side by side, so that pods are stopped while Argo CD is in trouble.
  const ofArgocd = Object.keys(faults).filter((name) => !POD_FAULTS.includes(name));
  await Promise.all([strikeEach([...POD_FAULTS]), strikeEach(ofArgocd)]);
  while (!areOver()) await Promise.all([mend(), sleep(5000)]);
  // Runs that have ended are the ones that could start again.
  await settled();
  await strike('attempts to delete Jobs and claims');
  await strike('Applications deleted with cascade');
  await settled();
}

beforeAll(async () => {
  const callers = { ana: { subject: 'ana', maxRunningTasks: 2 * RUNS_A_ROUND } };
  await lab
    .configure({ networkPolicy: 'unenforced', pruner: { ...NO_PASSES, grace: '0s' }, callers })
    .push()
    .bootstrap()
    .synced();
});

afterAll(async () => {
  for (const name of ['application-controller', 'applicationset-controller']) await controller('start', name);
  kubectl(['delete', 'deployment', 'set-controller', '-n', 'argocd', '--ignore-not-found']);
  lab.remove();
});

describe(`with the seed ${SEED}`, () => {
  const witnesses = new Map();

  beforeAll(async () => {
    for (let round = 1; round <= ROUNDS; round++) await playRound(round);
    for (const [id, { status }] of results) {
      witnesses.set(id, witnessOf(id));
      count(`waits that exited with ${status}`);
      count('steps started', witnesses.get(id).filter((line) => line.startsWith('started')).length);
    }
    console.table(tally);
  }, ROUNDS * 600_000);

  test('no step started twice, or before the one before it had ended well', () => {
    expect(tally['steps started']).toBeGreaterThanOrEqual(ROUNDS * RUNS_A_ROUND);
    const whole = ALL_STEPS.flatMap((name) => [`started ${name}`, `ended ${name}`]);
    for (const [id, lines] of witnesses) {
      const regular = /^(stopped|failed) /.test(lines.at(-1)) ? lines.slice(0, -1) : lines;
      expect(regular, id).toEqual(whole.slice(0, regular.length));
    }
  });

  test('every wait ended, with the verdict and the cause that the steps bear out', () => {
    expect(results.size).toBe(ROUNDS * RUNS_A_ROUND);
    for (const [id, { status, stdout, stderr }] of results) {
      const last = witnesses.get(id).at(-1) ?? '';
      const verdicts = { stopped: '1 evicted', failed: '1 step-failed' };
      const borneOut = last === `ended ${ALL_STEPS.at(-1)}` ? '0 null' : verdicts[last.split(' ')[0]];
      expect(`${status} ${JSON.parse(stdout).reasonCode}`, `${id}, after "${last}": ${stderr}`).toBe(borneOut);
    }
  });

  test('each report ran once, and saw what the steps bear out', () => {
    const reported = [...witnesses].filter(([id]) => hasReport(id));
    expect(reported).toHaveLength(ROUNDS * 3);
    for (const [id, lines] of reported) {
      const last = lines.at(-1);
      const deploy = last === 'ended deploy-1' ? 'succeeded' : last.endsWith('deploy-1') ? 'failed' : 'skipped';
      expect(witnessOf(id, ['report']), id).toEqual([`deploy=${deploy} docs=skipped`]);
    }
  });

  test('no cancelled run started', async () => {
    expect(cancelled).toHaveLength(ROUNDS);
    for (const id of cancelled) await expectCancelToHold(id);
  });

  test('no claim was lost', () => {
    const standing = list(ana, 'pvc').filter(({ metadata }) => !metadata.deletionTimestamp);
    expect(claimUids.size).toBe(ROUNDS * (RUNS_A_ROUND * 3 + 3));
    expect(new Set(standing.map(({ metadata }) => metadata.uid))).toEqual(claimUids);
  });
});

test('with the ApplicationSet controller stopped, the pruner says so and deletes nothing', async () => {
  const [back, late] = ['back', 'late'].map((id) => `config/runs/ana/${id}.yaml`);
  const run = { tasks: { go: task('true') } };
  const mark = () => jobOf('back').metadata.annotations['faults.dev/unwanted-since'];
  lab.push({ [back]: run });
  const { job } = await lab.ended(ana, 'back', 'go');
  lab.push({ [back]: null });
  await eventually(async () => {
    await paddock(lab, ['prune']);
    expect(mark()).toBeDefined();
  });

  // The next pass would delete the one run, which is back in git, and take the other for an orphan.
  await controller('stop', 'applicationset-controller');
  lab.push({ [back]: run, [late]: run });
  expect(await paddock(lab, ['run', 'cancel', 'ana/late'])).toMatchObject({ status: 0 });
  const pass = paddock(lab, ['prune']);
  await Promise.race([pass, letQuestionsAge('faults-callers', 'faults-shared', 'faults-runs')]);
  expect(await pass).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(
      /fail +ApplicationSet argocd\/faults-runs: .*is the ApplicationSet controller running/,
    ),
  });
  expect([jobOf('back').metadata.uid, mark()]).toEqual([job.metadata.uid, undefined]);
  expect((await statusOf(lab)).blockers).toContainEqual(
    expect.objectContaining({
      code: 'applicationset-controller',
      message: expect.stringContaining('has not reconciled since the pruner asked'),
    }),
  );

  await controller('start', 'applicationset-controller');
  await expectCancelToHold('late');
  await settled();
  expect([jobOf('back').metadata.uid, lab.pods(ana, 'back').length]).toEqual([job.metadata.uid, 1]);

  // Once the cancelled run has come and gone, its placeholder goes too.
  lab.push({ [late]: null });
  await eventually(async () => {
    await paddock(lab, ['prune']);
    expect(jobOf('late')).toBeUndefined();
  });
});

test('status names an ApplicationSet controller that is down', async () => {
  const messages = async () => (await statusOf(lab)).blockers.map(({ code, message }) => `${code}: ${message}`);
  await controller('stop', 'applicationset-controller');
  await deleteApplications([`faults-caller-${ana.slice(-16)}`], 'none');
  expect(await messages()).toEqual([
    expect.stringMatching(/^applicationset-controller: .* has not replaced .*caller ana/),
  ]);

  // The lab's controllers are plain processes. This is how a stopped one looks where Argo CD runs in pods.
  const deployment = ['deployment', 'set-controller', '-n', 'argocd'];
  kubectl(['create', ...deployment, '--image', BUSYBOX, '--replicas', '0']);
  kubectl(['label', ...deployment, 'app.kubernetes.io/component=applicationset-controller']);
  expect(await messages()).toEqual([expect.stringContaining('is down: set-controller has no ready pod')]);

  kubectl(['delete', ...deployment]);
  await follow(lab, (await statusOf(lab)).blockers[0]);
  await eventually(async () => expect(await messages()).toEqual([]));
});
