// Which identity, and so which namespace, each caller's name stands for.
import { groupBy } from '../../core/collections.js';
import { annotationOf } from '../../manifests/manifest.js';
import type { CallerOutput, OutputNames } from '../../manifests/output.js';
import { type Phrase, say } from '../phrase.js';
import type { Finding } from '../verify/findings.js';
import { type CallerPair, isAdded, isDeclared, isRemoved } from './caller-pair.js';
import type { Change } from './change.js';
import { describeSettings, grantsTo } from './new-caller.js';
import { runsOf } from './runs.js';

/** `findings` are those of `verify` for the callers as they are after the change. */
export function identityChanges(
  all: readonly CallerPair[],
  findings: readonly Finding[],
  naming: OutputNames,
): Change[] {
  const identity = ({ namespaceObject }: CallerOutput): Phrase =>
    say`${annotationOf(namespaceObject, naming.keys.subject) ?? ''} of ${annotationOf(namespaceObject, naming.keys.issuer) ?? ''}`;
  const byOldName = new Map(all.filter(({ before }) => isDeclared(before)).map((pair) => [pair.before.name, pair]));
  const findingsOf = groupBy(findings, ({ caller }) => caller ?? '');
  const removed = new Set(all.filter(isRemoved));

  const changes = all.flatMap((pair): Change[] => {
    const { after } = pair;
    const former = byOldName.get(after.name);
    if (!isDeclared(after) || former === pair || (!former && !isAdded(pair))) return [];
    const callers = [after.name];
    const settings = isAdded(pair) ? say`, ${describeSettings(after, naming)}` : [];
    const details = isAdded(pair) ? grantsTo(after, findingsOf.get(after.name) ?? [], naming) : [];
    const widening = (text: Phrase): Change => ({ area: 'caller', effect: 'widen', callers, text, details });
    if (!former) return [widening(say`the caller is added: ${identity(after)}${settings}`)];

    const { before } = former;
    const own = [
      widening(say`${identity(after)} now acts as ${after.name}, in place of ${identity(before)}${settings}`),
    ];
    if (isAdded(pair) && removed.delete(former)) {
      const text = say`the identity changes, and with it the namespace; the claims stay behind in the old one`;
      const move = say`${identity(before)} in ${before.namespace} becomes ${identity(after)} in ${after.namespace}`;
      own.push({ area: 'caller', effect: 'destroy', callers, text, details: [move] });
    }
    return [...own, ...movedRuns(before, pair)];
  });
  const text = say`the caller is removed; its namespace, policies and claims stay until it is purged`;
  return [
    ...changes,
    ...[...removed].map(({ before }): Change => ({ area: 'caller', effect: 'destroy', callers: [before.name], text })),
  ];
}

/** Runs belong to a name, and follow it into another namespace. */
function movedRuns(former: CallerOutput, { before, after }: CallerPair): Change[] {
  const [elsewhere, here] = [runsOf(former), runsOf(before)];
  const details = [...runsOf(after).keys()]
    .filter((run) => elsewhere.has(run) && !here.has(run))
    .map((run) => say`${`${after.name}/${run}`}`);
  const text = say`runs start again in the new namespace`;
  return details.length > 0 ? [{ area: 'run', effect: 'rerun', callers: [after.name], text, details }] : [];
}
