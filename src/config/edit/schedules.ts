// Adding and removing a schedule, as overlays: nothing here writes.
import { InputError } from '../../core/errors.js';
import type { Overlay } from '../read/folder.js';
import { suggest } from '../../core/suggest.js';
import type { RunAddress } from './arguments.js';
import { Draft, type DraftProps, filesOf } from './draft.js';

/** `timing` replaces the text's own keys. */
export function addSchedule(
  root: string,
  props: DraftProps,
  timing: { schedule?: string; timeZone?: string },
): Overlay {
  const draft = new Draft(root, 'schedule', props);
  try {
    draft.load();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const replaced = Object.entries(timing).flatMap(([key, value]) => (value ? `${key}: ` : []));
    const left = error.problems.filter(({ message }) => !replaced.some((start) => message.startsWith(start)));
    if (left.length > 0) throw new InputError(left);
  }
  return draft.overlay(timing);
}

export function removeSchedule(root: string, { caller, id }: RunAddress): Overlay {
  const files = filesOf(root, 'schedule', caller);
  const file = files.get(id);
  if (file) return new Map([[file, null]]);
  throw InputError.at(
    '',
    `${root} has no schedule ${caller}/${id}; ${suggest(id, files.keys(), "check the caller's name")}`,
  );
}
