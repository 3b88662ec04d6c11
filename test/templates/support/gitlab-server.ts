// A stand-in for GitLab with the one project acme/gitops: git over HTTP, and the parts of the REST API that the jobs use.
// It follows GitLab's documentation of merge requests, notes, state events, members, quick actions and job tokens.
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { workspace } from '../../support/workspace.js';
import { pageOf, serve } from './serve.js';

const [REPORTER, DEVELOPER, MAINTAINER] = [20, 30, 40];

export const ACCOUNTS = {
  commenter: { id: 1, role: REPORTER, token: 'token-of-the-commenter' },
  pusher: { id: 2, role: MAINTAINER, token: 'token-of-the-pusher' },
  ana: { id: 11, role: DEVELOPER, token: 'token-of-anas-team' },
  bo: { id: 22, role: DEVELOPER, token: 'token-of-bos-team' },
  stranger: { id: 99 },
};
/** It can fetch, and nothing else that the jobs need. */
export const JOB_TOKEN = 'token-of-the-job';

const PROTECT_MAIN = `#!/bin/sh
while read -r _ _ ref; do
  [ "$ref" != refs/heads/main ] || [ "\${ROLE:-${MAINTAINER}}" -ge ${MAINTAINER} ] || { echo 'main is protected'; exit 1; }
done`;
const NOT_FOUND = [404, { message: '404 Not found' }];
const FORBIDDEN = [403, { message: '403 Forbidden' }];
const accountOf = (token) => Object.values(ACCOUNTS).find((account) => token && account.token === token);

export class GitLabServer {
  readonly disk = workspace();
  readonly repository = this.disk.path('acme/gitops.git');
  readonly mergeRequests = [];
  /** The lines of comments that GitLab would have run. */
  readonly quickActions = [];
  url;
  private notesWritten = 0;

  static async start(seed) {
    const server = new GitLabServer();
    seed.git('clone', '-q', '--bare', '.', server.repository);
    server.disk.write({ 'acme/gitops.git/hooks/pre-receive': PROTECT_MAIN });
    chmodSync(server.disk.path('acme/gitops.git/hooks/pre-receive'), 0o755);
    server.url = await serve((request) =>
      request.url.pathname.startsWith('/api/v4/') ? server.api(request) : server.gitOverHttp(request),
    );
    return server;
  }

  git(...args) {
    return execFileSync('git', ['--git-dir', this.repository, ...args], { encoding: 'utf8' }).trim();
  }

  branches() {
    return this.git('branch', '--format=%(refname:short)').split('\n');
  }

  open(author, fields) {
    const iid = this.mergeRequests.length + 1;
    const request = {
      iid,
      web_url: `${this.url}/acme/gitops/-/merge_requests/${iid}`,
      state: 'opened',
      author: { id: author.id },
      target_branch: 'main',
      ...fields,
      notes: [],
      events: [],
    };
    this.mergeRequests.push(request);
    this.refresh();
    return request;
  }

  note(request, author, body, system = false) {
    const note = { id: ++this.notesWritten, body, system, author: { id: author.id } };
    request.notes.push(note);
    return note;
  }

  /** GitLab does this in the background after a push. Here a request to the API sets it off, once it is answered. */
  refresh() {
    for (const request of this.mergeRequests.filter(({ state, isPreparing }) => state === 'opened' && !isPreparing)) {
      request.sha = this.git('for-each-ref', '--format=%(objectname)', `refs/heads/${request.source_branch}`) || null;
      if (!request.sha) request.state = 'closed';
      else if (this.git('branch', '--list', request.target_branch, '--contains', request.sha)) request.state = 'merged';
      else this.git('update-ref', `refs/merge-requests/${request.iid}/head`, request.sha);
    }
  }

