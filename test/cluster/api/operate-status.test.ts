// Each blocker, on a real API server. The status of Argo CD's objects is written by the test.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { kubeconfigIn, onTerminal, paddock } from '../../support/command.js';
import { faultProxy } from '../support/fault-proxy.js';
import { apply, eventually, get, kubectl, LAB_DIR, list } from '../support/kubectl.js';
import { OperateStage } from '../support/operate-stage.js';
import { apiServer, asAccount, statusOf, task } from '../support/operate.js';
import { setStatus } from '../support/pruner-stage.js';

const callers = { ana: { subject: 'ana' }, bo: { subject: 'bo' } };
const RESTART = 'kubectl -n argocd rollout restart deployment -l app.kubernetes.io/component=applicationset-controller';
const summary = ({ blockers }) => blockers.map(({ code, message }) => `${code}: ${message}`);

test("before the first sync, a namespace that is not Paddock's comes before the bootstrap", async () => {
  const stage = OperateStage.of('st-first', { callers });
  const namespace = stage.namespaceOf('ana');
  kubectl(['create', 'namespace', namespace]);
  stage.write({ 'config/callers/cy.yaml': { subject: 'cy' } });

  const { status, blockers } = await statusOf(stage, ['--context', 'lab']);
  expect(status).toBe(1);
  expect(blockers.map(({ code, next }) => [code, next])).toEqual([
    ['output-stale', 'paddock synth'],
    ['namespace-foreign', `kubectl --context lab describe namespace ${namespace}`],
    ['project-missing', 'kubectl --context lab apply -f dist/bootstrap.yaml'],
    ['application-missing', 'kubectl --context lab apply -f dist/bootstrap.yaml'],
  ]);
  kubectl(['delete', 'namespace', namespace, '--wait=false']);
});

test('a sound installation has no blocker, and a broken one has each in the order in which to mend it', async () => {
  const defaults = {
    quota: { 'requests.memory': '1.5Gi' },
    defaultResources: { limits: { memory: '0.5Gi' } },
    allowedEgress: { db: { cidr: '10.20.0.0/24', ports: ['5000-5010'] } },
    access: { sre: { group: 'sre', role: 'view' }, ci: { serviceAccount: 'default/ci', role: 'debug' } },
  };
  const stage = OperateStage.of('st-all', { defaults, callers: { ...callers, gone: { subject: 'gone' } } }).sync();
  const [ana, bo, gone] = ['ana', 'bo', 'gone'].map((subject) => stage.namespaceOf(subject));
  await eventually(async () => expect(await statusOf(stage)).toMatchObject({ status: 0, blockers: [] }), 20);

  const secrets = [
    { env: 'A', secret: 'held', key: 'other' },
    { path: '/b', secret: 'absent', key: 'token' },
  ];
  stage.configure({
    networkPolicy: 'unenforced',
    defaults,
    callers: { ...callers, bo: { subject: 'bo', storageClass: 'fast' } },
  });
  stage.push({ 'config/runs/ana/one.yaml': { tasks: { main: task('true', { secrets }) } } });
  kubectl(['create', 'secret', 'generic', 'held', '-n', ana, '--from-literal=token=hunter2']);
  kubectl(['delete', 'appproject', 'st-all-shared', '-n', 'argocd']);
  const conditions = [{ type: 'ComparisonError', message: 'cannot fetch https://ci:hunter2@git.example.com/x.git' }];
  const resources = [{ kind: 'NetworkPolicy', name: 'st-all-egress', status: 'OutOfSync' }];
  apply(
    stage.application('platform', { conditions }),
    stage.application(`callers/${ana}`, { sync: { status: 'OutOfSync' }, resources }),
  );
  kubectl([
    'patch',
    'networkpolicy',
    'st-all-egress',
    '-n',
    ana,
    '--type=json',
    '-p',
    '[{"op":"add","path":"/spec/egress/-","value":{}}]',
  ]);
  kubectl(['label', 'namespace', ana, 'pod-security.kubernetes.io/enforce=privileged', '--overwrite']);
  kubectl(['delete', 'networkpolicy/st-all-fail-closed', 'rolebinding/st-all-pruner', '-n', bo]);
  kubectl(['create', 'job', 'pass', '--from=cronjob/st-all-pruner', '-n', 'st-all-system']);
  await eventually(() => setStatus(list('st-all-system', 'pods')[0], { phase: 'Failed' }), 20);

  const report = await eventually(async () => {
    const seen = await statusOf(stage);
    expect(summary(seen)).toEqual([
      'project-missing: the AppProject st-all-shared is missing',
      expect.stringMatching(/^application-missing: the Application st-all-run-one-\w+ \(run ana\/one\) is missing/),
      'application-error: the Application st-all-platform (the platform) reports ComparisonError: cannot fetch https://git.example.com/x.git',
      expect.stringMatching(/^application-out-of-sync: .* \(caller ana\) is out of sync: NetworkPolicy st-all-egress$/),
      'fence-missing: the fence of bo lacks RoleBinding st-all-pruner, NetworkPolicy st-all-fail-closed',
      `fence-drifted: the fence of ana differs from the output in Namespace ${ana}, NetworkPolicy st-all-egress`,
      `pruner-rights: the pruner lacks the right to list configmaps -n ${bo}`,
      "pruner-failing: the pruner's last Job failed; it has never succeeded",
      `secret-missing: the Secret ${ana}/held has no key other; it is needed by ana/one`,
      `secret-missing: the Secret ${ana}/absent is missing; it is needed by ana/one`,
      'storage-class-missing: the storage class fast is missing; it is named by bo',
      `caller-left: gone is not in the config, and its namespace ${gone} is still there with its volumes`,
    ]);
    return seen;
  }, 20);
  expect(report.blockers.at(-1).next).toBe(`paddock caller purge ${gone}`);
  const { stdout, stderr } = await paddock(stage, ['status']);
  expect(stdout).toContain('12 blockers, in the order in which to mend them:\n1. project-missing');
  expect(report.stdout + stdout + stderr).not.toMatch(/hunter2|aHVudGVyMg|\x1b/);
});

