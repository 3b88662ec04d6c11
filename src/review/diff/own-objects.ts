// A caller's `objects`. What they do is not known, but what becomes of one that leaves git is.
import { syncOptionsOf, TYPES } from '../manifests/manifest.js';
import { isCustomKind } from '../network/workloads.js';
import { say } from '../phrase.js';
import type { Change } from './change.js';
import type { Context } from './context.js';
import { editsNotInterpreted, objectNotInterpreted, type Pair } from './pairs.js';

export function ownObjectChanges(pair: Pair, { ownKinds }: Context): Change[] {
  const { manifest } = pair;
  const { type, kind, name, namespace = '' } = manifest;
  const isQueue = type === TYPES.localQueue;
  // That a LocalQueue comes or goes is said of the setting `queue`, to which verify holds it.
  const changes = isQueue ? editsNotInterpreted(pair, pair.edits) : [objectNotInterpreted(pair)];
  if (pair.after) return changes;

  const details = [say`${`kubectl delete --namespace ${namespace} ${type.toLowerCase()}/${name}`}`];
  if (syncOptionsOf(manifest).includes('Prune=false')) {
    const text = say`protected objects leave git, and stay on the cluster until someone deletes them`;
    return [...changes, { area: 'storage', effect: 'destroy', text, details }];
  }
  if (type === TYPES.claim || (isCustomKind(manifest) && !isQueue)) {
    const text = say`objects leave git, and Argo CD deletes them with all that they own`;
    changes.push({ area: 'storage', effect: 'destroy', text, details: [say`${`${kind} ${name}`}`] });
  }
  // Argo CD prunes nothing that the project does not admit, unless the whole project goes.
  if (ownKinds.length > 0 && !ownKinds.includes(type)) {
    const text = say`the project admits no ${type} any more, so Argo CD may leave the last ones on the cluster`;
    changes.push({ area: 'caller', effect: 'ignored', text, details });
  }
  return changes;
}
