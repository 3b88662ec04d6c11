// `allowedSecrets: ['*']` leaves out pull Secrets and those of shared services. So to add such a name beside a
// pattern that matches it is a gain, though the list alone shows none.
import { at } from '../../core/fields.js';
import type { LabelKeys } from '../../core/labels.js';
import { matchesPattern } from '../../core/patterns.js';
import { servicesOf } from '../fence/services.js';
import type { CallerOutput } from '../../manifests/output.js';
import { type Ceilings, ceilingsOf } from '../../manifests/recorded.js';
import { containersOf, secretsIn } from '../network/workloads.js';
import { say } from '../phrase.js';
import type { CallerPair } from './caller-pair.js';
import type { Change } from './change.js';

export function reservedSecretChanges({ before, after }: CallerPair, keys: LabelKeys): Change[] {
  const recorded = ({ namespaceObject }: CallerOutput): Ceilings | undefined =>
    namespaceObject && ceilingsOf(namespaceObject, keys);
  const [was, is] = [recorded(before), recorded(after)];
  if (!was || !is) return [];
  const ofServices = [...servicesOf(before, keys).values()].flatMap((pod) =>
    secretsIn([...containersOf(pod), at(pod.spec, 'volumes')]),
  );
  const { allowedSecrets: earlier = ['*'] } = was;
  return [...new Set([...was.imagePullSecrets, ...ofServices])]
    .filter((name) => is.allowedSecrets?.includes(name) && !earlier.includes(name))
    .filter((name) => earlier.some((pattern) => matchesPattern(pattern, name)))
    .map((name) => ({
      area: 'access',
      effect: 'widen',
      text: say`runs can now read the Secret ${name}, which is for pulls or a shared service`,
    }));
}
