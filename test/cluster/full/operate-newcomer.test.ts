// The tutorial, command by command from its page, with the package as npm installs it, and on to an empty cluster.
// Beside the tutorial's caller ana there is a caller bo, for what the page does not show.
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { examples, shows } from '../../docs/pages.js';
import { Reader } from '../../docs/reader.js';
import { start } from '../../support/command.js';
import { PROJECT, Workspace } from '../../support/workspace.js';
import { BUSYBOX, Installation, ISSUER } from '../support/installation.js';
import { eventually, get, kubectl, LAB_DIR, list, tryKubectl } from '../support/kubectl.js';
import { asAccount, relay } from '../support/operate.js';

const NAME = 'newcomer';
const RETIRING = 'docs/how-to/retire-and-archive.md';
const GIT_TOKEN = randomUUID();
const INSTALLED = join(process.env.PADDOCK_INSTALLED, 'node_modules');
/** Argo CD trusts the certificate in the file that has the host's name. */
const TRUSTED = join(LAB_DIR, 'argocd/127.0.0.1');

const home = new Workspace();
const repo = new Installation(NAME);
const namespace = repo.namespaceOf('bo');
let server;
let url;
let reader;
let ahead;

const begin = (args, env = {}) => start(repo.root, [join(INSTALLED, '.bin/paddock'), ...args], env);
const paddock = (...args) => begin(args).ended;
const succeeds = async (...args) => {
  const result = await paddock(...args);
  expect(result, args.join(' ')).toMatchObject({ status: 0 });
  return result.stdout;
};
const status = async () => JSON.parse((await paddock('status', '--format', 'json')).stdout);
const codes = async () => (await status()).blockers.map(({ code }) => code);

/** The lab's own webhook knows only the repositories of its git daemon. */
function webhook() {
  const mine = list('argocd', 'applications').filter(({ spec }) => spec.source.repoURL === url);
  const names = mine.map(({ metadata }) => metadata.name);
  tryKubectl([
    'annotate',
    '-n',
    'argocd',
    '--overwrite',
    'applications',
    ...names,
    'argocd.argoproj.io/refresh=normal',
  ]);
}

function push() {
  repo.git('add', '-A');
  repo.git('commit', '-q', '-m', 'Change');
  repo.git('push', '-q', 'origin', 'main');
  webhook();
}

/** A page's examples in the lab, which has another git server, and another installation with the default name. */
function examplesInLab(path) {
  const inLab = (text) =>
    text
      ?.replace('https://git.example.com/platform/gitops.git', url)
      .replace(/^paddock init$/m, `paddock init --name ${NAME}`)
      .replace(/paddock-(?=[0-9a-f]{16})/g, `${NAME}-`);
  return examples(path).map((each) => ({ ...each, code: inLab(each.code), output: inLab(each.output) }));
}

async function follow(example) {
  const { language, file, code, output } = example;
  if (file) reader.save(example);
  if (language !== 'sh') return;
  let printed = '';
  for (const commands of code.split(/(?<=^git push.*\n)/m)) {
    const result = await reader.type(commands);
    // Doctor has findings here: the lab runs Argo CD and its network plugin outside the cluster.
    const passing = commands === 'paddock doctor\n' ? [0, 1] : [0];
    expect(passing, `${commands}${result.stdout}${result.stderr}`).toContain(result.status);
    if (commands.includes('git push')) webhook();
    printed += result.stdout;
  }
  if (output && !shows(output, printed)) expect(printed, code).toBe(output);
}

