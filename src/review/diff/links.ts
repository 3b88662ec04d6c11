// Calls between two callers that are gained or lost. Both halves of a link make one entry.
import { groupBy, remembered } from '../../core/collections.js';
import { type CallerOutput, type Output, readCaller } from '../../manifests/output.js';
import { type Half as PolicyHalf, halvesIn } from '../fence/caller-links.js';
import { describeOpenPods, portWords } from '../fence/describe.js';
import { policiesOf } from '../fence/pod-classes.js';
import { intersect, overlaps, subtract, union } from '../network/intervals.js';
import type { Direction } from '../network/policy.js';
import type { Ports } from '../network/ports.js';
import { formatSelector, implies, type Selector } from '../network/selector.js';
import { plain, say, words } from '../phrase.js';
import type { Change } from './change.js';
import type { CallerPair } from './context.js';

/** Without its policy, which would keep the whole file in memory. */
type Half = Pick<PolicyHalf, 'direction' | 'namespace' | 'pods' | 'ports'>;

/** The namespaces of the caller that calls, and of the one that is called. */
type Ends = readonly [from: string, to: string];

/** What one output has between two callers, in one direction. */
interface Link extends Record<Direction, readonly Half[]> {
  readonly names: readonly [from: string, to: string];
}

/** Takes note of the callers that differ, and compares their links once it has seen them all. */
export class LinkDiff {
  private readonly was: Links;
  private readonly is: Links;

  constructor(before: Output, after: Output) {
    [this.was, this.is] = [new Links(before), new Links(after)];
  }

  note({ before, after }: CallerPair): void {
    this.was.note(before);
    this.is.note(after);
  }

  changes(): Change[] {
    const { was, is } = this;
    return [...groupBy([...was.ends(), ...is.ends()], (ends) => ends.join()).values()].flatMap(([ends]) => {
      const [old, now] = [was.between(ends), is.between(ends)];
      return [...onlyIn(now, old, 'widen'), ...onlyIn(old, now, 'narrow')];
    });
  }
}

/** All that is kept of a caller. Its halves are by their direction and the namespace of their far end. */
interface Party {
  readonly name: string;
  readonly halves: ReadonlyMap<string, readonly Half[]>;
}

class Links {
  private readonly parties = new Map<string, Party>();

  constructor(private readonly output: Output) {}

  note(caller: CallerOutput): void {
    const party = this.partyOf(caller);
    if (party.halves.size > 0) this.parties.set(caller.namespace, party);
  }

  ends(): Ends[] {
    return [...this.parties].flatMap(([home, { halves }]) =>
      [...halves.values()]
        .flat()
        .map(({ direction, namespace }): Ends => (direction === 'egress' ? [home, namespace] : [namespace, home])),
    );
  }

  between([from, to]: Ends): Link {
    const [source, target] = [this.partyAt(from), this.partyAt(to)];
    return {
      names: [source.name, target.name],
      egress: source.halves.get(`egress ${to}`) ?? [],
      ingress: target.halves.get(`ingress ${from}`) ?? [],
    };
  }

  private partyAt(namespace: string): Party {
    return remembered(this.parties, namespace, () => this.partyOf(readCaller(this.output, namespace)));
  }

  private partyOf(caller: CallerOutput): Party {
    const halves = policiesOf(caller)
      .flatMap((policy) => halvesIn(policy, this.output.installation) ?? [])
      .map(({ direction, namespace, pods, ports }): Half => ({ direction, namespace, pods, ports }));
    return { name: caller.name, halves: groupBy(halves, ({ direction, namespace }) => `${direction} ${namespace}`) };
  }
}

/** The calls that the first link allows and the other does not. A half that stands alone is left to verify. */
function onlyIn(link: Link, other: Link, effect: 'widen' | 'narrow'): Change[] {
  const [from, to] = link.names;
  const openInOther = intersect(portsOf(other.egress), portsOf(other.ingress));
  const targets = groupsOf(link.egress, other.egress);
  return groupsOf(link.ingress, other.ingress).flatMap((source) =>
    targets.flatMap((target): Change[] => {
      const ports = subtract(intersect(source.ports, target.ports), intersect(source.inOther, target.inOther));
      if (ports.length === 0) return [];
      const [pods, peer] = [describeOpenPods(from, source.pods), describeOpenPods(to, target.pods)];
      const verb = words(effect === 'widen' ? 'can now reach' : 'can no longer reach');
      const rest =
        effect === 'narrow' && overlaps(ports, openInOther) ? say`; the link stays open for other podLabels` : [];
      return [
        {
          area: 'network',
          effect,
          text: say`${pods} ${verb} ${peer} on ${portWords(ports)}${rest}`,
          link: { pods: plain(pods), peer: plain(peer), ports: plain(portWords(ports)), inbound: false },
          callers: [from, to],
        },
      ];
    }),
  );
}

function portsOf(halves: readonly Half[]): Ports {
  return union(...halves.map(({ ports }) => ports));
}

interface PodGroup {
  readonly pods: Selector;
  readonly ports: Ports;
  /** The ports that the other link's halves give to all of these pods. */
  readonly inOther: Ports;
}

function groupsOf(halves: readonly Half[], others: readonly Half[]): PodGroup[] {
  return [...groupBy(halves, ({ pods }) => formatSelector(pods)).values()].map((alike) => {
    const { pods } = alike[0];
    return { pods, ports: portsOf(alike), inOther: portsOf(others.filter((half) => implies(pods, half.pods))) };
  });
}
