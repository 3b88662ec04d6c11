import { listAt, textAt } from '../../core/fields.js';
import { type Manifest, ofType, TYPES } from '../../manifests/manifest.js';

export interface Grantee {
  readonly kind: string;
  /** `namespace/name` for a ServiceAccount. */
  readonly name: string;
  /** Of a ServiceAccount, or of the group of all in one namespace. */
  readonly namespace?: string;
}

export interface Binding {
  readonly manifest: Manifest;
  readonly roleKind: string;
  readonly role: string;
  readonly subjects: readonly Grantee[];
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
function subjectOf(body: unknown, home: string): Grantee {
  const kind = textAt(body, 'kind') ?? '';
  const name = textAt(body, 'name') ?? '';
  if (kind === 'ServiceAccount') return accountSubject(textAt(body, 'namespace') || home, name);
  const [, namespace, account] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(name) ?? [];
  if (kind === 'User' && namespace && account) return accountSubject(namespace, account);
  const [, members] = /^system:serviceaccounts:(.+)$/.exec(name) ?? [];
  return kind === 'Group' && members ? { kind, name, namespace: members } : { kind, name };
}

export function accountSubject(namespace: string, name: string): Grantee {
  return { kind: 'ServiceAccount', name: `${namespace}/${name}`, namespace };
}

export function formatSubject({ kind, name }: Grantee): string {
  return `${kind} ${name}`;
}
