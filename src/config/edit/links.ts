// The halves that other callers have of their links with a caller which is removed.
import { dirname, join } from 'node:path';
import { InputError, orNothing } from '../../core/errors.js';
import { loadConfig } from '../load.js';
import type { Caller, Config } from '../model.js';
import { type Overlay, readText } from '../read/folder.js';
import { withoutEntry } from './without-entry.js';

/** Adds to the overlay that removes the caller. Only a caller's own file is edited, since other files serve many. */
export function withoutLinksTo(root: string, { callers }: Config, removed: Caller, overlay: Overlay): Overlay {
  const halves = callers.flatMap((caller) =>
    caller.links.filter((half) => half.caller === removed.name).map((half) => ({ ...half, owner: caller })),
  );
  if (halves.length === 0) return overlay;

  const edited = new Map(overlay);
  for (const { owner, setting, name } of halves) {
    const { file } = owner;
    if (dirname(file) !== join(root, 'callers')) continue;
    edited.set(file, withoutEntry(file, edited.get(file) ?? readText(file), setting, name));
  }

  // An entry that is cut may have hidden an inherited one of its name, which would now open something else.
  const after = new Map(orNothing(() => loadConfig(root, edited))?.callers.map((caller) => [caller.name, caller]));
  const isGone = ({ owner, setting, name }: (typeof halves)[number]): boolean => {
    const now = after.get(owner.name);
    if (!now) return false;
    const others =
      setting === 'allowedIngress' ? now.allowedIngress : [...now.allowedEgress, ...now.egressToNamespaces];
    return ![...others, ...now.links.filter((half) => half.setting === setting)].some((each) => each.name === name);
  };
  if (halves.every(isGone)) return edited;
  throw new InputError(
    halves.map(({ owner, setting, name }) => ({
      place: owner.file,
      message: `${owner.name} has a link with ${removed.name} in ${setting}.${name}; remove both halves by hand first, since this command edits only entries that stand wholly in a caller's own file`,
    })),
  );
}
