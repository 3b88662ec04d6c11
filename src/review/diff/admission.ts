// The admission policies follow from settings, whose changes are reported by their own names.
import type { Output } from '../../manifests/output.js';
import { say } from '../phrase.js';
import { isAsGenerated } from '../verify/admission.js';
import { platformOf } from '../fence/recorded.js';
import type { Change, Effect } from './change.js';
import type { Context } from './context.js';
import { editsOutside } from './edits.js';
import { editsNotInterpreted, type Pair, titleOf } from './pairs.js';

export function admissionChanges(pair: Pair, before: Output, after: Output, { isUpgrade }: Context): Change[] {
  const change = (effect: Effect, text: Change['text']): Change[] => [{ area: 'security', effect, text }];
  const others = editsNotInterpreted(pair, editsOutside(pair.edits, ['spec']));
  if (!pair.after) {
    const isSetting = platformOf(after)?.admission === false && isAsGenerated(pair.before, before);
    return isSetting ? [] : change('widen', say`${titleOf(pair)} is removed, so the cluster refuses less`);
  }
  if (!isAsGenerated(pair.after, after))
    return change('widen', say`${titleOf(pair)} is not as Paddock writes it, so the cluster may refuse less`);
  if (!pair.before) {
    const text = say`admission policies make the cluster refuse pods, claims and Services beyond their ceilings, changes to the fence, and deletions of Jobs and claims`;
    return change('narrow', text);
  }
  if (isUpgrade) return [...change('neutral', say`the admission policies get the rules of this release`), ...others];
  if (isAsGenerated(pair.before, before)) return others;
  return [...change('narrow', say`${titleOf(pair)} is again as Paddock writes it`), ...others];
}
