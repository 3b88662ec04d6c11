// Does what someone on call would: reads status, and types the step that it gives.
import { expect } from 'vitest';
import { start, withPaddockOnPath } from '../../support/command.js';
import { controller } from './argocd.js';
import { eventually } from './kubectl.js';
import { statusOf } from './operate.js';

/** The lab's controllers are plain processes, so it restarts one itself where the step is a rollout. */
export async function follow(lab, { next }) {
  if (!/rollout restart .*applicationset-controller$/.test(next))
    return start(lab.root, ['sh', '-c', next], withPaddockOnPath(lab)).ended;
  await controller('stop', 'applicationset-controller');
  await controller('start', 'applicationset-controller');
  return { status: 0 };
}

/** Waits for a blocker with this code and such a message. */
export function named(lab, code, words, seconds = undefined) {
  return eventually(async () => {
    const { blockers } = await statusOf(lab);
    const found = blockers.find((each) => each.code === code && words.test(each.message));
    return found ?? expect.fail(`no ${code} with ${words} in ${JSON.stringify(blockers)}`);
  }, seconds);
}
