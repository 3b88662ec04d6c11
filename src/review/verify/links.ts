// A link is an exception to callers-apart only if the policies of both callers name it.
import { isDeepStrictEqual } from 'node:util';
import { unique } from '../../core/collections.js';
import { syncOptionsOf } from '../../manifests/manifest.js';
import type { Half } from '../fence/caller-links.js';
import { describeOpenPods } from '../fence/describe.js';
import { settingName } from '../fence/rule-settings.js';
import { subtract, union } from '../network/intervals.js';
import { formatPorts } from '../network/ports.js';
import { plain } from '../phrase.js';
import { breachAt, type Finding } from './findings.js';
import type { Scope } from './scope.js';

export function verifyLinks(scope: Scope): Finding[] {
  const halves = scope.fleet.halves.of(scope.caller);
  const lasting = unique(halves.map(({ policy }) => policy.manifest)).filter((manifest) =>
    syncOptionsOf(manifest).some((option) => option === 'Prune=false' || option === 'Delete=false'),
  );
  return [
    ...halves.map((half) => judgeHalf(half, scope)),
    ...lasting.map((manifest) =>
      breachAt('delivery', manifest, 'its sync options keep its links open after they have left git'),
    ),
  ];
}

function judgeHalf(half: Half, scope: Scope): Finding {
  const { direction, namespace, pods, ports, policy, index } = half;
  const other = scope.fleet.callerAt(namespace);
  const verb = direction === 'ingress' ? 'are reached by' : 'reach';
  const whose = other ? `the caller ${other.name}` : `namespace ${namespace}`;
  const summary = `open pods ${verb} ${plain(describeOpenPods(whose, pods))} on ${formatPorts(ports)}`;
  const flaw = flawOf(half, scope);
  if (!flaw) return { guarantee: 'callers-apart', setting: settingName(half.setting), summary };
  const { place, name } = policy.manifest;
  return { guarantee: 'callers-apart', witness: `${summary}, ${flaw}`, place, rule: `${name} ${direction}[${index}]` };
}

function flawOf({ direction, namespace, pods, ports }: Half, { caller, fleet, inGit }: Scope): string | undefined {
  // Git's halves are matched with each other there. On a cluster, one is synced before the other.
  if (inGit) {
    const isSame = (half: Half): boolean => isDeepStrictEqual([half.pods, half.ports], [pods, ports]);
    return fleet.halves.toward(inGit, direction, namespace).some(isSame) ? undefined : 'and git has no such link';
  }
  const other = fleet.callerAt(namespace);
  if (!other || namespace === caller.namespace) return "and that is no other caller's namespace";
  const answering = fleet.halves.toward(other, direction === 'ingress' ? 'egress' : 'ingress', caller.namespace);
  const lacking = subtract(ports, union(...answering.map((half) => half.ports)));
  return lacking.length > 0 ? `and ${other.name} has no half of a link for ${formatPorts(lacking)}` : undefined;
}
