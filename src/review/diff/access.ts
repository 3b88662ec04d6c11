// RBAC verbs that subjects gain and lose.
import { groupBy, unique } from '../../core/collections.js';
import { textMapAt } from '../../core/fields.js';
import { SYNC_WAVE } from '../../core/sync-options.js';
import { type Manifest, ofType, TYPES } from '../../manifests/manifest.js';
import { listed, type Phrase, say } from '../phrase.js';
import { beyond, type Binding, bindingsOf, describeRights, formatSubject, type Right, rightsOf } from '../rbac.js';
import type { Change, Effect } from './change.js';
import { describeEdit, editsOutside, inOneLine, isUnder } from './edits.js';
import { editsNotInterpreted, type Pair, titleOf } from './pairs.js';

/** The rights of the ClusterRoles that the outputs define, by name: those before the change, then those after it. */
export type ClusterRoles = ReadonlyMap<string, readonly (readonly Right[])[]>;

export function clusterRolesOf(manifests: readonly Manifest[]): ClusterRoles {
  const byName = groupBy(ofType(manifests, TYPES.clusterRole), ({ name }) => name);
  return new Map([...byName].map(([name, versions]) => [name, versions.map(rightsOf)]));
}

/**
 * Compares all bindings of a namespace at once, since a right that one binding loses another may still give. Both
 * sides are read with the same roles: a change to a role is reported once, and not again for each subject.
 */
export function bindingChanges(before: readonly Manifest[], after: readonly Manifest[], roles: ClusterRoles): Change[] {
  const [was, is] = [rolesBySubject(before), rolesBySubject(after)];
  return unique([...was.keys(), ...is.keys()]).flatMap((subject) => {
    const [had, has] = [was.get(subject) ?? [], is.get(subject) ?? []];
    const change = (effect: Effect, text: Phrase): Change => ({ area: 'access', effect, text });
    return [
      ...onlyIn(has, had, roles).map((what) => change('widen', say`${subject} gains ${what}`)),
      ...onlyIn(had, has, roles).map((what) => change('narrow', say`${subject} loses ${what}`)),
    ];
  });
}

function rolesBySubject(manifests: readonly Manifest[]): Map<string, string[]> {
  const roleOf = ({ roleKind, role }: Binding): string => (roleKind === 'ClusterRole' ? role : `${roleKind} ${role}`);
  const grants = bindingsOf(ofType(manifests, TYPES.roleBinding)).flatMap((binding) =>
    binding.subjects.map((subject) => ({ subject: formatSubject(subject), role: roleOf(binding) })),
  );
  const bySubject = [...groupBy(grants, ({ subject }) => subject)];
  return new Map(bySubject.map(([subject, own]) => [subject, unique(own.map(({ role }) => role))]));
}

function onlyIn(names: readonly string[], otherNames: readonly string[], roles: ClusterRoles): Phrase[] {
  const extra = names.filter((name) => !otherNames.includes(name));
  // A right may have moved here from one of the other roles.
  const others = otherNames.flatMap((name) => roles.get(name)?.flat() ?? []);
  const known = extra.filter((name) => roles.has(name));
  const rights = beyond(
    known.flatMap((name) => roles.get(name)?.at(-1) ?? []),
    others,
  );
  return [
    ...(rights.length > 0 ? [say`rights of the role ${listed(known)}: ${describeRights(rights)}`] : []),
    ...extra
      .filter((name) => !roles.has(name))
      .map((name) => say`the role ${name}, whose rights are not in this repository`),
  ];
}

/** The edits of a binding that `bindingChanges` does not report. */
export function otherBindingEdits(pair: Pair): Change[] {
  const isRead = ({ path }: Pair['edits'][number]): boolean =>
    (path[0] === 'subjects' || path[0] === 'roleRef') && path.at(-1) !== 'apiGroup';
  const rest = editsNotInterpreted(
    pair,
    pair.edits.filter((edit) => !isRead(edit)),
  );
  if (!pair.edits.some((edit) => isUnder(edit, 'roleRef'))) return rest;
  const text = say`the role of ${titleOf(pair)} cannot change in place: its sync fails until someone deletes the old binding`;
  return [...rest, { area: 'access', effect: 'ignored', text }];
}

export function roleChanges(pair: Pair, callers: readonly string[]): Change[] {
  const [was, is] = [rightsOf(pair.before), rightsOf(pair.after)];
  const [gained, lost] = [beyond(is, was), beyond(was, is)];
  const { type, namespace = '' } = pair.manifest;
  const role = type === TYPES.role ? say`${titleOf(pair)} in ${namespace}` : titleOf(pair);
  const changes: Change[] = [
    { area: 'platform', effect: 'widen', callers, text: say`${role} gains ${describeRights(gained)}` },
    { area: 'platform', effect: 'narrow', callers, text: say`${role} loses ${describeRights(lost)}` },
  ];
  return [
    ...changes.filter(({ effect }) => (effect === 'widen' ? gained : lost).length > 0),
    ...editsNotInterpreted(pair, editsOutside(pair.edits, ['rules'])),
  ];
}

/** An annotation of an account is how it gets an identity in a cloud. */
export function ownAnnotations({ body }: Manifest): string[] {
  return [...textMapAt(body, 'metadata', 'annotations')].flatMap(([key, value]) =>
    key === SYNC_WAVE ? [] : `${key}=${inOneLine(['annotations', key], value)}`,
  );
}

export function accountChanges(pair: Pair): Change[] {
  const { before, after, manifest } = pair;
  if (!after) return [{ area: 'access', effect: 'narrow', text: say`${titleOf(pair)} is removed` }];
  if (!before) {
    const annotations = ownAnnotations(manifest);
    const text = say`${titleOf(pair)} is added${annotations.length > 0 ? say` with ${listed(annotations)}` : []}`;
    return [{ area: 'access', effect: annotations.length > 0 ? 'widen' : 'neutral', text }];
  }
  return pair.edits.flatMap((edit): Change[] => {
    const key = isUnder(edit, 'metadata', 'annotations') ? edit.path[2] : undefined;
    if (key === undefined || key === SYNC_WAVE) return editsNotInterpreted(pair, [edit]);
    // Taking one away may take away a restriction, such as a cloud's limit on a token's life.
    return [{ area: 'access', effect: 'widen', text: say`on ${titleOf(pair)}, ${describeEdit(edit, say`${key}`)}` }];
  });
}
