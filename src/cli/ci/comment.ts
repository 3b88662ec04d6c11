// Keeps the review's report in one comment on a merge request. On GitHub the workflow does that without any checkout.
import { lstatSync, readFileSync } from 'node:fs';
import { InputError } from '../../core/errors.js';
import { print } from '../print.js';
import { MergeRequests, ROLES } from './gitlab.js';
import { variable } from './job.js';
import { shortened } from './review.js';

const MARK = '<!-- paddock-review -->';
/** A comment takes a million characters. */
const REPORT_BYTES = 990_000;

export async function keepComment(reportFile: string): Promise<void> {
  const number = Number(variable('CI_MERGE_REQUEST_IID'));
  // Only a pipeline on the merged result has the first.
  const commit = process.env.CI_MERGE_REQUEST_SOURCE_BRANCH_SHA || variable('CI_COMMIT_SHA');
  const requests = new MergeRequests();
  const ownId = await requests.ownId();
  if ((await requests.roleOf(ownId)) > ROLES.reporter) {
    throw InputError.at(
      'PADDOCK_COMMENT_TOKEN',
      'has a role above Reporter, and the pipeline of any branch can read it; revoke it, and make one with the role Reporter',
    );
  }
  if ((await requests.get(number)).sha !== commit) {
    print('The merge request has a newer commit, whose pipeline writes the comment.');
    return;
  }

  const report = shortened(readReport(reportFile), REPORT_BYTES, 'the artifact of the job paddock-review');
  const comments = await requests.comments(number);
  const ours = comments.find(({ author, body }) => author.id === ownId && body.startsWith(MARK));
  await requests.comment(number, `${MARK}\n${report}\n<sub>Paddock review of ${commit}</sub>\n`, ours?.id);
  print(`${ours ? 'Updated' : 'Wrote'} the comment on !${number}.`);
}

/** The file comes from a job that ran the branch's code. A link could lead to this job's token. */
function readReport(file: string): string {
  const isFile = lstatSync(file, { throwIfNoEntry: false })?.isFile();
  return isFile ? readFileSync(file, 'utf8') : '## The review did not run\n';
}
