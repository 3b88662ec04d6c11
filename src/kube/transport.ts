// HTTP with time limits and retries, on Node's own modules: the pruner's bundle has no room for a client library.
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf, NoAnswerError } from '../core/errors.js';
import { errorFor, type Call } from './api-error.js';

/** An API server, and how to prove who we are. */
export interface Endpoint {
  readonly server: string;
  /** Asked for each request, since tokens expire. */
  credentials(): Promise<RequestOptions>;
}

export interface RetryPolicy {
  readonly attempts: number;
  /** Doubles with each attempt. */
  readonly firstPauseMs: number;
  /** Also cuts a `Retry-After` short. */
  readonly longestPauseMs: number;
  /** For a cluster that has not answered yet. */
  readonly firstAnswerMs: number;
  readonly answerMs: number;
}

const RETRY_POLICY: RetryPolicy = {
  attempts: 5,
  firstPauseMs: 250,
  longestPauseMs: 10_000,
  firstAnswerMs: 8000,
  answerMs: 20_000,
};

export interface HttpRequest {
  readonly call: Call;
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly accept?: string;
  readonly body?: unknown;
  /** Ends the request and its retries. The signal's reason is then thrown. */
  readonly signal?: AbortSignal;
}

const METHODS = { get: 'GET', list: 'GET', create: 'POST', patch: 'PATCH', delete: 'DELETE' } as const;

export class Transport {
  private readonly retryPolicy: RetryPolicy;
  private hasAnswered = false;
  private clockAheadMs = 0;

  constructor(
    private readonly endpoint: Endpoint,
    retryPolicy: Partial<RetryPolicy> = {},
  ) {
    this.retryPolicy = { ...RETRY_POLICY, ...retryPolicy };
  }

  /** Seconds since 1970 by the API server's clock, as of its last answer. Up to a second behind. */
  now(): number {
    return (Date.now() + this.clockAheadMs) / 1000;
  }

  /** `read` is part of the attempt, so an answer that is cut off is asked for again. */
  async send<Result>(request: HttpRequest, read: (response: IncomingMessage) => Promise<Result>): Promise<Result> {
    const { attempts, firstPauseMs, longestPauseMs } = this.retryPolicy;
    for (let attempt = 1; ; attempt++) {
      const outcome = await this.attempt(request, read);
      if ('result' in outcome) return outcome.result;
      request.signal?.throwIfAborted();
      if (!outcome.retryable || attempt >= attempts) throw outcome.error;
      const backOff = firstPauseMs * 2 ** (attempt - 1) * (1 + Math.random() / 2);
      const pause = Math.min(Math.max(backOff, outcome.retryAfterMs ?? 0), longestPauseMs);
      await sleep(pause, undefined, { signal: request.signal }).catch(() => request.signal?.throwIfAborted());
    }
  }

  noAnswer(cause: unknown): NoAnswerError {
    const reason = messageOf(cause) || codeOf(cause);
    return new NoAnswerError(`no answer from the cluster at ${new URL(this.endpoint.server).origin}: ${reason}`);
  }

  private async attempt<Result>(
    request: HttpRequest,
    read: (response: IncomingMessage) => Promise<Result>,
  ): Promise<{ result: Result } | { error: Error; retryable: boolean; retryAfterMs?: number }> {
    request.signal?.throwIfAborted();
    const credentials = await this.endpoint.credentials();
    const limit = this.hasAnswered ? this.retryPolicy.answerMs : this.retryPolicy.firstAnswerMs;
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), limit);
    try {
      const response = await this.open(request, credentials, late.signal);
      this.hasAnswered = true;
      const serverTime = Date.parse(response.headers.date ?? '');
      if (!Number.isNaN(serverTime)) this.clockAheadMs = serverTime - Date.now();
      const status = response.statusCode ?? 0;
      if (status >= 200 && status < 300) return { result: await read(response) };
      return {
        error: errorFor(request.call, status, await text(response)),
        retryable: status === 429 || status >= 500,
        retryAfterMs: Number(response.headers['retry-after']) * 1000 || 0,
      };
    } catch (error) {
      // A cluster that has never answered is most likely the wrong one, or behind a VPN: say so at once.
      const cause = late.signal.aborted ? `timed out after ${limit / 1000} s` : error;
      return { error: this.noAnswer(cause), retryable: this.hasAnswered };
    } finally {
      clearTimeout(timer);
    }
  }

  private open(request: HttpRequest, credentials: RequestOptions, late: AbortSignal): Promise<IncomingMessage> {
    const { call, query = {}, accept = 'application/json', signal } = request;
    const url = new URL(this.endpoint.server.replace(/\/+$/, '') + pathOf(call));
    for (const [key, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(key, `${value}`);
    // As bytes: with a string, Node would encode the headers as UTF-8 a second time.
    const body = request.body === undefined ? undefined : Buffer.from(JSON.stringify(request.body));
    const headers = {
      ...(credentials.headers as Record<string, string> | undefined),
      accept,
      'user-agent': 'paddock',
      ...(body !== undefined && {
        'content-type': call.verb === 'patch' ? 'application/merge-patch+json' : 'application/json',
        'content-length': body.length,
      }),
    };
    return new Promise((resolve, reject) => {
      const send = url.protocol === 'http:' ? httpRequest : httpsRequest;
      const sent = send(url, { ...credentials, method: METHODS[call.verb], headers, signal }, resolve);
      late.addEventListener('abort', () => sent.destroy(new Error('timed out')));
      sent.on('error', reject).end(body);
    });
  }
}

function pathOf({ kind, namespace, name, subresource }: Call): string {
  if (kind.apiVersion === '') return `/${kind.plural}`;
  const scope = namespace === undefined ? [] : ['namespaces', namespace];
  const parts = [...scope, kind.plural, name, subresource].filter((part) => part !== undefined);
  // An empty name would turn a call on one object into a call on all of them.
  if (parts.some((part) => /^\.{0,2}$/.test(part))) throw new Error(`"${parts.join('/')}" names no object`);
  return `/${kind.apiVersion === 'v1' ? 'api' : 'apis'}/${kind.apiVersion}/${parts.map(encodeURIComponent).join('/')}`;
}
