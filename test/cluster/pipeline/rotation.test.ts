// The kubelet looks at each log every 10 s, and begins a new file for one of over 10 MiB.
import { rmSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { Installation } from '../support/installation.js';
import { NO_PASSES } from '../support/operate.js';
import { task } from '../support/probes.js';

const repo = new Installation('rotation');
afterAll(() => repo.remove());

test('logs and the archive say of a rotated log that it lacks its start, and not of a whole one', async () => {
  const loud = task([
    'set +o pipefail; echo first; yes $(seq -s "" 400) | head -n 11000; sleep 35; echo last',
    'echo early; sleep 12; echo late',
  ]);
  repo.configure({ pruner: NO_PASSES, callers: { ana: { subject: 'ana', retention: { maxAge: '0s' } } } });
  repo.push({ 'config/runs/ana/loud.yaml': { tasks: { loud } } }).bootstrap();
  expect((await paddock(repo, ['wait', 'ana/loud', '--timeout', '10m'])).status).toBe(0);

  const { status, stdout, stderr } = await paddock(repo, ['logs', 'ana/loud']);
  expect([status, stdout.replace(/^\d+\n/gm, '')]).toEqual([0, 'last\nearly\nlate\n']);
  expect(stderr.trim().split('\n')).toEqual([expect.stringMatching(/loud, the log of step-1 .* rotated the log/)]);

  const retire = await paddock(repo, ['retire', '--archive', '.git/archive', '--format', 'json']);
  const saved = repo.files(JSON.parse(retire.stdout).retired[0].archive)['logs/loud.log'];
  expect(saved.slice(-300)).toMatch(/last\n\[paddock\] the log of step-1 .* rotated the log\nearly\nlate\n$/);
});

test("the kubelet's word that it has lost a log does not pass for the step's", async () => {
  repo.push({ 'config/runs/ana/lost.yaml': { tasks: { lost: task(['echo gone; sleep 12', 'echo kept']) } } });
  const { namespace, name, uid } = (await repo.ended(repo.namespaceOf('ana'), 'lost', 'lost')).pod.metadata;
  rmSync(`/var/log/pods/${namespace}_${name}_${uid}/step-1/0.log`);

  const { stdout, stderr } = await paddock(repo, ['logs', 'ana/lost']);
  expect([stdout, stderr]).toEqual([
    expect.stringMatching(/^\[paddock\] the kubelet gives no log of step-1: .*no such file.*\nkept\n$/),
    '',
  ]);
});
