import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseAllDocuments } from 'yaml';

const NAME = 'masking';
const BYTES = 100e6;
const IMAGE = 'lab.test/busybox:1';
const cwd = mkdtempSync(join(process.env.LAB_INSIDE, 'bench-'));
const kubectl = (args, input) => execFileSync('kubectl', args, { input, encoding: 'utf8' });
const create = (...items) => kubectl(['create', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));

const random = (bytes) => randomBytes(bytes).toString('base64');
const VALUES = {
  ...Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`TOKEN_${index}`, random(24)])),
  KEY: random(1200).replace(/.{64}/g, '$&\n'),
};
const LINE = '2030-01-01T00:00:00Z INFO compiling src/components/checkout/basket.ts in 12 ms';
const ALL = Object.keys(VALUES);
const CASES = [
  ['no secret, so no masking', [], LINE],
  ['1 secret', ['TOKEN_0'], LINE],
  ['1 secret, in every line', ['TOKEN_0'], `${LINE.slice(0, -33)} $TOKEN_0`],
  ['10 secrets and a key of 25 lines', ALL, LINE],
];

/** The last line shows that the mask was at work to the end. */
const taskOf = ([, keys, line]) => ({
  image: IMAGE,
  secrets: keys.map((key) => ({ env: key, secret: NAME, key })),
  cmds: [`set +o pipefail; yes "${line}" | head -n ${Math.ceil(BYTES / (LINE.length + 1))}; echo "end $TOKEN_0"`],
});

function synthesize(files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, 'config', name)), { recursive: true });
    writeFileSync(join(cwd, 'config', name), JSON.stringify(content));
  }
  execFileSync(process.execPath, [resolve('lib/cli/main.js'), 'synth'], { cwd });
  const paths = readdirSync(join(cwd, 'dist'), { recursive: true }).filter((path) => path.endsWith('.yaml'));
  return paths.flatMap((path) =>
    parseAllDocuments(readFileSync(join(cwd, 'dist', path), 'utf8')).map((doc) => doc.toJS()),
  );
}

async function secondsOf(job, lastLine) {
  const { namespace, name } = job.metadata;
  create(job);
  const ofJob = ['-n', namespace, '-l', `job-name=${name}`];
  let pod;
  while (!/Succeeded|Failed/.test(pod?.status.phase)) {
    await sleep(3000);
    [pod] = JSON.parse(kubectl(['get', 'pods', ...ofJob, '-o', 'json'])).items;
  }
  // The kubelet may just have begun a new log file.
  const tail = kubectl(['logs', ...ofJob, '-c', 'step-1', '--tail=1']);
  if (pod.status.phase === 'Failed' || ![lastLine, ''].includes(tail)) throw new Error(`${name} ended with: ${tail}`);
  const { startedAt, finishedAt } = pod.status.initContainerStatuses.at(-1).state.terminated;
  return (Date.parse(finishedAt) - Date.parse(startedAt)) / 1000;
}

const objects = synthesize({
  'paddock.json': {
    name: NAME,
    argocd: { repoURL: 'git://127.0.0.1/gitops.git' },
    // No policy is applied here, so a gate would never open.
    networkPolicy: 'unenforced',
    images: { busybox: IMAGE },
    callers: { ana: { issuer: 'https://login.example.com', subject: 'ana' } },
  },
  'runs/ana/loud.json': { tasks: Object.fromEntries(CASES.map((each, index) => [`case-${index}`, taskOf(each)])) },
});
const jobs = objects.filter(({ kind }) => kind === 'Job');
const { namespace } = jobs[0].metadata;

create(
  { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
  { apiVersion: 'v1', kind: 'Secret', metadata: { name: NAME, namespace }, stringData: VALUES },
  ...objects.filter(({ kind, metadata }) => kind === 'ServiceAccount' && metadata.namespace === namespace),
);
try {
  console.log(`A step that prints ${BYTES / 1e6} MB in lines of ${LINE.length + 1} bytes, once each:`);
  for (const [index, [title, keys]] of CASES.entries()) {
    const job = jobs.find(({ metadata }) => metadata.labels[`${NAME}.dev/id`] === `case-${index}`);
    const seconds = await secondsOf(job, keys.length > 0 ? 'end ***\n' : 'end \n');
    console.log(`${title}: ${seconds} s (load ${loadavg()[0].toFixed(1)})`);
  }
} finally {
  kubectl(['delete', 'namespace', namespace, '--wait=false']);
}
