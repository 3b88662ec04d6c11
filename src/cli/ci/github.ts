// GitHub Actions, and pull requests.
import { appendFileSync, readFileSync } from 'node:fs';
import { z } from 'zod';
import { InputError } from '../../core/errors.js';
import { printable } from '../../core/text.js';
import { print } from '../print.js';
import { BRANCH_PREFIX, type Host, REFUSAL, type Requests, type Submission } from './host.js';
import { variable } from './job.js';
import { commitId, RestApi } from './rest.js';
import { shortened } from './review.js';

const BOT = 'github-actions[bot]';
/** A comment takes 65,536 characters, and the workflow adds two lines. */
const REPORT_BYTES = 65_000;

const Pull = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.enum(['open', 'closed']),
  merged: z.boolean(),
});
const Comment = z.object({ body: z.string(), user: z.object({ login: z.string() }).nullable() });
const OpenedEvent = z.object({
  action: z.literal('opened'),
  pull_request: z.object({
    number: z.number(),
    body: z.string().nullable(),
    user: z.object({ id: z.number() }),
    head: z.object({ ref: z.string(), sha: commitId }),
    base: z.object({ ref: z.string() }),
  }),
});

export function github(): Host {
  return {
    folder: '.github',
    requestName: 'pull request',
    committer: { name: BOT, email: `41898282+${BOT}@users.noreply.github.com` },
    mergeMessage: (number) => `Merge pull request #${number}`,
    publishReport(report) {
      appendFileSync(variable('GITHUB_STEP_SUMMARY'), report);
      setOutput('report', Buffer.from(shortened(report, REPORT_BYTES, "the job's summary")).toString('base64'));
    },
    publishRequest: (url) => setOutput('url', url),
    annotate: (message) => print(`::error::${printable(message).replaceAll('%', '%25')}`),
    requests: (repository = variable('GITHUB_REPOSITORY')) => pullRequests(repository),
  };
}

function setOutput(name: string, value: string): void {
  appendFileSync(variable('GITHUB_OUTPUT'), `${name}=${printable(value)}\n`);
}

function pullRequests(repository: string): Requests {
  const api = new RestApi(variable('GITHUB_API_URL'));
  const repo = `repos/${repository.split('/').map(encodeURIComponent).join('/')}`;
  return {
    async open({ branch, base, title, text }) {
      const pull = await api.send('POST', `${repo}/pulls`, Pull, { head: branch, base, title, body: text });
      return { number: pull.number, url: pull.html_url };
    },
    async stateOf(number) {
      const { merged, state } = await api.send('GET', `${repo}/pulls/${number}`, Pull);
      return merged ? 'merged' : state;
    },
    async refusalOf(number) {
      const comments = await api.list(`${repo}/issues/${number}/comments`, Comment);
      return comments.find(({ user, body }) => user?.login === BOT && body.startsWith(REFUSAL))?.body;
    },
    async comment(number, body) {
      await api.send('POST', `${repo}/issues/${number}/comments`, Comment, { body });
    },
    submissions: (base) => Promise.resolve(openedFor(base)),
  };
}

/** The event has the text as its author wrote it. The API would give what others have made of it since. */
function openedFor(branch: string): Submission[] {
  const event = OpenedEvent.safeParse(JSON.parse(readFileSync(variable('GITHUB_EVENT_PATH'), 'utf8')));
  if (!event.success) throw InputError.at('on', 'must be pull_request_target with the type opened, in this workflow');
  const { number, body, user, head, base } = event.data.pull_request;
  if (base.ref !== branch || !head.ref.startsWith(BRANCH_PREFIX)) return [];
  const doubt = body?.includes(head.sha) ? undefined : "its text does not name its commit, which may be someone else's";
  return [{ number, authorId: user.id, branch: head.ref, commit: head.sha, ref: `refs/pull/${number}/head`, doubt }];
}
