// A run that is between its waves when its caller's ceiling is lowered. The tests follow one another.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { Installation } from '../support/installation.js';
import { eventually, get, kubectl, list } from '../support/kubectl.js';
import { NO_PASSES, statusOf, task } from '../support/operate.js';

const lab = new Installation('lower');
const ana = lab.namespaceOf('ana');
const configure = (more) =>
  lab.configure({ networkPolicy: 'unenforced', pruner: NO_PASSES, callers: { ana: { subject: 'ana', ...more } } });
const second = () => list(ana, 'jobs', 'lower.dev/id=second')[0];

beforeAll(async () => {
  const tasks = { first: task('until test -e go; do sleep 1; done'), second: task('true', { needs: ['first'] }) };
  configure({ allowPrivilegeEscalation: true }).push({ 'config/runs/ana/begun.yaml': { tasks } }).bootstrap();
  const inFirst = (...line) =>
    kubectl(['exec', '-n', ana, lab.pods(ana, 'begun')[0].metadata.name, '-c', 'step-1', '--', ...line]);
  await eventually(() => inFirst('true'));
  configure({}).push();
  await eventually(() =>
    expect(get('', 'namespace', ana).metadata.annotations).not.toHaveProperty(['lower.dev/admit-privilege-escalation']),
  );
  inFirst('touch', 'go');
});

afterAll(() => lab.remove());

test('the task that runs ends well, and status names the setting that keeps the next from starting', async () => {
  expect(await lab.ended(ana, 'begun', 'first')).toMatchObject({ succeeded: true });
  await eventually(async () =>
    expect((await statusOf(lab)).blockers).toEqual([
      {
        code: 'refused',
        message: expect.stringMatching(
          /^the cluster refuses the pod of ana\/begun \(task second\): .*allowPrivilegeEscalation/,
        ),
        next: 'paddock run cancel ana/begun',
      },
    ]),
  );
});

test('the pruner notes the refusal, fails the task once it has lasted, and the cause outlasts the Events', async () => {
  const note = await eventually(async () => {
    await paddock(lab, ['prune']);
    return JSON.parse(second().metadata.annotations['lower.dev/trouble']);
  });
  await paddock(lab, ['prune']);
  expect(second().metadata.annotations).not.toHaveProperty(['lower.dev/stopped']);

  const since = new Date(Date.parse(note.since) - 300_000).toISOString().replace('.000', '');
  kubectl([
    'annotate',
    'job',
    second().metadata.name,
    '-n',
    ana,
    '--overwrite',
    `lower.dev/trouble=${JSON.stringify({ ...note, since })}`,
  ]);
  await eventually(async () => {
    await paddock(lab, ['prune']);
    expect(second().metadata.annotations['lower.dev/stopped']).toBe('refused');
  });
  kubectl(['delete', '--raw', `/api/v1/namespaces/${ana}/events`]);
  expect(await paddock(lab, ['wait', 'ana/begun', '--timeout', '5m'])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/ana\/begun failed - pod refused: .*allowPrivilegeEscalation.* \(task second\)\n$/),
  });
  expect(lab.pods(ana, 'begun', 'second')).toEqual([]);
  await eventually(async () => expect((await statusOf(lab)).blockers).toEqual([]));
});
