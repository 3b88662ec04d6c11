// A run's status, in words and as JSON.
import { count, printable } from '../core/text.js';
import { formatTime } from '../core/time.js';
import type { Denial } from '../operations/runs/denied.js';
import { type Reason, reasonText } from '../operations/runs/reason.js';
import type { RunStatus, State } from '../operations/runs/state.js';
import { type Colour, paint } from './print.js';

export const STATE_COLOURS: Record<State, Colour> = {
  unsynced: 'yellow',
  waiting: 'yellow',
  running: 'cyan',
  succeeded: 'green',
  failed: 'red',
  cancelled: 'dim',
};

export function runJson(caller: string, id: string, { state, reason, endedAt, tasks }: RunStatus): object {
  return {
    caller,
    id,
    state,
    ...reasonJson(reason),
    endedAt: endedAt === undefined ? null : formatTime(endedAt),
    tasks: tasks.map(({ name, state: own, reason: why, attempts, unchanged, artifacts }) => ({
      name,
      state: own,
      ...reasonJson(why),
      attempts,
      unchanged,
      artifacts,
    })),
  };
}

function reasonJson(reason: Reason | undefined): object {
  return { reason: reason ? reasonText(reason) : null, reasonCode: reason?.code ?? null };
}

/** `ana/hello is waiting - quota: ...`, without colour. */
export function runSentence(address: string, { state, reason, tasks }: RunStatus): string {
  const running = tasks.filter((task) => task.state === 'running').map(({ name }) => name);
  const which = running.length > 0 ? ` (${running.length > 1 ? 'tasks' : 'task'} ${running.join(', ')})` : '';
  return `${address} is ${state}${reason ? ` - ${reasonText(reason)}` : which}`;
}

/** For a run that is over. */
export function outcomeLine(address: string, { state, reason }: RunStatus): string {
  const why = reason && state === 'failed' ? ` - ${printable(reasonText(reason))}` : '';
  return `${address} ${state === 'cancelled' ? 'was ' : ''}${paint(STATE_COLOURS[state], state)}${why}`;
}

/** What the tasks did beyond succeeding or failing. */
export function workNotes({ tasks }: RunStatus): string[] {
  return tasks.flatMap(({ name, attempts = 1, unchanged, artifacts }) => [
    ...(attempts > 1 ? [`${name}: attempt ${attempts}`] : []),
    ...(unchanged ? [`${name}: unchanged, so its steps were skipped`] : []),
    ...(artifacts ? [`${name}: artifacts in ${artifacts}`] : []),
  ]);
}

export function denialLine({ task, host, requests }: Denial): string {
  return printable(`${task}: the proxy refused ${host} (${count(requests, 'request')})`);
}
