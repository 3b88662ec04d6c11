// Label selectors in a normal form, in which equal selectors look alike and one can be shown to imply another.
import { compareText } from '../../core/text.js';
import type { Labels } from '../../manifests/pod.js';

/** What one label may be. `undefined` among the values stands for its absence. */
export interface LabelCondition {
  /** Whether the label must be one of the values, or must be none of them. */
  readonly among: boolean;
  readonly values: ReadonlySet<string | undefined>;
}

export type Selector = ReadonlyMap<string, LabelCondition>;

export interface Requirement {
  readonly key: string;
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
  readonly values?: readonly string[] | null | undefined;
}

const ANYTHING: LabelCondition = { among: false, values: new Set() };

export function selectorOf(requirements: readonly Requirement[]): Selector {
  const selector = new Map<string, LabelCondition>();
  for (const { key, operator, values } of requirements.toSorted((a, b) => compareText(a.key, b.key))) {
    const among = operator === 'In' || operator === 'DoesNotExist';
    const condition = { among, values: new Set(operator.endsWith('In') ? values : [undefined]) };
    selector.set(key, both(selector.get(key) ?? ANYTHING, condition));
  }
  return selector;
}

export function requirementsOf(labels: Readonly<Record<string, string>>): Requirement[] {
  return Object.entries(labels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
}

export function withLabels(labels: Readonly<Record<string, string>>): Selector {
  return selectorOf(requirementsOf(labels));
}

function both(a: LabelCondition, b: LabelCondition): LabelCondition {
  if (!a.among && !b.among) return { among: false, values: new Set([...a.values, ...b.values]) };
  const [listed, other] = a.among ? [a, b] : [b, a];
  return { among: true, values: new Set([...listed.values].filter((value) => holds(other, value))) };
}

function holds({ among, values }: LabelCondition, value: string | undefined): boolean {
  return values.has(value) === among;
}

export function matches(selector: Selector, labels: Labels): boolean {
  for (const [key, condition] of selector) if (!holds(condition, labels.get(key))) return false;
  return true;
}

export function matchesNothing(selector: Selector): boolean {
  return [...selector.values()].some(({ among, values }) => among && values.size === 0);
}

/** Whether all that `inner` selects, `outer` selects too. */
export function implies(inner: Selector, outer: Selector): boolean {
  const narrower = ([key, wide]: [string, LabelCondition]): boolean => {
    const narrow = inner.get(key) ?? ANYTHING;
    if (narrow.among) return [...narrow.values].every((value) => holds(wide, value));
    return !wide.among && [...wide.values].every((value) => narrow.values.has(value));
  };
  return [...outer].every(narrower) || matchesNothing(inner);
}

/** The one value that the selector lets a label have, if there is only one. */
export function pinnedValue(selector: Selector, key: string): string | undefined {
  const { among, values } = selector.get(key) ?? ANYTHING;
  return among && values.size === 1 ? [...values][0] : undefined;
}

/** As `kubectl -l` takes it. */
export function formatSelector(selector: Selector): string {
  const terms = [...selector].flatMap(([key, { among, values }]) => {
    const named = [...values].filter((value) => value !== undefined).sort(compareText);
    const presence = values.has(undefined) ? [among ? `!${key}` : key] : [];
    if (named.length === 0) return presence;
    if (named.length === 1) return [...presence, `${key}${among ? '=' : '!='}${named[0]}`];
    return [...presence, `${key} ${among ? 'in' : 'notin'} (${named.join(',')})`];
  });
  return terms.join(',');
}
