// Reads YAML as Kubernetes and Argo CD do, and refuses the forms that they would read differently from this parser.
import { isAscii } from 'node:buffer';
import { isScalar, LineCounter, type ParsedNode, parseDocument, type ScalarTag, Schema } from 'yaml';
import { remembered } from '../core/collections.js';
import { decode } from '../core/decode.js';
import { InputError, orNothing } from '../core/errors.js';
import { type Fields, fieldsAt, isFields, listAt } from '../core/fields.js';
import { detached, Recent } from '../core/recent.js';

export interface Document {
  readonly value: unknown;
  /** Where its first key is. */
  readonly line: number;
}

const MERGE_KEY = '\0<<';
const MAX_EXPANDED_NODES = 200_000;
const MAX_DEPTH = 100;
const CARRIAGE_RETURN = 13;

function scalar(name: string, test: RegExp, resolve: (text: string) => unknown): ScalarTag {
  return { tag: `tag:yaml.org,2002:${name}`, default: true, test, resolve };
}

function numberOf(text: string): number {
  const digits = text.replace(/^[-+]|_/g, '');
  return (text.startsWith('-') ? -1 : 1) * Number(/^0[0-7]+$/.test(digits) ? `0o${digits}` : digits);
}

/** YAML 1.1 as Go reads it: `no` is false and `0443` is octal, but unlike in the library's schema, `1:30` is text. */
const SCALARS = [
  scalar('null', /^(?:~|null|Null|NULL|)$/, () => null),
  scalar('bool', /^(?:[yYnN]|yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF)$/, (text) =>
    /^(?:y|t|on)/i.test(text),
  ),
  scalar(
    'int',
    /^[-+]?(?:0x[\da-f_]+|0o[0-7_]+|0b[01_]+|(?:\d[\d_]*(?:\.[\d_]*)?|\.\d[\d_]*)(?:e[-+]?\d[\d_]*)?)$/i,
    numberOf,
  ),
  scalar('merge-key', /^<<$/, () => MERGE_KEY),
];

const OPTIONS = {
  schema: new Schema({ schema: 'failsafe', customTags: SCALARS }),
  uniqueKeys: isSameKey,
  prettyErrors: false,
  logLevel: 'error',
} as const;

/** `1` and `"1"` are one key once the document is JSON. */
function isSameKey(a: ParsedNode, b: ParsedNode): boolean {
  return isScalar(a) && isScalar(b) && String(a.value) === String(b.value);
}

