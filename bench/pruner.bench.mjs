// Passes of the pruner, with its own account, on a real API server in a lab of its own. Needs root.
// Each caller has two declared runs and a declared kept claim, and every tenth also has an orphaned Job.
import { execFile, execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import pMap from 'p-map';
import { parseAllDocuments } from 'yaml';

const SIZES = [250, 500, 1000];
const PROJECT = fileURLToPath(new URL('..', import.meta.url));
const LAB = join(PROJECT, 'test/lab/lab');
const lib = (path) => createRequire(import.meta.url)(join(PROJECT, 'lib', path));
const kinds = lib('core/kinds.js');
const { ArgoNames } = lib('core/argocd-names.js');
const { namespaceName } = lib('core/names.js');

const ISSUER = 'https://login.example.com';
const ARGO = new ArgoNames('paddock-');
const PADDOCK = join(PROJECT, 'lib/cli/main.js');
const SETS = [ARGO.of('callers'), ARGO.of('shared'), ARGO.of('runs')];
const UP_TO_DATE = { status: { conditions: [{ type: 'ResourcesUpToDate', status: 'True' }] } };
const PASSES = {
  'CronJob, marking': ['pruner.js'],
  'CronJob, deleting': ['pruner.js'],
  'paddock prune, idle': [PADDOCK, 'prune'],
};
const kubectl = (...args) => execFileSync('kubectl', args, { encoding: 'utf8' });

if (process.env.LAB_INSIDE) await measure(join(process.env.LAB_INSIDE, 'bench'));
else inOwnLab();

function inOwnLab() {
  // The Applications here hold only what the pruner reads, so they need the lab's schemaless definitions.
  const env = { ...process.env, LAB_DIR: join(tmpdir(), `paddock-bench-${process.pid}`), ARGOCD_CRDS: '' };
  try {
    execFileSync(LAB, ['up'], { env });
    execFileSync(LAB, ['exec', process.execPath, fileURLToPath(import.meta.url)], { env, stdio: 'inherit' });
  } finally {
    execFileSync(LAB, ['down'], { env });
  }
}

async function measure(folder) {
  const { cluster } = await lib('kube/kubeconfig.js').connect({});
  await install(cluster, folder);
  console.log('| callers | pass | seconds | peak MB | report |\n| --- | --- | --- | --- | --- |');
  let made = 0;
  for (const size of SIZES) {
    const indexes = Array.from({ length: size - made }, (_, index) => made + index);
    await pMap(indexes, (index) => addCaller(cluster, index), { concurrency: 16 });
    made = size;
    await untilJobsHavePods(cluster);
    for (const [name, program] of Object.entries(PASSES)) {
      const { seconds, megabytes, summary } = await whileAnswering(cluster, pass(folder, program));
      console.log(`| ${size} | ${name} | ${seconds.toFixed(1)} | ${megabytes} | ${summary} |`);
    }
  }
}

async function install(cluster, folder) {
  mkdirSync(join(folder, 'config'), { recursive: true });
  const config = { argocd: { repoURL: 'https://git.example.com/gitops.git' }, pruner: { grace: '0s' } };
  writeFileSync(join(folder, 'config/paddock.yaml'), JSON.stringify(config));
  execFileSync(process.execPath, [PADDOCK, 'synth'], { cwd: folder });
  const platform = (name) => join(folder, 'dist/platform', name);
  kubectl('apply', '-f', platform('namespace.yaml'), '-f', platform('pruner-access.yaml'));

  const { data } = parseAllDocuments(readFileSync(platform('pruner-program.yaml'), 'utf8'))[0].toJS();
  for (const [name, text] of Object.entries(data)) writeFileSync(join(folder, name), text);
  writeFileSync(join(folder, 'token'), kubectl('create', 'token', 'paddock-pruner', '-n', 'paddock-system'));
  copyFileSync(join(folder, '../pki/apiserver.crt'), join(folder, 'ca.crt'));
  mkdirSync(join(folder, '.kube'));
  const kubeconfig = JSON.parse(kubectl('config', 'view', '--flatten', '-o', 'json'));
  kubeconfig.users[0].user = { token: readFileSync(join(folder, 'token'), 'utf8').trim() };
  writeFileSync(join(folder, '.kube/config'), JSON.stringify(kubeconfig));
  writeFileSync(join(folder, 'peak.js'), "process.on('exit', () => console.error(process.resourceUsage().maxRSS));");

  await addApplication(cluster, ARGO.root, 'argocd', []);
  for (const name of SETS) await cluster.create(kinds.APPLICATION_SETS, 'argocd', { metadata: { name } });
  await answer(cluster);
}

function answer(cluster) {
  const confirm = (name) => cluster.patch(kinds.APPLICATION_SETS, { namespace: 'argocd', name }, UP_TO_DATE, 'status');
  return Promise.all(SETS.map(confirm));
}

/** Stands in for the ApplicationSet controller, so that the time is the pruner's and not that of Argo CD's polling. */
async function whileAnswering(cluster, work) {
  for (;;) {
    const result = await Promise.race([work, sleep(500)]);
    if (result) return result;
    await answer(cluster);
  }
}

function addApplication(cluster, name, namespace, resources) {
  // No controller renews this time, and it must not go stale while the benchmark runs.
  const reconciledAt = new Date(Date.now() + 3_600_000).toISOString();
  return cluster.create(kinds.APPLICATIONS, 'argocd', {
    metadata: { name },
    spec: { destination: { namespace } },
    status: { sync: { status: 'Synced' }, reconciledAt, resources },
  });
}

async function addCaller(cluster, index) {
  const name = namespaceName('paddock-', ISSUER, `caller-${index}`);
  await cluster.create(kinds.NAMESPACES, undefined, { metadata: { name, labels: { 'paddock.dev/managed': 'true' } } });
  await cluster.create(kinds.ROLE_BINDINGS, name, {
    metadata: { name: 'paddock-pruner' },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'paddock-pruner' },
    subjects: [{ kind: 'ServiceAccount', name: 'paddock-pruner', namespace: 'paddock-system' }],
  });
  await cluster.create(kinds.CLAIMS, name, {
    metadata: { name: 'cache', labels: { 'paddock.dev/volume-scope': 'default' } },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
  await addApplication(cluster, ARGO.application('callers', name), name, []);
  await addApplication(cluster, ARGO.application('shared', name), name, [
    { kind: 'PersistentVolumeClaim', name: 'cache' },
  ]);

  for (const run of ['first', 'second', ...(index % 10 === 0 ? ['orphan'] : [])]) {
    const labels = { 'paddock.dev/run': run };
    const spec = { restartPolicy: 'Never', containers: [{ name: 'step-1', image: 'busybox' }] };
    await cluster.create(kinds.JOBS, name, {
      metadata: { name: run, labels },
      spec: { template: { metadata: { labels }, spec } },
    });
    if (run !== 'orphan')
      await addApplication(cluster, ARGO.runApplication(name, run), name, [{ kind: 'Job', name: run }]);
  }
}

/** Until then the Job controller would compete for the cores. */
async function untilJobsHavePods(cluster) {
  for (let round = 0; round < 150; round++) {
    if ((await cluster.listAs(kinds.JOBS, {}, ({ status }) => status.active)).every(Boolean)) return;
    await sleep(2000);
  }
  throw new Error('The Jobs got no pods within five minutes');
}

/** In a mount namespace of its own, where the token is at the path that a pod has it. */
async function pass(folder, program) {
  const account = '/var/run/secrets/kubernetes.io/serviceaccount';
  const mount = `mount -t tmpfs none /var/run && mkdir -p ${account} && cp token ca.crt ${account}`;
  const server = new URL(kubectl('config', 'view', '-o', 'jsonpath={.clusters[0].cluster.server}'));
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    KUBERNETES_SERVICE_HOST: server.hostname,
    KUBERNETES_SERVICE_PORT: server.port,
  };
  const command = ['--mount', 'sh', '-c', `${mount} && exec "$0" -r ./peak.js "$@"`, process.execPath, ...program];
  const began = performance.now();
  const { stdout, stderr } = await promisify(execFile)('unshare', command, { cwd: folder, env });
  const seconds = (performance.now() - began) / 1000;
  const summary = stdout.trim().split('\n').at(-1).replace(/^.*: /, '');
  return { seconds, megabytes: Math.round((Number(stderr.trim().split('\n').at(-1)) * 1024) / 1e6), summary };
}
