// What `diff` prints as text and as JSON.
import type { Problem } from '../../core/errors.js';
import { count, printable } from '../../core/text.js';
import { type Effect, EFFECTS, type Entry, summaryOf } from '../diff/change.js';
import { listed, type Paint, plain } from '../phrase.js';

const MOST_LISTED = 10;
const COLOURS: Record<Effect, Parameters<Paint>[0]> = {
  unknown: 'red',
  widen: 'red',
  destroy: 'red',
  rerun: 'yellow',
  ignored: 'yellow',
  narrow: 'green',
  neutral: 'cyan',
};

export function changesJson(
  entries: readonly Entry[],
  warnings: readonly Problem[] = [],
): { changes: unknown[]; warnings?: readonly Problem[] } {
  return {
    ...(warnings.length > 0 && { warnings }),
    changes: entries.map((entry) => ({
      area: entry.area,
      effect: entry.effect,
      callers: entry.callers,
      summary: plain(summaryOf(entry, MOST_LISTED)),
      details: entry.details.map(plain),
    })),
  };
}

export function changesText(entries: readonly Entry[], paint: Paint): string {
  const verdict = paint('bold', `${verdictOf(entries)}.`);
  if (entries.length === 0) return verdict;
  const line = ({ area, callers, text, details }: Entry): string[] => {
    const whom = callers.length > 0 ? `${paint('bold', plain(listed(callers, MOST_LISTED)))}: ` : '';
    const more = details.length > MOST_LISTED ? [`and ${details.length - MOST_LISTED} more`] : [];
    return [
      `  ${paint('dim', area.padEnd(9))}${whom}${printable(plain(text))}`,
      ...[...details.slice(0, MOST_LISTED).map(plain), ...more].map(
        (detail) => `${' '.repeat(13)}${printable(detail)}`,
      ),
    ];
  };
  const sections = byEffect(entries).map(([effect, own]) =>
    [paint(COLOURS[effect], HEADINGS[effect]), ...own.flatMap(line)].join('\n'),
  );
  return [`${verdict} ${tallyOf(entries)}.`, ...sections].join('\n\n');
}

export const HEADINGS: Record<Effect, string> = {
  unknown: 'Could not be compared',
  widen: 'Widens access',
  destroy: 'Takes data or work out of git',
  rerun: 'Starts Jobs in existing runs',
  ignored: 'Edits that will be ignored',
  narrow: 'Narrows access',
  neutral: 'Neutral',
};

/** The effects that a reviewer must read. */
export const SERIOUS_EFFECTS: readonly Effect[] = ['unknown', 'widen', 'destroy', 'rerun'];

export function verdictOf(entries: readonly Entry[]): string {
  if (entries.length === 0) return 'Nothing changes in meaning';
  const serious = SERIOUS_EFFECTS.filter((effect) => entries.some((entry) => entry.effect === effect));
  if (serious.length === 0) return 'Nothing widens, is destroyed or runs again';
  const clauses = serious
    .filter((effect) => effect !== 'unknown')
    .map((effect) => HEADINGS[effect].replace(/^./, (initial) => initial.toLowerCase()));
  const known = clauses.join(', ').replace(/, (?!.*, )/, ' and ');
  if (!serious.includes('unknown')) return `This change ${known}`;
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
