// Every pod that could exist in a namespace, in classes that its policies cannot tell apart.
import { onceForEach, remembered } from '../../core/collections.js';
import type { LabelKeys } from '../../core/labels.js';
import type { CallerOutput } from '../../manifests/output.js';
import type { Labels } from '../../manifests/pod.js';
import { type Policy, readPolicies, type Rule } from '../network/policy.js';
import { implies, withLabels } from '../network/selector.js';

/** `service` is a shared service with an open network. `other` has a network label with a value that Paddock never writes. */
export type PodKind = 'open' | 'limited' | 'proxy' | 'service' | 'other';

export interface PodClass {
  readonly kind: PodKind;
  /** Of one pod of the class. */
  readonly labels: Labels;
}

/** Each label that the policies select on multiplies the classes. Paddock's own policies use two. */
export const MAX_CLASSES = 4096;

export function podClasses(policies: readonly Policy[], keys: LabelKeys): PodClass[] | undefined {
  const mentioned = new Map<string, Set<string | undefined>>([
    [keys.network, new Set([undefined, 'limited', 'proxy', 'service'])],
  ]);
  for (const [key, { values }] of policies.flatMap(({ pods }) => [...pods])) {
    for (const value of values) remembered(mentioned, key, () => new Set([undefined])).add(value);
  }

  let examples: Labels[] = [new Map()];
  for (const [key, values] of mentioned) {
    let unmentioned = 'other';
    while (values.has(unmentioned)) unmentioned += 'x';
    if (examples.length * (values.size + 1) > MAX_CLASSES) return undefined;
    examples = examples.flatMap((labels) =>
      [...values, unmentioned].map((value) => (value === undefined ? labels : new Map([...labels, [key, value]]))),
    );
  }
  return examples.map((labels) => ({ kind: kindOf(labels, keys), labels }));
}

export function kindOf(labels: Labels, keys: LabelKeys): PodKind {
  const network = labels.get(keys.network);
  if (network === undefined) return 'open';
  return network === 'limited' || network === 'proxy' || network === 'service' ? network : 'other';
}

export function formatLabels(labels: Labels): string {
  return [...labels].map(([key, value]) => `${key}=${value}`).join(',');
}

/** Whether a rule does no more than join a limited pod to the proxy of its own list, on either end. */
export function isProxyLink(
  { kind, labels }: PodClass,
  { direction, addresses, peers }: Rule,
  keys: LabelKeys,
): boolean {
  const list = labels.get(keys.proxy);
  const [own, other] = direction === 'egress' ? ['limited', 'proxy'] : ['proxy', 'limited'];
  if (kind !== own || list === undefined || addresses.length > 0) return false;
  const otherEnd = withLabels({ [keys.network]: other, [keys.proxy]: list });
  return peers.every(({ namespaces, pods }) => !namespaces && implies(pods, otherEnd));
}

/** The NetworkPolicies of a caller's namespace, from all of its folders. */
export const policiesOf = onceForEach(({ manifests, namespace }: CallerOutput): readonly Policy[] =>
  readPolicies(manifests.filter((manifest) => (manifest.namespace ?? namespace) === namespace)),
);
