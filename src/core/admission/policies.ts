// Paddock's ValidatingAdmissionPolicies and their bindings. As with the pods' scripts, synth writes these texts and
// verify compares the output with them. What they do is tested on the API server.
import { ADMISSION_BINDINGS, ADMISSION_POLICIES, type Kind } from '../kinds.js';
import { MANAGED_BY } from '../labels.js';
import { claimPolicy, podPolicy, type PodSettings, servicePolicy } from './ceilings.js';
import type { Installation, Policy } from './cel.js';
import { deletionPolicy } from './deletions.js';
import { handoverPolicy } from './handover.js';
import { addedPoliciesPolicy, fencePolicy, workloadPolicy } from './fence.js';
import { standalone } from './variables.js';

export interface AdmissionObject {
  readonly kind: Kind;
  readonly name: string;
  /** With every default written out, so that it equals what the API server stores. */
  readonly spec: object;
}

/** None has a `paramRef`, whose values can go stale. A caller's ceilings are annotations of its Namespace. */
export function admissionObjects(installation: Installation, settings: PodSettings): AdmissionObject[] {
  const { names, keys } = installation;
  return objectsOf(installation, [
    deletionPolicy(installation),
    fencePolicy(installation),
    addedPoliciesPolicy(keys),
    workloadPolicy(installation),
    podPolicy(settings, names, keys),
    claimPolicy(keys),
    servicePolicy(keys),
  ]);
}

/** Only an installation that has a named namespace gets these. */
export function handoverObjects(installation: Installation): AdmissionObject[] {
  return objectsOf(installation, [handoverPolicy(installation)]);
}

function objectsOf({ name, keys }: Installation, policies: readonly Policy[]): AdmissionObject[] {
  return policies.flatMap((policy) => {
    const policyName = `${name}-${policy.topic}`;
    return [
      { kind: ADMISSION_POLICIES, name: policyName, spec: specOf(policy, { [keys.installation]: name }) },
      { kind: ADMISSION_BINDINGS, name: policyName, spec: { policyName, validationActions: ['Deny'] } },
    ];
  });
}

function specOf(policy: Policy, ofCallers: object): object {
  const { resources, onlyPaddocks, everywhereFor, onlyIf, variables, refusals } = policy;
  const matchLabels = onlyPaddocks ? { [MANAGED_BY]: 'paddock' } : everywhereFor;
  return {
    failurePolicy: 'Fail',
    matchConstraints: {
      matchPolicy: 'Equivalent',
      namespaceSelector: everywhereFor ? {} : { matchLabels: ofCallers },
      objectSelector: matchLabels ? { matchLabels } : {},
      resourceRules: resources.map(({ group, names, operations }) => ({
        apiGroups: [group],
        apiVersions: ['*'],
        operations,
        resources: names,
        scope: everywhereFor ? '*' : 'Namespaced',
      })),
    },
    ...(onlyIf && { matchConditions: [{ name: 'matters', expression: onlyIf }] }),
    validations: refusals.map(({ unless, saying }) => ({
      expression: standalone(unless, variables),
      messageExpression: standalone(saying, variables),
      reason: 'Forbidden',
    })),
  };
}
