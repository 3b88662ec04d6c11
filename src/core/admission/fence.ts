// What only an operator may do: change the fence, open it with a policy, or pass a pod off as one of Paddock's.
import * as kinds from '../kinds.js';
import { type LabelKeys, MANAGED_BY } from '../labels.js';
import * as c from './cel.js';

const WALLS = [kinds.NETWORK_POLICIES, kinds.QUOTAS, kinds.LIMIT_RANGES, kinds.ROLE_BINDINGS];
/** The other parts of a proxy or a shared service. They decide where a limited task's traffic goes. */
const HELPER_PARTS = [kinds.CONFIG_MAPS, kinds.SERVICES, kinds.DEPLOYMENTS];
/** All that a request can change, except finalizers, which controllers must be free to take off. */
const FIELDS = 'metadata.?labels metadata.?annotations metadata.?ownerReferences spec data subjects'.split(' ');

export function fencePolicy({ names, keys, argoNames }: c.Installation): c.Policy {
  const isOfHelper = (object: string): string =>
    `${c.literal([keys.proxy, keys.service])}.exists(key, key in ${c.labelsOf(object)})`;
  const isSame = (field: string): string => `dyn(object).?${field} == dyn(oldObject).?${field}`;
  return {
    topic: 'fence',
    resources: [
      ...c.on(['CREATE', 'UPDATE', 'DELETE'], ...WALLS, ...HELPER_PARTS),
      ...c.on(['CREATE', 'UPDATE'], kinds.ACCOUNTS),
    ],
    variables: {
      isFromOtherApp: `!(${c.DELETES}) && ${c.isFromOtherApp(argoNames)}`,
      // An account's name gives a pod the right to an identity, and a proxy's name finds its configuration.
      hasReservedName: c.cel`object.metadata.name.matches(request.resource.resource == '${kinds.ACCOUNTS.plural}'
        ? '^${names.taskAccount}(-|$)' : '^proxy-.+-[0-9a-f]{10}$')`,
      isPartOfFence: c.cel`(${c.CREATES} || variables.isFromOtherApp) && variables.hasReservedName || [object, oldObject].exists(each, each != null && ${c.hasPaddocksLabel('each')}
        && (request.resource.resource in ${c.literal(WALLS.map(({ plural }) => plural))} || ${isOfHelper('each')}))`,
      isUnchanged: `request.operation == 'UPDATE' && ${FIELDS.map(isSame).join(' && ')}`,
      // It marks and deletes the proxies and services that have left git.
      isPruning: c.cel`${c.isAccount(names.systemNamespace, names.pruner)} && !(${c.CREATES})
        && ${isOfHelper('oldObject')}`,
    },
    refusals: [
      {
        unless: c.cel`!variables.isPartOfFence || variables.isUnchanged || variables.isPruning
          || ${c.DELETES} && ${c.NAMESPACE_IS_GOING} || !variables.isFromOtherApp && ${c.IS_OPERATOR}`,
        saying: c.message`this ${'request.kind.kind'} is part of the fence of ${c.ofNamespace(keys.callerName)}, which
          only git and the cluster's operators may change; change the caller's settings instead, such as allowedEgress,
          allowedIngress, quota, access or services`,
      },
    ],
  };
}

/** The network plugins' own kinds of policy that have a namespace. */
const PLUGIN_POLICIES = Object.entries({
  'cilium.io': 'ciliumnetworkpolicies',
  'crd.antrea.io': 'networkpolicies',
  'crd.projectcalico.org': 'networkpolicies',
  'projectcalico.org': 'networkpolicies',
});