/** Follows the tutorial through the next block that has this text. */
async function followThrough(text) {
  const count = ahead.findIndex(({ code }) => code.includes(text)) + 1;
  expect(count, `the tutorial has no more "${text}"`).toBeGreaterThan(0);
  for (const example of ahead.splice(0, count)) await follow(example);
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

/** Serves the repository over HTTPS, to whoever has the token. */
async function startGitServer() {
  const certificate = '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lab'.split(' ');
  const files = ['-keyout', home.path('tls.key'), '-out', home.path('tls.crt')];
  execFileSync('openssl', ['req', ...certificate, '-addext', 'subjectAltName=IP:127.0.0.1', ...files], {
    stdio: 'ignore',
  });
  symlinkSync(home.path('tls.crt'), TRUSTED);
  symlinkSync(join(LAB_DIR, 'git'), home.path('git'));
  home.write({ 'git-token': GIT_TOKEN });
  server = spawn(process.execPath, [join(PROJECT, 'test/lab/pipeline/git-https.mjs'), '127.0.0.1', home.root, '0']);
  url = `https://127.0.0.1:${Number(String(await once(server.stdout, 'data')))}/${NAME}.git`;
}

beforeAll(async () => {
  await startGitServer();
  // The tutorial clones into the folder gitops, and the helpers of the tests look in the installation's own.
  rmSync(repo.root, { recursive: true });
  symlinkSync(home.path('gitops'), repo.root);
  reader = new Reader(home, { GIT_USER: 'argocd', GIT_TOKEN, GIT_CONFIG_GLOBAL: home.path('gitconfig') });
  home.write({
    gitconfig: `[user]\nname = Test\nemail = test@example.com\n[url "${repo.remote}"]\ninsteadOf = ${url}\n`,
  });
  ahead = examplesInLab('docs/tutorial.md');
});

afterAll(() => {
  server?.kill();
  rmSync(TRUSTED, { force: true });
  const made = [
    'secret/gitops-repository',
    ...['secret', 'sa', 'role', 'rolebinding'].map((kind) => `${kind}/paddock-retire`),
  ];
  kubectl(['delete', '-n', 'argocd', '--ignore-not-found', ...made]);
  repo.remove();
  home.remove();
});

test('the tutorial sets up a repository, and status names the bootstrap', async () => {
  await followThrough('git clone');
  repo.git('config', 'include.path', home.path('gitconfig'));
  // In place of the block with npm, which ran outside the lab.
  mkdirSync(repo.path('node_modules'));
  for (const name of ['.bin', 'cdk8s-paddock']) symlinkSync(join(INSTALLED, name), repo.path('node_modules', name));
  await followThrough('paddock init');

  const lab = [
    `images: { node: 'lab.test/node:1', busybox: '${BUSYBOX}' }`,
    `imageRewrites: { 'docker.io/library/busybox:1.37.0': '${BUSYBOX}' }`,
    "pruner: { schedule: '0 0 29 2 *', grace: 0s }",
    'profiles:',
    `  ci: { retention: { maxAge: 0s }, access: { ci: { serviceAccount: default/${NAME}-ci, role: view } } }`,
  ];
  repo.write({ 'config/paddock.yaml': `${repo.read('config/paddock.yaml')}${lab.join('\n')}\n` });
  await succeeds('caller', 'add', 'bo', '--issuer', ISSUER, '--subject', 'bo', '--profile', 'ci');
  const line = 'echo "hello $WHO"; seq 300; until [ -e go ]; do sleep 0.2; done; seq 301 600; printf bye';
  await succeeds('run', 'add', 'bo/hello', '--image', BUSYBOX, '--env', 'WHO=007', '--', line);
  // Now, so that the account has its rights when retire needs them.
  for (const example of examplesInLab(RETIRING).filter(({ code }) => code.includes('serviceAccount:')))
    await follow(example);
  await followThrough('git push');

  const { blockers, runs } = await status();
  expect(blockers.map(({ code, next }) => [code, next])).toEqual([
    ['project-missing', 'kubectl apply -f dist/bootstrap.yaml'],
    ['application-missing', 'kubectl apply -f dist/bootstrap.yaml'],
  ]);
  expect(runs).toMatchObject(['ana', 'bo'].map((caller) => ({ caller, id: 'hello', state: 'unsynced' })));
});

const LOG = `hello 007\n${Array.from({ length: 600 }, (_, index) => `${index + 1}\n`).join('')}bye\n`;

test('wait, with the view role alone, outlasts the first sync and a dropped connection, and prints each line once', async () => {
  const way = await relay();
  const viewer = asAccount(repo, `${NAME}-ci`, way.url);
  const waiting = begin(['wait', 'bo/hello', '--logs', '--timeout', '6m'], viewer);
  await eventually(() => expect(waiting.seen.stderr).toContain('lacks the right to list jobs.batch'));
  await followThrough('kubectl apply');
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

  expect(await waiting.ended).toMatchObject({ status: 0, stdout: `${LOG}bo/hello succeeded\n` });
  expect(await begin(['logs', 'bo/hello'], viewer).ended).toEqual({ status: 0, stdout: LOG, stderr: '' });
  expect(await begin(['logs', 'bo/hello', '--follow'], viewer).ended).toMatchObject({ status: 0, stdout: LOG });
});

test('the tutorial goes on to a fenced caller, a reviewed change and a pipeline that passes', async () => {
  await followThrough('paddock wait ana/pipeline-1');
  expect(ahead.filter(({ language }) => language === 'sh')).toEqual([]);
  await eventually(() =>
    expect(JSON.stringify(list(repo.namespaceOf('00417'), 'networkpolicies'))).toContain('10.30.0.0/24'),
  );
});

test('status finds nothing to mend in what Argo CD has synced', async () => {
  await eventually(async () => expect((await status()).blockers).toEqual([]));
  const text = await succeeds('status');
  expect(text).toMatch(new RegExp(`bo +${namespace} +0/2 +claims 0/50, cpu 0/4`));
  expect(text).toMatch(/bo\/hello +succeeded/);
});

test("retire, with the manual's kubeconfig, takes the run out of git, and the pruner then clears it from the cluster", async () => {
  const forKubeconfig = examplesInLab(RETIRING).filter(({ code }) => code.includes('kubectl'));
  for (const example of forKubeconfig) await follow(example);
  const asWorkflow = { KUBECONFIG: home.path('retire.kubeconfig') };
  const retiring = await begin(['retire', '--archive', '.git/archive', '--format', 'json'], asWorkflow).ended;
  expect(retiring).toMatchObject({ status: 0 });
  const { retired } = JSON.parse(retiring.stdout);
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
  await succeeds('caller', 'remove', 'bo');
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