test("the view role shows a caller's quota, claims and runs, and names the rights that the other checks need", async () => {
  const access = { ci: { serviceAccount: 'default/st-view', role: 'view' } };
  const ana = { subject: 'ana', access, quota: { 'requests.storage': '5Gi' } };
  const stage = OperateStage.of(
    'st-view',
    { callers: { ana } },
    { 'config/runs/ana/one.yaml': { tasks: { main: task('true') } } },
  ).sync();
  const namespace = stage.namespaceOf('ana');
  await stage.act(namespace, { one: 'running' });
  apply({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'cache', namespace, annotations: { 'st-view.dev/expires': '2099-01-01T00:00:00Z' } },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '2Gi' } } },
  });
  const viewer = asAccount(stage, 'st-view');

  const { stdout } = await paddock(stage, ['status', 'ana'], viewer);
  expect(stdout).toMatch(/^ana +st-view-\w+ +1\/2 +storage 2Gi\/5Gi$/m);
  expect(stdout).toMatch(/^ana +cache +2Gi +2099-01-01T00:00:00Z$/m);
  expect(stdout).toMatch(/^ana\/one +running$/m);
  expect(stdout).toMatch(
    /unchecked: Argo CD could not be checked: system:serviceaccount:default:st-view lacks the right to list app/,
  );
  expect(await paddock(stage, ['status'], viewer)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/lacks the right to list namespaces; .* paddock status CALLER\n$/),
  });
});

test('a caller that Argo CD has synced to another cluster is not taken for well', async () => {
  const stage = OperateStage.of('st-else', { callers }).sync();
  stage.push({ 'config/callers/cy.yaml': { subject: 'cy' } });
  apply(stage.application(`callers/${stage.namespaceOf('cy')}`));
  expect(summary(await statusOf(stage))).toContain(
    'fence-missing: this cluster lacks the namespace of cy, although Argo CD has synced it; check --context',
  );
});

