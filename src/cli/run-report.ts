// A run's status in words.
import { formatDuration } from '../core/duration.js';
import { count, printable } from '../core/text.js';
import type { Denial } from '../operations/runs/denied.js';
import { reasonText } from '../operations/runs/reason.js';
import type { RunStatus, TaskStatus } from '../operations/runs/state.js';
import { type Colour, paint } from './print.js';

export const STATE_COLOURS: Record<TaskStatus['state'], Colour> = {
  unsynced: 'yellow',
  waiting: 'yellow',
  running: 'cyan',
  succeeded: 'green',
  failed: 'red',
  cancelled: 'dim',
  skipped: 'dim',
};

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

/** `waited 12s, ran 3m`, as far as that is known. */
export function timesText({ waited, ran }: TaskStatus): string {
  return Object.entries({ waited, ran })
    .flatMap(([verb, seconds]) => (seconds === undefined ? [] : `${verb} ${formatDuration(seconds)}`))
    .join(', ');
}

export function denialLine({ task, host, requests }: Denial): string {
  return printable(`${task}: the proxy refused ${host} (${count(requests, 'request')})`);
}
