// The halves of links between callers, as a caller's policies have them.
import { groupBy, onceForEach } from '../../core/collections.js';
import { annotationOf } from '../../manifests/manifest.js';
import { type CallerOutput, locate, type OutputNames } from '../../manifests/output.js';
import type { Direction, Policy, Rule } from '../network/policy.js';
import type { Ports } from '../network/ports.js';
import { implies, type Selector, selectorOf } from '../network/selector.js';
import { policiesOf } from './pod-classes.js';
import { namespaceOf } from './rule-settings.js';

/** A rule that does no more than join the caller's open pods to open pods of one namespace. */
export interface Half {
  readonly direction: Direction;
  /** Of the far end. */
  readonly namespace: string;
  /** What it asks of the pods at the far end, beyond being open. */
  readonly pods: Selector;
  readonly ports: Ports;
  /** Such as `allowedIngress:search`. */
  readonly setting: string;
  readonly policy: Policy;
  readonly index: number;
}

/**
 * Undefined unless the whole policy has the form of a policy of links. Any other is judged like the rest of the fence,
 * where a rule for another caller breaks a guarantee. Judging these apart is safe because a policy only adds to what
 * others allow, and no pod's isolation rests on them.
 */
export function halvesIn(policy: Policy, { names, keys }: OutputNames): Half[] | undefined {
  const { manifest, pods, rules, unknownFields } = policy;
  if (manifest.name !== names.linksInPolicy && manifest.name !== names.linksOutPolicy) return undefined;
  const [direction, key] =
    manifest.name === names.linksInPolicy
      ? (['ingress', 'allowedIngress:'] as const)
      : (['egress', 'allowedEgress:'] as const);
  const open = selectorOf([{ key: keys.network, operator: 'DoesNotExist' }]);
  const settings = annotationOf(manifest, keys.rules)?.split(',') ?? [];

  const halfOf = ({ index, peers: [peer, ...more], addresses, ports, namedPorts }: Rule): Half[] => {
    const [namespace, setting] = [peer && namespaceOf(peer), settings[index]];
    if (!peer || namespace === undefined || !setting?.startsWith(key)) return [];
    if (more.length + addresses.length + namedPorts.length > 0) return [];
    if (peer.namespaces?.size !== 1 || !implies(peer.pods, open)) return [];
    const narrowing = new Map([...peer.pods].filter(([label]) => label !== keys.network));
    return [{ direction, namespace, pods: narrowing, ports, setting, policy, index }];
  };
  const halves = (rules[direction] ?? []).flatMap(halfOf);
  const hasForm =
    locate(manifest.file.path)?.part === 'callers' &&
    unknownFields.length === 0 &&
    !(rules.ingress && rules.egress) &&
    implies(pods, open) &&
    implies(open, pods) &&
    halves.length === rules[direction]?.length;
  return hasForm ? halves : undefined;
}

/** Reads each caller's halves once, since a caller that many others call is asked about each of them. */
export class Halves {
  private readonly indexOf = onceForEach((caller: CallerOutput) =>
    groupBy(
      policiesOf(caller).flatMap((policy) => halvesIn(policy, this.installation) ?? []),
      ({ direction, namespace }) => `${direction} ${namespace}`,
    ),
  );

  constructor(private readonly installation: OutputNames) {}

  of(caller: CallerOutput): Half[] {
    return [...this.indexOf(caller).values()].flat();
  }

  toward(caller: CallerOutput | undefined, direction: Direction, namespace: string): readonly Half[] {
    return (caller && this.indexOf(caller).get(`${direction} ${namespace}`)) ?? [];
  }
}
