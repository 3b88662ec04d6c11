import { groupBy, unique } from '../../core/collections.js';
import { compareText } from '../../core/text.js';
import { listed, type Phrase, plain, say } from '../phrase.js';

/** In the order in which they are reported. `unknown` is what could not be compared, and may be any of the others. */
export const EFFECTS = ['unknown', 'widen', 'destroy', 'rerun', 'ignored', 'narrow', 'neutral'] as const;
export type Effect = (typeof EFFECTS)[number];

const AREAS = ['security', 'caller', 'network', 'access', 'platform', 'storage', 'run', 'quota'] as const;
export type Area = (typeof AREAS)[number];

/** A connection that is gained or lost, for the picture. */
export interface Link {
  /** The caller's side. */
  readonly pods: string;
  readonly peer: string;
  readonly inbound: boolean;
  readonly ports: string;
}

export interface Change {
  readonly area: Area;
  readonly effect: Effect;
  /** Says nothing that is particular to a caller, so that one change to many callers is one entry. */
  readonly text: Phrase;
  /** The runs, claims or files that it concerns. */
  readonly details?: readonly Phrase[];
  readonly link?: Link;
  /** By name. None for a change to the platform. */
  readonly callers?: readonly string[];
}

export interface Entry extends Change {
  readonly details: readonly Phrase[];
  readonly callers: readonly string[];
}

/** Joins changes that say the same, and puts the gravest first. */
export function entriesOf(changes: readonly Change[]): Entry[] {
  const groups = groupBy(changes, ({ area, effect, text }) => `${area} ${effect} ${plain(text)}`);
  const entries = [...groups.values()].map((group): Entry => {
    const details = new Map(group.flatMap((change) => change.details ?? []).map((each) => [plain(each), each]));
    return {
      ...group[0],
      details: [...details].sort(([a], [b]) => compareText(a, b)).map(([, detail]) => detail),
      callers: unique(group.flatMap(({ callers }) => callers ?? [])).sort(compareText),
    };
  });
  return entries.sort(
    (a, b) =>
      EFFECTS.indexOf(a.effect) - EFFECTS.indexOf(b.effect) ||
      AREAS.indexOf(a.area) - AREAS.indexOf(b.area) ||
      b.callers.length - a.callers.length,
  );
}

export function summaryOf({ text, details }: Entry, mostDetails: number): Phrase {
  return details.length > 0 ? say`${text}: ${listed(details, mostDetails)}` : text;
}

/** Something that could not be compared. It may hide a change of any effect. */
export function notCompared(text: Phrase, details: readonly string[] = []): Change {
  return { area: 'platform', effect: 'unknown', text, details: details.map((detail) => say`${detail}`) };
}