test('a missing Application is blamed on the push, on nothing, or on the controller, as the checkout shows', async () => {
  const stage = OperateStage.of('st-push', { callers }).sync();
  const seenAt = () => {
    const revision = stage.git('rev-parse', 'HEAD');
    apply(stage.application('argocd', { sync: { status: 'Synced', revision } }));
  };
  const seen = async () => {
    const { blockers, syncing } = await statusOf(stage);
    return [...blockers.map(({ next }) => next), ...syncing];
  };
  seenAt();
  stage.write({ 'config/runs/ana/one.yaml': { tasks: { main: task('true') } } }).synth();
  await eventually(async () => expect(await seen()).toEqual(['git status && git push']), 20);
  stage.push();
  expect(await seen()).toEqual(['run ana/one']);

  const env = { ...process.env, GIT_COMMITTER_DATE: '2020-01-01T00:00:00Z' };
  execFileSync('git', ['commit', '-q', '--amend', '--no-edit'], { cwd: stage.root, env });
  stage.git('push', '-q', '--force', 'origin', 'main');
  expect(await seen()).toEqual(['git status && git push']);
  seenAt();
  expect(await seen()).toEqual([RESTART]);
});

test('an ApplicationSet whose controller keeps writing to a deleted Application needs a restart', async () => {
  const stage = OperateStage.of('st-cache', { callers }).sync();
  // As Argo CD 3.4.3 words it.
  const message = 'applications.argoproj.io "st-cache-run-one-e78e93eca0b0d786" not found';
  const conditions = [{ type: 'ErrorOccurred', status: 'True', reason: 'UpdateApplicationError', message }];
  setStatus(get('argocd', 'applicationset', 'st-cache-runs'), { conditions });
  expect((await statusOf(stage)).blockers[0]).toMatchObject({ code: 'applicationset-controller', next: RESTART });
});

