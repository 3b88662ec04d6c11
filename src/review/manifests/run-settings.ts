import { isFields, type Fields } from '../../core/fields.js';
import type { LabelKeys } from '../../core/labels.js';
import { remembered } from '../collections.js';
import { annotationOf, type Manifest } from './manifest.js';
import { orNothing, parseDocuments } from './yaml.js';

/** Callers with the same text share one value. */
const known = new Map<string, Fields | undefined>();

/** What a Namespace records of the settings that govern runs. Nothing where it has no record, or one that is no map. */
export function runSettingsOf(namespace: Manifest | undefined, keys: LabelKeys): Fields | undefined {
  const text = annotationOf(namespace, keys.runSettings) ?? '';
  return remembered(known, text, () => {
    const [first, ...more] = orNothing(() => parseDocuments(Buffer.from(text), '')) ?? [];
    return isFields(first?.value) && more.length === 0 ? first.value : undefined;
  });
}
