// The time to admit a task's pod, with and without the admission policies, on a real API server. Needs root.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';

const SIZES = [10, 1000];
const REQUESTS = 500;
const PADDOCK = fileURLToPath(new URL('../lib/cli/main.js', import.meta.url));
const LAB = process.env.LAB_INSIDE;

if (LAB) await measure(join(LAB, 'bench'));
else inOwnLab();

function inOwnLab() {
  const env = { ...process.env, LAB_DIR: join(tmpdir(), `paddock-bench-${process.pid}`) };
  try {
    execFileSync('test/lab/lab', ['up'], { env });
    execFileSync('test/lab/lab', ['exec', process.execPath, fileURLToPath(import.meta.url)], { env, stdio: 'inherit' });
  } finally {
    execFileSync('test/lab/lab', ['down'], { env });
  }
}

async function measure(folder) {
  const run = (program, ...args) => execFileSync(program, args, { cwd: folder, maxBuffer: Infinity });
  const policies = ['-f', 'dist/platform/admission.yaml'];
  console.log('| callers | policies | median ms | 99th percentile ms |\n| --- | --- | --- | --- |');
  for (const size of SIZES) {
    writeConfig(folder, size);
    run(process.execPath, PADDOCK, 'synth');
    const files = (end) =>
      readdirSync(join(folder, 'dist'), { recursive: true }).flatMap((path) =>
        path.endsWith(end) ? join(folder, 'dist', path) : [],
      );
    for (const part of ['namespace', 'accounts'])
      run('kubectl', 'apply', '--server-side', ...files(`/${part}.yaml`).flatMap((file) => ['-f', file]));
    const { metadata, spec } = parse(readFileSync(files('/task-task.yaml')[0], 'utf8'));
    const pod = { apiVersion: 'v1', kind: 'Pod', ...spec.template };
    pod.metadata.name = 'probe';

    for (const isOn of [false, true]) {
      if (isOn) run('kubectl', 'apply', ...policies);
      await sleep(10_000);
      const wrong = { ...pod, spec: { ...pod.spec, nodeName: 'any' } };
      if ((await admit(metadata.namespace, wrong)).isAdmitted === isOn) throw new Error('the policies are not as set');
      const times = [];
      for (let count = 0; count < REQUESTS; count++) {
        const { isAdmitted, answer, milliseconds } = await admit(metadata.namespace, pod);
        if (!isAdmitted) throw new Error(answer);
        times.push(milliseconds);
      }
      const at = (share) => times.sort((a, b) => a - b)[Math.floor(REQUESTS * share)].toFixed(1);
      console.log(`| ${size} | ${isOn ? 'on' : 'off'} | ${at(0.5)} | ${at(0.99)} |`);
    }
    run('kubectl', 'delete', ...policies);
  }
}

function writeConfig(folder, size) {
  const allowedImages = Array.from({ length: 10 }, (_, index) => `ghcr.io/team-${index}/*`);
  const callers = Array.from({ length: size }, (_, index) => [`c${index}`, { subject: `c${index}` }]);
  const main = {
    argocd: { repoURL: 'https://git.example.com/gitops.git' },
    pools: { gpu: { nodeSelector: { pool: 'gpu' }, tolerations: [{ key: 'gpu', operator: 'Exists' }] } },
    defaults: { issuer: 'https://login.example.com', allowedImages },
    callers: Object.fromEntries(callers),
  };
  const task = { image: 'ghcr.io/team-9/node:22', cmds: ['npm ci', 'npm run build', 'npm test'] };
  mkdirSync(join(folder, 'config/runs/c0'), { recursive: true });
  writeFileSync(join(folder, 'config/paddock.yaml'), JSON.stringify(main));
  writeFileSync(join(folder, 'config/runs/c0/build.yaml'), JSON.stringify({ tasks: { task } }));
}

/** A dry run, which passes all of admission, as the Job controller. */
async function admit(namespace, pod) {
  const headers = {
    authorization: `Bearer ${readFileSync(join(LAB, 'pki/tokens.csv'), 'utf8').split(',')[0]}`,
    'content-type': 'application/json',
    'impersonate-user': 'system:serviceaccount:kube-system:job-controller',
  };
  const options = { method: 'POST', headers, ca: readFileSync(join(LAB, 'pki/apiserver.crt')) };
  const start = performance.now();
  const sent = request(`https://10.200.0.1:6443/api/v1/namespaces/${namespace}/pods?dryRun=All`, options);
  const [response] = await once(sent.end(JSON.stringify(pod)), 'response');
  const answer = await text(response);
  return { isAdmitted: response.statusCode === 201, answer, milliseconds: performance.now() - start };
}
