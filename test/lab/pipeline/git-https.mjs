// Git's smart HTTP protocol and LFS downloads, over TLS. Every repository outside public/ demands the token as its password.
import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { buffer, json } from 'node:stream/consumers';

const [address, folder, port = '443'] = process.argv.slice(2);
const read = (name) => readFileSync(join(folder, name), 'utf8');

function hasToken({ headers: { authorization = '' } }) {
  const [, user, password] = /^(.*?):(.*)$/s.exec(Buffer.from(authorization.slice('Basic '.length), 'base64')) ?? [];
  return Boolean(user) && password === read('git-token');
}

/** The objects lie where git-lfs puts them when it pushes to a folder. */
async function serveLfs(request, response, repository, wanted) {
  const fileOf = (oid) => join(folder, 'git', repository, 'lfs/objects', oid.slice(0, 2), oid.slice(2, 4), oid);
  if (wanted !== 'batch') return response.end(readFileSync(fileOf(wanted)));
  const href = (oid) => `https://${request.headers.host}${repository}/info/lfs/objects/${oid}`;
  const header = { Authorization: request.headers.authorization };
  const objects = (await json(request)).objects.map(({ oid, size }) =>
    existsSync(fileOf(oid))
      ? { oid, size, actions: { download: { href: href(oid), header } } }
      : { oid, size, error: { code: 404, message: 'no such object' } },
  );
  return response.writeHead(200, { 'Content-Type': 'application/vnd.git-lfs+json' }).end(JSON.stringify({ objects }));
}

async function serve(request, response) {
  const { pathname, search } = new URL(request.url, 'https://public.test');
  if (!pathname.startsWith('/public/') && !hasToken(request)) {
    return response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="git"' }).end();
  }
  const [, repository, object] = /^(.*)\/info\/lfs\/objects\/(\w+)$/.exec(pathname) ?? [];
  if (repository) return serveLfs(request, response, repository, object);
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: join(folder, 'git'),
    GIT_HTTP_EXPORT_ALL: '1',
    GIT_PROTOCOL: request.headers['git-protocol'],
    PATH_INFO: pathname,
    QUERY_STRING: search.slice(1),
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
  };
  const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  request.pipe(backend.stdin).on('error', console.error);
  const answer = await buffer(backend.stdout);
  const end = answer.indexOf('\r\n\r\n');
  const lines = answer.toString('latin1', 0, end).split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  return response.writeHead(parseInt(Status), headers).end(answer.subarray(end + 4));
}

const server = createServer({ key: read('tls.key'), cert: read('tls.crt') }, serve);
server.listen(Number(port), address, () => console.log(server.address().port));
