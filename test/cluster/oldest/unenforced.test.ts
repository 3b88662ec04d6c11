// The oldest Kubernetes that the lab has, with nothing to enforce its policies.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { BUSYBOX, Installation } from '../support/installation.js';
import { task } from '../support/probes.js';

const [mistaken, plain] = [new Installation('mistaken'), new Installation('plain')];
const callers = { ana: { subject: 'ana', maxRunningTasks: 3, podSecurity: 'restricted' } };

beforeAll(() => {
  const work = (network) => task('echo ran', { network, timeout: '80s' });
  const tasks = { open: work('open'), none: work('none'), listed: work({ allow: ['public.test'] }) };
  mistaken.configure({ callers: { ...callers, bo: { subject: 'bo' } } });
  expect(mistaken.paddock('run', 'add', 'bo/fence', '--self-test', '--host', 'public.test:80').status).toBe(0);
  mistaken.push({ 'config/runs/ana/job.yaml': { tasks } }).bootstrap();

  const services = {
    web: { image: BUSYBOX, cmd: 'echo up >/tmp/index.html; httpd -f -p 8080 -h /tmp', ports: [8080] },
  };
  const served = {
    passes: task('wget -qO- http://web:8080', { services }),
    fails: task(['false', 'true'], { services }),
  };
  plain
    .configure({ callers, networkPolicy: 'unenforced' })
    .push({ 'config/runs/ana/job.yaml': { tasks: served } })
    .bootstrap();
});

afterAll(() => {
  mistaken.remove();
  plain.remove();
});

test.each(['open', 'none', 'listed'])(
  'a task whose network is %s fails before its first step, and says why',
  async (name) => {
    const { succeeded, logs, pod } = await mistaken.ended(mistaken.namespaceOf('ana'), 'job', name);

    expect([succeeded, Object.keys(logs)]).toEqual([false, ['gate']]);
    expect(pod.status.initContainerStatuses[0].state.terminated).toMatchObject({
      exitCode: 71,
      message: expect.stringMatching(
        name === 'open'
          ? /^network policies are not enforced: .* port 61837 .* networkPolicy: unenforced/
          : /not enforced: .* port 53 /,
      ),
    });
  },
);

test('the self-test fails, and wait says why', async () => {
  const { status, stdout, stderr } = await paddock(mistaken, ['wait', 'bo/fence', '--timeout', '6m']);
  expect([status, stdout + stderr]).toEqual([
    1,
    expect.stringMatching(/failed - policies not enforced: .* still answers/),
  ]);
});

test('doctor goes by one Service where the API does not tell their range', async () => {
  const { checks } = JSON.parse((await paddock(plain, ['doctor', '--format', 'json'])).stdout);
  expect(checks.find(({ check }) => check === 'service-ranges')).toMatchObject({
    state: 'ok',
    summary: '10.96.0.1/32',
  });
});

test('services start before their task and end with it, also when a step fails', async () => {
  const ended = (name) => plain.ended(plain.namespaceOf('ana'), 'job', name);

  expect(await ended('passes')).toMatchObject({ succeeded: true, logs: { 'step-1': 'up\n' } });
  expect(await ended('fails')).toMatchObject({ succeeded: false, pod: { status: { phase: 'Failed' } } });
  await plain.synced();
});
