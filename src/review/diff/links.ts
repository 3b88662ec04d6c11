// Calls between two callers that are gained or lost. Both halves of a link make one entry.
import { groupBy, remembered } from '../../core/collections.js';
import { type CallerOutput, type Output, readCallers } from '../../manifests/output.js';
import { type Half, Halves } from '../fence/caller-links.js';
import { describeOpenPods, portWords } from '../fence/describe.js';
import { intersect, overlaps, subtract, union } from '../network/intervals.js';
import type { Direction } from '../network/policy.js';
import type { Ports } from '../network/ports.js';
import { formatSelector, implies, type Selector } from '../network/selector.js';
import { plain, say, words } from '../phrase.js';
import type { Change } from './change.js';

/** One output, with the callers of it that differ from the other's. */
export type Compared = readonly [output: Output, changed: readonly CallerOutput[]];

/** The namespaces of the caller that calls, and of the one that is called. */
type Ends = readonly [from: string, to: string];

/** What one output has between two callers, in one direction. */
interface Link extends Record<Direction, readonly Half[]> {
  readonly names: readonly [from: string, to: string];
}

export function linkChanges(before: Compared, after: Compared): Change[] {
  const [was, is] = [new Links(...before), new Links(...after)];
  return [...groupBy([...was.ends(), ...is.ends()], (ends) => ends.join()).values()].flatMap(([ends]) => {
    const [old, now] = [was.between(ends), is.between(ends)];
    return [...onlyIn(now, old, 'widen'), ...onlyIn(old, now, 'narrow')];
  });
}

class Links {
  private readonly halves: Halves;
  private readonly read: Map<string, CallerOutput>;

  constructor(
    private readonly output: Output,
    private readonly changed: readonly CallerOutput[],
  ) {
    this.halves = new Halves(output.installation);
    this.read = new Map(changed.map((caller) => [caller.namespace, caller]));
  }

  ends(): Ends[] {
    return this.changed.flatMap((caller) =>
      this.halves
        .of(caller)
        .map(({ direction, namespace }): Ends =>
          direction === 'egress' ? [caller.namespace, namespace] : [namespace, caller.namespace],
        ),
    );
  }

  between([from, to]: Ends): Link {
    const [source, target] = [this.callerAt(from), this.callerAt(to)];
    return {
      names: [source.name, target.name],
      egress: this.halves.toward(source, 'egress', to),
      ingress: this.halves.toward(target, 'ingress', from),
    };
  }

  private callerAt(namespace: string): CallerOutput {
    return remembered(this.read, namespace, () => readCallers(this.output, [namespace])[0] as CallerOutput);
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
