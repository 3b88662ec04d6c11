// The tasks that wait, as `paddock status` shows them.
import { formatDuration } from '../core/duration.js';
import { someOf } from '../core/text.js';
import { reasonJson } from '../operations/runs/json.js';
import { HEADINGS } from '../operations/runs/reason.js';
import { titleOf, type Wait } from '../operations/status/waits.js';
import { table } from './print.js';

export function waitsText(waits: readonly Wait[]): string {
  const rows = waits.map((wait) => {
    const { waited = 0, reason } = wait.task;
    return [titleOf(wait), formatDuration(waited), reason ? HEADINGS[reason.code] : '-', someOf(wait.heldBy) || '-'];
  });
  return table(['WAITING', 'FOR', 'REASON', 'PLACE HELD BY'], rows);
}

export function waitJson({ caller, id, isTick, task, heldBy }: Wait): object {
  return {
    caller: caller.name,
    run: isTick ? null : id,
    schedule: isTick ? id : null,
    task: task.name,
    waitedSeconds: task.waited ?? null,
    ...reasonJson(task.reason),
    heldBy,
  };
}
