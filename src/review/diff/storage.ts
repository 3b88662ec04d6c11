// What may hold data: kept claims, and a caller's `objects`.
import { parseDuration } from '../../core/duration.js';
import { textAt } from '../../core/fields.js';
import { FOLDERS } from '../../core/folders.js';
import type { LabelKeys } from '../../core/labels.js';
import { COMPARE_OPTIONS, NEVER_DELETED, SYNC_OPTIONS } from '../../core/sync-options.js';
import { annotationOf, isCustomKind, labelOf, type Manifest, TYPES } from '../../manifests/manifest.js';
import { type Phrase, say, words } from '../phrase.js';
import { mayHoldData, outlivesGit } from '../verify/own-objects.js';
import type { Change } from './change.js';
import type { Context } from './context.js';
import { describeEdit, type Edit, isUnder } from './edits.js';
import { editsNotInterpreted, objectNotInterpreted, type Pair, titleOf } from './pairs.js';

const KEPT_CLAIMS = words(FOLDERS.shared.holds.keptClaim.word);
const CLAIM_KEYS = new Map([
  ['storage', say`${'size'}`],
  ['storageClassName', say`${'storageClass'}`],
]);

/** `namespace` is the caller's after the change: none where it leaves. */
export function claimChanges(pair: Pair, caller: string, namespace: Manifest | undefined, keys: LabelKeys): Change[] {
  const { before, after, manifest } = pair;
  const size = textAt(manifest.body, 'spec', 'resources', 'requests', 'storage') ?? 'no size';
  const details = [say`${`${caller}/${manifest.name}`} (${size})`];
  if (!before) return [{ area: 'storage', effect: 'neutral', text: say`${KEPT_CLAIMS} are added`, details }];
  const service = labelOf(manifest, keys.service);
  if (!after && service !== undefined) {
    const text = say`claims of services leave git, and stay with their data until someone deletes them; a new name or path starts empty`;
    return [
      {
        area: 'storage',
        effect: 'destroy',
        text,
        details: [say`${`${caller}/${service}`} (${size}): ${deleteCommand(manifest, keys)}`],
      },
    ];
  }
  if (!after) {
    // The pruner deletes no claim of a caller that has left.
    const ofCaller = namespace ? annotationOf(namespace, keys.keepFor) : 'forever';
    const keepFor = ofCaller === 'forever' ? ofCaller : (annotationOf(before, keys.keepFor) ?? ofCaller ?? 'forever');
    const text =
      keepFor === 'forever'
        ? say`${KEPT_CLAIMS} leave git, and stay on the cluster until someone deletes them`
        : say`${KEPT_CLAIMS} leave git, and expire with their data ${keepFor} later`;
    return [{ area: 'storage', effect: 'destroy', text, details }];
  }
  return pair.edits.flatMap((edit): Change[] => {
    if (isUnder(edit, 'spec')) return [ignoredClaimEdit(edit, [say`${`${caller}/${manifest.name}`}`])];
    if (!isUnder(edit, 'metadata', 'annotations', keys.keepFor)) return editsNotInterpreted(pair, [edit]);
    if (service !== undefined && edit.after === 'forever') {
      return [{ area: 'storage', effect: 'neutral', text: say`claims of services no longer expire`, details }];
    }
    const keepTime = service === undefined ? keepTimeChange(edit) : undefined;
    return keepTime?.map((change) => ({ ...change, details })) ?? editsNotInterpreted(pair, [edit]);
  });
}

function deleteCommand({ type, namespace = '', name }: Manifest, keys: LabelKeys): Phrase {
  const kubectl = (verb: string): string => `kubectl ${verb} --namespace ${namespace} ${type.toLowerCase()}/${name}`;
  return type === TYPES.claim
    ? say`${`${kubectl('annotate')} ${keys.allowDeletion}=true`} && ${kubectl('delete')}`
    : say`${kubectl('delete')}`;
}

export function ignoredClaimEdit(edit: Edit, details: NonNullable<Change['details']>): Change {
  return {
    area: 'storage',
    effect: 'ignored',
    text: say`${describeEdit(edit, CLAIM_KEYS.get(edit.path.at(-1) ?? ''))}, but a claim that exists stays as it is`,
    details,
  };
}

export function keepTimeChange(edit: Edit): Change[] | undefined {
  const [was, is] = [edit.before, edit.after].map((value) =>
    value === 'forever' ? Infinity : typeof value === 'string' ? parseDuration(value) : undefined,
  );
  if (was === undefined || is === undefined) return undefined;
  if (was === is) return [];
  // A claim that has left git keeps the time recorded on it. Only `forever` on the Namespace overrides that.
  const ofThoseGone =
    was === Infinity
      ? say`, and claims that have left git now expire after the time recorded on them`
      : say`, except those that have left git already`;
  const text = say`unused claims of tasks expire ${is < was ? say`sooner` : say`later`}${is === Infinity ? say`` : ofThoseGone}: ${describeEdit(edit, say`${'keepVolumes'}`)}`;
  return [{ area: 'storage', effect: is < was ? 'destroy' : 'neutral', text }];
}

/** What such an object does is not known, but what becomes of one that leaves git is. */
export function ownObjectChanges(pair: Pair, { ownKindsOf, installation: { keys } }: Context): Change[] {
  const { manifest } = pair;
  const { type, kind, name } = manifest;
  if (pair.edits.length > 0 && pair.edits.every(addsProtection)) {
    const text = say`protection against deletion is added`;
    return [{ area: 'platform', effect: 'neutral', text, details: [titleOf(pair)] }];
  }
  const isQueue = type === TYPES.localQueue;
  // An added or removed LocalQueue is reported as a change of the setting `queue`, which verify checks it against.
  const changes = isQueue ? editsNotInterpreted(pair, pair.edits) : [objectNotInterpreted(pair)];
  if (pair.after) return changes;

  const details = [deleteCommand(manifest, keys)];
  if (outlivesGit(manifest)) {
    const text = say`objects that may hold data leave git, and stay on the cluster until someone deletes them`;
    return [...changes, { area: 'storage', effect: 'destroy', text, details }];
  }
  if (mayHoldData(manifest) || (isCustomKind(manifest) && !isQueue)) {
    const text = say`objects leave git, and Argo CD deletes them with all that they own`;
    changes.push({ area: 'storage', effect: 'destroy', text, details: [say`${`${kind} ${name}`}`] });
  }
  // Argo CD prunes nothing that the project does not admit, unless the whole project goes.
  const ownKinds = ownKindsOf(pair.location.namespace);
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
