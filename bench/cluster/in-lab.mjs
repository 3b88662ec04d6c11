import { readdirSync, readFileSync } from 'node:fs';
import { push, REPOSITORY, rows, run, until } from './gitops.mjs';

const [CALLERS, RUNS, PUSHES] = [100, 300, 7];

const MAIN = {
  argocd: { repoURL: REPOSITORY },
  images: { node: 'lab.test/node:1', busybox: 'lab.test/busybox:1' },
  pools: { absent: { nodeSelector: { pool: 'absent' } } },
  pruner: { schedule: '0 0 29 2 *' },
  defaults: {
    issuer: 'https://login.example.com',
    allowedPools: ['default', 'absent'],
    quota: { 'requests.cpu': 2 },
    defaultResources: { requests: { cpu: '10m' } },
  },
};
const runOf = (more) => ({ tasks: { go: { image: 'lab.test/busybox:1', cmds: ['true'], ...more } } });

const allSynced = (count) => {
  const states = rows('applications', '-n', 'argocd', '-o', 'custom-columns=S:.status.sync.status');
  return states.length === count && states.every((state) => state === 'Synced');
};

/** The step's own clock says when it ran, so polling adds nothing to the figure. */
async function pushToTask(id) {
  const start = push({
    [`runs/first/${id}.json`]: runOf({ image: 'lab.test/node:1', cmds: ['node -p "Date.now()"'] }),
  });
  const selector = ['-l', `paddock.dev/run=${id}`];
  await until(() => rows('pods', '-A', ...selector).some((row) => row.includes('Completed')), 2000);
  const [namespace] = rows('pods', '-A', ...selector)[0].split(' ');
  return (Number(run('kubectl', 'logs', '-n', namespace, ...selector, '-c', 'step-1')) - start) / 1000;
}

function argoMemory() {
  const parts = readdirSync('/proc').flatMap((pid) => {
    try {
      const part = /ARGOCD_BINARY_NAME=argocd-([\w-]+)/.exec(readFileSync(`/proc/${pid}/environ`, 'utf8'))?.[1];
      const status = readFileSync(`/proc/${pid}/status`, 'utf8');
      const megabytes = (field) => Math.round((Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)[1]) * 1024) / 1e6);
      return part && /^Name:\s+argocd/.test(status)
        ? [`${part} ${megabytes('VmRSS')} MB (peak ${megabytes('VmHWM')})`]
        : [];
    } catch {
      return []; // not a process, or one that has ended
    }
  });
  return parts.join(', ');
}

push({ 'paddock.json': MAIN, 'callers/first.json': { subject: 'first' } });
run('kubectl', 'apply', '-f', 'dist/bootstrap.yaml');
await until(() => allSynced(3), 1000);
await pushToTask('warm-up');

const times = [];
for (let index = 0; index < PUSHES; index++) times.push(await pushToTask(`timed-${index}`));
times.sort((a, b) => a - b);
const before = 4 + PUSHES;
console.log(
  `Push to a running step: median ${times[PUSHES >> 1].toFixed(1)} s (${times[0].toFixed(1)} to ${times.at(-1).toFixed(1)})`,
);
console.log(`Memory with ${before} Applications: ${argoMemory()}`);

// One node could not hold the fleet's pods, so they ask for a pool that has none.
const fleet = [
  ...Array.from({ length: CALLERS }, (_, index) => [`callers/c${index}.json`, { subject: `user-${index}` }]),
  ...Array.from({ length: RUNS }, (_, index) => [`runs/c${index % CALLERS}/r${index}.json`, runOf({ pool: 'absent' })]),
];
const start = push(Object.fromEntries(fleet));
await until(() => allSynced(before + CALLERS + RUNS), 10_000);
console.log(
  `${CALLERS} callers and ${RUNS} runs in one push: all Synced after ${Math.round((Date.now() - start) / 1000)} s`,
);
console.log(`Memory with ${before + CALLERS + RUNS} Applications: ${argoMemory()}`);
console.log(`Push to a running step beside that fleet: ${(await pushToTask('beside')).toFixed(1)} s, once`);
