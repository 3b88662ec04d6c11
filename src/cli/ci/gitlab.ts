// GitLab CI/CD, and merge requests.
import { writeFileSync } from 'node:fs';
import { z } from 'zod';
import { InputError } from '../../core/errors.js';
import { printable } from '../../core/text.js';
import { print } from '../print.js';
import {
  BRANCH_PREFIX,
  type Draft,
  type Host,
  type OpenRequest,
  REFUSAL,
  type Requests,
  type Submission,
} from './host.js';
import { variable } from './job.js';
import { ApiRefusal, commitId, RestApi } from './rest.js';

export const ROLES = { none: 0, reporter: 20, maintainer: 40 } as const;

const User = z.object({ id: z.number() });
const Member = z.object({ access_level: z.number() });
const StateEvent = z.object({ state: z.string() });
const Note = z.object({ id: z.number(), body: z.string(), system: z.boolean(), author: User });
const MergeRequest = z.object({
  iid: z.number(),
  web_url: z.string(),
  state: z.string(),
  author: User,
  source_branch: z.string(),
  // It is null while GitLab prepares a new merge request.
  sha: commitId.nullable(),
});

export function gitlab(): Host {
  return {
    folder: '.gitlab',
    requestName: 'merge request',
    committer: { name: 'Paddock', email: `paddock@noreply.${variable('CI_SERVER_HOST')}` },
    mergeMessage: (number) => `Merge request !${number}`,
    publishReport(report) {
      // No commit can hold a file that is named after it, so a branch cannot bring a report of its own.
      writeFileSync(`paddock-review-${variable('CI_COMMIT_SHA')}.md`, report);
      for (const line of report.split('\n')) print(printable(line));
    },
    requests: (project) => new MergeRequests(project),
  };
}

export class MergeRequests implements Requests {
  private readonly api = new RestApi(variable('CI_API_V4_URL'));
  private readonly project: string;
  private readonly path: string;

  constructor(project = variable('CI_PROJECT_PATH')) {
    this.project = `projects/${encodeURIComponent(project)}`;
    this.path = `${this.project}/merge_requests`;
  }

  async open({ branch, base, title, text }: Draft): Promise<OpenRequest> {
    const { iid, web_url } = await this.api.send('POST', this.path, MergeRequest, {
      source_branch: branch,
      target_branch: base,
      title,
      description: text,
      // For a person who merges it.
      remove_source_branch: true,
    });
    return { number: iid, url: web_url };
  }

  get(number: number): Promise<z.infer<typeof MergeRequest>> {
    return this.api.send('GET', `${this.path}/${number}`, MergeRequest);
  }

  async stateOf(number: number): Promise<'open' | 'merged' | 'closed'> {
    const { state } = await this.get(number);
    return state === 'merged' || state === 'closed' ? state : 'open';
  }

  /** The merge job's account is known by its role, since each new token brings a new account. */
  async refusalOf(number: number): Promise<string | undefined> {
    for (const { body, author } of await this.comments(number)) {
      if (body.startsWith(REFUSAL) && (await this.roleOf(author.id)) >= ROLES.maintainer) return body;
    }
    return undefined;
  }

  async comments(number: number): Promise<z.infer<typeof Note>[]> {
    const notes = await this.api.list(`${this.path}/${number}/notes`, Note, { sort: 'asc' });
    return notes.filter(({ system }) => !system);
  }

  /** Adds a comment, or replaces the one with the id `replaced`. */
  async comment(number: number, text: string, replaced?: number): Promise<void> {
    // GitLab would run a line such as /approve as the token's account.
    const body = text.replace(/^\//gm, '\\/');
    const notes = `${this.path}/${number}/notes`;
    if (replaced === undefined) await this.api.send('POST', notes, Note, { body });
    else await this.api.send('PUT', `${notes}/${replaced}`, Note, { body });
  }

  async ownId(): Promise<number> {
    return (await this.api.send('GET', 'user', User)).id;
  }

  async roleOf(userId: number): Promise<number> {
    try {
      return (await this.api.send('GET', `${this.project}/members/all/${userId}`, Member)).access_level;
    } catch (error) {
      if (error instanceof ApiRefusal && error.status === 404) return ROLES.none;
      throw error;
    }
  }

  /** All that are waiting, so that it does not matter which event started the job, or whether one was lost. */
  async submissions(base: string): Promise<Submission[]> {
    // Its refusals would not count, and so be repeated by every job.
    if ((await this.roleOf(await this.ownId())) < ROLES.maintainer)
      throw InputError.at('PADDOCK_PUSH_TOKEN', 'has a role below Maintainer; make a token with that role');
    const open = await this.api.list(this.path, MergeRequest, { state: 'opened', target_branch: base, sort: 'asc' });
    const waiting: Submission[] = [];
    for (const { iid: number, author, source_branch: branch, sha: commit } of open) {
      if (!branch.startsWith(BRANCH_PREFIX) || commit === null) continue;
      if (await this.refusalOf(number)) continue;
      const doubt = await this.doubtAbout(number, branch, commit);
      waiting.push({ number, authorId: author.id, branch, commit, ref: `refs/merge-requests/${number}/head`, doubt });
    }
    return waiting;
  }

  /** Every Developer can edit a merge request's text, and reopen it. Nobody can change the name of its branch. */
  private async doubtAbout(number: number, branch: string, commit: string): Promise<string | undefined> {
    if (!branch.endsWith(`-${commit}`)) return "its branch does not name its commit, which may be someone else's";
    const events = await this.api.list(`${this.path}/${number}/resource_state_events`, StateEvent);
    return events.some(({ state }) => state === 'closed') ? 'it was closed before; submit the run again' : undefined;
  }
}