  private api({ method, url, headers, body }) {
    const account = accountOf(headers['private-token'] ?? headers.authorization?.replace(/^Bearer /, ''));
    if (!account) return [401, { message: '401 Unauthorized' }];
    if (url.pathname === '/api/v4/user') return [200, { id: account.id }];
    const [, path] = /^\/api\/v4\/projects\/acme%2Fgitops\/(.*)/.exec(url.pathname) ?? [];
    if (!path) return [404, { message: '404 Project Not Found' }];
    const fields = headers['content-type'] === 'application/json' && body.length > 0 ? JSON.parse(body) : {};
    const answer = structuredClone(this.route(account, method, path, url, fields));
    this.refresh();
    return answer;
  }

  private route(account, method, path, url, fields) {
    const sorted = (items) => pageOf(url.searchParams.get('sort') === 'asc' ? items : items.toReversed(), url);
    const shown = ({ notes: _notes, events: _events, ...request }) => request;
    const [first, second] = (path.match(/\d+/g) ?? []).map(Number);
    const request = this.mergeRequests[first - 1];
    if (path.startsWith('merge_requests/') && !request) return NOT_FOUND;
    if (path.includes('/notes') && method !== 'GET') {
      if (!fields.body || fields.body.length > 1_000_000) return [400, { error: 'body is invalid' }];
      this.quickActions.push(...(fields.body.match(/^\/\w+/gm) ?? []));
    }

    switch (`${method} ${path.replace(/\d+/g, ':id')}`) {
      case 'GET members/all/:id': {
        const { role } = Object.values(ACCOUNTS).find(({ id }) => id === first);
        return role ? [200, { id: first, access_level: role }] : NOT_FOUND;
      }
      case 'GET merge_requests': {
        const fits = (each) =>
          ['state', 'target_branch'].every((key) => (url.searchParams.get(key) ?? each[key]) === each[key]);
        return [200, sorted(this.mergeRequests.filter(fits)).map(shown)];
      }
      case 'POST merge_requests':
        if (account.role < DEVELOPER) return FORBIDDEN;
        if (!fields.source_branch || !fields.target_branch || !fields.title)
          return [400, { error: 'a field is missing' }];
        return [201, shown(this.open(account, fields))];
      case 'GET merge_requests/:id':
        return [200, shown(request)];
      case 'GET merge_requests/:id/resource_state_events':
        return [200, pageOf(request.events, url)];
      case 'GET merge_requests/:id/notes':
        return [200, sorted(request.notes)];
      case 'POST merge_requests/:id/notes':
        return [201, this.note(request, account, fields.body)];
      case 'PUT merge_requests/:id/notes/:id': {
        const note = request.notes.find(({ id }) => id === second);
        return note.author.id === account.id ? [200, Object.assign(note, { body: fields.body })] : FORBIDDEN;
      }
      default:
        return NOT_FOUND;
    }
  }

  private gitOverHttp({ method, url, headers, body }) {
    const [, password] = atob(headers.authorization?.replace(/^Basic /, '') ?? '').split(':');
    const role = password === JOB_TOKEN ? REPORTER : accountOf(password)?.role;
    if (!role) return [401, Buffer.from('Access denied'), { 'www-authenticate': 'Basic realm="GitLab"' }];
    if (url.href.includes('git-receive-pack') && role < DEVELOPER) return FORBIDDEN;
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: this.disk.root,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: headers['git-protocol'],
      REQUEST_METHOD: method,
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      CONTENT_TYPE: headers['content-type'],
      HTTP_CONTENT_ENCODING: headers['content-encoding'],
      REMOTE_USER: 'member',
      ROLE: `${role}`,
    };
    const { stdout } = spawnSync('git', ['http-backend'], { env, input: body, maxBuffer: 1 << 28 });
    const end = stdout.indexOf('\r\n\r\n');
    const lines = stdout.subarray(0, end).toString().split('\r\n');
    const { Status = '200', ...more } = Object.fromEntries(lines.map((line) => line.split(': ')));
    return [parseInt(Status), stdout.subarray(end + 4), more];
  }
}
