// The kubelet's answers are given here, since a real one gives the first only while its container runtime is down.
import { expect, test } from 'vitest';
import { archiveRun } from '../../src/operations/archive.js';
import { workspace } from '../support/workspace.js';

const TIME = '2027-01-01T00:00:00Z';
const UNABLE = 'unable to retrieve container logs for containerd://4f2a';

function archive(answer, reason = undefined) {
  const space = workspace({ 'run.yaml': '' });
  const state = { terminated: { startedAt: TIME, finishedAt: TIME, exitCode: 0 } };
  const pod = {
    metadata: { namespace: 'ns', name: 'pod', uid: '1' },
    spec: { containers: [{ name: 'step-1' }] },
    status: { reason, containerStatuses: [{ name: 'step-1', state }] },
  };
  const job = {
    metadata: { name: 'job', creationTimestamp: TIME },
    spec: { template: { metadata: {}, spec: pod.spec } },
  };
  const status = { state: 'succeeded', tasks: [{ name: 'go', state: 'succeeded', objects: { job, pods: [pod] } }] };
  const cluster = { now: () => 0, until: () => cluster, stream: () => [answer] };
  const run = { caller: { name: 'ana' }, id: 'one', file: space.path('run.yaml'), status };
  return { space, done: archiveRun(cluster, run, space.path('saved/one')) };
}

test.each([UNABLE, `${TIME} half\nfailed to read log file: input/output error`])(
  'a log that may yet be read stops the archive: %j',
  async (answer) => {
    const { space, done } = archive(answer);
    await expect(done).rejects.toThrow('kubectl -n ns delete pod pod');
    expect(space.files('saved')).toEqual({});
  },
);

test.each([
  ['failed to try resolving symlinks in path "0.log": lstat 0.log: no such file or directory', undefined],
  [UNABLE, 'Evicted'],
])('one that is gone for good is saved as such: %s', async (answer, reason) => {
  const { space, done } = archive(answer, reason);
  await done;
  expect(space.read('saved/one/logs/go.log')).toBe(`[paddock] the kubelet gives no log of step-1: ${answer}\n`);
});
