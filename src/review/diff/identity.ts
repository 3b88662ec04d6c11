// Callers that are added or removed, or whose name now stands for another identity and namespace.
import { groupBy } from '../../core/collections.js';
import { at, listAt, textOf, textsAt } from '../../core/fields.js';
import { POD_SECURITY } from '../../core/labels.js';
import { annotationOf, labelOf, ofType, TYPES } from '../../manifests/manifest.js';
import { type CallerOutput, type OutputNames, runSettingsOf, runsOf } from '../../manifests/output.js';
import { listed, type Phrase, say, words } from '../phrase.js';
import { accountSubject, bindingsOf, formatSubject } from '../rbac.js';
import { type Finding, isBreach } from '../verify/findings.js';
import { ownAnnotations } from './access.js';
import type { Change } from './change.js';
import { type CallerPair, isDeclared, isNewCaller, isRemovedCaller } from './context.js';

/** `findings` are those of `verify` for the callers as they are after the change. */
export function identityChanges(
  all: readonly CallerPair[],
  findings: readonly Finding[],
  naming: OutputNames,
): Change[] {
  const identity = ({ namespace, namespaceObject }: CallerOutput): Phrase => {
    const [subject, issuer] = [naming.keys.subject, naming.keys.issuer].map((key) =>
      annotationOf(namespaceObject, key),
    );
    return subject === undefined ? say`the namespace ${namespace}` : say`${subject} of ${issuer ?? 'any issuer'}`;
  };
  const byOldName = new Map(all.filter(({ before }) => isDeclared(before)).map((pair) => [pair.before.name, pair]));
  const findingsOf = groupBy(findings, ({ caller }) => caller ?? '');
  const removed = new Set(all.filter(isRemovedCaller));

  const changes = all.flatMap((pair): Change[] => {
    const { after } = pair;
    const former = byOldName.get(after.name);
    if (!isDeclared(after) || former === pair || (!former && !isNewCaller(pair))) return [];
    const callers = [after.name];
    const hasSubject = annotationOf(after.namespaceObject, naming.keys.subject) !== undefined;
    const home = after.guardWaits?.length && hasSubject ? say` in the namespace ${after.namespace}` : [];
    const settings = isNewCaller(pair) ? say`${home}, ${describeSettings(after, naming)}` : [];
    const details = isNewCaller(pair) ? grantsTo(after, findingsOf.get(after.name) ?? [], naming) : [];
    const widening = (text: Phrase): Change => ({ area: 'caller', effect: 'widen', callers, text, details });
    if (!former) return [widening(say`the caller is added: ${identity(after)}${settings}`)];

    const { before } = former;
    const own = [
      widening(say`${identity(after)} now acts as ${after.name}, in place of ${identity(before)}${settings}`),
    ];
    if (isNewCaller(pair) && removed.delete(former)) {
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

/** Its profiles, and the settings in which it differs from them. */
function describeSettings(caller: CallerOutput, naming: OutputNames): Phrase {
  const settings = runSettingsOf(caller.namespaceObject, naming.keys);
  if (!settings) return say`with no record of its profiles`;
  const profiles = textsAt(settings, 'profiles');
  const start =
    profiles.length > 0
      ? say`with the ${words(profiles.length > 1 ? 'profiles' : 'profile')} ${listed(profiles)}`
      : say`with the defaults`;
  const values = { ...settings, ...settingsInObjects(caller, naming) };
  const overrides = textsAt(settings, 'overrides').map((key) => {
    const value = at(values, key);
    return value === undefined ? say`${key}` : say`${`${key}: ${textOf(value).replaceAll('"', '')}`}`;
  });
  return overrides.length > 0 ? say`${start}, and its own ${listed(overrides)}` : start;
}

function settingsInObjects(
  { namespaceObject, manifests }: CallerOutput,
  { keys, names }: OutputNames,
): Record<string, unknown> {
  const specOf = (type: string, name: string): unknown =>
    at(ofType(manifests, type).findLast((each) => each.name === name)?.body, 'spec');
  return {
    podSecurity: labelOf(namespaceObject, POD_SECURITY),
    maxTaskDuration: annotationOf(namespaceObject, keys.maxTaskDuration),
    maxPending: annotationOf(namespaceObject, keys.maxPending),
    keepVolumes: annotationOf(namespaceObject, keys.keepFor),
    quota: at(specOf(TYPES.quota, names.quota), 'hard'),
    maxRunningTasks: at(specOf(TYPES.quota, names.runningQuota), 'hard', 'pods'),
    defaultResources: listAt(specOf(TYPES.limitRange, names.limitRange), 'limits')[0],
  };
}

/** Its roles, identities in a cloud and exceptions to the guarantees. Read from the objects, so that a hand edit shows. */
function grantsTo({ manifests }: CallerOutput, findings: readonly Finding[], { names }: OutputNames): Phrase[] {
  const pruner = formatSubject(accountSubject(names.systemNamespace, names.pruner));
  const roles = bindingsOf(manifests).flatMap(({ subjects, role }) =>
    subjects
      .map(formatSubject)
      .filter((subject) => subject !== pruner || role !== names.pruner)
      .map((subject) => say`${subject} has the role ${role}`),
  );
  const accounts = ofType(manifests, TYPES.account).flatMap((account) =>
    ownAnnotations(account).map((annotation) => say`${`ServiceAccount ${account.name}`} has ${annotation}`),
  );
  const exceptions = findings.flatMap((finding) =>
    isBreach(finding) ? [] : [say`by ${finding.setting}, ${finding.summary}`],
  );
  return [...roles, ...accounts, ...exceptions];
}
