// One story, from an empty repository to an empty cluster, with the package as npm installs it.
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { start } from '../../support/command.js';
import { BUSYBOX, Installation, ISSUER } from '../support/installation.js';
import { eventually, get, kubectl, list } from '../support/kubectl.js';
import { asAccount, relay } from '../support/operate.js';

const NAME = 'newcomer';
let repo;
let namespace;

const begin = (args, env = {}) =>
  start(repo.root, [join(process.env.PADDOCK_INSTALLED, 'node_modules/.bin/paddock'), ...args], env);
const paddock = (...args) => begin(args).ended;
const succeeds = async (...args) => {
  const result = await paddock(...args);
  expect(result, args.join(' ')).toMatchObject({ status: 0 });
  return result.stdout;
};
const status = async () => JSON.parse((await paddock('status', '--format', 'json')).stdout);
const codes = async () => (await status()).blockers.map(({ code }) => code);

function push() {
  repo.git('add', '-A');
  repo.git('commit', '-q', '-m', 'Change');
  repo.git('push', '-q', 'origin', 'main');
}

/** Does not wait for the schedule. */
async function prunerPass(name) {
  kubectl(['create', 'job', name, `--from=cronjob/${NAME}-pruner`, '-n', `${NAME}-system`]);
  const job = await eventually(() => {
    const found = get(`${NAME}-system`, 'job', name);
    expect(found.status.conditions?.map(({ type }) => type).join()).toMatch(/Complete|Failed/);
    return found;
  });
  expect(job.status.succeeded).toBe(1);
}

beforeAll(() => {
  repo = new Installation(NAME);
  namespace = repo.namespaceOf('00417');
});
afterAll(() => repo.remove());

test('init, caller add and run add make a repository that passes check, and status names the bootstrap', async () => {
  await succeeds('init', '--repo-url', repo.repoURL, '--name', NAME);
  const lab = [
    `images: { node: 'lab.test/node:1', busybox: '${BUSYBOX}' }`,
    "pruner: { schedule: '0 0 29 2 *', grace: 0s }",
    'profiles:',
    `  ci: { retention: { maxAge: 0s }, access: { ci: { serviceAccount: default/${NAME}-ci, role: view } } }`,
  ];
  repo.write({ 'config/paddock.yaml': `${repo.read('config/paddock.yaml')}${lab.join('\n')}\n` });
  await succeeds('caller', 'add', 'ana', '--issuer', ISSUER, '--subject', '00417', '--profile', 'ci');
  const line = 'echo "hello $WHO"; seq 300; until [ -e go ]; do sleep 0.2; done; seq 301 600; printf bye';
  await succeeds('run', 'add', 'ana/hello', '--image', BUSYBOX, '--env', 'WHO=007', '--', line);
  await succeeds('check');
  push();

  const { blockers, runs } = await status();
  expect(blockers.map(({ code, next }) => [code, next])).toEqual([
    ['project-missing', 'kubectl apply -f dist/bootstrap.yaml'],
    ['application-missing', 'kubectl apply -f dist/bootstrap.yaml'],
  ]);
  expect(runs).toMatchObject([{ caller: 'ana', id: 'hello', state: 'unsynced' }]);
});

const LOG = `hello 007\n${Array.from({ length: 600 }, (_, index) => `${index + 1}\n`).join('')}bye\n`;

test('wait, with the view role alone, outlasts the first sync and a dropped connection, and prints each line once', async () => {
  const way = await relay();
  const viewer = asAccount(repo, `${NAME}-ci`, way.url);
  const waiting = begin(['wait', 'ana/hello', '--logs', '--timeout', '6m'], viewer);
  await eventually(() => expect(waiting.seen.stderr).toContain('lacks the right to list jobs.batch'));
  repo.bootstrap();
  await eventually(() => expect(waiting.seen.stdout).toContain('\n300\n'));

  way.cut();
  kubectl([
    'exec',
    '-n',
    namespace,
    repo.pods(namespace, 'hello')[0].metadata.name,
    '-c',
    'step-1',
    '--',
    'touch',
    'go',
  ]);
  await eventually(() => expect(waiting.seen.stderr).toContain('no answer from the cluster'));
  way.mend();

  expect(await waiting.ended).toMatchObject({ status: 0, stdout: `${LOG}ana/hello succeeded\n` });
  expect(await begin(['logs', 'ana/hello'], viewer).ended).toEqual({ status: 0, stdout: LOG, stderr: '' });
  expect(await begin(['logs', 'ana/hello', '--follow'], viewer).ended).toMatchObject({ status: 0, stdout: LOG });
});

test('status finds nothing to mend in what Argo CD has synced', async () => {
  await eventually(async () => expect((await status()).blockers).toEqual([]));
  const text = await succeeds('status');
  expect(text).toMatch(new RegExp(`ana +${namespace} +0/2 +claims 0/50, cpu 0/4`));
  expect(text).toMatch(/ana\/hello +succeeded/);
});

test('retire takes the run out of git, and the pruner then clears it from the cluster', async () => {
  const { retired } = JSON.parse(await succeeds('retire', '--archive', '.git/archive', '--format', 'json'));
  expect(retired).toMatchObject([{ id: 'hello', state: 'succeeded' }]);
  const saved = repo.files(retired[0].archive);
  const [{ name, pods }] = JSON.parse(saved['result.json']).tasks;
  expect(saved[`logs/${name}.log`]).toBe(LOG);
  expect(pods[0].containers).toContainEqual(
    expect.objectContaining({ name: 'step-1', digest: expect.stringMatching(/^sha256:/), exitCode: 0 }),
  );
  await succeeds('check');
  push();
  await repo.synced();
  expect(list(namespace, 'jobs')).toHaveLength(1);

  await prunerPass('marks');
  await prunerPass('deletes');
  await eventually(() => expect(list(namespace, 'jobs,pods')).toEqual([]));
  expect((await status()).pruner.lastSuccess).toMatch(/^\d{4}-/);
});

test('purge refuses until the removal of the caller is pushed and synced, and then deletes its namespace', async () => {
  await succeeds('caller', 'remove', 'ana');
  const early = await paddock('caller', 'purge', namespace, '--yes');
  expect(early).toMatchObject({ status: 1, stderr: expect.stringContaining('Argo CD still has the Application') });

  push();
  await repo.synced();
  await eventually(async () => expect(await codes()).toEqual(['caller-left']));
  await eventually(() => succeeds('caller', 'purge', namespace, '--yes'));
  await eventually(() => expect(get('default', 'namespace', namespace)).toBeUndefined());
});

test('status names what keeps an Application out of sync', async () => {
  // Argo CD is told never to prune the system namespace.
  repo.write({ 'dist/platform/namespace.yaml': null });
  push();
  repo.synth();
  const blocker = {
    code: 'application-out-of-sync',
    message: 'the Application newcomer-platform (the platform) is out of sync: Namespace newcomer-system',
    next: 'kubectl -n argocd describe application newcomer-platform',
  };
  await eventually(async () => expect((await status()).blockers).toEqual([blocker]));
});
