// allowedPools, in CEL. A pod does not name its pool, so it passes if it fits one that is allowed.
import type { PodSpec } from '../api-objects.js';
import { at, listAt, textAt } from '../fields.js';
import type { LabelKeys } from '../labels.js';
import { ON_LINUX } from '../pod-metadata.js';
import { sortedEntries, type TextMap } from '../text.js';
import * as c from './cel.js';

export interface PoolSettings {
  readonly nodeSelector?: TextMap;
  readonly tolerations?: readonly unknown[];
  readonly runtimeClass?: string;
  readonly podPatch?: unknown;
}

/** Kubernetes, and GKE for the second, add these to pods. They open no pool. */
const ADDED_TO_ALL = '^(node[.]kubernetes[.]io/|kubernetes[.]io/arch=)';

/** Kueue adds its flavor's selector and tolerations when it admits a pod. */
const IS_KUEUE_ADMITTING = c.cel`oldObject.spec.?schedulingGates.orValue([]).exists(gate,
  gate.name == 'kueue.x-k8s.io/admission') && authorizer.group('kueue.x-k8s.io').resource('workloads')
  .subresource('status').namespace(request.namespace).check('patch').allowed()`;

/** Each needs the variables `isNewOfPaddock` and `isProxy`. */
export function poolRules(
  defined: Readonly<Record<string, PoolSettings>>,
  keys: LabelKeys,
): Pick<c.Policy, 'variables' | 'refusals'> {
  const pools = sortedEntries<PoolSettings>({ default: {}, ...defined });
  const byPool = (of: (pool: PoolSettings) => unknown): string =>
    c.literal(Object.fromEntries(pools.map(([name, pool]) => [name, of(pool)])));
  const allowed = c.ofNamespace(`${keys.admit}pools`);
  const within = (pool: string, selector: string): string =>
    `variables.selectors[${pool}].all(key, ${selector}[?key] == variables.selectors[${pool}][?key])`;
  const ofPod = 'object.spec.?nodeSelector.orValue({})';
  // What Paddock's own pod has beyond its pool was added by the cluster, as a RuntimeClass or a webhook does.
  const isClusters = (ofForbidden: string): string =>
    `variables.isNewOfPaddock && !variables.forbidden.exists(other, ${ofForbidden})`;
  return {
    variables: {
      selectors: {
        once: byPool(({ nodeSelector = {} }) =>
          Object.fromEntries(sortedEntries(nodeSelector).filter(([key, value]) => ON_LINUX[key] !== value)),
        ),
      },
      runtimes: { once: byPool(({ runtimeClass = '' }) => runtimeClass) },
      tolerated: { once: byPool(toleratedBy) },
      forbidden: { once: `variables.runtimes.filter(pool, !(pool in ${allowed}.split(',')))` },
      runtime: "object.spec.?runtimeClassName.orValue('')",
      tolerations: c.cel`object.spec.?tolerations.orValue([]).map(each, each.?key.orValue('') + '='
        + (each.?operator.orValue('') == 'Exists' ? '*' : each.?value.orValue('')) + ':' + each.?effect.orValue(''))
        .filter(each, !each.matches('${ADDED_TO_ALL}'))`,
      isInPool: c.cel`variables.runtimes.exists(pool, !(pool in variables.forbidden) && ${within('pool', ofPod)}
        && variables.forbidden.all(other, !${within('other', ofPod)} || ${within('other', 'variables.selectors[pool]')})
        && (variables.runtime == variables.runtimes[pool]
          || variables.runtimes[pool] == '' && ${isClusters('variables.runtimes[other] == variables.runtime')})
        && variables.tolerations.all(each, each.matches(variables.tolerated[pool])
          || !each.startsWith('=') && ${isClusters('each.matches(variables.tolerated[other])')}))`,
      staysInPlace: c.cel`!(${c.CREATES}) && (object.spec.?tolerations == oldObject.spec.?tolerations
        && object.spec.?nodeSelector == oldObject.spec.?nodeSelector || ${IS_KUEUE_ADMITTING})`,
    },
    refusals: [
      {
        // Proxies run in the pool `default`, whatever the caller's tasks may use.
        unless: 'variables.staysInPlace || variables.isProxy || variables.isInPool',
        saying: c.message`its nodeSelector, tolerations and runtimeClassName fit none of
          ${c.ofNamespace(keys.callerName)}'s allowedPools (${allowed}); give the pod just those of one such pool, or add
          what it has to that pool`,
      },
      {
        unless: `!(${c.CREATES}) || !has(object.spec.nodeName)`,
        saying: c.literal('a nodeName would put the pod on any node, whatever allowedPools says; remove it'),
      },
    ],
  };
}

/** The pools whose nodes a pod that is not Paddock's asks for, by the rules above. */
export function fittingPools(spec: PodSpec, defined: Readonly<Record<string, PoolSettings>>): string[] {
  const tolerations = (spec.tolerations ?? [])
    .map(({ key = '', operator, value = '', effect = '' }) => `${key}=${operator === 'Exists' ? '*' : value}:${effect}`)
    .filter((each) => !new RegExp(ADDED_TO_ALL).test(each));
  const selectorOf = ({ nodeSelector = {} }: PoolSettings): string[] =>
    Object.entries(nodeSelector).flatMap(([key, value]) => (ON_LINUX[key] === value ? [] : `${key}=${value}`));
  const within = (inner: PoolSettings, outer: PoolSettings): boolean =>
    selectorOf(inner).every((each) => selectorOf(outer).includes(each));
  const selected = Object.entries<PoolSettings>({ default: {}, ...defined }).filter(([, pool]) => within(pool, spec));
  return selected
    .filter(([, pool]) => spec.nodeName === undefined && spec.runtimeClassName === pool.runtimeClass)
    .filter(([, pool]) => tolerations.every((each) => new RegExp(toleratedBy(pool)).test(each)))
    .filter(([, pool]) => selected.every(([, other]) => within(other, pool)))
    .map(([name]) => name);
}

/** Matches `key=value:effect` for each toleration that tolerates no more than one of the pool's. */
function toleratedBy({ tolerations = [], podPatch }: PoolSettings): string {
  const forms = [...tolerations, ...listAt(podPatch, 'tolerations')].map((each) => {
    const part = (field: string): string => c.escaped(textAt(each, field) ?? '');
    return `${part('key') || '.*'}=${at(each, 'operator') === 'Exists' ? '.*' : part('value')}:${part('effect') || '.*'}`;
  });
  return `^(${forms.join('|')})$`;
}
