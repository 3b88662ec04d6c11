// A caller's halves of its links. They have policies of their own for two reasons. The fence's egress policy selects
// the proxies too, and the fence stays when its caller leaves git.
import { Construct } from 'constructs';
import type { LinkHalf } from '../../config/model.js';
import { groupBy } from '../../core/collections.js';
import { InputError } from '../../core/errors.js';
import { FOLDERS } from '../../core/folders.js';
import { k8s } from '../k8s.js';
import { metadata } from '../metadata.js';
import { OwnObject } from '../object.js';
import { policyPort } from '../values.js';
import type { CallerProps } from './namespace.js';
import { podsOf } from './peers.js';

/** A policy for each direction in which the caller has a link. Each selects only open pods, at both ends. */
export class Links extends Construct {
  constructor(scope: Construct, id: string, { naming, caller }: CallerProps) {
    super(scope, id);
    const { names, keys } = naming;
    const open = { matchExpressions: [{ key: keys.network, operator: 'DoesNotExist' }] };

    const peersOf = (half: LinkHalf): k8s.NetworkPolicyPeer[] => {
      const namespace = caller.linkedNamespaces?.get(half.caller);
      if (namespace !== undefined) return [podsOf(namespace, half.podLabels, open)];
      throw InputError.at(caller.file, `${half.setting}.${half.name}: no caller is named ${half.caller}; add it first`);
    };

    for (const [setting, halves] of groupBy(caller.links, (half) => half.setting)) {
      const isIngress = setting === 'allowedIngress';
      const name = isIngress ? names.linksInPolicy : names.linksOutPolicy;
      const annotations = { [keys.rules]: halves.map((half) => `${setting}:${half.name}`).join(',') };
      const content = FOLDERS.callers.holds.link;
      const named = metadata(naming, { name, namespace: caller.namespace, content, annotations });
      new OwnObject(this, name, k8s.KubeNetworkPolicy.GVK, named, () => {
        const rules = halves.map((half) => ({ peers: peersOf(half), ports: half.ports.map(policyPort) }));
        const spec = isIngress
          ? { policyTypes: ['Ingress'], ingress: rules.map(({ peers, ports }) => ({ from: peers, ports })) }
          : { policyTypes: ['Egress'], egress: rules.map(({ peers, ports }) => ({ to: peers, ports })) };
        return { spec: k8s.toJson_NetworkPolicySpec({ podSelector: open, ...spec }) };
      });
    }
  }
}
