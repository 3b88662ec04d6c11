// Kept volumes, dependencies, the queue, and what a task's containers get.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { AWKWARD_TEXTS } from '../../support/awkward-texts.js';
import { BUSYBOX, Installation } from '../support/installation.js';
import { apply, eventually, list } from '../support/kubectl.js';
import { findings, interval, mostAtOnce, task } from '../support/probes.js';

const paddock = new Installation('job');
const [keeper, queue, misc] = ['keeper', 'queue', 'misc'].map((subject) => paddock.namespaceOf(subject));
const QUEUED = ['q1', 'q2', 'q3', 'q4', 'q5', 'q6'];

const caching = (id, volumeScope) => ({
  volumeScope,
  tasks: { build: task(`echo found=$(ls /cache); touch /cache/${id}; sleep 8`, { keep: [{ path: '/cache' }] }) },
});
const noting = (id, folder) =>
  `mkdir -p ${folder}; cd ${folder}; echo ${id} began >>notes; sleep 8; echo ${id} ended >>notes; cat notes`;
const web = { image: BUSYBOX, cmd: 'sleep 2; echo up >/tmp/index.html; exec httpd -f -p 8080 -h /tmp' };
const queued = {
  tasks: { test: task('wget -qO- http://web:8080; sleep 2', { services: { web: { ...web, ports: [8080] } } }) },
};
const texts = Object.fromEntries(AWKWARD_TEXTS.map((text, index) => [`TEXT_${index}`, text]));

beforeAll(async () => {
  paddock.configure({
    pools: { default: { nodeSelector: { 'kubernetes.io/hostname': 'lab' }, podLabels: { pool: 'main' } } },
    imageRewrites: { 'docker.io/library/': 'lab.test/' },
    callers: {
      keeper: { subject: 'keeper', maxRunningTasks: 4, storageClass: 'lab', podSecurity: 'restricted' },
      queue: {
        subject: 'queue',
        maxRunningTasks: 6,
        quota: { 'requests.memory': '128Mi' },
        defaultResources: { requests: { memory: '32Mi' } },
      },
      misc: {
        subject: 'misc',
        maxRunningTasks: 10,
        accounts: { cloud: { annotations: { 'example.com/role': 'reader' } } },
      },
    },
  });
  paddock.push({
    'config/runs/keeper/a.yaml': caching('a', 'shop'),
    'config/runs/keeper/b.yaml': caching('b', 'shop'),
    'config/runs/keeper/c.yaml': caching('c', 'blog'),
    ...Object.fromEntries(QUEUED.map((id) => [`config/runs/queue/${id}.yaml`, queued])),
    'config/runs/misc/broken.yaml': {
      tasks: { build: task(['exit 3', 'echo never']), deploy: task('true', { needs: ['build'] }) },
    },
    'config/runs/misc/fan.yaml': {
      tasks: {
        left: task('echo left >left'),
        right: task('echo right >right'),
        join: task('cat left right', { needs: ['left', 'right'] }),
      },
    },
    'config/runs/misc/late.yaml': { startBy: '2020-01-01T00:00:00Z', tasks: { go: task('echo ran') } },
    'config/runs/misc/single.yaml': {
      startBy: '2099-01-01T00:00:00Z',
      tasks: {
        // Long enough to leave the gate all its patience, which a busy lab needs.
        slow: task('echo began; sleep 600', { timeout: '75s' }),
        text: task([{ image: 'node:1', run: 'node -p "JSON.stringify(process.env)"' }, `echo '$(TEXT_0) $$ $é'`], {
          env: texts,
        }),
        secret: task(
          [
            // In capitals, because the log masks the value itself.
            'echo variable=$(echo $TOKEN | tr a-z A-Z); echo file=$(cat /etc/token | tr a-z A-Z); echo masked=$TOKEN',
            'echo user=$(id -u):$(id -g); wget -qO- http://web:8080',
          ].join('; '),
          {
            user: '1234:5678',
            account: 'cloud',
            secrets: [
              { env: 'TOKEN', secret: 'api', key: 'token' },
              { path: '/etc/token', secret: 'api', key: 'token' },
            ],
            services: { web: { ...web, healthcheck: 'wget -qO /dev/null http://127.0.0.1:8080' } },
          },
        ),
      },
    },
    'config/runs/misc/sandbox.yaml': {
      workspace: { claim: 'home', subPath: 'projects/shop' },
      tasks: { note: task(noting('sandbox', '.')) },
    },
    'config/runs/misc/whole.yaml': {
      workspace: { claim: 'home' },
      tasks: { note: task(noting('whole', 'projects/shop')) },
    },
  });
  paddock.bootstrap();
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await eventually(() =>
    apply(
      {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'api', namespace: misc },
        stringData: { token: 'made-up' },
      },
      { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name: 'home', namespace: misc }, spec: claim },
    ),
  );
});

