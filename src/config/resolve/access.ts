// Who gets rights in a caller's namespace.
import { objectName } from '../../core/schema/names.js';
import { nearest } from '../../core/suggest.js';
import { sortedEntries } from '../../core/text.js';
import type { Access, Subject } from '../model.js';
import type { Place } from '../place.js';
import type { Layers } from './layers.js';

const OWN_ROLES = ['view', 'debug'];
const WELL_KNOWN_ROLES = [...OWN_ROLES, 'edit', 'admin', 'cluster-admin'];

export function resolveAccess({ merged, at }: Layers): Access[] {
  return sortedEntries(merged.access ?? {}).flatMap(([name, { user, group, serviceAccount, role }]) => {
    const [namespace, account] = serviceAccount?.split('/') ?? [];
    const subjects: Subject[] = [];
    if (user !== undefined) subjects.push({ kind: 'User', name: user });
    if (group !== undefined) subjects.push({ kind: 'Group', name: group });
    if (account !== undefined) subjects.push({ kind: 'ServiceAccount', name: account, namespace });

    const [subject] = subjects;
    if (!subject) at('access', name).report('names nobody; add user, group or serviceAccount');
    if (subjects.length > 1) {
      at('access', name).report(
        'has more than one of user, group and serviceAccount; keep one, and set an inherited one to null',
      );
    }
    if (role === undefined) at('access', name, 'role').report("is missing; write view, debug or a ClusterRole's name");
    else refuseNearMiss(role, at('access', name, 'role'));
    return subject && role !== undefined ? [{ name, subject, role }] : [];
  });
}

/** A binding to a ClusterRole that does not exist is valid, and grants nothing. */
function refuseNearMiss(role: string, place: Place): void {
  if (WELL_KNOWN_ROLES.includes(role)) return;
  const stem = role.toLowerCase().replace(/(g?er|g?ing)?s?$/, '');
  const meant =
    WELL_KNOWN_ROLES.find((known) => known === role.toLowerCase()) ??
    OWN_ROLES.find((own) => own === stem) ??
    nearest(role, OWN_ROLES);
  if (meant)
    place.report(
      `${role} would grant nothing; did you mean ${meant}? If it is your own ClusterRole, give it a name that is less like ${meant}`,
    );
}

/** For `runRole`, where `view` and `debug` are ordinary ClusterRoles, so that only a wrong case is a sure mistake. */
export function refuseWrongCase(role: string, place: Place): void {
  const meant = role.toLowerCase();
  if (meant !== role && WELL_KNOWN_ROLES.includes(meant))
    place.report(`${role} would grant nothing; did you mean ${meant}?`);
}

export function resolveServer({ merged: { server }, at }: Layers): Subject | undefined {
  if (!server) return undefined;
  const { kind, name, namespace } = server;
  if (kind === undefined) at('server', 'kind').report('is missing; write User, Group or ServiceAccount');
  if (name === undefined) at('server', 'name').report('is missing; add it');
  if (kind === undefined || name === undefined) return undefined;

  if (kind !== 'ServiceAccount') {
    if (namespace !== undefined)
      at('server', 'namespace').report(`a ${kind} has no namespace; remove it, or set it to null`);
  } else if (namespace === undefined) {
    at('server', 'namespace').report("is missing; add the ServiceAccount's namespace");
  } else if (!objectName.safeParse(name).success) {
    at('server', 'name').report("is no ServiceAccount's name; write the name alone, in lower case");
  }
  return { kind, name, namespace };
}
