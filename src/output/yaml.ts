// Written here because Kubernetes reads YAML 1.1, and both cdk8s and `yaml` leave text unquoted that it then takes for
// a number or a boolean (`0o17`, `1_000`, `on`). This quotes all that is outside a short safe pattern.

const PLAIN = /^[A-Za-z_/][\w./@-]*(?:[ :=,][\w./@-]+)*$|^\d+(?:m|k|[KMGTP]i?)$|^\d+(?:\.\d+){3}\/\d+$/;
const KEYWORD = /^(?:y|n|yes|no|on|off|true|false|null)$|^_|^e-?\d/i;
/** Not printable, a line break to YAML 1.1, or invisible to a reviewer. Spelled out, since `\p` varies with Node. */
const UNSAFE = /[\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\ufffe\uffff]/;
/** Argo CD skips a file that holds this anywhere, even inside a string. */
const SKIP_MARKER = '+argocd:skip-file-rendering';
const FIRST_KEYS = [
  'apiVersion',
  'kind',
  'metadata',
  'name',
  'namespace',
  'image',
  'command',
  'podSelector',
  'policyTypes',
  'cidr',
];
const RANKS = new Map(FIRST_KEYS.map((key, rank) => [key, rank]));
const MOST_FORMS = 2000;
const forms = new Map<string, string>();

/** One document in block style. Keys are sorted, after those that say what a thing is. */
export function toYaml(value: unknown): string {
  return `${entries(value as Record<string, unknown>, '')}\n`;
}

/** The first line is not indented, so that it can follow a dash. */
function entries(map: Record<string, unknown>, indent: string): string {
  const deeper = `${indent}  `;
  let text = '';
  for (const key of Object.keys(map).sort(compareKeys)) {
    const value = map[key];
    if (value === undefined) continue;
    const inline = inlineForm(value, deeper);
    if (text !== '') text += `\n${indent}`;
    text += oneLineUnlessBlock(key) ?? oneLine(key);
    text += inline === undefined ? `:\n${deeper}${nested(value, deeper)}` : `: ${inline}`;
  }
  return text;
}

function nested(value: unknown, indent: string): string {
  if (!Array.isArray(value)) return entries(value as Record<string, unknown>, indent);
  const deeper = `${indent}  `;
  let text = '';
  for (const item of value) text += `${text && `\n${indent}`}- ${inlineForm(item, deeper) ?? nested(item, deeper)}`;
  return text;
}

function compareKeys(a: string, b: string): number {
  return (RANKS.get(a) ?? RANKS.size) - (RANKS.get(b) ?? RANKS.size) || (a < b ? -1 : 1);
}

/** Undefined for a list or a map that has something in it. */
function inlineForm(value: unknown, indent: string): string | undefined {
  if (typeof value === 'string') return oneLineUnlessBlock(value) ?? block(value, indent);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return value.length === 0 ? '[]' : undefined;
  for (const key in value) if ((value as Record<string, unknown>)[key] !== undefined) return undefined;
  return '{}';
}

/** Undefined for text that fits a block. Nearly all text repeats, and remembering its form saves a tenth of a synth. */
function oneLineUnlessBlock(text: string): string | undefined {
  let form = forms.get(text);
  if (form === undefined && !fitsBlock(text)) {
    if (forms.size >= MOST_FORMS) forms.clear();
    forms.set(text, (form = oneLine(text)));
  }
  return form;
}

function oneLine(text: string): string {
  if (PLAIN.test(text) && !KEYWORD.test(text)) return text;
  return JSON.stringify(text)
    .replace(new RegExp(UNSAFE, 'g'), (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replaceAll(SKIP_MARKER, `\\x2b${SKIP_MARKER.slice(1)}`);
}

/**
 * Scripts, and lines that quotes would fill with backslashes. Not text whose white space an editor or git's hooks
 * might trim, or whose first line would set the block's indentation.
 */
function fitsBlock(text: string): boolean {
  if (!/[\n"\\]/.test(text)) return false;
  return !/^\s|[ \t]$|[ \t]\n|\n\n$/.test(text) && !UNSAFE.test(text) && !text.includes(SKIP_MARKER);
}

function block(text: string, indent: string): string {
  const endsInBreak = text.endsWith('\n');
  const lines = (endsInBreak ? text.slice(0, -1) : text).split('\n');
  return `${endsInBreak ? '|' : '|-'}\n${lines.map((line) => line && indent + line).join('\n')}`;
}
