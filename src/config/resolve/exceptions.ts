// The entries of allowedEgress and allowedIngress, sorted by what they name: a range, a namespace or a caller.
import type { MergedSettings } from '../../core/schema/caller-settings.js';
import { sortedEntries } from '../../core/text.js';
import type { CallerSettings, LinkHalf, NamespaceException, Naming } from '../model.js';
import type { Path, Place } from '../place.js';
import { namedRanges, type Layers } from './layers.js';

type Exceptions = Pick<CallerSettings, 'allowedEgress' | 'egressToNamespaces' | 'allowedIngress' | 'links'>;
type Entry = Exclude<MergedSettings['allowedEgress'], string[] | undefined>[string];
type Setting = LinkHalf['setting'];
type NamedEntry = Entry & { readonly setting: Setting; readonly name: string };

const TARGETS = ['cidr', 'namespace', 'caller'] as const;
const MISSING = {
  allowedEgress: ['cidr', 'is missing; add a range such as 10.20.0.0/24, or write namespace or caller in its place'],
  allowedIngress: ['namespace', 'is missing; add the namespace whose pods may connect, or write caller in its place'],
} as const;

export function resolveExceptions(layers: Layers, naming: Naming): Exceptions {
  const { allowedEgress = {}, allowedIngress = {} } = layers.merged;
  const read = (setting: Setting, entries: Readonly<Record<string, Entry>>): NamedEntry[] =>
    sortedEntries(entries).map(([name, entry]) => {
      checkEntry(setting, entry, naming, (...path) => layers.at(setting, name, ...path));
      return { ...entry, setting, name };
    });
  const egress = read('allowedEgress', Array.isArray(allowedEgress) ? namedRanges(allowedEgress) : allowedEgress);
  const ingress = read('allowedIngress', allowedIngress);
  return {
    allowedEgress: egress.flatMap(({ name, cidr, ports }) => (cidr === undefined ? [] : { name, cidr, ports })),
    egressToNamespaces: withNamespace(egress),
    allowedIngress: withNamespace(ingress),
    links: [...ingress, ...egress].flatMap(({ setting, name, caller, podLabels, ports }) =>
      caller === undefined || !ports ? [] : { setting, name, caller, podLabels, ports },
    ),
  };
}

function withNamespace(entries: readonly NamedEntry[]): NamespaceException[] {
  return entries.flatMap(({ name, namespace, podLabels, ports }) =>
    namespace === undefined ? [] : { name, namespace, podLabels, ports },
  );
}

function checkEntry(setting: Setting, entry: Entry, { keys }: Naming, at: (...path: Path) => Place): void {
  const { caller, podLabels, ports } = entry;
  const [target, second] = TARGETS.filter((key) => entry[key] !== undefined);
  if (!target) at(MISSING[setting][0]).report(MISSING[setting][1]);
  if (second) at(second).report(`cannot be used with ${target}; remove one of them, with null if it is inherited`);
  if (podLabels && target === 'cidr' && !second) {
    at('podLabels').report('cannot narrow a range; remove it, or write namespace or caller in place of cidr');
  } else if (podLabels && Object.keys(podLabels).length === 0) {
    at('podLabels').report('is empty; name a label, or remove the key to allow every pod');
  }
  if (caller === undefined) return;
  if (!ports) at('ports').report('is missing; a link opens only the ports that both of its halves list');
  for (const key of [keys.network, keys.service, keys.proxy].filter((each) => podLabels?.[each] !== undefined)) {
    at('podLabels', key).report(
      'would select no pod, since a link leaves out limited tasks, proxies and shared services; remove it',
    );
  }
}
