// A monorepo's pipeline: values, if, when and learn. All runs are synced at once, since each pod takes seconds.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { paddock } from '../../support/command.js';
import { BUSYBOX, PRIVATE_HOST } from '../support/installation.js';
import { eventually, kubectl, list, poll } from '../support/kubectl.js';
import { evict, statusOf } from '../support/operate.js';
import { GIT_TOKEN, PipelineInstallation, Repository } from '../support/pipeline.js';

const lab = new PipelineInstallation('flow');
const shop = lab.namespaceOf('shop');
const source = new Repository('flow/shop.git');
const commit = source.commit({ changed: 'web $(false)' });

/** Only web has changed. `build` is the step that builds it, and `more` are keys of the task. */
const pipeline = (build, more = {}, tasks = {}) => ({
  defaults: { image: BUSYBOX, network: 'none' },
  tasks: {
    plan: {
      checkout: { repo: source.url, depth: 0, secret: 'git' },
      network: { allow: ['public.test'] },
      cmds: ['echo "CHANGED=$(cat changed)" >> "$PADDOCK_ENV"'],
    },
    build: {
      needs: ['plan'],
      matrix: { PKG: ['web', 'api'] },
      if: 'echo "$CHANGED" | grep -qw "$PKG"',
      cmds: [`echo "$PKG" >>built; ${build}`],
      ...more,
    },
    report: {
      needs: ['build'],
      when: 'always',
      cmds: ['echo "$PADDOCK_CALLER/$PADDOCK_RUN/$PADDOCK_TASK $PADDOCK_COMMIT|$CHANGED|$PADDOCK_NEEDS|$(cat built)"'],
    },
    ...tasks,
  },
});

const HANGS = 'trap "exit 0" TERM; echo up; sleep 900 & wait';
const RUNS = {
  passing: pipeline('true', {}, { alarm: { needs: ['build'], when: 'failure', cmds: ['echo alarm'] } }),
  failing: pipeline(
    'exit 3',
    {},
    {
      deploy: { needs: ['build'], cmds: ['echo deployed'] },
      announce: { needs: ['report'], cmds: ['echo announced'] },
    },
  ),
  evicted: pipeline(HANGS),
  cancelled: pipeline(HANGS),
  late: {
    defaults: { image: BUSYBOX, network: 'none' },
    tasks: {
      slow: { timeout: '75s', cmds: [HANGS] },
      // Nothing links it, and the pod that records its failure has to get past all of these.
      lint: {
        checkout: { repo: source.url, secret: 'git' },
        network: { allow: ['public.test'] },
        secrets: [{ path: '/token', mode: '0400', secret: 'git', key: 'token' }],
        services: { web: { image: BUSYBOX, cmd: 'exec httpd -f -p 8080 -h /tmp', ports: [8080] } },
        if: 'mistyped',
        cmds: ['echo linted'],
      },
      alarm: { needs: ['slow'], when: 'failure', retries: { onFailure: 1 }, cmds: ['echo "$PADDOCK_NEEDS"'] },
    },
  },
  learning: {
    tasks: {
      go: {
        image: BUSYBOX,
        network: 'learn',
        cmds: [
          ['public.test', 'other.test', 'private.test', PRIVATE_HOST]
            .map((host) => `wget -qO /dev/null http://${host}/ || true`)
            .join('\n'),
        ],
      },
    },
  },
};

const results = {};
const statesOf = ({ tasks }) =>
  Object.fromEntries(tasks.map(({ name, state, reasonCode }) => [name, [state, reasonCode].filter(Boolean).join(' ')]));
const logOf = async (id, task) => (await paddock(lab, ['logs', `shop/${id}`, '--task', task])).stdout;
const reportOf = (id, web) => `shop/${id}/report ${commit}|web $(false)|build-api=skipped build-web=${web}|web\n`;

async function atWork(id) {
  return eventually(async () => {
    const [pod] = await poll(shop, 'pods', `flow.dev/run=${id},flow.dev/id=build-web`);
    expect(pod.status.initContainerStatuses.find(({ name }) => name === 'step-1').state).toHaveProperty('running');
    expect(kubectl(['logs', '-n', shop, pod.metadata.name, '-c', 'step-1'])).toBe('up\n');
    return pod.metadata.name;
  });
}

