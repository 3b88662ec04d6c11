// The objects that a program may add to a folder through the library, because no guarantee rests on them.
import { groupOf, type TypeMeta, typeOf } from '../core/kinds.js';
import { at, isFields, textAt } from '../core/fields.js';
import { isUnmodelledPolicy } from '../review/network/unmodelled.js';
import { isCustomKind } from '../review/network/workloads.js';
import { type Manifest, TYPES } from './manifest.js';
import { locate, type OutputNames, type Part } from './output.js';

/** Of Kubernetes' own kinds. Each of the others makes pods, routes traffic, gives rights or sets limits. */
const INERT = [TYPES.configMap, TYPES.secret, 'PodDisruptionBudget.policy'];
/** What the name of a custom kind says when it does one of those things, or has no namespace. */
const ACTIVE_KIND =
  /^Cluster|Ingress|Egress|Gateway|Route|Network|(?:Account|Binding|Endpoints?|Entry|Policy|Quota|Role|Service|Sidecar)$/;
const POD_KEY = /^(?:containers|image|podSpec|podTemplate)$/;

export function mayBeAdded(type: TypeMeta, part: Part): boolean {
  if (part === 'bootstrap' || part === 'argocd') return false;
  if (!isCustomKind(type)) return INERT.includes(typeOf(type));
  // In a project's list, a kind or a group may be a pattern.
  const isOneKind = /^[\w.-]+$/.test(typeOf(type));
  return isOneKind && groupOf(type) !== 'argoproj.io' && !isUnmodelledPolicy(type) && !ACTIVE_KIND.test(type.kind);
}

export function isProxyName(name: string): boolean {
  return /^proxy-.+-[0-9a-f]{10}$/.test(name);
}

export function isAdded(manifest: Manifest, { names }: OutputNames): boolean {
  const { type, name, namespace, body, file } = manifest;
  const location = locate(file.path);
  if (!location || !mayBeAdded(manifest, location.part)) return false;
  if (namespace !== (location.namespace ?? names.systemNamespace)) return false;
  // These hold a proxy's configuration and the pruner's program.
  if (type === TYPES.configMap) return location.namespace ? !isProxyName(name) : name !== names.pruner;
  if (type === TYPES.secret) return isEmptySecret(body);
  return !hasKey(body, POD_KEY);
}

/** The cluster itself fills a Secret of the token type. */
export function isEmptySecret(body: unknown): boolean {
  const isToken = textAt(body, 'type') === 'kubernetes.io/service-account-token';
  return !isToken && ['data', 'stringData'].every((key) => Object.keys(at(body, key) ?? {}).length === 0);
}

/** At any depth. */
export function hasKey(value: unknown, form: RegExp, fits = (_entry: unknown): boolean => true): boolean {
  if (Array.isArray(value)) return value.some((item) => hasKey(item, form, fits));
  return (
    isFields(value) &&
    Object.entries(value).some(([key, entry]) => (form.test(key) && fits(entry)) || hasKey(entry, form, fits))
  );
}
