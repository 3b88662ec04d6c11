// Adding a run, as an overlay: nothing here writes.
import { InputError } from '../../core/errors.js';
import { MAX_NAME } from '../../core/names.js';
import { formatTime } from '../../core/time.js';
import type { Run } from '../model.js';
import type { Overlay } from '../read/folder.js';
import { Draft, type DraftProps } from './draft.js';

/** The time that is allowed for the push, and for Argo CD to notice it. */
const SYNC_SECONDS = 15 * 60;
const RECENT_SECONDS = 7 * 86_400;

export interface NewRun extends DraftProps {
  /** The text's own `startBy` is that of an earlier run. */
  readonly isRerun?: boolean;
  /** Seconds from now. */
  readonly startWithin?: number;
}

export function addRun(root: string, run: NewRun, now: number): Overlay {
  const { isRerun, startWithin } = run;
  const draft = new Draft(root, 'run', run);
  const resolved = draft.load().runs.find(({ file }) => file === draft.file) as Run;
  const startBy =
    startWithin === undefined
      ? ((isRerun ? undefined : resolved.startBy) ?? now + timeToLastStart(resolved))
      : now + startWithin;
  if (startBy < now) {
    const mend = 'remove it, or replace it with --start-within';
    throw InputError.at(draft.origin, `has the startBy ${formatTime(startBy)}, which has passed; ${mend}`);
  }
  return draft.overlay({ startBy: formatTime(startBy) });
}

/** The id holds the time, since a counter could reuse the id of a retired run whose Jobs may still be there. */
export function rerunId(id: string, now: number): string {
  const ending = `-r${Math.floor(now).toString(36)}`;
  // `-release` looks like such an ending too, so an ending is only replaced if it decodes to a recent time.
  const stem = id.replace(/-r([a-z0-9]{6})$/, (old, time: string) =>
    Math.abs(now - parseInt(time, 36)) < RECENT_SECONDS ? '' : old,
  );
  return stem.slice(0, MAX_NAME - ending.length) + ending;
}

/** The worst case: each attempt of each task in a chain of `needs` waits for `maxPending`, and then runs to its timeout. */
function timeToLastStart({ caller, tasks }: Run): number {
  const [lastStart, lastEnd]: [number[], number[]] = [[], []];
  for (const { depth, timeout, retries } of tasks) {
    const end = (1 + retries.onEviction + retries.onFailure + retries.onAny) * (caller.maxPending + timeout);
    lastStart[depth] = Math.max(lastStart[depth] ?? 0, end - timeout);
    lastEnd[depth] = Math.max(lastEnd[depth] ?? 0, end);
  }
  return [...lastEnd.slice(0, -1), ...lastStart.slice(-1)].reduce((sum, seconds) => sum + seconds, SYNC_SECONDS);
}
