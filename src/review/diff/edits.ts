// The fields in which two versions of an object differ.
import { unique } from '../../core/collections.js';
import { at, canonical, fieldsAt, isFields, textAt, textOf } from '../../core/fields.js';
import { parseQuantity } from '../../core/quantity.js';
import { type Phrase, say } from '../phrase.js';

export interface Edit {
  /** Keys of maps, and for the items of a list their names or places in brackets. */
  readonly path: readonly string[];
  readonly before: unknown;
  readonly after: unknown;
}

/** For these maps, missing is the same as empty. For others, such as a selector, it is not. */
const OPEN_MAPS = [
  'metadata',
  'labels',
  'annotations',
  'hard',
  'resources',
  'requests',
  'limits',
  'default',
  'defaultRequest',
  'nodeSelector',
  'pools',
  'providers',
  'podPatch',
  'podLabels',
  'podAnnotations',
  'imageRewrites',
];
const QUANTITY_MAPS = ['hard', 'requests', 'limits', 'default', 'defaultRequest', 'max', 'min'];

export function editsBetween(before: unknown, after: unknown, path: readonly string[] = []): Edit[] {
  if (before === after) return [];
  const isMap = (value: unknown): boolean =>
    isFields(value) || (value === undefined && OPEN_MAPS.includes(path.at(-1) ?? ''));
  if (isMap(before) && isMap(after)) {
    const keys = unique([...Object.keys(fieldsAt(before)), ...Object.keys(fieldsAt(after))]);
    return keys.flatMap((key) => editsBetween(at(before, key), at(after, key), [...path, key]));
  }
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    return after.flatMap((item: unknown, index) => {
      const name = textAt(item, 'name');
      const step = `[${name !== undefined && name === textAt(before[index], 'name') ? name : index}]`;
      return editsBetween(before[index] ?? undefined, item ?? undefined, [...path, step]);
    });
  }
  const isQuantity = QUANTITY_MAPS.includes(path.at(-2) ?? '') || path.at(-1) === 'sizeLimit';
  if (isQuantity && millisIn(before) !== undefined && millisIn(before) === millisIn(after)) return [];
  return canonical(before) === canonical(after) ? [] : [{ path, before, after }];
}

export function millisIn(value: unknown): bigint | undefined {
  return typeof value === 'string' || typeof value === 'number' ? parseQuantity(String(value))?.millis : undefined;
}

export function isUnder({ path }: Edit, ...start: readonly string[]): boolean {
  return start.every((key, index) => path[index] === key);
}

export function editsOutside(edits: readonly Edit[], ...paths: readonly (readonly string[])[]): Edit[] {
  return edits.filter((edit) => !paths.some((path) => isUnder(edit, ...path)));
}

export function formatPath(path: readonly string[]): string {
  return path.join('.').replaceAll('.[', '[');
}

const LONGEST_SHOWN = 120;
const PRIVATE_FIELDS = ['env', 'data', 'stringData', 'binaryData', 'command', 'args', 'httpHeaders'];
const SECRET_KEY = /secret|token|passw|credential|key|auth|webhook|dsn/i;
/** A URL with a user or a query, an assignment of a credential, or a long run of letters with digits. */
const SECRET_VALUE = /:\/\/\S*[@?]|(?:secret|token|passw\w*|key)"?\s*[=:]|(?=[a-z]*\d)[a-z\d]{20}/i;

/** Whether someone might have put a secret there. An annotation is free text, so it goes by its key and its looks. */
export function couldBeSecret(path: readonly string[], value: unknown): boolean {
  if (path.some((key) => PRIVATE_FIELDS.includes(key))) return true;
  const index = path.findIndex((key) => /annotations$/i.test(key));
  const key = index < 0 ? undefined : path[index + 1];
  if (key === undefined) return false;
  return SECRET_KEY.test(key) || textOf(value).length > LONGEST_SHOWN || SECRET_VALUE.test(textOf(value));
}

/** As YAML's flow style has it, with `…` for what could be secret. */
export function inOneLine(path: readonly string[], value: unknown): string {
  if (couldBeSecret(path, value)) return '…';
  if (Array.isArray(value)) return `[${value.map((item) => inOneLine(path, item)).join(', ')}]`;
  if (!isFields(value)) return textOf(value);
  const entries = Object.entries(value).filter(([, entry]) => entry !== undefined);
  return `{${entries.map(([key, entry]) => `${key}: ${inOneLine([...path, key], entry)}`).join(', ')}}`;
}

/** Values are shown only where they are short, and could not be secret. */
export function describeEdit({ path, before, after }: Edit, subject = say`${formatPath(path)}`): Phrase {
  const shows = (value: unknown): boolean =>
    typeof value !== 'object' && textOf(value).length <= LONGEST_SHOWN && !couldBeSecret(path, value);
  if (before === undefined) return shows(after) ? say`${subject} is set to ${textOf(after)}` : say`${subject} is set`;
  if (after === undefined)
    return shows(before) ? say`${subject} is removed (it was ${textOf(before)})` : say`${subject} is removed`;
  return shows(before) && shows(after)
    ? say`${subject}: ${textOf(before)} → ${textOf(after)}`
    : say`${subject} changes`;
}
