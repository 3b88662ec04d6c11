// What a reviewer needs to know of a new caller. Its defaults and profiles were reviewed when they were written.
import { at, listAt, textOf, textsAt } from '../../core/fields.js';
import { POD_SECURITY } from '../../core/labels.js';
import { annotationOf, labelOf, ofType, TYPES } from '../../manifests/manifest.js';
import type { CallerOutput, OutputNames } from '../../manifests/output.js';
import { runSettingsOf } from '../../manifests/recorded.js';
import { listed, type Phrase, say, words } from '../phrase.js';
import { accountSubject, bindingsOf, formatSubject } from '../rbac/bindings.js';
import { type Finding, isBreach } from '../verify/findings.js';
import { ownAnnotations } from './access.js';

/** Its profiles, and the settings in which it differs from them. */
export function describeSettings(caller: CallerOutput, naming: OutputNames): Phrase {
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
export function grantsTo({ manifests }: CallerOutput, findings: readonly Finding[], { names }: OutputNames): Phrase[] {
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
