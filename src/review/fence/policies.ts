import { onceForEach } from '../collections.js';
import type { CallerOutput } from '../../manifests/output.js';
import { type Policy, readPolicies } from '../network/policy.js';

/** Those that land in the caller's namespace, from whichever of its folders. */
export const policiesOf = onceForEach(({ manifests, namespace }: CallerOutput): readonly Policy[] =>
  readPolicies(manifests.filter((manifest) => (manifest.namespace ?? namespace) === namespace)),
);
