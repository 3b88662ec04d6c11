// Runs that are added, and whether they start.
import { parseTime } from '../../core/time.js';
import { annotationOf, type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import type { CallerOutput } from '../../manifests/output.js';
import { say } from '../phrase.js';
import type { Change } from './change.js';
import type { Context } from './context.js';
import { describeTasks } from './reach.js';

export function newRunChange(id: string, objects: readonly Manifest[], caller: CallerOutput, context: Context): Change {
  const jobs = ofType(objects, TYPES.job);
  const details = [say`${`${caller.name}/${id}`} (${describeTasks(jobs, caller, context)})`];
  const isTooLate = (job: Manifest): boolean =>
    (parseTime(annotationOf(job, context.installation.keys.startBy) ?? '') ?? Infinity) < context.now;
  if (jobs.length > 0 && jobs.every(isTooLate)) {
    const text = say`runs are added that will not start, since their ${'startBy'} has passed`;
    return { area: 'run', effect: 'ignored', text, details };
  }
  if (context.wasInGit?.(caller.namespace, id)) {
    const text = say`runs return that were in git before, and start again unless their Jobs are still on the cluster`;
    return { area: 'run', effect: 'rerun', text, details };
  }
  return { area: 'run', effect: 'neutral', text: say`runs are added`, details };
}
