import { count } from '../../core/text.js';
import { type Effect, EFFECTS, type Entry } from '../diff/change.js';

export const HEADINGS: Record<Effect, string> = {
  unknown: 'Could not be compared',
  widen: 'Widens access',
  destroy: 'Takes data or work out of git',
  rerun: 'Starts Jobs in existing runs',
  ignored: 'Edits that will be ignored',
  narrow: 'Narrows access',
  neutral: 'Neutral',
};

/** Those that a reviewer must read. */
export const GRAVE_EFFECTS: readonly Effect[] = ['unknown', 'widen', 'destroy', 'rerun'];

export function verdictOf(entries: readonly Entry[]): string {
  if (entries.length === 0) return 'Nothing changes in meaning';
  const grave = GRAVE_EFFECTS.filter((effect) => entries.some((entry) => entry.effect === effect));
  if (grave.length === 0) return 'Nothing widens, is destroyed or runs again';
  const clauses = grave
    .filter((effect) => effect !== 'unknown')
    .map((effect) => HEADINGS[effect].replace(/^./, (initial) => initial.toLowerCase()));
  const known = clauses.join(', ').replace(/, (?!.*, )/, ' and ');
  if (!grave.includes('unknown')) return `This change ${known}`;
  return known ? `This report is incomplete, and the change ${known}` : 'This report is incomplete';
}

/** `3 changes to 2 callers: 1 widen, 2 narrow` */
export function tallyOf(entries: readonly Entry[]): string {
  const callers = new Set(entries.flatMap((entry) => entry.callers)).size;
  const whom = callers > 0 ? ` to ${count(callers, 'caller')}` : '';
  return `${count(entries.length, 'change')}${whom}: ${countsByEffect(entries)}`;
}

export function countsByEffect(entries: readonly Entry[]): string {
  return byEffect(entries)
    .map(([effect, own]) => `${own.length} ${effect}`)
    .join(', ');
}

export function byEffect(entries: readonly Entry[]): [Effect, Entry[]][] {
  return EFFECTS.map((effect): [Effect, Entry[]] => [
    effect,
    entries.filter((entry) => entry.effect === effect),
  ]).filter(([, own]) => own.length > 0);
}
