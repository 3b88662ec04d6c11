// Adding a run, as an overlay: nothing here writes.
import { join } from 'node:path';
import { InputError } from '../../core/errors.js';
import { MAX_NAME } from '../../core/names.js';
import { formatTime } from '../../core/time.js';
import { toYaml } from '../../output/yaml.js';
import { loadCaller } from '../load.js';
import type { Run } from '../model.js';
import { Problems } from '../place.js';
import { ConfigFolder, type Overlay } from '../read/folder.js';
import type { RunAddress } from './arguments.js';
import { schemaComment } from './json-schemas.js';
import { changeRunText } from './run-text.js';

/** For the push, and for Argo CD to notice it. */
const SYNC_SECONDS = 15 * 60;

export interface NewRun extends RunAddress {
  readonly text: string;
  /** The file that the text was read from. */
  readonly origin?: string;
  readonly variables: ReadonlyMap<string, string>;
  /** For every checkout. */
  readonly ref?: string;
  /** The text's own `startBy` is that of an earlier run. */
  readonly isRerun?: boolean;
  /** Seconds from now. */
  readonly startWithin?: number;
}

export function singleTaskText(image: string, line: string): string {
  return toYaml({ tasks: { main: { image, cmds: [line] } } });
}

export function addRun(root: string, run: NewRun, now: number): Overlay {
  const { caller, id, origin, variables, ref, isRerun, startWithin } = run;
  const twin = new ConfigFolder(root, new Problems(), undefined, new Set([caller]))
    .runFiles()
    .find(({ name }) => name === id);
  if (twin)
    throw InputError.at(twin.file, `declares the run ${caller}/${id} already; a run never changes, so choose a new id`);

  const file = join(root, 'runs', caller, `${id}.yaml`);
  const resolved = resolve(root, file, run);
  if (ref !== undefined && !resolved.tasks.some(({ checkout }) => checkout)) {
    throw InputError.at('--ref', 'would do nothing, as no task of the run has a checkout; remove it');
  }
  const startBy =
    startWithin === undefined
      ? ((isRerun ? undefined : resolved.startBy) ?? now + timeToLastStart(resolved))
      : now + startWithin;
  if (startBy < now) {
    const mend = 'remove it, or replace it with --start-within';
    throw InputError.at(origin ?? file, `has the startBy ${formatTime(startBy)}, which has passed; ${mend}`);
  }
  const text = changeRunText(origin ?? file, run.text, { startBy: formatTime(startBy), variables, ref });
  // The origin's own comment names the schema from another folder.
  const comment = schemaComment(root, 'run', file);
  return new Map([[file, comment + (comment ? text.replace(/^# yaml-language-server: .*\n/, '') : text)]]);
}

/** With the time in it, since a counter would reuse the id of a retired run whose Jobs may still be there. */
export function rerunId(id: string, now: number): string {
  const ending = `-r${Math.floor(now).toString(36)}`;
  return id.replace(/-r[a-z0-9]{6}$/, '').slice(0, MAX_NAME - ending.length) + ending;
}

/** Checks the text as it was given, so that positions are those of the user's own file. */
function resolve(root: string, file: string, { caller, text, origin = file }: NewRun): Run {
  try {
    return loadCaller(root, caller, new Map([[file, text]])).runs.find((run) => run.file === file) as Run;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const atOrigin = (place: string): string =>
      place.startsWith(`${file}:`) ? origin + place.slice(file.length) : place;
    throw new InputError(error.problems.map(({ place, message }) => ({ place: atOrigin(place), message })));
  }
}

/** Every attempt of every link in the chain of `needs` may wait for `maxPending`, and all but the last then run to its timeout. */
function timeToLastStart({ caller, tasks }: Run): number {
  const [lastStart, lastEnd]: [number[], number[]] = [[], []];
  for (const { depth, timeout, retries } of tasks) {
    const end = (1 + retries.onEviction + retries.onFailure) * (caller.maxPending + timeout);
    lastStart[depth] = Math.max(lastStart[depth] ?? 0, end - timeout);
    lastEnd[depth] = Math.max(lastEnd[depth] ?? 0, end);
  }
  return [...lastEnd.slice(0, -1), ...lastStart.slice(-1)].reduce((sum, seconds) => sum + seconds, SYNC_SECONDS);
}
