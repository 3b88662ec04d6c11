// One container's log, each line once, however often the connection drops.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ContainerStatus, Pod } from '../../core/api-objects.js';
import { formatDuration } from '../../core/duration.js';
import { NoAnswerError } from '../../core/errors.js';
import { PODS } from '../../core/kinds.js';
import { formatTime, parseTime } from '../../core/time.js';
import type { Client } from '../../kube/client.js';
import { containersOf } from '../../kube/tasks.js';
import type { HttpRequest } from '../../kube/transport.js';
import { isRetryable } from './watch.js';

/** How many attempts in a row may fail. While a log is followed, time-outs and lost connections do not count. */
const ATTEMPTS = 3;
const PAUSE_MS = 1000;
/** A dead connection looks like a quiet task, so a stream is opened again after this much silence. */
const SILENCE_MS = 60_000;

export interface LogRequest {
  readonly cluster: Client;
  readonly pod: Pod;
  readonly container: string;
  /** Whether a log that cannot be read just now is still worth waiting for. Unset: read what is there, and end. */
  readonly isFollowed?: () => boolean;
  readonly signal: AbortSignal;
}

/** A kubelet that has no log answers with HTTP 200, and gives its error as a line without a timestamp. */
type Take = (line: string, isFromKubelet: boolean) => void | Promise<void>;

export async function readLog(request: LogRequest, take: Take): Promise<LogExtent> {
  const { cluster, pod, container, isFollowed, signal } = request;
  const position = new Position();
  const askedAt = cluster.now();
  let characters = 0;
  let current: Pod | undefined = pod;
  for (let failures = 0; ;) {
    try {
      // A stream that ends proves nothing: proxies close idle ones. Only a read after the container's end is whole.
      const isLast =
        !isFollowed || !containersOf(current).some(({ name, state }) => name === container && state?.running);
      const query = { container, timestamps: true, follow: !isLast, sinceTime: position.rewind() };
      for await (const stamped of linesOf(chunksOf(request, query), isLast)) {
        const line = position.advance(stamped);
        if (line === undefined) continue;
        failures = 0;
        characters += line.length + 1;
        await take(line, line === stamped);
      }
      if (isLast) return { from: Math.min(askedAt, position.first ?? askedAt), characters };
      current = await cluster.until(signal).get(PODS, pod.metadata);
    } catch (error) {
      const isWorthWaiting = error instanceof NoAnswerError && isFollowed?.();
      if (!isRetryable(error) || (!isWorthWaiting && ++failures >= ATTEMPTS)) throw error;
    }
    await sleep(PAUSE_MS, undefined, { signal });
  }
}

async function* chunksOf({ cluster, pod, signal }: LogRequest, query: HttpRequest['query']): AsyncGenerator<string> {
  const silence = new AbortController();
  const timer = setTimeout(() => silence.abort(new NoAnswerError('the cluster has stopped sending it')), SILENCE_MS);
  try {
    const client = cluster.until(AbortSignal.any([signal, silence.signal]));
    for await (const chunk of client.stream(PODS, pod.metadata, 'log', query)) {
      yield chunk;
      timer.refresh();
    }
  } finally {
    clearTimeout(timer);
  }
}

/** What is left without a line break may be half a line, unless nothing more can come. */
async function* linesOf(chunks: AsyncIterable<string>, isWhole: boolean): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield* lines;
  }
  if (rest && isWhole) yield rest;
}

/** The API resumes a log at a whole second. So this counts the lines of the last second, to skip them next time. */
class Position {
  first?: number;
  private second?: number;
  private seen = 0;
  private toSkip = 0;

  rewind(): string | undefined {
    this.toSkip = this.seen;
    return this.second === undefined ? undefined : formatTime(this.second);
  }

  /** The line without its time, or undefined where it was seen before. A line that has no time comes back as it is. */
  advance(stamped: string): string | undefined {
    const end = stamped.indexOf(' ');
    const second = parseTime(stamped.slice(0, end));
    if (second === undefined) return stamped;
    this.first ??= second;
    if (second > (this.second ?? -Infinity)) [this.second, this.seen, this.toSkip] = [second, 0, 0];
    if (second === this.second) {
      if (this.toSkip-- > 0) return undefined;
      this.seen++;
    }
    return stamped.slice(end + 1);
  }
}

/** How often the kubelet looks at a log's size. */
const LATE_SECONDS = 10;
/** A step that prints this much can fill a file before the kubelet's first look. */
const LOUD = { characters: 2 ** 20, lateSeconds: 2 };

export interface LogExtent {
  /** The time of its first line, or of the first request for it if that was earlier. */
  readonly from: number;
  readonly characters: number;
}

/**
 * The kubelet serves only a container's newest log file, and does not say whether there was an older file. The only
 * sign is a log that begins later than its container, and a container that was silent at first gives the same sign.
 */
export function rotationNote({ name, state }: ContainerStatus, { from, characters }: LogExtent): string | undefined {
  const startedAt = parseTime((state?.running ?? state?.terminated)?.startedAt ?? '');
  // A container that could not start has the time 0.
  if (!startedAt) return undefined;
  const late = Math.min(from, parseTime(state?.terminated?.finishedAt ?? '') ?? from) - startedAt;
  if (late < (characters < LOUD.characters ? LATE_SECONDS : LOUD.lateSeconds)) return undefined;
  return `the log of ${name} has nothing of its first ${formatDuration(Math.floor(late))}: either it printed nothing then, or the kubelet has rotated the log`;
}
