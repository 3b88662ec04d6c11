// Reads YAML as Kubernetes and Argo CD do, and refuses the forms that they would read differently from js-yaml.
// js-yaml is used here because a fleet has thousands of files: it parses 500 of them in a fifth of the time of `yaml`.
import { isAscii } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { FAILSAFE_SCHEMA, load, Type, YAMLException } from 'js-yaml';
import { remembered } from '../core/collections.js';
import { decode } from '../core/decode.js';
import { InputError, orNothing } from '../core/errors.js';
import { at, type Fields, fieldsAt, isFields } from '../core/fields.js';

export interface Document {
  readonly value: unknown;
  /** Where its first key is. */
  readonly line: number;
}

const MERGE_KEY = '\0<<';
const MAX_EXPANDED_NODES = 200_000;
const MAX_DEPTH = 100;
const CARRIAGE_RETURN = 13;

function scalar(tag: string, form: RegExp, construct: (text: string) => unknown): Type {
  const resolve = (text: string | null): boolean => form.test(text ?? '');
  return new Type(tag, { kind: 'scalar', resolve, construct });
}

function numberOf(text: string): number {
  const digits = text.replace(/^[-+]|_/g, '');
  return (text.startsWith('-') ? -1 : 1) * Number(/^0[0-7]+$/.test(digits) ? `0o${digits}` : digits);
}

/** YAML 1.1 as Go reads it: `no` is false, `0443` is octal and `1_000` is a number. */
const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar('tag:yaml.org,2002:null', /^(?:~|null|Null|NULL|)$/, () => null),
    scalar(
      'tag:yaml.org,2002:bool',
      /^(?:[yYnN]|yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF)$/,
      (text) => /^(?:y|t|on)/i.test(text),
    ),
    scalar(
      'tag:yaml.org,2002:int',
      /^[-+]?(?:0x[\da-f_]+|0o[0-7_]+|0b[01_]+|(?:\d[\d_]*(?:\.[\d_]*)?|\.\d[\d_]*)(?:e[-+]?\d[\d_]*)?)$/i,
      numberOf,
    ),
    scalar('!merge', /^<<$/, () => MERGE_KEY),
  ],
});

/** A name of this form is a string to YAML, as is its stand-in, which no file can foresee. */
const NAMESPACE_LINE = /\n {2}namespace: ([a-z][-a-z0-9]{15,62})\n/;
const STAND_IN = `namespace-${randomUUID()}`;
const templates = new Map<string, Document[] | false>();

/** Most files of a fleet differ only in their heading and their namespace. Those are parsed once, and share the rest. */
export function parseDocuments(bytes: Buffer, file: string): Document[] {
  const text = textIn(bytes, file);
  const [namespaceLine, namespace] = NAMESPACE_LINE.exec(text) ?? [];
  // An alias could copy the stand-in to another place.
  if (!namespaceLine || mayHaveAlias(text)) return parseText(text, file);
  const parts = text.replace(/^#[ -~]*\n/, '\n').split(namespaceLine);
  const template = parts.join(`\n  namespace: ${STAND_IN}\n`);
  const documents = remembered(templates, template, () => {
    const found = orNothing(() => parseText(template, file));
    const isMarked = ({ value }: Document): boolean => at(value, 'metadata', 'namespace') === STAND_IN;
    return found?.length === parts.length - 1 && found.every(isMarked) && found;
  });
  if (!documents) return parseText(text, file);
  return documents.map(({ value, line }) => ({
    line,
    value: { ...fieldsAt(value), metadata: { ...fieldsAt(value, 'metadata'), namespace } },
  }));
}

function parseText(text: string, file: string): Document[] {
  const documents: Document[] = [];
  let line = 1;
  // Kubernetes cuts a file at these lines before it parses.
  for (const part of text.split(/^---[ \t]*(?:#.*)?$/m)) {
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
  // Go ends a line, and so a comment, at each of these; js-yaml does not, or splits documents there.
  const lineBreak = /[\r\u0085\u2028\u2029]/.exec(text);
  if (!lineBreak) return text;
  const place = `${file}:${lineCount(text.slice(0, lineBreak.index)) + 1}`;
  throw InputError.at(place, 'has a line break that YAML parsers read differently; write it as \\n, or escape it');
}

/** The maps in which one caller's objects differ from another's, and where their entries start at each depth. */
const OUTER_MAP = /^ *(metadata|annotations|labels|spec|template):\n/;
const ENTRY_STARTS = [0, 2, 4, 6, 8].map((indent) => new RegExp(`\\n {${indent}}[a-z]`, 'g'));
const parsed = new Map<string, readonly [string, unknown] | false>();

/**
 * Most entries recur all over a fleet, so each is parsed once and its value is shared. Nothing unless the text is a
 * block map whose entries all stand on their own: the rest, and each error, is for a parse of the whole.
 */
function parseByEntries(text: string, depth: number): Fields | undefined {
  const next = ENTRY_STARTS[depth];
  if (!next || !/[a-z]/.test(text.charAt(2 * depth)) || text.search(/[^ ]/) !== 2 * depth) return undefined;
  const map: Record<string, unknown> = {};
  for (let start = 0; start < text.length;) {
    next.lastIndex = start;
    const end = next.test(text) ? next.lastIndex - 2 * depth - 1 : text.length;
    const part = text.slice(start, end);
    const entry = remembered(parsed, part, () => parseEntry(part, depth));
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
  // An end marker is sound at the end of one entry, and not before the next.
  if (text.includes('\n...')) return false;
  const [entry, ...more] = Object.entries(fieldsAt(orNothing(() => parsePart(text, '', 0))));
  return entry !== undefined && more.length === 0 && entry;
}

function mayHaveAlias(text: string): boolean {
  return text.includes('&') && text.includes('*');
}

function parsePart(part: string, file: string, line: number): unknown {
  const refuse = (message: string): never => {
    throw InputError.at(`${file}:${line}`, message);
  };
  if (/^---/m.test(part)) refuse('has text after a "---", which Kubernetes refuses; move it to the next line');
  try {
    const value = load(part, { schema: SCHEMA });
    return mayHaveAlias(part) || part.includes('<<') ? expand(value, refuse) : value;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const mark = error.mark as YAMLException['mark'] | undefined;
    const place = mark ? `${file}:${line + mark.line}:${mark.column + 1}` : `${file}:${line}`;
    throw InputError.at(place, `is not valid YAML: ${error.reason}`);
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
