import { remembered } from '../../core/collections.js';
import { NAMESPACE_NAME } from '../../core/labels.js';
import { labelsOf } from '../../manifests/manifest.js';
import { type CallerOutput, type Output, readCallers } from '../../manifests/output.js';
import { Halves } from '../fence/caller-links.js';
import { namespaceOf, type Setup } from '../fence/rule-settings.js';
import type { PodPeer } from '../network/policy.js';
import { formatSelector, matches } from '../network/selector.js';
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

/** The callers' namespaces, indexed so that no question walks all of them for each caller. */
export class Fleet {
  /** The exceptions of each set of policies that is known to keep the guarantees. */
  readonly provedNetworks = new Map<string, Finding[]>();
  readonly halves: Halves;
  private readonly byNamespace: Map<string, CallerOutput>;
  private readonly selected = new Map<string, CallerOutput[]>();

  constructor(
    private readonly callers: readonly CallerOutput[],
    private readonly namespaces: ReadonlySet<string>,
    private readonly output: Output,
  ) {
    this.halves = new Halves(output.installation);
    this.byNamespace = new Map(callers.map((caller) => [caller.namespace, caller]));
  }

  /** A comparison reads only some callers at first, and any other when it is asked for. */
  callerAt(namespace: string | undefined): CallerOutput | undefined {
    if (namespace === undefined || !this.namespaces.has(namespace)) return undefined;
    return remembered(this.byNamespace, namespace, () => readCallers(this.output, [namespace])[0] as CallerOutput);
  }

  /** The name of the caller that owns a namespace. */
  ownerOf(namespace: string | undefined): string | undefined {
    return this.callerAt(namespace)?.name;
  }

  /** A caller other than the one at `home` whose namespace a peer selects. */
  otherCallerIn(peer: PodPeer, home: string): string | undefined {
    const { namespaces } = peer;
    const named = namespaceOf(peer);
    if (!namespaces || named === home) return undefined;
    if (named !== undefined) return this.ownerOf(named);
    const isSelected = ({ namespace, namespaceObject }: CallerOutput): boolean =>
      matches(
        namespaces,
        new Map([...(namespaceObject ? labelsOf(namespaceObject) : []), [NAMESPACE_NAME, namespace]]),
      );
    const selected = remembered(this.selected, formatSelector(namespaces), () => this.callers.filter(isSelected));
    return selected.find(({ namespace }) => namespace !== home)?.name;
  }
}
