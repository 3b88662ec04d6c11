// What a new caller may do, as the rows of a short table.
import { at, fieldsAt, listAt, textOf, textsAt } from '../../core/fields.js';
import { POD_SECURITY } from '../../core/labels.js';
import { annotationOf, labelOf, ofType, TYPES } from '../../manifests/manifest.js';
import { type CallerOutput, type OutputNames, runSettingsOf } from '../../manifests/output.js';
import { listed, type Phrase, say, words } from '../phrase.js';
import { accountSubject, bindingsOf, formatSubject } from '../rbac.js';
import { type Finding, isBreach } from '../verify/findings.js';
import { ownAnnotations } from './access.js';
import type { Row } from './change.js';
import { inOneLine } from './edits.js';

/** The settings of each row, and what it means if one is not set. Any other is shown if the caller sets it itself. */
const SETTINGS: Record<string, Record<string, string | undefined>> = {
  Network: { defaultNetwork: undefined, maxNetwork: undefined, allowedServiceTypes: undefined },
  Pods: { podSecurity: undefined, allowedImages: 'any image', allowedPools: undefined },
  Secrets: { allowedSecrets: 'any Secret of its namespace', allowedProviders: undefined, artifactStore: undefined },
  Limits: { quota: 'no quota', maxRunningTasks: undefined, maxTaskDuration: undefined, maxVolumeSize: undefined },
};

/** The rows show what these grant, as the objects have it, so that a hand edit shows too. */
const IN_ROWS = ['access', 'accounts', 'allowedEgress', 'allowedIngress', 'apps', 'services', 'objects'];

export function describeProfiles(caller: CallerOutput, { keys }: OutputNames): Phrase {
  const settings = runSettingsOf(caller.namespaceObject, keys);
  if (!settings) return say`with no record of its profiles`;
  const profiles = textsAt(settings, 'profiles');
  return profiles.length > 0
    ? say`with the ${words(profiles.length > 1 ? 'profiles' : 'profile')} ${listed(profiles)}`
    : say`with the defaults`;
}

/** `findings` are those of `verify` for this caller. */
export function rowsOf(caller: CallerOutput, findings: readonly Finding[], naming: OutputNames): Row[] {
  const recorded = runSettingsOf(caller.namespaceObject, naming.keys);
  const values = { ...recorded, ...settingsInObjects(caller, naming) };
  const setting = (key: string, unset?: Phrase): Phrase[] => {
    const value = at(values, key);
    return value === undefined ? (unset ? [unset] : []) : [say`${`${key}: ${inOneLine([key], value)}`}`];
  };
  const row = (label: string, ...more: Phrase[]): Row => ({
    label,
    items: [
      ...Object.entries(SETTINGS[label] ?? {}).flatMap(([key, unset]) =>
        setting(key, unset ? words(unset) : undefined),
      ),
      ...more,
    ],
  });
  const shown = [...IN_ROWS, ...Object.values(SETTINGS).flatMap((each) => Object.keys(each))];
  const others = textsAt(recorded, 'overrides').filter((key) => !shown.includes(key));
  const exceptions = findings.flatMap((finding) =>
    isBreach(finding) || finding.setting === 'apps' ? [] : [say`by ${finding.setting}, ${finding.summary}`],
  );
  return [
    row('Exceptions', ...exceptions),
    row('Access', ...grantsTo(caller, naming)),
    row('Apps', ...describeApps(at(recorded, 'apps'))),
    ...Object.keys(SETTINGS).map((label) => row(label)),
    row('Also sets', ...others.flatMap((key) => setting(key, say`${key}`))),
  ].filter(({ items }) => items.length > 0);
}

function describeApps(apps: unknown): Phrase[] {
  if (apps === undefined) return [];
  const groups = textsAt(apps, 'groups');
  return [
    say`deploy from ${listed(textsAt(apps, 'repos'))}`,
    ...(groups.length > 0 ? [say`are managed by ${listed(groups)}`] : []),
    say`have no gate, and can read every Secret of the namespace`,
  ];
}

function settingsInObjects(
  { namespaceObject, manifests }: CallerOutput,
  { keys, names }: OutputNames,
): Record<string, unknown> {
  const specOf = (type: string, name: string): unknown =>
    at(ofType(manifests, type).findLast((each) => each.name === name)?.body, 'spec');
  const hardOf = (name: string): unknown => at(specOf(TYPES.quota, name), 'hard');
  const [limits] = listAt(specOf(TYPES.limitRange, names.limitRange), 'limits');
  const hard = [names.quota, names.helpersQuota].map(hardOf).filter(Boolean);
  // Under a queue, that quota also counts the tasks that wait.
  const waiting = Number(textOf(at(runSettingsOf(namespaceObject, keys), 'queue', 'maxWaiting') ?? 0));
  const tasks = Number(textOf(at(hardOf(names.runningQuota), 'pods'))) - waiting;
  return {
    podSecurity: labelOf(namespaceObject, POD_SECURITY),
    maxTaskDuration: annotationOf(namespaceObject, keys.maxTaskDuration),
    maxPending: annotationOf(namespaceObject, keys.maxPending),
    keepVolumes: annotationOf(namespaceObject, keys.keepFor),
    quota: hard.length > 0 ? { ...fieldsAt(hard[0]), ...fieldsAt(hard[1]) } : undefined,
    maxRunningTasks: tasks > 0 ? tasks : undefined,
    defaultResources: limits && { requests: at(limits, 'defaultRequest'), limits: at(limits, 'default') },
  };
}

/** Its roles, and its identities in a cloud. */
function grantsTo({ manifests }: CallerOutput, { names }: OutputNames): Phrase[] {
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
  return [...roles, ...accounts];
}
