// What all of Paddock's ValidatingAdmissionPolicies are written with.
import type { ArgoNames } from '../argocd-names.js';
import { groupOf, type Kind } from '../kinds.js';
import { INSTANCE, type LabelKeys, MANAGED_BY, TRACKING_ID } from '../labels.js';
import type { ObjectNames } from '../names.js';
import type { Topic } from './refusal.js';
import type { Variables } from './variables.js';

export interface Installation {
  readonly name: string;
  readonly names: ObjectNames;
  readonly keys: LabelKeys;
  readonly argoNames: ArgoNames;
  readonly namespacePrefix: string;
}

export type Operation = 'CREATE' | 'UPDATE' | 'DELETE';

/** One thing that a policy refuses. Both are CEL. */
export interface Refusal {
  readonly unless: string;
  readonly saying: string;
}

export interface Policy {
  /** The end of its name. */
  readonly topic: Topic;
  readonly resources: readonly Resources[];
  /** Only objects with Paddock's label `managed-by`, before or after the request, are looked at. */
  readonly onlyPaddocks?: boolean;
  /** Set for a policy that binds the objects with these labels in any namespace, and not a caller's namespace. */
  readonly everywhereFor?: Readonly<Record<string, string>>;
  /** Saves the work for requests of no interest. It cannot read variables or the namespace. */
  readonly onlyIf?: string;
  readonly variables: Variables;
  readonly refusals: readonly Refusal[];
}

export interface Resources {
  readonly group: string;
  readonly names: readonly string[];
  readonly operations: readonly Operation[];
}

export function on(operations: readonly Operation[], ...kinds: readonly Kind<unknown>[]): Resources[] {
  return kinds.map((kind) => ({ group: groupOf(kind), names: [kind.plural], operations }));
}

/** Any value as CEL, which reads JSON's strings, lists and maps. All text from a config goes through this. */
export function literal(value: unknown): string {
  return JSON.stringify(value);
}

/** A tag for expressions that take several lines here. It joins the lines. */
export function cel(parts: TemplateStringsArray, ...expressions: readonly string[]): string {
  return parts
    .map((part, index) => part.replace(/\s*\n\s*/g, ' ') + (expressions[index] ?? ''))
    .join('')
    .trim();
}

/** A tag for messages: the text is taken literally, and each `${}` is an expression that gives a string. */
export function message(parts: TemplateStringsArray, ...expressions: readonly string[]): string {
  return parts
    .flatMap((part, index) => [part && literal(part.replace(/\s*\n\s*/g, ' ')), expressions[index]])
    .filter(Boolean)
    .join(' + ');
}

/** For RE2, the regular expressions of CEL. `RegExp.escape` needs Node 24. */
export function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

export const labelsOf = (object: string): string => `${object}.?metadata.?labels.orValue({})`;

/** Both give the empty text for one that is missing. */
export const labelOf = (object: string, key: string): string =>
  `${object}.?metadata.?labels[?${literal(key)}].orValue('')`;
export const annotationOf = (object: string, key: string): string =>
  `${object}.?metadata.?annotations[?${literal(key)}].orValue('')`;

export const ofNamespace = (key: string): string => annotationOf('namespaceObject', key);

export const hasPaddocksLabel = (object: string): string => `${labelOf(object, MANAGED_BY)} == 'paddock'`;

/** Whether a pod or a template has the labels of one of Paddock's tasks, proxies or shared services. */
export function isPaddocksPod(object: string, keys: LabelKeys): string {
  const roles = literal([keys.task, keys.proxy, keys.service]);
  return `(${hasPaddocksLabel(object)} && ${roles}.exists(key, key in ${labelsOf(object)}))`;
}

export const CREATES = "request.operation == 'CREATE'";
export const DELETES = "request.operation == 'DELETE'";

/** Whoever may change the Namespace can take it out of these policies, so holding them back would protect nothing. */
export const IS_OPERATOR = cel`['update', 'patch'].exists(verb, authorizer.group('').resource('namespaces')
  .namespace(request.namespace).name(request.namespace).check(verb).allowed())`;

/** The Applications that an object says it comes from. Argo CD overwrites one of these two marks, whatever git says. */
export function applicationsOf(object: string): string {
  return cel`[${annotationOf(object, TRACKING_ID)}.split(':')[0], ${labelOf(object, INSTANCE)}]
    .filter(each, each != '').map(each, each.substring(each.lastIndexOf('_') + 1))`;
}

/** Argo CD is an operator for everyone. Whoever applies the Namespace itself, as with the library, is no stranger. */
export function isFromOtherApp({ ofCallersForm }: ArgoNames): string {
  return cel`${applicationsOf('object')}.exists(name, !name.matches(${literal(ofCallersForm)})
    && !(name in ${applicationsOf('namespaceObject')}))`;
}

export const NAMESPACE_IS_GOING = 'has(namespaceObject.metadata.deletionTimestamp)';

export function isAccount(namespace: string, name: string): string {
  return `request.userInfo.username == ${literal(`system:serviceaccount:${namespace}:${name}`)}`;
}
