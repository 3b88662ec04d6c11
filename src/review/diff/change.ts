import { remembered } from '../../core/collections.js';
import { compareText } from '../../core/text.js';
import { listed, type Phrase, plain, say } from '../phrase.js';

/** In the order in which they are reported. `unknown` is what could not be compared, and may be any of the others. */
export const EFFECTS = ['unknown', 'widen', 'destroy', 'rerun', 'ignored', 'narrow', 'neutral'] as const;
export type Effect = (typeof EFFECTS)[number];

/**
 * The parts of a report, in their order. Most are an effect. These single out some entries of one:
 * - `limit` and `unjudged` are `widen`. What cannot be judged might do anything.
 * - `newImage` is `neutral`: another image meets the data of a service.
 * - `begun` is `ignored`: nobody has edited the runs, and a new setting leaves them as they are.
 */
export const SECTIONS = [
  'unknown',
  'widen',
  'limit',
  'unjudged',
  'destroy',
  'rerun',
  'ignored',
  'newImage',
  'narrow',
  'begun',
  'neutral',
] as const;
export type Section = (typeof SECTIONS)[number];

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

export interface Row {
  /** Our own words. */
  readonly label: string;
  readonly items: readonly Phrase[];
}

export interface Change {
  readonly area: Area;
  readonly effect: Effect;
  /** Unset: that of its effect. */
  readonly section?: Section;
  /** Says nothing that is particular to a caller, so that one change to many callers is one entry. */
  readonly text: Phrase;
  /** The runs, claims or files that it concerns. */
  readonly details?: readonly Phrase[];
  /** A table that follows the text. */
  readonly rows?: readonly Row[];
  readonly link?: Link;
  /** By name. None for a change to the platform. */
  readonly callers?: readonly string[];
}

export interface Entry extends Change {
  readonly section: Section;
  readonly details: readonly Phrase[];
  readonly callers: readonly string[];
}

/** Joins changes that say the same as they come, so that one change to a whole fleet takes little memory. */
export class Entries {
  private readonly groups = new Map<string, { first: Change; details: Map<string, Phrase>; callers: Set<string> }>();

  add(change: Change): void {
    const key = `${change.area} ${sectionOf(change)} ${plain(change.text)}`;
    const group = remembered(this.groups, key, () => ({
      first: change,
      details: new Map(),
      callers: new Set<string>(),
    }));
    for (const detail of change.details ?? []) group.details.set(plain(detail), detail);
    for (const caller of change.callers ?? []) group.callers.add(caller);
  }

  /** The gravest first. */
  sorted(): Entry[] {
    const entries = [...this.groups.values()].map(({ first, details, callers }): Entry => ({
      ...first,
      section: sectionOf(first),
      details: [...details].sort(([a], [b]) => compareText(a, b)).map(([, detail]) => detail),
      callers: [...callers].sort(compareText),
    }));
    return entries.sort(
      (a, b) =>
        EFFECTS.indexOf(a.effect) - EFFECTS.indexOf(b.effect) ||
        SECTIONS.indexOf(a.section) - SECTIONS.indexOf(b.section) ||
        AREAS.indexOf(a.area) - AREAS.indexOf(b.area) ||
        b.callers.length - a.callers.length,
    );
  }
}

function sectionOf({ section, area, effect }: Change): Section {
  return section ?? (area === 'quota' && effect === 'widen' ? 'limit' : effect);
}

export function entriesOf(changes: readonly Change[]): Entry[] {
  const entries = new Entries();
  for (const change of changes) entries.add(change);
  return entries.sorted();
}

export function summaryOf({ text, details }: Pick<Entry, 'text' | 'details'>, mostDetails: number): Phrase {
  return details.length > 0 ? say`${text}: ${listed(details, mostDetails)}` : text;
}

/** Something whose effect only the cluster or a person can tell. */
export function unjudged(area: Area, text: Phrase, path?: string): Change {
  return { area, effect: 'widen', section: 'unjudged', text, details: path === undefined ? [] : [say`${path}`] };
}

/** Something that could not be compared. It may hide a change of any effect. */
export function notCompared(text: Phrase, details: readonly string[] = []): Change {
  return { area: 'platform', effect: 'unknown', text, details: details.map((detail) => say`${detail}`) };
}
