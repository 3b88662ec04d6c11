// Whose an object is, by its labels and annotations.
import type { PrunerKeys } from '../core/labels.js';
import type { Metadata } from '../core/api-objects.js';

export function isManaged({ labels }: Metadata, keys: PrunerKeys): boolean {
  return labels?.[keys.managed] === 'true';
}

/** Whether it carries the keep mark. Whoever writes `True` or `yes` means it too. */
export function isPinned({ labels, annotations }: Metadata, keys: PrunerKeys): boolean {
  return [labels?.[keys.keep], annotations?.[keys.keep]].some((value) => !/^(false|no)$/i.test(value ?? 'no'));
}