afterAll(() => paddock.remove());

test("the second run of a scope finds the first one's cache, once that has ended; another scope finds none", async () => {
  const [a, b, c] = await Promise.all(['a', 'b', 'c'].map((id) => paddock.ended(keeper, id, 'build')));

  const found = [a, b, c].map(({ logs }) => findings(logs['step-1']).found);
  expect([
    ['', 'a', ''],
    ['b', '', ''],
  ]).toContainEqual(found);
  expect(mostAtOnce([a, b].map(({ pod }) => interval(pod, 'step-1')))).toBe(1);
  expect(
    list(keeper, 'events')
      .map(({ message }) => message)
      .join(),
  ).toMatch(/anti-affinity/);
});

test('parallel tasks leave their files for the task that needs them', async () => {
  expect((await paddock.ended(misc, 'fan', 'join')).logs['step-1']).toBe('left\nright\n');
});

test('runs take turns on an existing claim, or a folder of it', async () => {
  const both = await Promise.all(['sandbox', 'whole'].map((id) => paddock.ended(misc, id, 'note')));
  const turn = (id) => `${id} began\n${id} ended\n`;
  expect([
    [turn('sandbox'), turn('sandbox') + turn('whole')],
    [turn('whole') + turn('sandbox'), turn('whole')],
  ]).toContainEqual(both.map(({ logs }) => logs['step-1']));
});

test('any text reaches the container as it was typed', async () => {
  const { logs } = await paddock.ended(misc, 'single', 'text');
  expect(JSON.parse(logs['step-1'])).toMatchObject(texts);
  expect(logs['step-2']).toBe('$(TEXT_0) $$ $é\n');
});

test('a task gets its secrets, user, account and pool, and waits for its healthy service', async () => {
  const { logs, pod } = await paddock.ended(misc, 'single', 'secret');
  expect(logs['step-1']).toBe('variable=MADE-UP\nfile=MADE-UP\nmasked=***\nuser=1234:5678\nup\n');
  expect([pod.spec.serviceAccountName, pod.metadata.labels.pool]).toEqual(['job-task-cloud', 'main']);
});

test('a task ends at its timeout', async () => {
  const { succeeded, pod, logs } = await paddock.ended(misc, 'single', 'slow');
  expect({ succeeded, reason: pod.status.reason, logs }).toEqual({
    succeeded: false,
    reason: 'DeadlineExceeded',
    logs: { gate: '', tools: '', 'step-1': 'began\n' },
  });
});

test('no step starts after startBy', async () => {
  const { succeeded, logs } = await paddock.ended(misc, 'late', 'go');
  expect([succeeded, logs]).toEqual([false, { gate: expect.stringContaining('past startBy (2020-01-01T00:00:00Z)') }]);
});

test('six queued runs with services all finish under a quota that fits two', async () => {
  const ended = [];
  for (const id of QUEUED) ended.push(await paddock.ended(queue, id, 'test'));

  expect(ended.map(({ succeeded, logs }) => [succeeded, logs['step-1']])).toEqual(QUEUED.map(() => [true, 'up\n']));
  expect(mostAtOnce(ended.map(({ pod }) => interval(pod, 'step-1')))).toBeLessThanOrEqual(2);
  expect(
    list(queue, 'events')
      .map(({ message }) => message)
      .join(),
  ).toMatch(/exceeded quota: job,/);
});

test('a failed task stops its later steps and the tasks that need it, however often Argo CD tries again', async () => {
  const { succeeded, logs } = await paddock.ended(misc, 'broken', 'build');
  expect([succeeded, Object.keys(logs)]).toEqual([false, ['gate', 'tools', 'step-1']]);

  await eventually(() => {
    const { status } = paddock.applications().find(({ spec }) => spec.source.path.endsWith('/broken'));
    expect(status.operationState.retryCount).toBeGreaterThanOrEqual(3);
  });
  expect(list(misc, 'jobs,pods', 'job.dev/run=broken').map(({ metadata }) => metadata.labels['job.dev/id'])).toEqual([
    'build',
    'build',
  ]);
});
