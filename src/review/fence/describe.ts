import { unique } from '../../core/collections.js';
import { NAMESPACE_NAME } from '../../core/labels.js';
import { type Addresses, outline } from '../network/addresses.js';
import type { PodPeer, Rule } from '../network/policy.js';
import { formatPorts, type Ports } from '../network/ports.js';
import { formatSelector, type Selector } from '../network/selector.js';
import { joined, listed, type Phrase, say, words } from '../phrase.js';
import { namespaceOf } from './rule-settings.js';
import { ANY_HOST } from './squid.js';

export function describeAddresses(addresses: Addresses): Phrase {
  const { ranges, except } = outline(addresses);
  return except.length > 0 ? say`${listed(ranges)} except ${listed(except)}` : listed(ranges);
}

export function describePeer(peer: PodPeer): Phrase {
  const { namespaces, pods } = peer;
  const which = pods.size > 0 ? say`pods with ${formatSelector(pods)}` : say`all pods`;
  if (!namespaces) return say`${which} of the caller`;
  if (namespaces.size === 0) return say`${which} in every namespace`;
  const name = namespaces.size === 1 && namespaces.has(NAMESPACE_NAME) ? namespaceOf(peer) : undefined;
  return name ? say`${which} in namespace ${name}` : say`${which} in namespaces with ${formatSelector(namespaces)}`;
}

/** One end of a link. */
export function describeOpenPods(whose: string, pods: Selector): Phrase {
  return pods.size > 0 ? say`open pods of ${whose} with ${formatSelector(pods)}` : say`open pods of ${whose}`;
}

export function describePorts({ ports, namedPorts }: Pick<Rule, 'ports' | 'namedPorts'>): Phrase {
  const named = namedPorts.map(({ protocol, name }) => say`the ${words(protocol)} port named ${name}`);
  return joined([...(ports.length > 0 ? [portWords(ports)] : []), ...named], ' and ');
}

export function portWords(ports: Ports): Phrase {
  return words(formatPorts(ports));
}

export function describeHosts(hosts: readonly string[]): Phrase {
  return hosts.includes(ANY_HOST) ? say`the open network` : listed(unique(hosts));
}
