// Two callers get the same runs in one push. One is limited by its quota, the other by a ClusterQueue.
import { writeFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { paddock, push, REPOSITORY, rows, run, until } from './gitops.mjs';

const [NAME, RUNS, LIMIT] = ['queues', 20, 2];
const CALLERS = { quota: { maxRunningTasks: LIMIT }, kueue: { queue: { clusterQueue: NAME } } };
const MAIN = {
  name: NAME,
  argocd: { repoURL: REPOSITORY },
  images: { node: 'lab.test/node:1', busybox: 'lab.test/busybox:1' },
  pruner: { schedule: '0 0 29 2 *' },
  defaults: {
    issuer: 'https://login.example.com',
    namespaceLabels: { 'lab.test/kueue': 'true' },
    defaultResources: { requests: { cpu: '10m' } },
    retention: { maxRuns: RUNS + 1 },
  },
  callers: Object.fromEntries(Object.entries(CALLERS).map(([name, more]) => [name, { subject: name, ...more }])),
};

function addClusterQueue() {
  const object = (kind, spec) => ({ apiVersion: 'kueue.x-k8s.io/v1beta2', kind, metadata: { name: NAME }, spec });
  const budget = { cpu: 100, memory: '100Gi', pods: LIMIT };
  const resources = Object.entries(budget).map(([name, nominalQuota]) => ({ name, nominalQuota }));
  const resourceGroups = [{ coveredResources: Object.keys(budget), flavors: [{ name: NAME, resources }] }];
  const items = [object('ResourceFlavor', {}), object('ClusterQueue', { namespaceSelector: {}, resourceGroups })];
  const file = join(process.env.LAB_INSIDE, 'cluster-queue.json');
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  run('kubectl', 'apply', '-f', file);
}

const sleeping = { tasks: { go: { image: 'lab.test/busybox:1', cmds: ['sleep 3'] } } };
const filesOf = (ids) =>
  Object.fromEntries(
    Object.keys(CALLERS).flatMap((caller) => ids.map((id) => [`runs/${caller}/${id}.json`, sleeping])),
  );
const completed = () => rows('jobs', '-A', '-l', `${NAME}.dev/run`).filter((row) => row.includes('Complete')).length;

addClusterQueue();
push({ 'paddock.json': MAIN, ...filesOf(['warm-up']) });
run('kubectl', 'apply', '-f', 'dist/bootstrap.yaml');
await until(() => completed() === 2, 3000);

const start = push(filesOf(Array.from({ length: RUNS }, (_, index) => `r${index}`)));
await until(() => completed() === 2 * (RUNS + 1), 10_000);
const load = loadavg()[1];

const { runs, callers } = JSON.parse(paddock('status', '--format', 'json'));
console.log(
  `${RUNS} runs of sleep 3, ${LIMIT} at a time, from the push to the last one's end (load ${load.toFixed(1)}):`,
);
for (const name of Object.keys(CALLERS)) {
  const tasks = runs.filter(({ caller, id }) => caller === name && id !== 'warm-up').map((each) => each.tasks[0]);
  const seconds = Math.round((Math.max(...tasks.map(({ endedAt }) => Date.parse(endedAt))) - start) / 1000);
  // Two that are admitted together may start in either order, so a task counts once the earlier starts after its end.
  const ahead = tasks.filter((task) =>
    tasks.some((other) => other.createdAt < task.createdAt && other.startedAt > task.endedAt),
  );
  console.log(
    `${name}: ${seconds} s; a freed place stayed empty for ${meanGap(name).toFixed(1)} s on average; ${ahead.length} ended before an earlier one had started`,
  );
}

/** From the end of a pod's last container until the kubelet takes the pod that gets its place. */
function meanGap(caller) {
  const { namespace } = callers.find(({ name }) => name === caller);
  const selector = `${NAME}.dev/run,${NAME}.dev/run!=warm-up`;
  const { items } = JSON.parse(run('kubectl', 'get', 'pods', '-n', namespace, '-l', selector, '-o', 'json'));
  const sorted = (timeOf) => items.map(({ status }) => Date.parse(timeOf(status)) / 1000).sort((a, b) => a - b);
  const starts = sorted(({ startTime }) => startTime).slice(LIMIT);
  const ends = sorted(({ containerStatuses }) => containerStatuses[0].state.terminated.finishedAt);
  return starts.reduce((sum, begun, index) => sum + begun - ends[index], 0) / starts.length;
}
