// Cuts one entry out of a file's text. Printing the parsed document anew would re-indent and re-quote the rest.
import { isDeepStrictEqual } from 'node:util';
import { isMap, isScalar, type Pair, parseAllDocuments, type ParsedNode, type YAMLMap } from 'yaml';
import { InputError, orNothing } from '../../core/errors.js';
import { YamlSource } from '../read/source.js';

type Entry = Pair<ParsedNode, ParsedNode | null>;

/** `text` without the entry `name` of its top-level map `section`. Comments outside the entry stay. */
export function withoutEntry(file: string, text: string, section: string, name: string): string {
  const top = parseAllDocuments(text, { schema: 'failsafe' }).find(({ contents }) => isMap(contents))?.contents;
  const map = entryOf(top, section)?.value;
  const entry = entryOf(map, name);
  const edited = entry && isMap(map) ? cut(text, map, entry) : text;

  const source = new YamlSource(file, text);
  const before = source.value() as Record<string, object>;
  const others = Object.fromEntries(Object.entries(before[section] ?? {}).filter(([key]) => key !== name));
  if (isDeepStrictEqual(meaningOf(file, edited, section), { ...before, [section]: others })) return edited;
  throw InputError.at(
    source.locate([section, name]),
    `${name} shares an anchor or a merge key with other settings; remove it by hand, and run paddock synth`,
  );
}

function entryOf(node: ParsedNode | null | undefined, name: string): Entry | undefined {
  return isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.source === name) : undefined;
}

function cut(text: string, map: YAMLMap.Parsed, entry: Entry): string {
  const [start, end] = [entry.key.range[0], endOf(entry)];
  const [head, tail] = [text.slice(0, start), text.slice(end)];
  if (!map.flow)
    return head.slice(0, head.lastIndexOf('\n') + 1) + (text[end - 1] === '\n' ? tail : tail.replace(/^.*\n?/, ''));
  if (/^\s*,/.test(tail)) return head + tail.replace(/^\s*,\s*/, '');
  // JSON allows no comma after the last entry.
  return head.replace(/,\s*$/, '') + tail;
}

/** A block map's own range takes in the comments that follow it, which may be about the next entry. */
function endOf({ key, value }: Entry): number {
  const last = isMap(value) && !value.flow ? value.items.at(-1) : undefined;
  return last ? endOf(last) : (value ?? key).range[1];
}

function meaningOf(file: string, text: string, section: string): unknown {
  const value = orNothing(() => new YamlSource(file, text).value() as Record<string, unknown>);
  return value && { ...value, [section]: value[section] || {} };
}
