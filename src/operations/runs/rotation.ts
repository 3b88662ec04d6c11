// The kubelet serves only a container's newest log file, and does not say whether there was an older one. All that
// shows is a log which begins later than its container, as that of a quiet one does too.
import { formatDuration } from '../../core/duration.js';
import { parseTime } from '../../core/time.js';
import type { ContainerStatus } from '../../core/api-objects.js';

/** How often the kubelet looks at a log's size. */
const LATE_SECONDS = 10;
/** A step that prints this much can fill a file before the kubelet's first look. */
const LOUD = { characters: 2 ** 20, lateSeconds: 2 };

export interface LogExtent {
  /** The time of its first line, or of the first request for it if that was earlier. */
  readonly from: number;
  readonly characters: number;
}

export function rotationNote({ name, state }: ContainerStatus, { from, characters }: LogExtent): string | undefined {
  const startedAt = parseTime((state?.running ?? state?.terminated)?.startedAt ?? '');
  // A container that could not start has the time 0.
  if (!startedAt) return undefined;
  const late = Math.min(from, parseTime(state?.terminated?.finishedAt ?? '') ?? from) - startedAt;
  if (late < (characters < LOUD.characters ? LATE_SECONDS : LOUD.lateSeconds)) return undefined;
  return `the log of ${name} has nothing of its first ${formatDuration(Math.floor(late))}: it was silent then, or the kubelet has rotated that start away`;
}
