// Which of a caller's runs leave git. Pure.
import type { CallerSettings } from '../../config/model.js';
import { formatDuration } from '../../core/duration.js';
import { compareText } from '../../core/text.js';
import type { RunStatus } from '../runs/state.js';

export interface Candidate {
  readonly id: string;
  readonly status: Pick<RunStatus, 'state' | 'reason' | 'endedAt'>;
}

export interface Retirement<Of> {
  readonly retired: readonly { readonly run: Of; readonly reason: string }[];
  /** How many runs stay. Above `maxRuns` only by those that have not ended, and those that have just failed. */
  readonly left: number;
  /** How many of them are running or may still start. */
  readonly open: number;
}

/** For someone to read the logs of a failure, however many runs follow it. */
const FRESH_SECONDS = 3600;

export function planRetirement<Of extends Candidate>(
  runs: readonly Of[],
  { maxAge, maxRuns }: CallerSettings['retention'],
  now: number,
): Retirement<Of> {
  const endOf = ({ status }: Of): number => status.endedAt ?? Infinity;
  const ended = runs
    .filter(({ status }) => status.endedAt !== undefined)
    .sort((a, b) => rank(a) - rank(b) || endOf(a) - endOf(b) || compareText(a.id, b.id));
  const isOld = (run: Of): boolean => now - endOf(run) > maxAge;
  const old = ended.filter(isOld);
  const isFreshFailure = (run: Of): boolean => run.status.state === 'failed' && now - endOf(run) <= FRESH_SECONDS;
  const surplus = ended
    .filter((run) => !isOld(run) && !isFreshFailure(run))
    .slice(0, Math.max(runs.length - old.length - maxRuns, 0));
  const retired = [
    ...old.map((run) => ({ run, reason: `it ended more than ${formatDuration(maxAge)} ago` })),
    ...surplus.map((run) => ({ run, reason: `its caller has more than ${maxRuns} runs` })),
  ];
  return { retired, left: runs.length - retired.length, open: runs.length - ended.length };
}

/** The less a run has to tell, the sooner it goes. */
function rank({ status: { state, reason } }: Candidate): number {
  if (state === 'succeeded') return 0;
  return reason?.code === 'past-start-by' ? 2 : 1;
}
