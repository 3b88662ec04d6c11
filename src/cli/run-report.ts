// A run's status in words.
import { formatDuration } from '../core/duration.js';
import { groupBy } from '../core/collections.js';
import { parseHostEntry } from '../core/hosts.js';
import { compareText, count, printable } from '../core/text.js';
import type { HostUse } from '../operations/runs/hosts.js';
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

export function denialLine({ task, host, requests }: HostUse): string {
  return printable(`${task}: the proxy refused ${host} (${count(requests, 'request')})`);
}

/** A `network` for each task, as YAML to paste. A task chooses what it asks for, so only plain hosts get in. */
export function allowListsText(uses: readonly HostUse[]): string {
  const lineOf = ([host, own]: [string, HostUse[]]): string => {
    if (!parseHostEntry(host) || host.startsWith('*')) return `    # ${printable(host)} cannot stand in a list`;
    // Quoted where YAML would read a number or a word such as null.
    const entry = /^[a-z].*\./i.test(host) ? host : JSON.stringify(host);
    return `    - ${entry}${own.some(({ isRefused }) => isRefused) ? ' # refused' : ''}`;
  };
  const lists = [...groupBy(uses, ({ task }) => task)].map(([task, own]) => {
    const hosts = [...groupBy(own, ({ host }) => host)].sort(([a], [b]) => compareText(a, b));
    return [`# the task ${printable(task)}`, 'network:', '  allow:', ...hosts.map(lineOf)].join('\n');
  });
  return lists.join('\n\n');
}
