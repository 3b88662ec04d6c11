// The PrometheusRule of `alerts`. Rules other than Paddock's can record any metric, so they are not interpreted.
import { ruleGroups } from '../../core/alerts.js';
import { canonical, listAt, textAt } from '../../core/fields.js';
import type { Manifest } from '../../manifests/manifest.js';
import { type Phrase, say } from '../phrase.js';
import type { Change } from './change.js';
import type { Context } from './context.js';
import { describeEdit, editsOutside, isUnder } from './edits.js';
import { editsNotInterpreted, objectNotInterpreted, type Pair } from './pairs.js';

export function alertChanges(pair: Pair, { installation }: Context): Change[] {
  const change = (text: Phrase): Change[] => [{ area: 'platform', effect: 'neutral', text }];
  if (!pair.after) return change(say`${'alerts'} is removed, so Prometheus no longer alerts on Paddock`);
  const runbook = runbookOf(pair.after);
  const written = canonical(listAt(pair.after.body, 'spec', 'groups'));
  if (![true, false].some((enforced) => canonical(ruleGroups({ ...installation, enforced, runbook })) === written))
    return [objectNotInterpreted(pair)];
  if (!pair.before) return change(say`${'alerts'} is set, so Prometheus gets alerts and recording rules`);

  const earlier = runbookOf(pair.before);
  const ofRules =
    earlier === runbook
      ? say`the alerts get the rules that this release has for these settings`
      : describeEdit({ path: ['alerts', 'runbook'], before: earlier, after: runbook });
  return [
    ...(pair.edits.some((edit) => isUnder(edit, 'spec', 'groups')) ? change(ofRules) : []),
    // Its labels decide which Prometheus loads it, if any.
    ...editsNotInterpreted(pair, editsOutside(pair.edits, ['spec', 'groups'])),
  ];
}

function runbookOf({ body }: Manifest): string {
  const [group] = listAt(body, 'spec', 'groups');
  return textAt(listAt(group, 'rules').at(-1), 'annotations', 'runbook_url')?.split('#')[0] ?? '';
}
