// What `diff` prints as text and as JSON.
import type { Problem } from '../../core/errors.js';
import { groupBy } from '../../core/collections.js';
import { count, printable } from '../../core/text.js';
import { type Entry, type Section, SECTIONS, summaryOf } from '../diff/change.js';
import { joined, listed, type Paint, type Phrase, plain, say, words } from '../phrase.js';

const MOST_LISTED = 10;

interface Look {
  readonly heading: string;
  readonly colour: Parameters<Paint>[0];
  /** What the headline says that the change does. A section without it may be folded away. */
  readonly clause?: string;
}

export const LOOKS: Record<Section, Look> = {
  unknown: { heading: 'Could not be compared', colour: 'red' },
  widen: { heading: 'Widens access', colour: 'red', clause: 'widens access' },
  limit: { heading: 'Raises a limit', colour: 'yellow', clause: 'raises a limit' },
  unjudged: {
    heading: 'Cannot be judged, so read it yourself',
    colour: 'red',
    clause: 'has edits that Paddock cannot judge',
  },
  destroy: { heading: 'Takes data or work out of git', colour: 'red', clause: 'takes data or work out of git' },
  rerun: { heading: 'Starts Jobs in existing runs', colour: 'yellow', clause: 'starts Jobs in existing runs' },
  ignored: { heading: 'Edits that will be ignored', colour: 'yellow', clause: 'has edits that will be ignored' },
  newImage: { heading: 'Runs a new image on kept data', colour: 'yellow', clause: 'runs a new image on kept data' },
  narrow: { heading: 'Narrows access', colour: 'green' },
  begun: { heading: 'Does not reach runs that have begun', colour: 'cyan' },
  neutral: { heading: 'Neutral', colour: 'cyan' },
};

export function changesJson(
  entries: readonly Entry[],
  warnings: readonly Problem[] = [],
): { changes: unknown[]; warnings?: readonly Problem[] } {
  return {
    ...(warnings.length > 0 && { warnings }),
    changes: entries.map((entry) => {
      const { area, effect, callers, section } = entry;
      // JSON has no headings, so the summary says it.
      const text = section === 'unjudged' ? say`Not interpreted, so read it yourself: ${entry.text}` : entry.text;
      const details = detailsOf(entry);
      return {
        area,
        effect,
        callers,
        summary: plain(summaryOf({ text, details }, MOST_LISTED)),
        details: details.map(plain),
      };
    }),
  };
}

/** With a line for each row of its table. */
function detailsOf({ details, rows = [] }: Entry): Phrase[] {
  return [...rows.map(({ label, items }) => say`${words(label)}: ${joined(items, '; ')}`), ...details];
}

export function changesText(entries: readonly Entry[], paint: Paint): string {
  const verdict = paint('bold', `${verdictOf(entries)}.`);
  if (entries.length === 0) return verdict;
  const line = (entry: Entry): string[] => {
    const [{ area, callers, text }, details] = [entry, detailsOf(entry)];
    const whom = callers.length > 0 ? `${paint('bold', plain(listed(callers, MOST_LISTED)))}: ` : '';
    const more = details.length > MOST_LISTED ? [`and ${details.length - MOST_LISTED} more`] : [];
    return [
      `  ${paint('dim', area.padEnd(9))}${whom}${printable(plain(text))}`,
      ...[...details.slice(0, MOST_LISTED).map(plain), ...more].map(
        (detail) => `${' '.repeat(13)}${printable(detail)}`,
      ),
    ];
  };
  const sections = bySection(entries).map(([section, own]) =>
    [paint(LOOKS[section].colour, LOOKS[section].heading), ...own.flatMap(line)].join('\n'),
  );
  return [`${verdict} ${tallyOf(entries)}.`, ...sections].join('\n\n');
}

/** Whether a reviewer must read it. */
export function isSerious({ section }: Entry): boolean {
  return section === 'unknown' || LOOKS[section].clause !== undefined;
}

export function verdictOf(entries: readonly Entry[]): string {
  if (entries.length === 0) return 'Nothing changes in meaning';
  if (!entries.some(isSerious)) return 'Nothing widens, is destroyed or runs again';
  const clauses = bySection(entries).flatMap(([section]) => LOOKS[section].clause ?? []);
  const known = clauses.join(', ').replace(/, (?!.*, )/, ' and ');
  if (!entries.some(({ section }) => section === 'unknown')) return `This change ${known}`;
  return known ? `This report is incomplete, and the change ${known}` : 'This report is incomplete';
}

/** `3 changes to 2 callers: 1 widen, 2 narrow` */
export function tallyOf(entries: readonly Entry[]): string {
  const callers = new Set(entries.flatMap((entry) => entry.callers)).size;
  const whom = callers > 0 ? ` to ${count(callers, 'caller')}` : '';
  return `${count(entries.length, 'change')}${whom}: ${countsByEffect(entries)}`;
}

export function countsByEffect(entries: readonly Entry[]): string {
  const groups = groupBy(entries, ({ effect, section }) => (section === 'unjudged' ? 'not judged' : effect));
  return [...groups].map(([word, own]) => `${own.length} ${word}`).join(', ');
}

export function bySection(entries: readonly Entry[]): [Section, Entry[]][] {
  const groups = groupBy(entries, ({ section }) => section);
  return [...groups].sort(([a], [b]) => SECTIONS.indexOf(a) - SECTIONS.indexOf(b));
}
