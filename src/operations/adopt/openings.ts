// What is in the namespace already, and would hold the fence open or fight over it.
import type { Subject } from '../../config/model.js';
import type { ApiObject } from '../../core/api-objects.js';
import { at, listAt } from '../../core/fields.js';
import { type Kind, NETWORK_POLICIES, ROLE_BINDINGS } from '../../core/kinds.js';
import { MANAGED_BY } from '../../core/labels.js';
import { syncedBy } from '../../kube/ownership.js';
import type { Adoption, Concern } from './concern.js';

interface Binding extends ApiObject {
  readonly roleRef: { readonly kind: string; readonly name: string };
  readonly subjects?: readonly Subject[];
}

export async function openingConcerns(adoption: Adoption): Promise<Concern[]> {
  const { cluster, caller } = adoption;
  const { namespace } = caller;
  const [policies, bindings] = await Promise.all([
    cluster.list(NETWORK_POLICIES, { namespace }),
    cluster.list(ROLE_BINDINGS as Kind<Binding>, { namespace }),
  ]);
  const thenDelete = (kind: string, { metadata }: ApiObject): string =>
    `Once that is synced, run: kubectl delete -n ${namespace} ${kind}/${metadata.name}`;
  return [
    ...managerConcerns(adoption),
    ...policies.filter(hasRules).map((policy) => ({
      problem: `the NetworkPolicy ${policy.metadata.name} would add to what the fence allows`,
      step: `Name its peers in other namespaces in allowedIngress and allowedEgress. ${thenDelete('networkpolicy', policy)}`,
    })),
    ...bindings.map((binding) => {
      const { metadata, roleRef, subjects = [] } = binding;
      const isClusterRole = roleRef.kind === 'ClusterRole';
      const entries = subjects.map(({ kind, name, namespace: home = namespace }, index): [string, object] => [
        metadata.name.replace(/[^-\w.]/g, '-').slice(0, 58) + (subjects.length > 1 ? `-${index + 1}` : ''),
        {
          ...(kind === 'ServiceAccount' ? { serviceAccount: `${home}/${name}` } : { [kind.toLowerCase()]: name }),
          role: roleRef.name,
        },
      ]);
      const first = isClusterRole ? '' : `First copy the Role ${roleRef.name} into a ClusterRole of that name. `;
      return {
        problem: `the RoleBinding ${metadata.name} would keep giving the ${roleRef.kind} ${roleRef.name}, outside git`,
        settings: { [caller.name]: { access: Object.fromEntries(entries) } },
        step: first + thenDelete('rolebinding', binding),
      };
    }),
  ];
}

/** A policy without rules only closes. Even a rule between the namespace's own pods would open Paddock's limited ones. */
function hasRules(policy: ApiObject): boolean {
  return ['ingress', 'egress'].some((direction) => listAt(at(policy, 'spec'), direction).length > 0);
}

function managerConcerns({ namespace: { metadata } }: Adoption): Concern[] {
  const manager = metadata.labels?.[MANAGED_BY] ?? (syncedBy(metadata) && `the Application ${syncedBy(metadata)}`);
  if (!manager) return [];
  return [
    {
      problem: `the Namespace is managed by ${manager}, which would fight with Paddock over it`,
      step: 'Take it out of there first, in a way that does not delete it: Prune=false in Argo CD, or helm.sh/resource-policy: keep.',
    },
  ];
}
