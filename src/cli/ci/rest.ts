// The REST API of GitHub or GitLab, which agree on tokens, pages and errors.
import { z } from 'zod';
import { FailureError, InputError, messageOf, NoAnswerError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import { variable } from './job.js';

const PAGE_SIZE = 100;
const TIMEOUT_MILLIS = 30_000;
const HINTS = new Map([
  [401, 'the token is wrong or has expired, so renew it'],
  [403, "check the token's role and scopes"],
  [404, "check the repository's name, and that the token may read it"],
]);

export const commitId = z.string().regex(/^[0-9a-f]{40,64}$/);

export class ApiRefusal extends FailureError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export class RestApi {
  private readonly token = variable('PADDOCK_TOKEN').trim();

  constructor(private readonly url: string) {
    // fetch would refuse the header, and quote it.
    if (/[^!-~]/.test(this.token))
      throw InputError.at('PADDOCK_TOKEN', 'holds a space or a character that no token has; store the token again');
  }

  async send<Answer>(method: string, path: string, shape: z.ZodType<Answer>, body?: object): Promise<Answer> {
    const call = `${method} ${this.url}/${path}`;
    const { status, text } = await this.exchange(method, path, body).catch((error: unknown) => {
      throw new NoAnswerError(`no answer to ${call}: ${messageOf((error instanceof Error && error.cause) || error)}`);
    });
    if (status >= 300) {
      const said = quote(text.replaceAll(this.token, '***'));
      throw new ApiRefusal(status, `${call} was answered with ${status} ${said}; ${HINTS.get(status) ?? 'try again'}`);
    }
    try {
      return shape.parse(JSON.parse(text));
    } catch {
      throw new FailureError(`the answer to ${call} is not what the API documents; check the API's address`);
    }
  }

  async list<Item>(path: string, shape: z.ZodType<Item>, filter: Record<string, string> = {}): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; ; page++) {
      const query = new URLSearchParams({ ...filter, per_page: `${PAGE_SIZE}`, page: `${page}` });
      const more = await this.send('GET', `${path}?${query.toString()}`, z.array(shape));
      items.push(...more);
      if (more.length < PAGE_SIZE) return items;
    }
  }

  private async exchange(method: string, path: string, body?: object): Promise<{ status: number; text: string }> {
    const response = await fetch(`${this.url}/${path}`, {
      method,
      // Unlike GitLab's own header, this one does not follow a redirect to another host.
      headers: { authorization: `Bearer ${this.token}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MILLIS),
    });
    return { status: response.status, text: await response.text() };
  }
}
