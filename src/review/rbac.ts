// Roles and bindings, as lists of rights and of subjects.
import { groupBy, unique } from '../core/collections.js';
import { listAt, textAt, textsAt } from '../core/fields.js';
import { compareText } from '../core/text.js';
import { type Manifest, ofType, TYPES } from '../manifests/manifest.js';
import { joined, listed, type Phrase, say } from './phrase.js';

/** One verb on one resource. Each part may be `*`. */
export interface Right {
  readonly verb: string;
  /** Absent for a URL that is no resource. */
  readonly group?: string;
  readonly resource: string;
  /** Absent for all objects. */
  readonly name?: string;
}

export interface RuleRight extends Right {
  /** The index of the rule that gives it. */
  readonly rule: number;
}

export function rightsOf(role: Manifest | undefined): RuleRight[] {
  return listAt(role?.body, 'rules').flatMap((body, rule) => {
    const names = textsAt(body, 'resourceNames');
    const objects = names.length > 0 ? names.map((name) => ({ name })) : [{}];
    const resources = textsAt(body, 'apiGroups').flatMap((group) =>
      textsAt(body, 'resources').flatMap((resource) => objects.map((object) => ({ group, resource, ...object }))),
    );
    const targets = [...resources, ...textsAt(body, 'nonResourceURLs').map((resource) => ({ resource }))];
    return targets.flatMap((target) => textsAt(body, 'verbs').map((verb) => ({ ...target, verb, rule })));
  });
}

/** `rights('get list', 'pods jobs.batch pods/log')` */
export function rights(verbs: string, resources: string): Right[] {
  return resources.split(' ').flatMap((text) => {
    const [resource = '', ...group] = text.split('.');
    return verbs.split(' ').map((verb) => ({ verb, group: group.join('.'), resource }));
  });
}

function includes(wide: Right, narrow: Right): boolean {
  const within = (outer: string | undefined, inner: string | undefined): boolean =>
    outer === inner || (outer === '*' && inner !== undefined);
  return (
    within(wide.verb, narrow.verb) &&
    within(wide.group, narrow.group) &&
    within(wide.resource, narrow.resource) &&
    (wide.name === undefined || wide.name === narrow.name)
  );
}

export function beyond<Own extends Right>(own: readonly Own[], ceiling: readonly Right[]): Own[] {
  return own.filter((right) => !ceiling.some((wide) => includes(wide, right)));
}

function targetOf({ group, resource, name }: Right): string {
  const [base, ...subresource] = resource.split('/');
  const full = group ? [`${base}.${group}`, ...subresource].join('/') : resource;
  return name === undefined ? full : `${full} named ${name}`;
}

/** `get/list on pods, jobs.batch; create on pods/exec` */
export function describeRights(own: readonly Right[]): Phrase {
  const targets = [...groupBy(own, targetOf)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([target, group]) => ({
      target,
      verbs: unique(group.map(({ verb }) => verb))
        .sort(compareText)
        .join('/'),
    }));
  const alike = [...groupBy(targets, ({ verbs }) => verbs)];
  return joined(
    alike.map(([verbs, group]) => say`${verbs} on ${listed(group.map(({ target }) => target))}`),
    '; ',
  );
}

export interface Subject {
  readonly kind: string;
  /** `namespace/name` for a ServiceAccount. */
  readonly name: string;
  /** Set for a ServiceAccount, and for the group of a namespace's ServiceAccounts. */
  readonly namespace?: string;
}

export interface Binding {
  readonly manifest: Manifest;
  readonly roleKind: string;
  readonly role: string;
  readonly subjects: readonly Subject[];
}

export function bindingsOf(manifests: readonly Manifest[]): Binding[] {
  return ofType(manifests, TYPES.roleBinding, TYPES.clusterRoleBinding).map((manifest) => ({
    manifest,
    roleKind: textAt(manifest.body, 'roleRef', 'kind') ?? '',
    role: textAt(manifest.body, 'roleRef', 'name') ?? '',
    subjects: listAt(manifest.body, 'subjects').map((subject) => subjectOf(subject, manifest.namespace ?? '')),
  }));
}

/** A ServiceAccount can also be named as a user. Both ways give the same subject. */
function subjectOf(body: unknown, home: string): Subject {
  const kind = textAt(body, 'kind') ?? '';
  const name = textAt(body, 'name') ?? '';
  if (kind === 'ServiceAccount') return accountSubject(textAt(body, 'namespace') || home, name);
  const [, namespace, account] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(name) ?? [];
  if (kind === 'User' && namespace && account) return accountSubject(namespace, account);
  const [, members] = /^system:serviceaccounts:(.+)$/.exec(name) ?? [];
  return kind === 'Group' && members ? { kind, name, namespace: members } : { kind, name };
}

export function accountSubject(namespace: string, name: string): Subject {
  return { kind: 'ServiceAccount', name: `${namespace}/${name}`, namespace };
}

export function formatSubject({ kind, name }: Subject): string {
  return `${kind} ${name}`;
}
