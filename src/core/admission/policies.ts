// Paddock's ValidatingAdmissionPolicies and their bindings. As with the pods' scripts, synth writes these texts and
// verify compares the output with them. What they do is tested on the API server.
import { ADMISSION_BINDINGS, ADMISSION_POLICIES, type Kind } from '../kinds.js';
import { type LabelKeys, MANAGED_BY } from '../labels.js';
import type { ObjectNames } from '../names.js';
import { claimPolicy, podPolicy, type PodSettings, servicePolicy } from './ceilings.js';
import type { Policy } from './cel.js';
import { deletionPolicy } from './deletions.js';
import { addedPoliciesPolicy, fencePolicy, workloadPolicy } from './fence.js';

export interface AdmissionObject {
  readonly kind: Kind;
  readonly name: string;
  /** With every default written out, so that it equals what the API server stores. */
  readonly spec: object;
}

interface Installation {
  readonly name: string;
  readonly names: ObjectNames;
  readonly keys: LabelKeys;
}

/** None has a `paramRef`, whose values can go stale. A caller's ceilings are annotations of its Namespace. */
export function admissionObjects({ name, names, keys }: Installation, settings: PodSettings): AdmissionObject[] {
  const policies = [
    deletionPolicy(names, keys),
    fencePolicy(names, keys),
    addedPoliciesPolicy(keys),
    workloadPolicy(keys),
    podPolicy(settings, names, keys),
    claimPolicy(keys),
    servicePolicy(keys),
  ];
  return policies.flatMap((policy) => {
    const policyName = `${name}-${policy.topic}`;
    return [
      { kind: ADMISSION_POLICIES, name: policyName, spec: specOf(policy, { [keys.installation]: name }) },
      { kind: ADMISSION_BINDINGS, name: policyName, spec: { policyName, validationActions: ['Deny'] } },
    ];
  });
}

function specOf({ resources, onlyPaddocks, onlyIf, variables, refusals }: Policy, matchLabels: object): object {
  const named = Object.entries(variables).map(([name, expression]) => ({ name, expression }));
  return {
    failurePolicy: 'Fail',
    matchConstraints: {
      matchPolicy: 'Equivalent',
      namespaceSelector: { matchLabels },
      objectSelector: onlyPaddocks ? { matchLabels: { [MANAGED_BY]: 'paddock' } } : {},
      resourceRules: resources.map(({ group, names, operations }) => ({
        apiGroups: [group],
        apiVersions: ['*'],
        operations,
        resources: names,
        scope: 'Namespaced',
      })),
    },
    ...(onlyIf && { matchConditions: [{ name: 'matters', expression: onlyIf }] }),
    ...(named.length > 0 && { variables: named }),
    validations: refusals.map(({ unless, saying }) => ({
      expression: unless,
      messageExpression: saying,
      reason: 'Forbidden',
    })),
  };
}
