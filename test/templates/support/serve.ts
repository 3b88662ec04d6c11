import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Serves on loopback until the test ends. `answer` gives a status, a body (JSON unless it is a buffer) and headers. */
export async function serve(answer) {
  const server = createServer(async (request, response) => {
    const url = new URL(request.url, 'http://127.0.0.1');
    const { method, headers } = request;
    const [status, body, more] = await answer({ method, url, headers, body: await buffer(request) });
    response.writeHead(status, more ?? { 'content-type': 'application/json' });
    response.end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** One page of a list, as both GitHub and GitLab cut it. */
export function pageOf(items, { searchParams }) {
  const size = Math.min(Number(searchParams.get('per_page') ?? 20), 100);
  const page = Number(searchParams.get('page') ?? 1);
  return items.slice((page - 1) * size, page * size);
}
