// A caller's `objects`. What they do is not known, but what becomes of one that leaves git is.
import { TYPES } from '../manifests/manifest.js';
import { say } from '../phrase.js';
import type { Change } from './change.js';
import type { Context } from './context.js';
import { editsNotInterpreted, objectNotInterpreted, type Pair } from './pairs.js';

export function ownObjectChanges(pair: Pair, { ownKinds }: Context): Change[] {
  const { type, name, namespace = '' } = pair.manifest;
  const details = [say`${`kubectl delete --namespace ${namespace} ${type.toLowerCase()}/${name}`}`];
  // That it comes or goes is said of the setting `queue`, to which verify holds it.
  const changes = type === TYPES.localQueue ? editsNotInterpreted(pair, pair.edits) : [objectNotInterpreted(pair)];
  if (pair.after) return changes;
  if (type === TYPES.claim) {
    const text = say`claims of ${'objects'} leave git, and stay on the cluster until someone deletes them`;
    return [...changes, { area: 'storage', effect: 'destroy', text, details }];
  }
  // Argo CD prunes nothing that the project does not admit, unless the whole project goes.
  const mayStay = ownKinds.length > 0 && !ownKinds.includes(type);
  const text = say`the project admits no ${type} any more, so Argo CD may leave the last ones on the cluster`;
  return mayStay ? [...changes, { area: 'caller', effect: 'ignored', text, details }] : changes;
}
