import { Construct } from 'constructs';
import { FOLDERS } from '../../core/folders.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { addObject } from '../object.js';
import type { CallerProps } from './props.js';
import { type EgressRule, egressRules, exceptionRules, ingressRules, rulesOfFamily } from './rules.js';

/** The three NetworkPolicies and the backstop, and the way to the cloud's identity for tasks with an account. */
export class Fence extends Construct {
  constructor(scope: Construct, id: string, { naming, caller }: CallerProps) {
    super(scope, id);
    const { names, keys, cluster } = naming;
    const key = keys.network;
    const ingress = ingressRules(caller);

    const policy = (name: string, spec: k8s.NetworkPolicySpec, settings?: string[]): void => {
      const annotations = settings && { [keys.rules]: settings.join(',') };
      addObject(this, name, k8s.KubeNetworkPolicy, {
        metadata: metadata(naming, {
          name,
          namespace: caller.namespace,
          content: FOLDERS.callers.holds.policy,
          annotations,
        }),
        spec,
      });
    };

    // A plugin may drop a whole policy for one block that it cannot read, so two families get a policy each.
    const egressPolicy = (name: string, podSelector: k8s.LabelSelector, all: EgressRule[]): void => {
      const parts =
        cluster.ipFamilies?.length === 2
          ? { [name]: rulesOfFamily(all, 4), [`${name}-ipv6`]: rulesOfFamily(all, 6) }
          : { [name]: all };
      for (const [own, rules] of Object.entries(parts).filter(([, some]) => some.length > 0)) {
        policy(
          own,
          { podSelector, policyTypes: ['Egress'], egress: rules.map(([, rule]) => rule) },
          rules.map(([setting]) => setting),
        );
      }
    };

    policy(
      names.ingressPolicy,
      {
        podSelector: { matchExpressions: [{ key, operator: 'DoesNotExist' }] },
        policyTypes: ['Ingress'],
        ingress: ingress.map(([, rule]) => rule),
      },
      ingress.map(([setting]) => setting),
    );

    const notLimited = { matchExpressions: [{ key, operator: 'NotIn', values: ['limited'] }] };
    egressPolicy(names.egressPolicy, notLimited, egressRules(caller, naming));

    if (caller.accounts.length > 0) {
      const withAccount = { matchExpressions: [{ key: keys.account, operator: 'Exists' }] };
      egressPolicy(names.identityPolicy, withAccount, exceptionRules('workloadIdentity', cluster.identityEndpoints));
    }

    policy(names.proxyIngressPolicy, { podSelector: { matchLabels: { [key]: 'proxy' } }, policyTypes: ['Ingress'] });

    // A pod that no policy selects is wide open, and the three above select no limited pod.
    policy(names.backstopPolicy, {
      podSelector: {
        matchExpressions: [
          { key, operator: 'Exists' },
          { key, operator: 'NotIn', values: ['proxy'] },
        ],
      },
      policyTypes: ['Ingress', 'Egress'],
    });
  }
}
