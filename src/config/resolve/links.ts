// The checks of allowedEgress and allowedIngress that need the other callers: each link has both of its halves, and no
// entry reaches a caller without one.
import { groupBy, onceForEach, remembered } from '../../core/collections.js';
import { suggest } from '../../core/suggest.js';
import { compareText } from '../../core/text.js';
import type { Caller, LinkHalf, NamespaceException, PortRange } from '../model.js';
import type { Path } from '../place.js';

type Setting = LinkHalf['setting'];

export interface LinkProblem {
  /** In the caller's settings. */
  readonly path: Path;
  readonly message: string;
}

const OPPOSITE = { allowedIngress: 'allowedEgress', allowedEgress: 'allowedIngress' } as const;
const REMOVE = 'remove this entry, with null if it is inherited';

export function namesOthers({ links, allowedIngress, egressToNamespaces }: Caller): boolean {
  return links.length + allowedIngress.length + egressToNamespaces.length > 0;
}

/** The callers of one installation, which may be added in any order. */
export class CallerDirectory {
  /** Callers with problems of their own. Whatever was said of their halves would be false. */
  readonly invalid = new Set<string>();
  private readonly byName = new Map<string, Caller>();
  private readonly byNamespace = new Map<string, Caller>();
  private readonly namespaces = new Map<string, string>();
  /** A config refuses a second caller of one name. The library does not, so there a link to that name is refused. */
  private readonly ambiguous = new Set<string>();
  /** For each unknown name. All callers may inherit one, and a suggestion compares it with all of them. */
  private readonly mends = new Map<string, string>();

  /** Gives the caller with the means to find the far ends of its links. */
  add(caller: Caller): Caller {
    const { name, namespace } = caller;
    if ((this.namespaces.get(name) ?? namespace) !== namespace) this.ambiguous.add(name);
    this.byName.set(name, caller);
    this.byNamespace.set(namespace, caller);
    this.namespaces.set(name, namespace);
    return caller.links.length > 0 ? { ...caller, linkedNamespaces: this.namespaces } : caller;
  }

  problemsOf(caller: Caller): LinkProblem[] {
    const ofNamespaces = (setting: Setting, entries: readonly NamespaceException[]): LinkProblem[] =>
      entries.flatMap(({ name, namespace }) => {
        const message = this.namespaceFlaw(caller, setting, namespace);
        return message ? { path: [setting, name, 'namespace'], message } : [];
      });
    return [
      ...ofNamespaces('allowedIngress', caller.allowedIngress),
      ...ofNamespaces('allowedEgress', caller.egressToNamespaces),
      ...caller.links.flatMap((half) => this.halfProblem(caller, half) ?? []),
    ];
  }

  private namespaceFlaw(caller: Caller, setting: Setting, namespace: string): string | undefined {
    // Under kube-router such a rule would open the caller's proxies and shared services to all of its pods.
    if (namespace === caller.namespace && setting === 'allowedEgress')
      return `${namespace} is the namespace of ${caller.name} itself, whose open pods reach each other already; ${REMOVE}`;
    const [owner, namesake] = [this.byNamespace.get(namespace), this.byName.get(namespace)];
    const other = owner ?? namesake;
    if (!other || other.namespace === caller.namespace) return undefined;
    const mend = `write caller: ${other.name} with ports, and add the other half to the ${OPPOSITE[setting]} of ${other.file}`;
    return owner
      ? `${namespace} is the namespace of the caller ${other.name}, which only a link can join; ${mend}`
      : `${namespace} is the name of a caller, whose namespace is ${other.namespace}; ${mend}, or rename that caller if you mean another namespace`;
  }

  private halfProblem(caller: Caller, half: LinkHalf): LinkProblem | undefined {
    const { setting, name } = half;
    const at = (key: string, message: string): LinkProblem => ({ path: [setting, name, key], message });
    const other = this.byName.get(half.caller);
    if (half.caller === caller.name)
      return at('caller', `${caller.name} needs no link to itself, since its open pods reach each other; ${REMOVE}`);
    if (this.invalid.has(half.caller)) return undefined;
    if (!other) {
      const mend = remembered(this.mends, half.caller, () =>
        suggest(half.caller, this.byName.keys(), 'remove this entry'),
      );
      return at('caller', `no caller is named ${half.caller}; ${mend}`);
    }
    if (this.ambiguous.has(other.name))
      return at('caller', `several callers are named ${other.name}; give each its own callerName`);

    const opposite = OPPOSITE[setting];
    const granted = portsByPeer(other).get(`${opposite} ${caller.name}`);
    const where = `the ${opposite} of ${other.name} in ${other.file}`;
    if (!granted) {
      const entry = `${caller.name}: { caller: ${caller.name}, ports: [${half.ports.map(formatPort).join(', ')}] }`;
      return at('caller', `this is half a link; add "${entry}" to ${where}, or remove this entry`);
    }
    const lacking = half.ports.filter((range) => !isCovered(range, granted)).map(formatPort);
    if (lacking.length === 0) return undefined;
    return at('ports', `${where} lacks ${lacking.join(', ')} for ${caller.name}; list the same ports in both halves`);
  }
}

/** By the setting and the other caller, and sorted. */
const portsByPeer = onceForEach(({ links }: Caller): ReadonlyMap<string, readonly PortRange[]> => {
  const byPeer = groupBy(links, ({ setting, caller }) => `${setting} ${caller}`);
  const inOrder = (a: PortRange, b: PortRange): number => compareText(a.protocol, b.protocol) || a.first - b.first;
  return new Map([...byPeer].map(([key, halves]) => [key, halves.flatMap(({ ports }) => ports).sort(inOrder)]));
});

function isCovered({ protocol, first, last }: PortRange, sorted: readonly PortRange[]): boolean {
  let next = first;
  for (const range of sorted) {
    if (range.protocol === protocol && range.first <= next) next = Math.max(next, range.last + 1);
  }
  return next > last;
}

/** As the config writes it. */
export function formatPort({ protocol, first, last }: PortRange): string {
  return `${first}${last > first ? `-${last}` : ''}${protocol === 'TCP' ? '' : `/${protocol}`}`;
}