/** NetworkPolicies add up, so one more can open what the fence closes. */
export function addedPoliciesPolicy(keys: LabelKeys): c.Policy {
  const operations = ['CREATE', 'UPDATE'] as const;
  const isLocal = (direction: string, peers: string): string =>
    c.cel`object.spec.?${direction}.orValue([]).all(rule, size(rule.?${peers}.orValue([])) > 0
      && rule.${peers}.all(peer, !has(peer.ipBlock) && !has(peer.namespaceSelector)))`;
  const mayNot = (what: string): string => `${what} || variables.isOperator`;
  const domain = keys.managed.replace(/[^/]*$/, '');
  const ofHelpers = [keys.managed, keys.network, keys.proxy, keys.service];
  return {
    topic: 'network-policies',
    resources: [
      ...c.on(operations, kinds.NETWORK_POLICIES),
      ...PLUGIN_POLICIES.map(([group, plural]) => ({ group, names: [plural], operations })),
    ],
    onlyIf: `${c.CREATES} || ['spec', 'specs'].exists(key, dyn(object)[?key] != dyn(oldObject)[?key])`,
    variables: {
      isOperator: c.IS_OPERATOR,
      isStandard: `request.resource.group == '${kinds.groupOf(kinds.NETWORK_POLICIES)}'`,
      // A server's namespace has no tasks, and Paddock's other pods have only four labels of the domain.
      sparesPaddocksPods: c.cel`object.spec.?podSelector.?matchExpressions.orValue([]).exists(each,
          each.key == ${c.literal(MANAGED_BY)} && each.operator == 'NotIn' && 'paddock' in each.values)
        || ${c.ofNamespace(keys.server)} == 'true' && (${c.ofNamespace(keys.admit + 'services')} == ''
          || object.spec.?podSelector.?matchLabels.orValue({}).exists(key,
            key.startsWith(${c.literal(domain)}) && !(key in ${c.literal(ofHelpers)})))`,
    },
    refusals: [
      {
        unless: mayNot('variables.isStandard'),
        saying: c.message`a policy of ${'request.resource.group'} can open the fence; use allowedEgress or allowedIngress`,
      },
      ...[
        ['ingress', 'from', 'be reached from', 'allowedIngress'],
        ['egress', 'to', 'reach', 'allowedEgress'],
      ].map(([direction = '', peers = '', verb, setting]) => ({
        unless: mayNot(`!variables.isStandard || ${isLocal(direction, peers)}`),
        saying: c.literal(
          `an ${direction} rule of this policy would let pods ${verb} outside the namespace; give each rule a list "${peers}" with only podSelectors, or use the caller's ${setting}`,
        ),
      })),
      {
        unless: mayNot(
          '!variables.isStandard || !has(object.spec.ingress) && !has(object.spec.egress) || variables.sparesPaddocksPods',
        ),
        saying: c.literal(
          `this policy could open Paddock's tasks, proxies or shared services beyond their network and uses; add the expression ${MANAGED_BY} NotIn [paddock] to its podSelector`,
        ),
      },
    ],
  };
}

const WORKLOADS = [
  kinds.PODS,
  kinds.JOBS,
  kinds.CRON_JOBS,
  kinds.DEPLOYMENTS,
  ...['ReplicaSet', 'StatefulSet', 'DaemonSet'].map((kind) => kinds.kindNamed('apps/v1', kind)),
  kinds.kindNamed('v1', 'ReplicationController'),
];
/** Each only copies a template that this policy has seen. */
const CONTROLLERS = '^system:serviceaccount:kube-system:(job|cronjob|deployment|replicaset)-controller$';

/** Paddock's own pods may have helper images and a proxy's labels, so nobody else may make a pod that passes for one. */
export function workloadPolicy({ keys, argoNames }: c.Installation): c.Policy {
  const templateOf = (object: string): string =>
    c.cel`dyn(${object}).spec.?jobTemplate.orValue(dyn(${object})).spec.?template.orValue(dyn(${object}))`;
  return {
    topic: 'workloads',
    resources: [...c.on(['CREATE'], kinds.PODS), ...c.on(['CREATE', 'UPDATE'], ...WORKLOADS.slice(1))],
    onlyIf: `!request.userInfo.username.matches(${c.literal(CONTROLLERS)})`,
    variables: { template: { once: templateOf('object') } },
    refusals: [
      {
        unless: c.cel`!${c.isPaddocksPod('variables.template', keys)}
          || !(${c.CREATES}) && variables.template == ${templateOf('oldObject')}
          || !${c.isFromOtherApp(argoNames)} && ${c.IS_OPERATOR}`,
        saying: c.literal(
          `these labels are those of Paddock's own tasks, proxies and services, which only git makes and changes; remove the label ${MANAGED_BY}=paddock from the pod`,
        ),
      },
    ],
  };
}
