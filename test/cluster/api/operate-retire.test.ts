import { join } from 'node:path';
import { expect, test } from 'vitest';
import { paddock, start, withPaddockOnPath } from '../../support/command.js';
import { PROJECT, workspace } from '../../support/workspace.js';
import { BUSYBOX } from '../support/installation.js';
import { apply, kubectl } from '../support/kubectl.js';
import { OperateStage } from '../support/operate-stage.js';
import { asAccount, task } from '../support/operate.js';

const run = (more = {}, taskSettings = {}) => ({ tasks: { main: task('true', taskSettings) }, ...more });
const PAST = { startBy: '2020-01-01T00:00:00Z' };
const runFiles = (runs) =>
  Object.fromEntries(Object.entries(runs).map(([id, text]) => [`config/runs/ana/${id}.yaml`, text]));
const ana = (settings) => ({ callers: { ana: { subject: 'ana', maxRunningTasks: 20, ...settings } } });

test('retire takes what has ended or cannot start, never what runs or may start, and says that it is over the cap', async () => {
  const runs = {
    good: run(),
    bad: run(),
    stale: run(PAST),
    overdue: run(PAST),
    queued: run(),
    unsynced: run(),
    edited: run(),
  };
  const access = { retire: { serviceAccount: 'default/rt-cap', role: 'view' } };
  const stage = OperateStage.of(
    'rt-cap',
    ana({ access, retention: { maxAge: '9999d', maxRuns: 1 } }),
    runFiles(runs),
  ).sync('stale', 'unsynced');
  const namespace = stage.namespaceOf('ana');
  await stage.act(namespace, { good: 0, bad: 1, overdue: 'running' });
  // What Argo CD does with a startBy that is added later: the Job gets the annotation, and no gate.
  stage.push(runFiles({ edited: run(PAST) }));
  kubectl(['annotate', 'job', '-n', namespace, '-l', 'rt-cap.dev/run=edited', `rt-cap.dev/start-by=${PAST.startBy}`]);

  // The rights that the manual gives the scheduled workflow.
  kubectl(['-n', 'argocd', 'create', 'role', 'rt-cap', '--verb=list', '--resource=applications.argoproj.io']);
  kubectl(['-n', 'argocd', 'create', 'rolebinding', 'rt-cap', '--role=rt-cap', '--serviceaccount=default:rt-cap']);
  kubectl(['-n', 'argocd', 'label', 'role,rolebinding', 'rt-cap', 'rt-cap.dev/managed=true']);

  const dry = await paddock(stage, ['retire', '--dry-run', '--format', 'json'], asAccount(stage, 'rt-cap'));
  expect(JSON.parse(dry.stdout)).toMatchObject({
    retired: [{ id: 'good', state: 'succeeded' }, { id: 'stale' }],
    overCap: [{ caller: 'ana', runs: 4, maxRuns: 1 }],
  });
  expect(stage.git('status', '--porcelain')).toBe('');

  expect(await paddock(stage, ['retire'])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/retired ana\/good \(succeeded\)[^]*keeps 1 run that failed within the last hour/),
    stderr: expect.stringContaining('ana stays over its maxRuns of 1, with 4 runs'),
  });
  expect(Object.keys(stage.files('config/runs/ana'))).toEqual([
    'bad.yaml',
    'edited.yaml',
    'overdue.yaml',
    'queued.yaml',
    'unsynced.yaml',
  ]);
  expect(stage.paddock('check').status).toBe(0);
});

test('retire changes nothing while its view is incomplete, or the output is behind the config', async () => {
  const stage = OperateStage.of(
    'rt-view',
    ana({ retention: { maxAge: '0s' } }),
    runFiles({ done: run(), late: run(PAST) }),
  ).sync();
  const namespace = stage.namespaceOf('ana');
  await stage.act(namespace, { done: 0, late: 'running' });
  const refuses = async (message, env = {}) => {
    const before = [stage.files('config'), stage.files('dist')];
    expect(await paddock(stage, ['retire'], env)).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
    expect([stage.files('config'), stage.files('dist')]).toEqual(before);
  };

  await refuses(/lacks the right to list applications/, asAccount(stage, 'rt-view'));

  stage.write(runFiles({ late: { ...PAST, tasks: { renamed: task('true') } } }));
  await refuses(/dist lacks runs\/.*task-renamed.yaml; run paddock synth first/);
  stage.git('checkout', '-q', '.');

  // As in the wrong cluster of a fleet, where the run that is at work seems never to have started.
  const late = ['job', '-n', namespace, '-l', 'rt-view.dev/run=late'];
  kubectl(['annotate', ...late, 'rt-view.dev/allow-deletion=true']);
  kubectl(['delete', ...late, '--wait=false']);
  await refuses(/Argo CD has synced the Job .*late-main-\w+, which this cluster lacks/);

  kubectl(['annotate', 'namespace', namespace, `argocd.argoproj.io/tracking-id=eu-caller-1:/Namespace:/${namespace}`]);
  await refuses(/belongs to the Application eu-caller-1/);

  const root = stage.application('argocd');
  apply({ ...root, spec: { ...root.spec, source: { ...root.spec.source, path: 'eu/dist/argocd' } } });
  await refuses(/follows eu\/dist\/argocd, not dist\/argocd/);
});

test('ten submits at once, beside a retire of the last run that used their claim, all land and pass check', async () => {
  const keeping = run({}, { keep: [{ path: '/cache' }] });
  const stage = OperateStage.of('rt-ten', ana({ retention: { maxAge: '0s' } }), {
    ...runFiles({ old: keeping }),
    'build.yaml': keeping,
  }).sync();
  await stage.act(stage.namespaceOf('ana'), { old: 0 });
  const ids = Array.from({ length: 10 }, (_, index) => `build-${index}`);
  const adds = ids.map((id, index) => [
    'run',
    'add',
    `ana/${id}`,
    ...(index % 2 ? ['--file', 'build.yaml'] : ['--image', BUSYBOX, '--', 'ls']),
  ]);

  const jobs = workspace();
  const identity = { GIT_AUTHOR_NAME: 'CI', GIT_COMMITTER_NAME: 'CI', EMAIL: 'ci@example.com' };
  const env = { ...withPaddockOnPath(jobs), ...identity };
  const commands = [['retire'], ...adds];
  // Shallow, as CI checks out.
  for (const index of commands.keys())
    stage.git('clone', '-q', '--depth=1', `file://${stage.remote}`, jobs.path(`${index}`));
  const script = join(PROJECT, 'templates/paddock-push');
  const results = await Promise.all(
    commands.map((args, index) => start(jobs.path(`${index}`), [script, 'Change', 'paddock', ...args], env).ended),
  );

  expect(results.filter(({ status }) => status !== 0)).toEqual([]);
  stage.git('pull', '-q', stage.remote, 'main');
  expect(Object.keys(stage.files('config/runs/ana'))).toEqual(ids.map((id) => `${id}.yaml`));
  expect(stage.git('rev-list', '--count', 'HEAD')).toBe('12');
  expect(stage.paddock('check').status).toBe(0);
}, 900_000);
