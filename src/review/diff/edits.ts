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

/** Whether someone might have put a secret there. */
export function isPrivate(path: readonly string[]): boolean {
  return path.some((key) => ['env', 'data', 'stringData', 'binaryData', 'command', 'args'].includes(key));
}

/** Values are shown only where they are short, and not private. */
export function describeEdit({ path, before, after }: Edit, subject = say`${formatPath(path)}`): Phrase {
  const shows = (value: unknown): boolean =>
    !isPrivate(path) && typeof value !== 'object' && textOf(value).length <= 120;
  if (before === undefined) return shows(after) ? say`${subject} is set to ${textOf(after)}` : say`${subject} is set`;
  if (after === undefined)
    return shows(before) ? say`${subject} is removed (it was ${textOf(before)})` : say`${subject} is removed`;
  return shows(before) && shows(after)
    ? say`${subject} goes from ${textOf(before)} to ${textOf(after)}`
    : say`${subject} changes`;
}
