import { remembered } from '../../core/collections.js';
import { NAMESPACE_NAME } from '../../core/labels.js';
import { Recent } from '../../core/recent.js';
import { labelsOf } from '../../manifests/manifest.js';
import { type CallerOutput, type Output, readCaller } from '../../manifests/output.js';
import type { Labels } from '../../manifests/pod.js';
import { Halves } from '../fence/caller-links.js';
import { namespaceOf, type Setup } from '../fence/rule-settings.js';
import type { PodPeer } from '../network/policy.js';
import { formatSelector, matches, type Selector } from '../network/selector.js';
import type { Finding } from './findings.js';

/** What the proof for one caller needs to know. */
export interface Scope extends Setup {
  readonly caller: CallerOutput;
  /** The caller's own folder, as it is shown. */
  readonly folder: string;
  readonly fleet: Fleet;
  /** Where `caller` is read from a cluster, what git has of it. */
  readonly inGit?: CallerOutput;
}

interface Member {
  readonly name: string;
  readonly namespace: string;
  readonly labels: Labels;
}

/** The callers' namespaces, indexed so that no question walks all of them for each caller. */
export class Fleet {
  /** The exceptions of each set of policies that is known to keep the guarantees. */
  readonly provedNetworks = new Recent<Finding[]>();
  readonly halves: Halves;
  private readonly given: ReadonlyMap<string, CallerOutput>;
  /** Room for some dozen, such as those that many others have a link to. */
  private readonly read = new Recent<CallerOutput>(500);
  private readonly members = new Map<string, Member>();
  private readonly selected = new Map<string, Member[]>();

  /** Any of the `namespaces` that is not among `callers` is read from the output when it is asked for. */
  constructor(
    callers: readonly CallerOutput[],
    private readonly namespaces: ReadonlySet<string>,
    private readonly output: Output,
  ) {
    this.halves = new Halves(output.installation);
    this.given = new Map(callers.map((caller) => [caller.namespace, caller]));
  }

  callerAt(namespace: string | undefined): CallerOutput | undefined {
    if (namespace === undefined || !this.namespaces.has(namespace)) return undefined;
    return this.given.get(namespace) ?? remembered(this.read, namespace, () => readCaller(this.output, namespace));
  }

  /** The name of the caller that owns a namespace. */
  ownerOf(namespace: string | undefined): string | undefined {
    return namespace !== undefined && this.namespaces.has(namespace) ? this.memberAt(namespace).name : undefined;
  }

  /** A caller other than the one at `home` whose namespace a peer selects. */
  otherCallerIn(peer: PodPeer, home: string): string | undefined {
    const { namespaces } = peer;
    const named = namespaceOf(peer);
    if (!namespaces || named === home) return undefined;
    if (named !== undefined) return this.ownerOf(named);
    const selected = remembered(this.selected, formatSelector(namespaces), () => this.firstTwo(namespaces));
    return selected.find(({ namespace }) => namespace !== home)?.name;
  }

  /** Whoever asks, one of two is another caller. */
  private firstTwo(selector: Selector): Member[] {
    const found: Member[] = [];
    for (const namespace of this.namespaces) {
      const member = this.memberAt(namespace);
      if (matches(selector, member.labels) && found.push(member) === 2) break;
    }
    return found;
  }

  private memberAt(namespace: string): Member {
    return remembered(this.members, namespace, () => {
      const { name, namespaceObject } = this.callerAt(namespace) as CallerOutput;
      const labels = new Map([...(namespaceObject ? labelsOf(namespaceObject) : []), [NAMESPACE_NAME, namespace]]);
      return { name, namespace, labels };
    });
  }
}
