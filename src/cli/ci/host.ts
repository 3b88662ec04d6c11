// What the jobs need from GitHub or GitLab. A "request" is a pull request or a merge request.

/** The branches of submitted runs start with this. */
export const BRANCH_PREFIX = 'paddock/';
/** The comment with which the merge job refuses a request starts with this. */
export const REFUSAL = 'Not merged: ';

export interface Host {
  /** The folder of the tables `paddock-folders` and `paddock-submitters`. */
  readonly folder: string;
  readonly requestName: string;
  readonly committer: { readonly name: string; readonly email: string };
  mergeMessage(number: number): string;
  /** Hands the review's report to its readers, and to the job that comments. */
  publishReport(report: string): void;
  /** Tells later jobs about a new request. */
  publishRequest?(url: string): void;
  /** Shows a failure outside the job's log too. */
  annotate?(message: string): void;
  /** Of the job's own repository, unless another is named. */
  requests(repository?: string): Requests;
}

export interface Requests {
  open(draft: Draft): Promise<OpenRequest>;
  stateOf(number: number): Promise<'open' | 'merged' | 'closed'>;
  /** Counts no comment that a submitter wrote. */
  refusalOf(number: number): Promise<string | undefined>;
  comment(number: number, text: string): Promise<void>;
  /** The requests for the branch `base` that this job is to merge or refuse. */
  submissions(base: string): Promise<Submission[]>;
}

export interface Draft {
  readonly branch: string;
  readonly base: string;
  readonly title: string;
  readonly text: string;
}

export interface OpenRequest {
  readonly number: number;
  readonly url: string;
}

export interface Submission {
  readonly number: number;
  /** Unlike a login, an id is never given to someone else. */
  readonly authorId: number;
  readonly branch: string;
  readonly commit: string;
  /** From which the commit can be fetched, also where the branch is a fork's. */
  readonly ref: string;
  /** Why the author may not have asked for this commit. Other teams can push to the request's branch too. */
  readonly doubt?: string;
}
