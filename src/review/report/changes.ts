import type { Problem } from '../../core/errors.js';
import { printable } from '../../core/text.js';
import { type Effect, type Entry, summaryOf } from '../diff/change.js';
import { listed, plain } from '../phrase.js';
import type { Paint } from './paint.js';
import { byEffect, HEADINGS, tallyOf, verdictOf } from './verdict.js';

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
