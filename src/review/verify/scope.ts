import { remembered } from '../../core/collections.js';
import { NAMESPACE_NAME } from '../../core/labels.js';
import { labelsOf } from '../../manifests/manifest.js';
import type { CallerOutput } from '../../manifests/output.js';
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
  private readonly byNamespace: ReadonlyMap<string, CallerOutput>;
  private readonly selected = new Map<string, CallerOutput[]>();

  constructor(
    private readonly callers: readonly CallerOutput[],
    private readonly namespaces: ReadonlySet<string>,
  ) {
    this.byNamespace = new Map(callers.map((caller) => [caller.namespace, caller]));
  }

  /** The name of the caller that owns a namespace. A comparison reads only some callers, and knows the rest by namespace. */
  ownerOf(namespace: string | undefined): string | undefined {
    if (namespace === undefined || !this.namespaces.has(namespace)) return undefined;
    return this.byNamespace.get(namespace)?.name ?? namespace;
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
