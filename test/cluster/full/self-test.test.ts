import { afterAll, beforeAll, expect, test } from 'vitest';
import { paddock } from '../../support/command.js';
import { Installation, PUBLIC_HOST } from '../support/installation.js';
import { apply, eventually, kubectl } from '../support/kubectl.js';

const lab = new Installation('selftest');

beforeAll(async () => {
  lab.configure({ callers: { ana: { subject: 'ana', podSecurity: 'restricted' }, bo: { subject: 'bo' } } });
  for (const run of ['ana/fence', 'bo/fence']) {
    expect(lab.paddock('run', 'add', run, '--self-test', '--host', 'public.test:80')).toMatchObject({ status: 0 });
  }
  // A hole that no gate looks for.
  const namespace = lab.namespaceOf('bo');
  const egress = [{ to: [{ ipBlock: { cidr: `${PUBLIC_HOST}/32` } }] }];
  apply(
    lab.objects().find(({ kind, metadata }) => kind === 'Namespace' && metadata.name === namespace),
    {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { name: 'hole', namespace },
      spec: { podSelector: { matchLabels: { 'selftest.dev/id': 'none' } }, policyTypes: ['Egress'], egress },
    },
  );
  // No canary can start until a self-test has begun to look for it, as when both come with the first sync.
  const system = 'selftest-system';
  apply(
    lab.objects().find(({ kind, metadata }) => kind === 'Namespace' && metadata.name === system),
    {
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name: 'hold', namespace: system },
      spec: { hard: { pods: 0 } },
    },
  );
  lab.push().bootstrap();
  const logOf = (caller) =>
    kubectl(['logs', '-n', lab.namespaceOf(caller), '-l', 'selftest.dev/id=open', '-c', 'step-1']);
  await eventually(() => expect(logOf('ana') + logOf('bo')).toContain('answers on port 80'));
  kubectl(['delete', 'resourcequota', 'hold', '-n', system]);
  // The ReplicaSet has backed off, and a new one tries at once.
  kubectl(['delete', 'replicasets', '--all', '-n', system]);
});

afterAll(() => lab.remove());

async function verdictOn(run) {
  const { status, stdout, stderr } = await paddock(lab, ['wait', run, '--logs', '--timeout', '6m30s']);
  const lines = [...stdout.matchAll(/^\[([\w-]+)\] +((?:ok|FAILED|not tried): .*)$/gm)];
  return { status, lines: lines.map(([, task, line]) => `${task} ${line}`).sort(), said: stdout + stderr };
}

test.concurrent('the self-test passes, with every part tried', async () => {
  const { status, lines, said } = await verdictOn('ana/fence');
  const limited = [
    'public.test does not answer',
    'the canary does not answer',
    'the nameserver does not answer',
    'the claim can be written',
    'the claim holds what open wrote',
  ];
  const wanted = {
    open: [
      'names of the cluster resolve',
      'public.test resolves',
      'public.test answers on port 80',
      'the canary is up',
      'the canary does not answer',
      'the claim can be written',
    ],
    none: limited,
    'allow-list': [...limited, 'the proxy connects to public.test', 'the proxy refuses the canary'],
  };

  expect(status, said).toBe(0);
  expect(lines).toEqual(
    Object.entries(wanted)
      .flatMap(([task, all]) => all.map((each) => `${task} ok: ${each}`))
      .sort(),
  );
});

test.concurrent('it fails at a hole in the fence, and names it', async () => {
  const { status, lines, said } = await verdictOn('bo/fence');
  expect([status, lines.filter((line) => !line.includes(' ok: '))], said).toEqual([
    1,
    ['none FAILED: public.test does not answer'],
  ]);
});

test.concurrent('doctor takes the default storage class and the DNS pod of a real node', async () => {
  const { checks } = JSON.parse((await paddock(lab, ['doctor', '--format', 'json'])).stdout);
  const summaries = checks.filter(({ state }) => state === 'ok').map(({ check, summary }) => `${check}: ${summary}`);
  expect(summaries).toEqual(
    expect.arrayContaining(['storage-classes: lab (WaitForFirstConsumer)', 'dns: 1 pod in kube-system']),
  );
});
