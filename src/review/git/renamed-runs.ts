// Runs that come back under another id. Their Jobs are compared, since a run file can say the same in many ways.
import { SYNC_WAVE } from '../../argocd/sync.js';
import { canonical, fieldsAt } from '../../core/fields.js';
import type { LabelKeys } from '../../core/labels.js';
import { workspaceClaimName } from '../../core/names.js';
import { compareText } from '../../core/text.js';
import { annotationOf, labelOf, type Manifest, ofType, TYPES } from '../manifests/manifest.js';
import { podOf } from '../network/workloads.js';

type Runs = readonly (readonly [id: string, objects: readonly Manifest[]])[];

/** The ids of the added runs that do just what a removed one did. */
export function renamedRuns(removed: Runs, added: Runs, keys: LabelKeys): string[] {
  const gone = new Set(removed.map(([id, objects]) => workOf(id, objects, keys)));
  return added.filter(([id, objects]) => gone.has(workOf(id, objects, keys))).map(([id]) => id);
}

/** Leaves out all that is made from the id: names, labels, the affinities that select on them, and the workspace. */
function workOf(id: string, objects: readonly Manifest[], keys: LabelKeys): string {
  const tasks = ofType(objects, TYPES.job).map((job) => {
    const pod = podOf(job);
    return canonical([
      labelOf(job, keys.task),
      [SYNC_WAVE, keys.startBy].map((key) => annotationOf(job, key)),
      pod?.labels.get(keys.network),
      { ...fieldsAt(pod?.spec), affinity: undefined },
    ]);
  });
  return tasks.sort(compareText).join().replaceAll(workspaceClaimName(id), '');
}