export function parseDocuments(bytes: Buffer, file: string): Document[] {
  const documents: Document[] = [];
  let line = 1;
  // Kubernetes cuts a file at these lines before it parses.
  for (const part of textIn(bytes, file).split(/^---[ \t]*(?:#.*)?$/m)) {
    const comments = /^(?:[ \t]*(?:#.*)?\n){0,200}/.exec(part)?.[0] ?? '';
    const value = parseByEntries(part.slice(comments.length), 0) ?? parsePart(part, file, line);
    if (value !== undefined && value !== null) documents.push({ value, line: line + lineCount(comments) });
    line += lineCount(part);
  }
  return documents;
}

function textIn(bytes: Buffer, file: string): string {
  if (isAscii(bytes) && !bytes.includes(0) && !bytes.includes(CARRIAGE_RETURN)) return bytes.toString('latin1');
  const text = decode(file, bytes).replaceAll('\r\n', '\n');
  // Go ends a line, and so a comment, at each of these; this parser does not.
  const lineBreak = /[\r\u0085\u2028\u2029]/.exec(text);
  if (!lineBreak) return text;
  const place = `${file}:${lineCount(text.slice(0, lineBreak.index)) + 1}`;
  throw InputError.at(place, 'has a line break that YAML parsers read differently; write it as \\n, or escape it');
}

/** The maps in which one caller's objects differ from another's, and where their entries start at each depth. */
const OUTER_MAP = /^ *(metadata|annotations|labels|spec|template):\n/;
const ENTRY_STARTS = [0, 2, 4, 6, 8].map((indent) => new RegExp(`\\n {${indent}}[a-z]`, 'g'));
/** The long lists in which callers have most items in common. */
const OUTER_LIST = /^ *(egress|initContainers):\n(?=( +- ))/;
/** V8 hashes a longer text by its length alone, so a Map of thousands of like Jobs would be searched one by one. */
const LONGEST_KEY = 16_383;
const parsed = new Recent<readonly [string, unknown] | false>();
const parsedItems = new Recent<readonly unknown[]>();

/**
 * Most entries are the same for all callers, so each is parsed once and its value is shared. At 1,000 callers that
 * takes a third of the time. Undefined unless the text is a block map whose entries can each be parsed alone; the whole
 * text is then parsed at once, which also reports any error.
 */
function parseByEntries(text: string, depth: number): Fields | undefined {
  const next = ENTRY_STARTS[depth];
  if (!next || !/[a-z]/.test(text.charAt(2 * depth)) || text.search(/[^ ]/) !== 2 * depth) return undefined;
  const map: Record<string, unknown> = {};
  for (let start = 0; start < text.length;) {
    next.lastIndex = start;
    const end = next.test(text) ? next.lastIndex - 2 * depth - 1 : text.length;
    const part = text.slice(start, end);
    const parse = (): ReturnType<typeof parseEntry> => parseEntry(detached(part), depth);
    const entry = part.length > LONGEST_KEY ? parse() : remembered(parsed, part, parse);
    if (!entry || Object.hasOwn(map, entry[0])) return undefined;
    map[entry[0]] = entry[1];
    start = end;
  }
  return map;
}

function parseEntry(text: string, depth: number): readonly [string, unknown] | false {
  const [head = '', key] = OUTER_MAP.exec(text) ?? [];
  const map = key && parseByEntries(text.slice(head.length), depth + 1);
  if (map) return [key, map];
  // An end marker is valid at the end of one entry, and not before the next.
  if (text.includes('\n...')) return false;
  const list = parseByItems(text, depth);
  if (list) return list;
  const [entry, ...more] = Object.entries(fieldsAt(orNothing(() => parsePart(text, '', 0))));
  return entry !== undefined && more.length === 0 && entry;
}

function parseByItems(text: string, depth: number): readonly [string, unknown] | undefined {
  const [head = '', key, dash = ''] = OUTER_LIST.exec(text) ?? [];
  if (!key || dash.length !== 2 * depth + 4) return undefined;
  const items = text
    .slice(head.length)
    .split(new RegExp(`^(?=${dash})`, 'm'))
    .map((item) => remembered(parsedItems, item, () => listAt(orNothing(() => parsePart(detached(item), '', 0)))));
  return items.every((item) => item.length === 1) ? [key, items.flat()] : undefined;
}

function mayHaveAlias(text: string): boolean {
  return text.includes('&') && text.includes('*');
}

function parsePart(part: string, file: string, line: number): unknown {
  const refuse = (message: string): never => {
    throw InputError.at(`${file}:${line}`, message);
  };
  if (/^---/m.test(part)) refuse('has text after a "---", which Kubernetes refuses; move it to the next line');
  const lineCounter = new LineCounter();
  const document = parseDocument(part, { ...OPTIONS, lineCounter });
  // An unknown tag is only a warning, and Go may read its value in another way.
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const position = lineCounter.linePos(error.pos[0]);
    throw InputError.at(`${file}:${line + position.line - 1}:${position.col}`, `is not valid YAML: ${error.message}`);
  }
  try {
    // Aliases share one value until `expand` copies them, and that has limits of its own.
    const value: unknown = document.toJS({ maxAliasCount: -1 });
    return mayHaveAlias(part) || part.includes('<<') ? expand(value, refuse) : value;
  } catch (cause) {
    if (!(cause instanceof ReferenceError)) throw cause;
    return refuse(`is not valid YAML: ${cause.message}`);
  }
}

/** Copies aliases out and applies merge keys, within limits, so that later steps can walk the value freely. */
function expand(root: unknown, refuse: (message: string) => never): unknown {
  let nodes = 0;
  const copy = (value: unknown, depth: number): unknown => {
    if (++nodes > MAX_EXPANDED_NODES || depth > MAX_DEPTH) refuse('has aliases that expand too far; write them out');
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
    if (!isFields(value)) return value === MERGE_KEY ? '<<' : value;
    const entries = new Map<string, unknown>();
    for (const [key, entry] of Object.entries(value)) {
      const copied = copy(entry, depth + 1);
      if (key !== MERGE_KEY) {
        entries.set(key, copied);
        continue;
      }
      const sources: unknown[] = Array.isArray(copied) ? copied.toReversed() : [copied];
      const merged = sources.flatMap((map) => (isFields(map) ? Object.entries(map) : refuse('merges what is no map')));
      // Go lets a later merge override the keys above it, against the specification.
      if (merged.some(([name]) => entries.has(name))) refuse('has a "<<" below a key that it sets; move it to the top');
      for (const [name, mergedValue] of merged) entries.set(name, mergedValue);
    }
    return Object.fromEntries(entries);
  };
  return copy(root, 0);
}

function lineCount(text: string): number {
  let lines = 0;
  for (let index = text.indexOf('\n'); index >= 0; index = text.indexOf('\n', index + 1)) lines++;
  return lines;
}
