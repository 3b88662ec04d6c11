// A caller's `objects`. What they do is not known, but what becomes of one that leaves git is.
import { COMPARE_OPTIONS, NEVER_DELETED, SYNC_OPTIONS } from '../../core/sync-options.js';
import { TYPES } from '../../manifests/manifest.js';
import { isCustomKind } from '../network/workloads.js';
import { say } from '../phrase.js';
import { mayHoldData, outlivesGit } from '../verify/own-objects.js';
import type { Change } from './change.js';
import type { Context } from './context.js';
import { type Edit, isUnder } from './edits.js';
import { editsNotInterpreted, objectNotInterpreted, type Pair, titleOf } from './pairs.js';
import { protectionGained } from './protections.js';
import { deleteCommand } from './storage.js';

export function ownObjectChanges(pair: Pair, { ownKinds }: Context): Change[] {
  const { manifest } = pair;
  const { type, kind, name } = manifest;
  if (pair.edits.length > 0 && pair.edits.every(addsProtection)) return [protectionGained(titleOf(pair))];
  const isQueue = type === TYPES.localQueue;
  // That a LocalQueue comes or goes is said of the setting `queue`, to which verify holds it.
  const changes = isQueue ? editsNotInterpreted(pair, pair.edits) : [objectNotInterpreted(pair)];
  if (pair.after) return changes;

  const details = [say`${deleteCommand(manifest)}`];
  if (outlivesGit(manifest)) {
    const text = say`objects that may hold data leave git, and stay on the cluster until someone deletes them`;
    return [...changes, { area: 'storage', effect: 'destroy', text, details }];
  }
  if (mayHoldData(manifest) || (isCustomKind(manifest) && !isQueue)) {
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

function addsProtection(edit: Edit): boolean {
  const isOf = (key: string): boolean => isUnder(edit, 'metadata', 'annotations', key);
  if (isOf(COMPARE_OPTIONS)) return edit.before === undefined && edit.after === 'IgnoreExtraneous';
  return isOf(SYNC_OPTIONS) && typeof edit.before === 'string' && edit.after === `${NEVER_DELETED},${edit.before}`;
}
