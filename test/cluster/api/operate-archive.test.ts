// No node serves logs here, so these runs have none or cannot be saved. test/cluster/full has an archive with logs.
import { expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { BUSYBOX } from '../support/installation.js';
import { kubectl, list } from '../support/kubectl.js';
import { OperateStage } from '../support/operate-stage.js';
import { asAccount, statusOf, task } from '../support/operate.js';
import { setStatus } from '../support/pruner-stage.js';

const DIGEST = `sha256:${'ab'.repeat(32)}`;
const STALE =
  '# A comment that only the file has.\nstartBy: 2020-01-01T00:00:00Z\ntasks: {main: {image: a, cmds: [b]}}\n';

test('retire --archive saves each run before it goes, and keeps those that it cannot save', async () => {
  const stage = OperateStage.of(
    'rt-save',
    { callers: { ana: { subject: 'ana', retention: { maxAge: '0s' } } } },
    { 'config/runs/ana/done.yaml': { tasks: { main: task('true') } }, 'config/runs/ana/stale.yaml': STALE },
  ).sync('stale');
  const namespace = stage.namespaceOf('ana');
  await stage.act(namespace, { done: 0 });
  const [[job], [pod]] = [list(namespace, 'jobs'), list(namespace, 'pods')];
  const [step] = pod.status.containerStatuses;
  setStatus(pod, { containerStatuses: [{ ...step, imageID: `lab.test/busybox@${DIGEST}` }] });
  const retire = (archive, more = [], env = {}) => paddock(stage, ['retire', '--archive', archive, ...more], env);
  const left = () => Object.keys(stage.files('config')).filter((path) => path.startsWith('runs/'));

  const [{ tasks }] = (await statusOf(stage)).runs;
  const seconds = (from, to) => Math.max(Math.floor((Date.parse(to) - Date.parse(from)) / 1000), 0);
  const times = {
    createdAt: job.metadata.creationTimestamp,
    startedAt: step.state.terminated.startedAt,
    endedAt: job.status.completionTime,
    waitedSeconds: seconds(job.metadata.creationTimestamp, step.state.terminated.startedAt),
    ranSeconds: seconds(step.state.terminated.startedAt, job.status.completionTime),
  };
  expect(tasks).toMatchObject([times]);
  expect((await paddock(stage, ['status'])).stdout).toMatch(/ana\/done +succeeded\n +main: waited \w+, ran \w+\n/);

  expect(await retire('dist/old')).toMatchObject({ status: 2, stderr: expect.stringContaining('is in dist') });
  expect(await retire('saved', ['--dry-run'])).toMatchObject({ status: 0 });
  expect(stage.git('status', '--porcelain')).toBe('');

  stage.write({ 'a-file': 'in the way' });
  expect(await retire('a-file')).toMatchObject({ status: 1, stdout: 'retired 0 runs, leaving 2\n' });
  expect(left()).toHaveLength(2);

  // An account that may see all but logs.
  kubectl(['create', 'clusterrole', 'rt-save', '--verb=get,list', '--resource=namespaces,pods,jobs,applications']);
  kubectl(['create', 'clusterrolebinding', 'rt-save', '--clusterrole=rt-save', '--serviceaccount=default:rt-save']);
  kubectl(['label', 'clusterrole,clusterrolebinding', 'rt-save', 'rt-save.dev/managed=true']);
  const partly = await retire('saved', ['--format', 'json'], asAccount(stage, 'rt-save'));
  expect(partly).toMatchObject({ status: 1, stderr: expect.stringMatching(/^ana\/done stays, as it could not be/) });
  expect(JSON.parse(partly.stdout)).toMatchObject({
    retired: [{ id: 'stale', archive: 'saved/ana/stale/20200101T000000Z' }],
    unsaved: [{ id: 'done', error: expect.stringContaining('lacks the right to get pods/log') }],
    kept: 1,
  });
  expect(left()).toEqual(['runs/ana/done.yaml']);
  expect(stage.files('saved')).toEqual({
    'ana/stale/20200101T000000Z/result.json': expect.stringContaining('"reasonCode": "past-start-by"'),
    'ana/stale/20200101T000000Z/run.yaml': STALE,
  });

  const { retired } = JSON.parse((await retire('saved', ['--format', 'json'])).stdout);
  const containers = [{ name: 'step-1', image: BUSYBOX, digest: DIGEST, exitCode: 0 }];
  expect(JSON.parse(stage.read(`${retired[0].archive}/result.json`))).toMatchObject({
    state: 'succeeded',
    tasks: [{ name: 'main', ...times, pods: [{ name: pod.metadata.name, containers }] }],
  });
  expect(left()).toEqual([]);
  expect(stage.paddock('check').status).toBe(0);
});
