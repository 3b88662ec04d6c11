// Annotations that keep Argo CD from deleting an object, which output of an earlier release may lack.
import { COMPARE_OPTIONS, SYNC_OPTIONS, syncAnnotations } from '../../core/sync-options.js';
import type { LabelKeys } from '../../core/labels.js';
import { type Phrase, say, words } from '../phrase.js';
import type { Change } from './change.js';
import { contentOf } from './contents.js';
import { type Edit, isUnder } from './edits.js';
import type { Pair } from './pairs.js';

export function protectionGained(what: Phrase): Change {
  return { area: 'platform', effect: 'neutral', text: say`protection against deletion is added`, details: [what] };
}

/** Reports where an object gains the protection that the catalog gives it, and leaves the other edits in `rest`. */
export function gainedProtections(pairs: readonly Pair[], keys: LabelKeys): { changes: Change[]; rest: Pair[] } {
  const changes: Change[] = [];
  const rest = pairs.flatMap((pair) => {
    const content = contentOf(pair.manifest, keys);
    if (!content?.outlives) return [pair];
    const wanted = syncAnnotations(content);
    const isGain = (edit: Edit): boolean =>
      edit.before === undefined &&
      [SYNC_OPTIONS, COMPARE_OPTIONS].some(
        (key) => isUnder(edit, 'metadata', 'annotations', key) && edit.after === wanted[key],
      );
    const edits = pair.edits.filter((edit) => !isGain(edit));
    if (edits.length === pair.edits.length) return [pair];
    changes.push(protectionGained(words(content.word)));
    return edits.length > 0 ? [{ ...pair, edits }] : [];
  });
  return { changes, rest };
}
