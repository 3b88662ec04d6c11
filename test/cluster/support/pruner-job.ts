import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';
import { eventually, kubectl, poll } from './kubectl.js';

/** Runs the CronJob of an installation once, ahead of its schedule. */
export async function passOfCronJob(installation) {
  const namespace = `${installation}-system`;
  const name = `pass-${randomBytes(4).toString('hex')}`;
  kubectl(['create', 'job', name, '-n', namespace, `--from=cronjob/${installation}-pruner`]);
  const exitCode = await eventually(async () => {
    const [pod] = await poll(namespace, 'pods', `job-name=${name}`);
    const ended = pod?.status.containerStatuses?.[0].state.terminated;
    expect(ended, `the end of ${name}`).toBeDefined();
    return ended.exitCode;
  });
  return { exitCode, log: kubectl(['logs', '-n', namespace, `job/${name}`]) };
}
