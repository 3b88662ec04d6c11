import { at } from '../../core/fields.js';
import { type Phrase, say } from '../phrase.js';
import type { Change, Effect } from './change.js';
import { describeEdit, type Edit, editsBetween, millisIn } from './edits.js';
import { editsNotInterpreted, type Pair, titleOf } from './pairs.js';

/** Whether a limit widens or narrows; a missing limit is the widest. Undefined if a value cannot be read. */
export function directionOf(
  { before, after }: Edit,
  amountOf: (value: unknown) => bigint | number | undefined,
): Effect | undefined {
  const [was, is] = [before, after].map((value) => (value === undefined ? Infinity : amountOf(value)));
  if (was === undefined || is === undefined) return undefined;
  return is > was ? 'widen' : 'narrow';
}

export function quotaChanges(pair: Pair): Change[] {
  const { before, after } = pair;
  const hard = ['spec', 'hard'];
  const edits = before && after ? pair.edits : editsBetween(at(before?.body, ...hard), at(after?.body, ...hard), hard);
  return edits.flatMap((edit) => {
    const [spec, map, resource = ''] = edit.path;
    const isLimit = spec === 'spec' && map === 'hard' && edit.path.length === 3;
    return limitChange(pair, edit, say`${resource}`, isLimit ? directionOf(edit, millisIn) : undefined);
  });
}

const LIMIT_NAMES = new Map([
  ['default', say`the default limit of`],
  ['defaultRequest', say`the default request of`],
]);

export function limitRangeChanges(pair: Pair): Change[] {
  const { before, after } = pair;
  const bare = { spec: { limits: [{ type: 'Container' }] } };
  const specOf = (body: unknown): unknown => (body ? { spec: at(body, 'spec') } : bare);
  const edits = before && after ? pair.edits : editsBetween(specOf(before?.body), specOf(after?.body));
  return edits.flatMap((edit) => {
    const [spec, , , map = '', resource = ''] = edit.path;
    const name = spec === 'spec' && edit.path.length === 5 ? LIMIT_NAMES.get(map) : undefined;
    const direction = name && directionOf(edit, millisIn);
    // A request reserves room, and allows nothing.
    const effect = direction && map === 'defaultRequest' ? 'neutral' : direction;
    return limitChange(pair, edit, say`${name ?? []} ${resource}`, effect);
  });
}

function limitChange(pair: Pair, edit: Edit, what: Phrase, effect: Effect | undefined): Change[] {
  if (!effect) return editsNotInterpreted(pair, [edit]);
  return [{ area: 'quota', effect, text: say`in ${titleOf(pair)}, ${describeEdit(edit, what)}` }];
}
