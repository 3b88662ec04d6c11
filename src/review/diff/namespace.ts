import { parseDuration } from '../../core/duration.js';
import { POD_SECURITY } from '../../core/labels.js';
import { say } from '../phrase.js';
import { strictnessOf } from '../verify/pod-security.js';
import type { Change } from './change.js';
import type { Context } from './context.js';
import { describeEdit, type Edit, isUnder } from './edits.js';
import { editsNotInterpreted, type Pair } from './pairs.js';
import { directionOf } from './quotas.js';
import { runSettingChanges } from './run-settings.js';
import { keepTimeChange } from './storage.js';

/** For a Namespace that is there on both sides. */
export function namespaceChanges(pair: Pair, context: Context): Change[] {
  return pair.edits.flatMap((edit) => interpret(pair, edit, context) ?? editsNotInterpreted(pair, [edit]));
}

function interpret(pair: Pair, edit: Edit, context: Context): Change[] | undefined {
  const { keys } = context.installation;
  if (isUnder(edit, 'metadata', 'labels', POD_SECURITY)) {
    const [was, is] = [edit.before, edit.after].map(strictnessOf);
    if (was === undefined || is === undefined) return undefined;
    return [
      { area: 'security', effect: is > was ? 'narrow' : 'widen', text: describeEdit(edit, say`${'podSecurity'}`) },
    ];
  }
  // verify holds these to the installation's name and to the ceilings, which are reported by their own names.
  if (isUnder(edit, 'metadata', 'labels', keys.installation)) return [];
  if (!isUnder(edit, 'metadata', 'annotations')) return undefined;
  if (String(edit.path[2]).startsWith(keys.admit)) return [];
  switch (edit.path[2]) {
    case keys.runSettings:
      // A base without this annotation is reported once, for all namespaces.
      return edit.before === undefined ? [] : runSettingChanges(pair, context);
    case keys.release:
      return [{ area: 'platform', effect: 'neutral', text: describeEdit(edit, say`the release of Paddock`) }];
    case keys.callerName:
      return [{ area: 'caller', effect: 'neutral', text: describeEdit(edit, say`the name`) }];
    case keys.issuer:
    case keys.subject: {
      const part = edit.path[2] === keys.issuer ? say`its issuer` : say`its subject`;
      const text = say`another identity takes over the namespace and its data: ${describeEdit(edit, part)}`;
      return [{ area: 'caller', effect: 'widen', text }];
    }
    case keys.server:
      return edit.after === 'true'
        ? [{ area: 'caller', effect: 'widen', text: say`a server now drives the runs, from outside git` }]
        : [{ area: 'caller', effect: 'narrow', text: say`no server drives the runs any more` }];
    case keys.maxTaskDuration:
      return durationChange(edit, 'maxTaskDuration');
    case keys.maxPending:
      return durationChange(edit, 'maxPending');
    case keys.keepFor:
      return keepTimeChange(edit);
    default:
      return undefined;
  }
}

function durationChange(edit: Edit, setting: string): Change[] | undefined {
  const secondsIn = (value: unknown): number | undefined =>
    typeof value === 'string' ? parseDuration(value) : undefined;
  const effect = directionOf(edit, secondsIn);
  if (effect && secondsIn(edit.before) === secondsIn(edit.after)) return [];
  return effect && [{ area: 'quota', effect, text: describeEdit(edit, say`${setting}`) }];
}
