// Whether one pod may reach another. The policies at both ends must allow it.
import { NAMESPACE_NAME } from '../core/labels.js';
import { labelsOf } from '../manifests/manifest.js';
import type { CallerOutput } from '../manifests/output.js';
import type { Labels, PodSpec } from '../manifests/pod.js';
import { halvesIn } from './fence/caller-links.js';
import { policiesOf } from './fence/pod-classes.js';
import { settingName, settingsOf, type Setup } from './fence/rule-settings.js';
import { type Grant, grantsOf, possiblePorts, resolvePorts } from './network/grants.js';
import { covers, union } from './network/intervals.js';
import type { Direction, PodPeer } from './network/policy.js';
import { formatPorts, type Ports } from './network/ports.js';
import { matches, pinnedValue } from './network/selector.js';

export interface Evidence {
  readonly text: string;
  readonly place?: string;
  readonly rule?: string;
  readonly setting?: string;
}

export interface Answer {
  readonly allowed: boolean;
  readonly reasons: readonly Evidence[];
}

/** A pod at one end of a connection. */
export interface End {
  readonly caller: CallerOutput;
  readonly labels: Labels;
  /** Unset where the question names no particular pod. */
  readonly pod?: PodSpec;
}

export interface Connection extends Setup {
  readonly from: End;
  readonly to: End;
  readonly ports: Ports;
}

function endsOf({ from, to }: Connection, direction: Direction): [own: End, other: End] {
  return direction === 'egress' ? [from, to] : [to, from];
}

function isInNamespace({ namespaces }: PodPeer, own: End, { caller }: End): boolean {
  if (!namespaces) return caller.namespace === own.caller.namespace;
  const labels = new Map(caller.namespaceObject && labelsOf(caller.namespaceObject));
  return matches(namespaces, labels.set(NAMESPACE_NAME, caller.namespace));
}

function openedBy({ rule }: Grant, { pod }: End): Ports {
  return pod ? union(rule.ports, resolvePorts(rule.namedPorts, pod)) : possiblePorts(rule);
}

/** What the policies of one end say. `noun` is that end, and `mend` is for where no rule names the other. */
export function atEnd(connection: Connection, direction: Direction, noun: string, mend: string): Answer {
  const [own, other] = endsOf(connection, direction);
  const selects = (peer: PodPeer): boolean => isInNamespace(peer, own, other) && matches(peer.pods, other.labels);
  const grants = grantsOf(policiesOf(own.caller), own.labels, direction).filter(({ rule }) => rule.peers.some(selects));
  const allowing = grants.filter((grant) => covers(openedBy(grant, connection.to), connection.ports));
  const about = (grant: Grant): Evidence => {
    const { policy, rule } = grant;
    if (!policy) return { text: `no ${direction} policy selects ${noun}` };
    const { place, name } = policy.manifest;
    const limit = allowing.length > 0 ? '' : `, but only on ${formatPorts(openedBy(grant, connection.to))}`;
    const setting =
      halvesIn(policy, connection.installation)?.[rule.index]?.setting ??
      settingsOf(policy, direction, connection).get(rule.index);
    return {
      text: `an ${direction} rule allows it${limit}`,
      place,
      rule: `${name} ${direction}[${rule.index}]`,
      ...(setting?.startsWith('allowed') && { setting: settingName(setting) }),
    };
  };
  const none = { text: `no ${direction} rule of ${noun} allows it; ${mend}` };
  return {
    allowed: allowing.length > 0,
    reasons: grants.length > 0 ? (allowing.length > 0 ? allowing : grants).map(about) : [none],
  };
}

/**
 * The labels that the other end needs for a rule of this direction to allow it, where the question leaves that pod's
 * labels open. None if it needs none, or if none would help.
 */
export function neededLabels(connection: Connection, direction: Direction, networkKey: string): Labels {
  const [own, other] = endsOf(connection, direction);
  if (other.pod) return new Map();
  const choices = grantsOf(policiesOf(own.caller), own.labels, direction)
    .filter((grant) => covers(openedBy(grant, connection.to), connection.ports))
    .flatMap(({ rule }) => rule.peers.filter((peer) => isInNamespace(peer, own, other)))
    .flatMap(({ pods }) => {
      const pinned = [...pods.keys()].flatMap((key): [string, string][] => {
        const value = pinnedValue(pods, key);
        return value === undefined || key === networkKey ? [] : [[key, value]];
      });
      return matches(pods, new Map([...other.labels, ...pinned])) ? [new Map(pinned)] : [];
    });
  return choices.sort((a, b) => a.size - b.size)[0] ?? new Map();
}
