import { setMaxListeners } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import type { ApiObject, Metadata } from '../core/api-objects.js';
import type { Kind } from '../core/kinds.js';
import { hasStatus, unless } from './api-error.js';
import { LAST_APPLIED } from './ownership.js';
import { type Endpoint, type HttpRequest, type RetryPolicy, Transport } from './transport.js';

export interface ListOptions {
  /** All namespaces, or none for a cluster-scoped kind, where it is left out. */
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

export interface ObjectAddress {
  readonly namespace?: string;
  readonly name: string;
}

/** One object as it was seen. An object's `metadata` is one. */
export interface Version extends ObjectAddress {
  readonly uid: string;
  readonly resourceVersion: string;
}

/** For p-map: how many requests a command has under way at once. */
export const REQUESTS_AT_ONCE = { concurrency: 8 };

const PAGE_SIZE = 250;
const LIST_ATTEMPTS = 3;
const metadataOnly = (kind: string): string => `application/json;as=${kind};g=meta.k8s.io;v=v1`;

/**
 * Every method throws ApiError where the cluster refuses and NoAnswerError where it cannot be reached, after
 * retrying temporary failures: 429, 5xx, time-outs and lost connections.
 */
export class Client {
  private constructor(
    private readonly transport: Transport,
    private readonly signal?: AbortSignal,
  ) {}

  static of(endpoint: Endpoint, retryPolicy?: Partial<RetryPolicy>): Client {
    return new Client(new Transport(endpoint, retryPolicy));
  }

  /** The same connection, on which every call throws the signal's reason once it is aborted. */
  until(signal: AbortSignal): Client {
    // Each request under way listens to it.
    setMaxListeners(Infinity, signal);
    return new Client(this.transport, signal);
  }

  /** Seconds since 1970 by the cluster's clock, once it has answered. A workstation's own may be wrong. */
  now(): number {
    return this.transport.now();
  }

  version(): Promise<{ gitVersion: string }> {
    return this.getPath('version');
  }

  /** What the API server says of itself, at a path that names no resource. */
  getPath<Shape>(path: string, accept?: string): Promise<Shape> {
    return this.json({ call: { verb: 'get', kind: { apiVersion: '', kind: 'Info', plural: path } }, accept });
  }

  /** Undefined where there is none. */
  get<Shape>(kind: Kind<Shape>, { namespace, name }: ObjectAddress): Promise<Shape | undefined> {
    return this.json<Shape>({ call: { verb: 'get', kind, namespace, name } }).catch(unless(404));
  }

  /** All pages or an error, never a part. A 404 means that the cluster does not know the kind. */
  list<Shape extends ApiObject>(kind: Kind<Shape>, options: ListOptions = {}): Promise<Shape[]> {
    return this.listAs(kind, options, (item) => item);
  }

  /** Keeps only what `pick` makes of each object, so that a long list needs the memory of one page. */
  async listAs<Shape extends ApiObject, Item>(
    kind: Kind<Shape>,
    { namespace, labelSelector, fieldSelector }: ListOptions,
    pick: (item: Shape) => Item,
    accept?: string,
  ): Promise<Item[]> {
    const call = { verb: 'list', kind, namespace } as const;
    for (let attempt = 1; ; attempt++) {
      try {
        const items: Item[] = [];
        let next: string | undefined;
        do {
          const query = { labelSelector, fieldSelector, limit: PAGE_SIZE, continue: next };
          const page = await this.json<{ metadata: { continue?: string }; items: Shape[] | null }>({
            call,
            query,
            accept,
          });
          for (const item of page.items ?? []) items.push(pick(item));
          next = page.metadata.continue;
        } while (next);
        return items;
      } catch (error) {
        // A 410 means that the continue token has expired. Start again, so as not to mix two states of the cluster.
        if (!hasStatus(error, 410) || attempt >= LIST_ATTEMPTS) throw error;
      }
    }
  }

  /** The server sends no spec and no data. */
  listMetadata(kind: Kind, options: ListOptions = {}): Promise<ApiObject[]> {
    return this.listAs(kind, options, withoutCopies, metadataOnly('PartialObjectMetadataList'));
  }

  /** A 409 may also mean that an earlier attempt of this very call arrived. */
  create<Shape>(kind: Kind<Shape>, namespace: string | undefined, fields: object): Promise<Shape> {
    const body = { apiVersion: kind.apiVersion, kind: kind.kind, ...fields };
    return this.json({ call: { verb: 'create', kind, namespace }, body });
  }

  /** A JSON merge patch. With `metadata.resourceVersion` in it, a changed object is a 409. */
  async patch(kind: Kind, { namespace, name }: ObjectAddress, body: object, subresource?: 'status'): Promise<Metadata> {
    const accept = metadataOnly('PartialObjectMetadata');
    const call = { verb: 'patch', kind, namespace, name, subresource } as const;
    const patched = await this.json<ApiObject>({ call, body, accept });
    return withoutCopies(patched).metadata;
  }

  /** What the API server would warn of. Nothing is changed. */
  warningsOfPatch(kind: Kind, { namespace, name }: ObjectAddress, body: object): Promise<string[]> {
    const request = { call: { verb: 'patch', kind, namespace, name }, query: { dryRun: 'All' }, body } as const;
    return this.transport.send({ ...request, signal: this.signal }, async (response) => {
      await text(response);
      return (response.headersDistinct.warning ?? []).map((each) => each.replace(/^\d+ \S+ "|"$|\\(?=")/g, ''));
    });
  }

  /** Deletes the object only as it was seen, and what it owns after it. */
  async delete(
    kind: Kind,
    { namespace, name, uid, resourceVersion }: Version,
  ): Promise<'deleted' | 'gone' | 'changed'> {
    const body = { preconditions: { uid, resourceVersion }, propagationPolicy: 'Background' };
    try {
      await this.transport.send({ call: { verb: 'delete', kind, namespace, name }, body, signal: this.signal }, text);
      return 'deleted';
    } catch (error) {
      if (hasStatus(error, 404)) return 'gone';
      if (hasStatus(error, 409)) return 'changed';
      throw error;
    }
  }

  /** The text of a subresource such as a pod's `log`, as it arrives. Once it flows it has no time limit or retry. */
  async *stream(
    kind: Kind,
    { namespace, name }: ObjectAddress,
    subresource: string,
    query: HttpRequest['query'] = {},
  ): AsyncGenerator<string> {
    const call = { verb: 'get', kind, namespace, name, subresource } as const;
    const request = { call, query, accept: '*/*', signal: this.signal };
    const response = await this.transport.send(request, (opened) => Promise.resolve(opened));
    try {
      yield* response.setEncoding('utf8') as AsyncIterable<string>;
    } catch (error) {
      this.signal?.throwIfAborted();
      throw this.transport.noAnswer(error);
    }
  }

  private json<Shape>(request: HttpRequest): Promise<Shape> {
    return this.transport.send({ ...request, signal: this.signal }, readJson<Shape>);
  }
}

async function readJson<Shape>(response: IncomingMessage): Promise<Shape> {
  const body = await text(response);
  try {
    return JSON.parse(body) as Shape;
  } catch {
    // The parser's own message quotes the text, which may be a Secret's.
    throw new Error('what came back is no JSON');
  }
}

/** `kubectl apply` keeps a copy of the whole object in an annotation, a Secret's values included. */
function withoutCopies({ metadata }: ApiObject): ApiObject {
  const { [LAST_APPLIED]: _copy, ...annotations } = metadata.annotations ?? {};
  const { managedFields: _fields, ...rest } = metadata;
  return { metadata: { ...rest, annotations } };
}