beforeAll(async () => {
  lab.configure({ callers: { shop: { subject: 'shop', maxRunningTasks: 20 } } });
  lab
    .push(Object.fromEntries(Object.entries(RUNS).map(([id, run]) => [`config/runs/shop/${id}.yaml`, run])))
    .bootstrap();
  await lab.addSecrets(shop, { git: GIT_TOKEN });
  const wait = async (id) => {
    const { status, stdout, stderr } = await paddock(lab, [
      'wait',
      `shop/${id}`,
      '--timeout',
      '8m',
      '--format',
      'json',
    ]);
    results[id] = { status, stderr, ...JSON.parse(stdout || '{}') };
  };
  await Promise.all([
    ...Object.keys(RUNS).map(wait),
    atWork('evicted').then((pod) => evict(shop, pod)),
    atWork('cancelled').then(() => paddock(lab, ['run', 'cancel', 'shop/cancelled'])),
  ]);
});

afterAll(() => {
  lab.remove();
  source.remove();
});

const OTHERS = { plan: 'succeeded', 'build-api': 'skipped condition-not-met', report: 'succeeded' };

test('a passing run builds what has changed, and hands on values as text', async () => {
  expect(results.passing).toMatchObject({ status: 0, state: 'succeeded' });
  expect(statesOf(results.passing)).toEqual({
    ...OTHERS,
    'build-web': 'succeeded',
    alarm: 'skipped condition-not-met',
  });
  expect(await logOf('passing', 'report')).toBe(reportOf('passing', 'succeeded'));
});

test('after a failing build only the report runs, and the run fails with the first cause', async () => {
  expect(results.failing).toMatchObject({
    status: 1,
    reason: 'step failed: step 1 exited with code 3 (task build-web)',
  });
  expect(statesOf(results.failing)).toEqual({
    ...OTHERS,
    'build-web': 'failed step-failed',
    deploy: 'skipped earlier-failure',
    announce: 'skipped earlier-failure',
  });
  expect(await logOf('failing', 'report')).toContain(reportOf('failing', 'failed'));
  expect(await logOf('failing', 'deploy')).not.toContain('deployed');
  expect(list(shop, 'jobs', 'flow.dev/id=announce')).toEqual([]);
  await eventually(() => {
    const application = lab.applications().find(({ metadata }) => metadata.labels['flow.dev/run'] === 'failing');
    expect(application.status.health.status).toBe('Degraded');
  }, 60);
});

test('an evicted build is not run again, and the report sees it as failed', async () => {
  expect(results.evicted).toMatchObject({ status: 1, reasonCode: 'evicted' });
  expect(statesOf(results.evicted)).toEqual({ ...OTHERS, 'build-web': 'failed evicted' });
  expect(await logOf('evicted', 'report')).toContain(reportOf('evicted', 'failed'));
});

test('a timeout and a mistyped if start the task for failures, which its retries do not repeat', async () => {
  expect(statesOf(results.late)).toEqual({ slow: 'failed timeout', lint: 'failed step-failed', alarm: 'succeeded' });
  expect(results.late.tasks.find(({ name }) => name === 'lint').reason).toBe(
    'step failed: its if exited with code 127',
  );
  expect(await logOf('late', 'alarm')).toContain('slow=failed\n');
  expect(lab.pods(shop, 'late', 'alarm')).toHaveLength(1);
});

test('a cancel stops the report too', () => {
  expect(results.cancelled).toMatchObject({ status: 1, state: 'cancelled' });
  expect(lab.pods(shop, 'cancelled', 'report')).toEqual([]);
});

test('learn admits public hosts alone, and --hosts gives the list to paste', async () => {
  const { stdout } = await paddock(lab, ['logs', 'shop/learning', '--hosts']);
  expect(parse(stdout)).toEqual({ network: { allow: [PRIVATE_HOST, 'other.test', 'private.test', 'public.test'] } });
  expect(stdout.match(/\S+(?= # refused)/g)).toEqual([`"${PRIVATE_HOST}"`, 'private.test']);

  const ofList = await paddock(lab, ['logs', 'shop/passing', '--hosts']);
  expect(ofList.stdout).toBe('# the task plan\nnetwork:\n  allow:\n    - public.test\n');
  for (const flag of ['--hosts', '--denied'])
    expect((await paddock(lab, ['logs', 'shop/late', '--task', 'slow', flag])).stdout).toMatch(
      /^The task slow has no proxy/,
    );
});

test('every outcome outlasts the pods', async () => {
  kubectl(['delete', 'pods', '-n', shop, '-l', 'flow.dev/run']);
  const { runs, blockers } = await statusOf(lab);
  for (const id of ['passing', 'failing', 'evicted']) {
    const run = runs.find((each) => each.id === id);
    expect([run.state, statesOf(run)], id).toEqual([results[id].state, statesOf(results[id])]);
  }
  expect(blockers).toEqual([]);
});
