// A pipeline that uses most keys of a run, against a real git server, Vault and S3 store: once failing, once passing.
import { createHash, randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { readTree } from '../../support/workspace.js';
import { get, list } from '../support/kubectl.js';
import { endings, GIT_TOKEN, PipelineInstallation, Repository, S3_KEY, stored, visible } from '../support/pipeline.js';
import { findings } from '../support/probes.js';

const HOOK = `https://hooks.example.com/${randomUUID()}?a=1&b=$2`;
const PREFIX = randomUUID();
const TASKS = ['install', 'test-20', 'test-22'];

const installation = new PipelineInstallation('pipeline');
const shop = installation.namespaceOf('shop');
const source = new Repository('acme/shop.git');

const manifest = { name: 'shop', dependencies: { sum: 'file:sum' } };
const SHOP = {
  'package.json': JSON.stringify({ ...manifest, scripts: { test: './test' } }),
  'package-lock.json': JSON.stringify({
    lockfileVersion: 3,
    packages: { '': manifest, sum: { version: '1.0.0' }, 'node_modules/sum': { resolved: 'sum', link: true } },
  }),
  '.npmrc': 'audit=false\nfund=false\nupdate-notifier=false\n',
  'sum/package.json': JSON.stringify({ name: 'sum', version: '1.0.0' }),
  'sum/index.js': 'module.exports = (a, b) => a + b;\n',
  // Prints all that the pod gives this step: its variables, and the small files of its volumes. Not the runner's
  // libraries: they make 12,000 lines at once, and the end of such a log can be lost when the container exits.
  'look-around': `#!/bin/sh
    env
    cat .git/config
    for mount in $(awk '$2 !~ "^/($|proc|sys|dev$|dev/pts|workspace)" { print $2 }' /proc/mounts); do
      find "$mount" -type f -size -64k ! -name '*.so*' -exec cat {} + 2>/dev/null
    done
    echo`,
  test: `#!/bin/sh -e
    echo sum=$(node -p 'require("sum")(20, 22)')
    echo shm=$(df -m /dev/shm | awk 'END { print $2 }')
    echo commit=$(git rev-parse HEAD)
    # npm has set NODE to its own path.
    version=$(hostname | cut -d- -f4)
    mkdir -p coverage
    ./look-around >coverage/$version.txt
    echo '<testsuites/>' >junit.xml
    test ! -e broken-on-$version || exit 3`,
  notify: `#!/bin/sh
    echo digest=$(printf %s "$HOOK" | sha256sum | cut -c -64)
    ./look-around`,
  'broken-on-20': '',
};

const example = (ref) => `
tasks:
  install:
    image: node:22
    checkout: { repo: ${source.url}, ref: ${ref}, secret: shop-git }
    keep: [{ path: /workspace/node_modules }]
    skipIfUnchanged: [package-lock.json]
    cmds: [npm ci]
  test:
    needs: [install]
    matrix: { NODE: [20, 22] }
    image: node:\${{ matrix.NODE }}
    shm: 1Gi
    retries: { onEviction: 2 }
    cmds:
      - npm test
      - { run: ./notify, when: failure, secrets: [{ env: HOOK, provider: vault, key: ci/hook }] }
    artifacts: { paths: [junit.xml, coverage/], when: always }
`;

async function build(id, commit) {
  installation.push({ [`config/runs/shop-ci/${id}.yaml`]: example(commit) });
  const install = await installation.ended(shop, id, 'install');
  expect(install.succeeded, visible(install)).toBe(true);
  const tasks = { install };
  for (const name of TASKS.slice(1)) tasks[name] = await installation.ended(shop, id, name);
  return { id, commit, tasks, artifacts: stored(`${PREFIX}/${shop}/${id}`) };
}

let first;
let second;

beforeAll(async () => {
  const caller = {
    subject: 'shop',
    podSecurity: 'restricted',
    maxRunningTasks: 4,
    allowedRepos: ['https://public.test/acme/*'],
    allowedProviders: ['vault'],
    artifactStore: { url: `s3://artifacts/${PREFIX}`, endpoint: 'http://public.test:8333', secret: 'store' },
  };
  installation
    .configure({ callers: { 'shop-ci': caller } })
    .push()
    .bootstrap();
  installation.addToVault(shop, { 'ci/hook': HOOK });
  await installation.addSecrets(shop, { 'shop-git': GIT_TOKEN, store: S3_KEY });
  first = await build('build-1843', source.commit(SHOP));
});
beforeAll(async () => {
  second = await build('build-1844', source.commit({ 'broken-on-20': null }));
});

afterAll(() => {
  installation.remove();
  source.remove();
});

test('each task of the matrix has its image, the commit, the installed packages and its shared memory', () => {
  for (const { commit, tasks } of [first, second]) {
    expect(tasks.install.logs.checkout).toContain(commit);
    for (const version of [20, 22]) {
      const { pod, logs } = tasks[`test-${version}`];
      expect(findings(logs['step-1']), logs['step-1']).toMatchObject({ sum: '42', shm: '1024', commit });
      expect(pod.spec.initContainers.find(({ name }) => name === 'step-1').image).toBe(`lab.test/node:${version}`);
    }
  }
});

test('the second install is skipped, though its commit is another, and status says so', async () => {
  expect(first.tasks.install.logs['step-1']).toContain('added 1 package');
  expect(endings(second.tasks.install.pod)['step-1'].message).toMatch(/^skipped/);
  expect(second.tasks.install.logs['step-1']).not.toContain('added');
  expect(TASKS.filter((name) => second.tasks[name].succeeded)).toEqual(TASKS);

  const { stdout } = await paddock(installation, ['status', 'shop-ci']);
  expect(stdout).toContain('install: unchanged, so its steps were skipped');
});

test("only the failed task notifies, with Vault's value, and it still fails with the test's exit code", () => {
  const [failed, passed] = [first.tasks['test-20'], first.tasks['test-22']];
  const digest = createHash('sha256').update(HOOK).digest('hex');

  expect(findings(failed.logs['step-2']), visible(failed)).toMatchObject({ digest, HOOK: '***', NODE: '20' });
  expect([failed.succeeded, endings(failed.pod).done.exitCode]).toEqual([false, 3]);
  expect([passed.succeeded, findings(passed.logs['step-2'])]).toEqual([true, {}]);
});

test('the artifacts are in the store, after a failure too, and wait says where', async () => {
  for (const { artifacts } of [first, second]) {
    expect(artifacts).toMatchObject({
      'test-20/junit.xml': '<testsuites/>\n',
      'test-20/coverage/20.txt': expect.stringContaining('HOSTNAME=build-'),
      'test-22/junit.xml': '<testsuites/>\n',
      'test-22/coverage/22.txt': expect.stringContaining('HOSTNAME=build-'),
    });
    expect(Object.keys(artifacts).filter((key) => !/^test-2[02]\/(junit\.xml$|coverage\/)/.test(key))).toEqual([]);
  }

  const { status, stdout, stderr } = await paddock(installation, ['wait', `shop-ci/${second.id}`]);
  expect(stdout + stderr).toContain(`s3://artifacts/${PREFIX}/${shop}/${second.id}/test-20/`);
  expect(status).toBe(0);
});

test('no secret and no token is in dist/, a log, a status, a volume, an artifact or what another step can see', () => {
  const volumes = list(shop, 'persistentvolumeclaims').map(({ spec }) =>
    readTree(get('default', 'persistentvolume', spec.volumeName).spec.hostPath.path),
  );
  const places = {
    dist: installation.files(),
    tasks: [first, second].map(({ tasks }) => tasks),
    events: list(shop, 'events'),
    volumes,
    artifacts: [first, second].map(({ artifacts }) => artifacts),
  };
  const secrets = {
    hook: HOOK,
    git: GIT_TOKEN.token,
    s3: S3_KEY.AWS_SECRET_ACCESS_KEY,
    'basic authorization': /authorization: basic \w{8}/i,
    "the account's token": /eyJ[\w-]+\.eyJ/,
    "Vault's token": /hvs\.[\w-]{20}/,
  };
  const leaks = Object.entries(places).flatMap(([place, content]) => {
    const text = JSON.stringify(content);
    const isIn = (secret) => (secret instanceof RegExp ? secret.test(text) : text.includes(secret));
    return Object.keys(secrets).flatMap((name) => (isIn(secrets[name]) ? [`${name} in ${place}`] : []));
  });

  expect(leaks).toEqual([]);
  // The search had something to read.
  expect(volumes.filter((files) => files['workspace/.git/config']?.includes(source.url))).toHaveLength(2);
  for (const seen of [first.artifacts['test-20/coverage/20.txt'], first.tasks['test-20'].logs['step-2']]) {
    expect(seen).toContain('nameserver 10.96.0.10');
  }
});
