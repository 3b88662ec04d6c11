// The lab's node stops answering, loses a pod's processes as in a restart, and comes back.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { controller } from '../support/argocd.js';
import { Installation } from '../support/installation.js';
import { eventually, get, kubectl, list } from '../support/kubectl.js';
import { accountIn, NO_PASSES, statusOf, task } from '../support/operate.js';

const NAME = 'nodes';
const SPARE = `${NAME}-spare`;
const repo = new Installation(NAME);
const ana = repo.namespaceOf('ana');
const sleeper = (pool) => task('sleep 3000', { pool });
const steps = () => list(ana, 'pods').flatMap(({ status }) => status.initContainerStatuses ?? []);
const ready = (status) => ({ type: 'Ready', status, lastTransitionTime: new Date().toISOString() });
let asViewer;

/** Kubernetes evicts nothing while no node at all is ready. This one has no kubelet, and passes for ready for 50 s. */
function addSpareNode() {
  const allocatable = { cpu: '8', memory: '8Gi', 'ephemeral-storage': '100Gi', pods: '10' };
  const node = {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: SPARE, labels: { pool: SPARE, 'kubernetes.io/os': 'linux' } },
    spec: { taints: [{ key: SPARE, effect: 'NoSchedule' }] },
    status: { capacity: allocatable, allocatable, conditions: [ready('True')] },
  };
  kubectl(['create', '-f', '-'], JSON.stringify(node));
}

/** The process that holds all containers of a pod, found while containerd still answers. */
function shimOf(containerID) {
  const id = containerID.replace('containerd://', '');
  const tasks = execFileSync('ctr', ['-n', 'k8s.io', 'task', 'ls'], { encoding: 'utf8' });
  const [, pid] = new RegExp(`^${id} +(\\d+)`, 'm').exec(tasks);
  const [, shim] = /^PPid:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
  expect(readFileSync(`/proc/${shim}/cmdline`, 'utf8')).toContain('containerd-shim');
  return Number(shim);
}

beforeAll(async () => {
  const unreachable = { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute' };
  repo
    .configure({
      pruner: NO_PASSES,
      pools: {
        hasty: { tolerations: [{ ...unreachable, tolerationSeconds: 1 }] },
        spare: { nodeSelector: { pool: SPARE }, tolerations: [{ key: SPARE, operator: 'Exists' }] },
      },
      callers: { ana: { subject: 'ana', maxRunningTasks: 4, allowedPools: ['default', 'hasty', 'spare'] } },
    })
    .push({
      'config/runs/ana/lost.yaml': { tasks: { main: sleeper('hasty') } },
      'config/runs/ana/restart.yaml': { tasks: { main: sleeper('default') } },
      'config/runs/ana/gone.yaml': { tasks: { main: sleeper('spare') } },
      'config/schedules/ana/nightly.yaml': { schedule: '0 0 1 1 *', task: sleeper('hasty') },
    })
    .bootstrap();
  await eventually(() => kubectl(['create', 'job', 'tick', '-n', ana, '--from=cronjob/schedule-nightly']));
  await eventually(() =>
    expect(steps().filter(({ name, state }) => name === 'step-1' && state.running)).toHaveLength(3),
  );
  asViewer = accountIn(repo, NAME);
  kubectl(['create', 'rolebinding', NAME, '-n', ana, `--clusterrole=${NAME}-view`, `--serviceaccount=default:${NAME}`]);

  addSpareNode();
  await controller('stop', 'kubelet');
  // What the node controller would write after 50 s. It then taints the node and evicts by itself.
  const status = JSON.stringify({ status: { conditions: [ready('Unknown')] } });
  kubectl(['patch', 'node', 'lab', '--subresource=status', '-p', status]);
  await eventually(() => {
    expect(repo.pods(ana, 'lost')[0].metadata.deletionTimestamp).toBeDefined();
    expect(list(ana, 'pods', 'job-name=tick')[0].metadata.deletionTimestamp).toBeDefined();
    expect(repo.pods(ana, 'gone')[0].spec.nodeName).toBe(SPARE);
  }, 60);
  kubectl(['delete', 'node', SPARE]);
});

afterAll(async () => {
  await controller('start', 'containerd');
  await controller('start', 'kubelet');
  kubectl(['delete', 'node', SPARE, '--ignore-not-found']);
  kubectl(['delete', 'serviceaccount', NAME, '--ignore-not-found']);
  repo.remove();
  await eventually(() => expect(get('default', 'node', 'lab').spec.taints).toBeUndefined());
});

const wait = (run, env = {}) => paddock(repo, ['wait', `ana/${run}`, '--timeout', '2m'], env);

test('status names the node, what it holds up and the mend, also before a pod is evicted', async () => {
  const { status, blockers, runs, schedules } = await statusOf(repo);
  expect([status, blockers.find(({ code }) => code === 'node-unreachable')]).toEqual([
    1,
    {
      code: 'node-unreachable',
      message: expect.stringMatching(
        /^the node lab has not been ready since .*, so ana\/lost cannot end, ana\/restart cannot end, the schedule ana\/nightly starts no more Jobs; .*kubectl delete node lab$/,
      ),
      next: 'kubectl describe node lab',
    },
  ]);
  expect(runs.find(({ id }) => id === 'restart')).toMatchObject({ state: 'running', reasonCode: 'node-unreachable' });
  expect(schedules).toMatchObject([{ nextAt: null, activeTick: { reasonCode: 'node-unreachable' } }]);
});

test('wait ends without a result, also for the view role, which may read no node', async () => {
  const { status, stderr } = await wait('lost', asViewer);
  expect([status, stderr.trimEnd().split('\n').at(-1)]).toEqual([
    3,
    expect.stringMatching(
      /^no result: ana\/lost is running - node unreachable: lab has not confirmed the deletion .*kubectl delete node lab \(task main\)$/,
    ),
  ]);
});

test("a node's restart is not the step's failure", async () => {
  const step = repo.pods(ana, 'restart')[0].status.initContainerStatuses.find(({ name }) => name === 'step-1');
  const shim = shimOf(step.containerID);
  await controller('stop', 'containerd');
  process.kill(shim, 'SIGKILL');
  await controller('start', 'containerd');
  await controller('start', 'kubelet');

  const { status, stdout } = await wait('restart');
  expect([status, stdout]).toEqual([1, expect.stringMatching(/^ana\/restart failed - node restarted: .* step 1 /)]);
});

test('the tasks end once their node is back or deleted, and the schedule goes on', async () => {
  await eventually(async () => {
    const { blockers, runs, schedules } = await statusOf(repo);
    expect(Object.fromEntries(runs.map(({ id, state, reasonCode }) => [id, `${state} ${reasonCode}`]))).toEqual({
      gone: 'failed evicted',
      lost: 'failed evicted',
      restart: 'failed node-restarted',
    });
    expect(schedules).toMatchObject([{ nextAt: expect.any(String), lastTick: { reasonCode: 'evicted' } }]);
    expect(blockers.map(({ code }) => code)).not.toContain('node-unreachable');
  }, 120);
});
