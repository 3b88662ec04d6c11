// Callers that are added or removed, or whose name now stands for another identity and namespace.
import { annotationOf } from '../../manifests/manifest.js';
import { type CallerOutput, type OutputNames, runsOf } from '../../manifests/output.js';
import { type Phrase, say } from '../phrase.js';
import type { Finding } from '../verify/findings.js';
import type { Change, Row } from './change.js';
import { type CallerPair, isDeclared, isNewCaller } from './context.js';
import { describeProfiles, rowsOf } from './new-caller.js';

/** All that is kept of a caller. */
interface Holder {
  readonly name: string;
  readonly namespace: string;
  readonly identity: Phrase;
  readonly runs: ReadonlySet<string>;
}

/** A namespace that comes, goes, or gets another name. */
export interface Handover {
  readonly before?: Holder;
  readonly after?: Holder;
  /** For one that comes. */
  readonly arrival?: { readonly settings: Phrase; readonly rows: readonly Row[] };
}

/** One or none. `findings` are those of `verify` for the caller as it is after the change. */
export function handoversOf(pair: CallerPair, findings: readonly Finding[], naming: OutputNames): Handover[] {
  const { before, after } = pair;
  if (isDeclared(before) === isDeclared(after) && before.name === after.name) return [];
  const hasSubject = annotationOf(after.namespaceObject, naming.keys.subject) !== undefined;
  const home = after.guardWaits?.length && hasSubject ? say` in the namespace ${after.namespace}` : [];
  return [
    {
      before: holderOf(before, naming),
      after: holderOf(after, naming),
      arrival: isNewCaller(pair)
        ? { settings: say`${home}, ${describeProfiles(after, naming)}`, rows: rowsOf(after, findings, naming) }
        : undefined,
    },
  ];
}

function holderOf(caller: CallerOutput, { keys }: OutputNames): Holder | undefined {
  if (!isDeclared(caller)) return undefined;
  const { name, namespace, namespaceObject } = caller;
  const [subject, issuer] = [keys.subject, keys.issuer].map((key) => annotationOf(namespaceObject, key));
  const identity =
    subject === undefined ? say`the namespace ${namespace}` : say`${subject} of ${issuer ?? 'any issuer'}`;
  return { name, namespace, identity, runs: new Set(runsOf(caller).keys()) };
}

export function identityChanges(all: readonly Handover[]): Change[] {
  const byOldName = new Map(all.flatMap(({ before }) => (before ? [[before.name, before]] : [])));
  const removed = new Set(all.flatMap(({ before, after }) => (before && !after ? before : [])));

  const changes = all.flatMap(({ before, after, arrival }): Change[] => {
    const former = after && byOldName.get(after.name);
    if (!after || (!former && !arrival)) return [];
    const callers = [after.name];
    const widening = (text: Phrase): Change => ({
      area: 'caller',
      effect: 'widen',
      callers,
      text: say`${text}${arrival?.settings ?? []}`,
      rows: arrival?.rows,
    });
    if (!former) return [widening(say`the caller is added: ${after.identity}`)];

    const own = [widening(say`${after.identity} now acts as ${after.name}, in place of ${former.identity}`)];
    if (arrival && removed.delete(former)) {
      const text = say`the identity changes, and with it the namespace; the claims stay behind in the old one`;
      const move = say`${former.identity} in ${former.namespace} becomes ${after.identity} in ${after.namespace}`;
      own.push({ area: 'caller', effect: 'destroy', callers, text, details: [move] });
    }
    // Runs belong to a name, and follow it into another namespace.
    const details = [...after.runs]
      .filter((run) => former.runs.has(run) && !before?.runs.has(run))
      .map((run) => say`${`${after.name}/${run}`}`);
    if (details.length > 0)
      own.push({ area: 'run', effect: 'rerun', callers, text: say`runs start again in the new namespace`, details });
    return own;
  });
  const text = say`the caller is removed; its namespace, policies and claims stay until it is purged`;
  return [
    ...changes,
    ...[...removed].map(({ name }): Change => ({ area: 'caller', effect: 'destroy', callers: [name], text })),
  ];
}
