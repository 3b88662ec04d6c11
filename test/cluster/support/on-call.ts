// Does what someone on call would: types the step that a blocker gives.
import { start, withPaddockOnPath } from '../../support/command.js';
import { PROJECT } from '../../support/workspace.js';
import { controller } from './argocd.js';

/** The lab's controllers are plain processes, so it restarts one itself where the step is a rollout. */
export async function follow(lab, { next }) {
  if (!/rollout restart .*applicationset-controller$/.test(next))
    return start(lab.root, ['sh', '-c', next], withPaddockOnPath(lab)).ended;
  // This fails for one that has stopped already.
  await start(PROJECT, ['test/lab/lab', 'stop', 'applicationset-controller']).ended;
  await controller('start', 'applicationset-controller');
  return { status: 0 };
}