test('wait shows its progress on a terminal, without colour under NO_COLOR, and as plain lines in a pipe', async () => {
  const stage = OperateStage.of(
    'st-tty',
    { callers },
    { 'config/runs/ana/one.yaml': { tasks: { main: task('true') } } },
  );
  const args = ['wait', 'ana/one', '--timeout', '5s'];
  const [coloured, plain, piped] = await Promise.all([
    onTerminal(stage, args, { TERM: 'xterm', NO_COLOR: undefined, CI: undefined }).ended,
    onTerminal(stage, args, { TERM: 'xterm', NO_COLOR: '1' }).ended,
    paddock(stage, args),
  ]);
  expect(coloured.stdout).toMatch(/\x1b\[1G\x1b\[0K\x1b\[2m\ds ana\/one is unsynced/);
  expect(plain.stdout).toMatch(/\x1b\[1G\x1b\[0K\ds ana\/one is unsynced.*\x1b\[1G\x1b\[0Ktimed out/s);
  expect(piped).toEqual({
    status: 3,
    stdout: '',
    stderr: expect.stringMatching(/^\ds (ana\/one is unsynced - not synced: [^\x1b\n]+\n)timed out after 5s: \1$/),
  });
});

// Other tests need the CRDs, and no lab is older than 1.30, so a proxy changes these two answers.
test('a cluster without Argo CD, and one too old for services', async () => {
  const run = { tasks: { main: task('true', { services: { db: { image: 'postgres:17' } } }) } };
  const stage = OperateStage.of('st-old', { callers }, { 'config/runs/ana/one.yaml': run });
  expect(summary(await statusOf(stage)).join()).not.toContain('too-old');

  const token = kubectl(['config', 'view', '--raw', '-o', 'jsonpath={.users[0].user.token}']);
  const upstream = { server: apiServer(), ca: readFileSync(join(LAB_DIR, 'pki/apiserver.crt')) };
  const { url } = await faultProxy(upstream, ({ path, answer }) => {
    if (path === '/version') answer(200, '{"major":"1","minor":"29+","gitVersion":"v1.29.15-eks-4096722"}');
    else if (path.startsWith('/apis/argoproj.io/')) answer(404, '404 page not found');
    else return undefined;
    return 'handled';
  });
  expect(summary(await statusOf(stage, [], kubeconfigIn(stage, '.git/old', url, token)))).toEqual([
    expect.stringMatching(/^argocd-missing: /),
    'cluster-too-old: the cluster runs Kubernetes v1.29.15-eks-4096722, and Paddock needs Kubernetes 1.30',
  ]);
});

test('a policy that git lacks is no blocker, and status points to verify --live', async () => {
  const stage = OperateStage.of('st-stray', { callers }).sync();
  await eventually(async () => expect(await statusOf(stage)).toMatchObject({ status: 0, strayPolicies: [] }), 20);
  const metadata = { name: 'stray', namespace: stage.namespaceOf('bo') };
  apply({ apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata, spec: { ingress: [{}] } });
  expect(await paddock(stage, ['status', '--context', 'lab'])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('bo/stray. To find out, run paddock verify --live --context lab'),
  });
});

test('a wait shows what holds its place, and is a blocker only once it is long or cannot end', async () => {
  const settings = (maxPending) => ({ callers: { ana: { subject: 'ana', maxRunningTasks: 1, maxPending } } });
  const run = { tasks: { main: task('true') } };
  const files = { 'config/runs/ana/first.yaml': run, 'config/runs/ana/second.yaml': run };
  const stage = OperateStage.of('st-wait', settings('2h'), files).sync('second');
  const namespace = stage.namespaceOf('ana');
  const [pod] = await eventually(() => [list(namespace, 'pods')[0] ?? expect.fail('no pod yet')], 60);
  await stage.act(namespace, { first: 'running' });
  stage.sync();
  const ofWork = async () =>
    (await statusOf(stage)).blockers.filter(({ code }) => /^(task-stuck|long-wait)$/.test(code));

  const waiting = {
    caller: 'ana',
    run: 'second',
    task: 'main',
    reasonCode: 'quota',
    heldBy: ['ana/first (task main)'],
  };
  await eventually(async () => {
    const waitedSeconds = expect.any(Number);
    expect(await statusOf(stage)).toMatchObject({ status: 0, waiting: [{ ...waiting, waitedSeconds }] });
  }, 60);

  // A volume that cannot be mounted for a moment is ordinary. The kubelet's record says for how long that has been.
  const state = { waiting: { reason: 'CreateContainerError', message: 'no such device' } };
  const containerStatuses = [{ name: 'step-1', image: 'x', imageID: '', ready: false, restartCount: 0, state }];
  setStatus(pod, { phase: 'Pending', containerStatuses });
  expect(await ofWork()).toEqual([]);
  setStatus(pod, { startTime: new Date(Date.now() - 11 * 60_000).toISOString() });
  stage.configure({ networkPolicy: 'unenforced', ...settings('1s') });
  expect(await ofWork()).toEqual([
    {
      code: 'task-stuck',
      message:
        'ana/first (task main) is stuck, and keeps ana/second (task main) waiting (cannot start: step 1: no such device); mend the cause, or give up with paddock run cancel ana/first',
      next: `kubectl -n ${namespace} describe pod -l job-name=${pod.metadata.labels['job-name']}`,
    },
    {
      code: 'long-wait',
      message: expect.stringMatching(
        /^ana\/second .* has waited \w+, .* 1s \(quota: .*; its place is held by ana\/first /,
      ),
      next: `kubectl -n ${namespace} get pods`,
    },
  ]);
});

test('a schedule that gets no Job, a helper that stays down and a gate without DNS are blockers', async () => {
  const service = { image: 'postgres:17', ports: [5432] };
  const ana = { subject: 'ana', services: { db: service, starting: service } };
  const often = { schedule: '* * * * *', task: task('true', { network: { allow: ['example.com'] } }) };
  const stage = OperateStage.of(
    'st-down',
    { networkPolicy: 'enforced', callers: { ana } },
    { 'config/schedules/ana/often.yaml': often, 'config/runs/ana/one.yaml': { tasks: { main: task('true') } } },
  ).sync();
  const namespace = stage.namespaceOf('ana');
  const hard = { 'count/jobs.batch': '0' };
  apply({ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'no-jobs', namespace }, spec: { hard } });
  await eventually(() => expect(get(namespace, 'resourcequota', 'no-jobs').status.hard).toEqual(hard), 60);
  apply(...stage.objects(`dist/shared/${namespace}`));
  const podOf = (home, selector) => eventually(() => list(home, 'pods', selector)[0] ?? expect.fail(selector), 60);
  const ofWork = async () => summary(await statusOf(stage)).filter((line) => /^(dns|helper|schedule)-/.test(line));
  const [db, proxy] = [await podOf(namespace, 'st-down.dev/service=db'), await podOf(namespace, 'st-down.dev/proxy')];
  expect(await ofWork()).toEqual([]);

  const waits = (pod, name, reason, more = {}) => {
    const common = { image: 'x', imageID: '', ready: false, restartCount: 0 };
    setStatus(pod, { containerStatuses: [{ ...common, name, state: { waiting: { reason } }, ...more }] });
  };
  const longAgo = new Date(Date.now() - 20 * 60_000).toISOString().replace(/\.\d+/, '');
  waits(db, 'service-db', 'CrashLoopBackOff', { lastState: { terminated: { exitCode: 3, startedAt: longAgo } } });
  waits(proxy, 'squid', 'ErrImagePull');
  const terminated = { exitCode: 72, startedAt: longAgo, containerID: 'test://1' };
  const gate = { name: 'gate', image: 'x', imageID: '', ready: false, restartCount: 0, state: { terminated } };
  setStatus(await podOf(namespace, 'st-down.dev/run=one'), { phase: 'Failed', initContainerStatuses: [gate] });
  setStatus(get(namespace, 'cronjob', 'schedule-often'), { lastScheduleTime: longAgo });
  const conditions = [
    { type: 'Available', status: 'False', reason: 'MinimumReplicasUnavailable', lastTransitionTime: longAgo },
  ];
  await eventually(async () => {
    setStatus(get('st-down-system', 'deployment', 'st-down-canary'), { conditions });
    expect((await ofWork()).sort()).toEqual([
      expect.stringMatching(/^dns-unreachable: tasks of ana fail at the gate, .* no name resolves; /),
      expect.stringMatching(/^helper-down: the canary is down, /),
      expect.stringMatching(/^helper-down: the proxy proxy-example-com-\w+ of ana is down, .*\(image pull: /),
      expect.stringMatching(
        /^helper-down: the service ana\/db is down, .*\(service unhealthy: db exited with code 3\)$/,
      ),
      expect.stringMatching(
        /^schedule-stopped: the schedule ana\/often was due at .*Z, and Kubernetes has made no Job/,
      ),
    ]);
  }, 30);

  kubectl(['delete', 'resourcequota', 'no-jobs', '-n', namespace]);
  await eventually(async () => expect((await ofWork()).join()).not.toContain('schedule-stopped'), 90);
});

test('a pruner whose passes get no Job is a blocker after a day, until one starts', async () => {
  const stage = OperateStage.of('st-idle', { callers }).sync();
  const namespace = 'st-idle-system';
  const hard = { 'count/jobs.batch': '0' };
  apply({ apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'no-jobs', namespace }, spec: { hard } });
  await eventually(() => expect(get(namespace, 'resourcequota', 'no-jobs').status.hard).toEqual(hard), 60);
  kubectl(['patch', 'cronjob', 'st-idle-pruner', '-n', namespace, '-p', '{"spec":{"schedule":"*/5 * * * *"}}']);
  const ofPruner = async () => summary(await statusOf(stage)).filter((line) => line.startsWith('pruner-failing'));
  const lastPassWas = (hours) => {
    const lastScheduleTime = new Date(Date.now() - hours * 3_600_000).toISOString().replace(/\.\d+/, '');
    setStatus(get(namespace, 'cronjob', 'st-idle-pruner'), { lastScheduleTime });
  };

  lastPassWas(23);
  expect(await ofPruner()).toEqual([]);
  lastPassWas(25);
  expect(await ofPruner()).toEqual([
    expect.stringMatching(/^pruner-failing: the pruner's pass of .*Z has not started/),
  ]);

  kubectl(['delete', 'resourcequota', 'no-jobs', '-n', namespace]);
  await eventually(async () => expect(await ofPruner()).toEqual([]), 90);
});
