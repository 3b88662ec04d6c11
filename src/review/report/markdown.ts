// The report as a comment on a pull request.
import { remembered } from '../../core/collections.js';
import type { Problem } from '../../core/errors.js';
import { count, printable } from '../../core/text.js';
import { type Entry, type Row, summaryOf } from '../diff/change.js';
import { joined, listed, type Phrase, say } from '../phrase.js';
import { bySection, countsByEffect, isSerious, LOOKS, tallyOf, verdictOf } from './changes.js';

/** GitHub takes 65,536 characters. The rest is for the headings, the picture and what a workflow adds. */
const ENTRY_BYTES = 54_000;
const MAX_LINE = 2000;
const MAX_VALUE = 200;
const MOST_LISTED = 5;
const MOST_IN_CELL = 10;
const CUT = ' … (cut short)';

/** `warnings` are the program's own words, on what it could not find out. */
export function changesMarkdown(entries: readonly Entry[], warnings: readonly Problem[] = []): string {
  const verdict = `## ${verdictOf(entries)}`;
  if (entries.length === 0) return verdict;

  // Where nothing is serious, the rest is all that there is to read.
  const [serious, rest] = entries.some(isSerious)
    ? [entries.filter(isSerious), entries.filter((entry) => !isSerious(entry))]
    : [entries, []];
  const lines = linesThatFit([...interleaved(serious), ...interleaved(rest)]);
  const sections = (own: readonly Entry[]): string[] =>
    bySection(own.filter((entry) => lines.has(entry))).flatMap(([section, group]) => [
      `### ${LOOKS[section].heading}`,
      group
        .map((entry) => lines.get(entry))
        .join('\n')
        .trimEnd(),
    ]);
  const folded = sections(rest);
  const leftOut = entries.filter((entry) => !lines.has(entry));
  const note = `**Left out for length: ${count(leftOut.length, 'change')} (${countsByEffect(leftOut)}).**`;

  return [
    verdict,
    `${tallyOf(entries)}.`,
    ...warnings.map(({ place, message }) => `**Warning:** ${codeSpan(place)} ${message}.`),
    ...(leftOut.length > 0 ? [`${note} \`paddock diff --format json\` gives all of them.`] : []),
    ...sections(serious),
    ...picture(entries),
    ...(folded.length > 0
      ? [
          `<details><summary>${count(rest.length, 'other change')}: ${countsByEffect(rest)}</summary>`,
          ...folded,
          '</details>',
        ]
      : []),
  ].join('\n\n');
}

/** One of each section in turn, so that a flood in one does not push another out. */
function interleaved(entries: readonly Entry[]): Entry[] {
  return bySection(entries)
    .flatMap(([, group]) => group.map((entry, turn) => ({ entry, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ entry }) => entry);
}

function linesThatFit(entries: readonly Entry[]): Map<Entry, string> {
  const lines = new Map<Entry, string>();
  let room = ENTRY_BYTES;
  for (const entry of entries) {
    const line = lineOf(entry);
    room -= Buffer.byteLength(line) + 1;
    if (room < 0) break;
    lines.set(entry, line);
  }
  return lines;
}

function lineOf(entry: Entry): string {
  const whom = entry.callers.length > 0 ? say` · ${listed(entry.callers, MOST_LISTED)}` : [];
  const line = `- **${entry.area}**${markdown(say`${whom}: ${summaryOf(entry, MOST_LISTED)}`)}`;
  return entry.rows?.length ? [line, '', ...table(entry.rows), ''].join('\n') : line;
}

/** Indented, so that it belongs to its entry. */
function table(rows: readonly Row[]): string[] {
  const cell = (items: readonly Phrase[]): string => {
    const more = items.length > MOST_IN_CELL ? [say`and ${items.length - MOST_IN_CELL} more`] : [];
    // A bar ends a cell even inside a code span.
    return markdown(joined([...items.slice(0, MOST_IN_CELL), ...more], '<br>')).replaceAll('|', '\\u007c');
  };
  return [
    '| | What it may do |',
    '| --- | --- |',
    ...rows.map(({ label, items }) => `| ${label} | ${cell(items)} |`),
  ].map((row) => `  ${row}`);
}

function markdown(phrase: Phrase): string {
  let text = '';
  for (const part of phrase) {
    const next = typeof part === 'string' ? part : codeSpan(part.value);
    if (text.length + next.length > MAX_LINE) return text + CUT;
    text += next;
  }
  return text;
}

/** A backslash does not stop GitHub from making a mention, a link or an emoji of text. A code span does. */
export function codeSpan(value: string): string {
  const shown = printable(value.length > MAX_VALUE ? `${value.slice(0, MAX_VALUE)}…` : value) || ' ';
  const longestRun = Math.max(0, ...(shown.match(/`+/g) ?? []).map((run) => run.length));
  // Markdown parsers limit the length of a fence, so a long run is shown with a look-alike.
  if (longestRun > 8) return codeSpan(shown.replaceAll('`', 'ˋ'));
  const fence = '`'.repeat(longestRun + 1);
  return longestRun > 0 ? `${fence} ${shown} ${fence}` : fence + shown + fence;
}

const MOST_LINKS = 8;
const MAX_LABEL = 48;

/** A picture of the first connections that are gained or lost, or nothing where none is gained. */
function picture(entries: readonly Entry[]): string[] {
  const links = entries.flatMap(({ link, effect, callers }) => (link ? [{ ...link, effect, callers }] : []));
  if (!links.some(({ effect }) => effect === 'widen')) return [];
  const ids = new Map<string, string>();
  const node = (key: string, ...lines: string[]): string =>
    `${remembered(ids, key, () => `n${ids.size}`)}["${lines.map(label).join('<br>')}"]`;

  const shown = links.slice(0, MOST_LINKS);
  const edges = shown.map(({ pods, peer, inbound, ports, effect, callers }) => {
    const whose = callers.length > 2 ? count(callers.length, 'caller') : callers.join(', ');
    const ends = [node(`${callers.join()} ${pods}`, whose, pods), node(peer, peer)];
    const arrow = effect === 'widen' ? `==>|"gains ${label(ports)}"|` : `-.->|"loses ${label(ports)}"|`;
    return `  ${(inbound ? ends.reverse() : ends).join(` ${arrow} `)}`;
  });
  const styles = shown.map(
    ({ effect }, index) => `  linkStyle ${index} stroke:${effect === 'widen' ? '#d1242f' : '#1a7f37'}`,
  );
  const chart = ['```mermaid', 'flowchart LR', ...edges, ...styles, '```'].join('\n');
  const hidden = links.length - shown.length;
  return hidden > 0 ? [chart, `The picture leaves out ${count(hidden, 'more changed connection')}.`] : [chart];
}

/** Keeps only characters that mean nothing to Mermaid, or to the HTML and Markdown that it reads in labels. */
function label(text: string): string {
  const safe = text.replace(/[^A-Za-z0-9 .,:/=()!_*-]|:\/\/|(?<=www)\.|\*(?!\.)|(?<=\bfa\w?):/g, '?');
  // Mermaid reads a leading "*" or "-" as a list, and pairs of "*" or "_" as emphasis.
  const short = safe.length > MAX_LABEL ? `${safe.slice(0, MAX_LABEL - 3)}...` : safe;
  return short.replace(/[*_]|^-/g, (character) => `#${character.charCodeAt(0)};`) || '?';
}
