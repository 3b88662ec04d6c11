import { groupOf, type Kind } from '../core/kinds.js';
import { FailureError, NoAnswerError } from '../core/errors.js';

/** One call to the API, in the words of RBAC. */
export interface Call {
  readonly verb: 'get' | 'list' | 'create' | 'patch' | 'delete';
  readonly kind: Kind<unknown>;
  readonly namespace?: string;
  readonly name?: string;
  readonly subresource?: string;
}

/** The API server answered, and said no. */
export class ApiError extends FailureError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** For `catch`: gives undefined for these statuses, and throws anything else on. */
export function unless(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
  };
}

const GATEWAY_STATUSES = [502, 503, 504];

export function errorFor(call: Call, status: number, body: string): ApiError | NoAnswerError {
  const right = rightOf(call);
  const message = messageIn(body);
  if (status === 401) return new ApiError(status, 'the cluster does not accept your credentials; log in again');
  // A quota or an admission policy also answers 403, and then no right is missing.
  const user = status === 403 ? /User "(.*?)" cannot /.exec(message)?.[1] : undefined;
  if (user !== undefined) return new ApiError(status, `${user} lacks the right to ${right}`);
  const text = `could not ${right}: ${message || 'no reason given'} (HTTP ${status})`;
  return GATEWAY_STATUSES.includes(status) ? new NoAnswerError(text) : new ApiError(status, text);
}

function rightOf({ verb, kind, namespace, name, subresource }: Call): string {
  const resource = [kind.plural, groupOf(kind)].filter(Boolean).join('.') + (subresource ? `/${subresource}` : '');
  return [verb, resource, name && `"${name}"`, namespace && `in the namespace ${namespace}`].filter(Boolean).join(' ');
}

/** A Status object from the API server, or plain text from its rate limiter or a load balancer. */
function messageIn(body: string): string {
  try {
    const { message } = JSON.parse(body) as { message?: unknown };
    return typeof message === 'string' ? message : '';
  } catch {
    return body.replace(/\s+/g, ' ').trim().slice(0, 200);
  }
}
