// The commands that the workflows and jobs of `init` call.
import type { Command } from 'commander';
import { parseArgument } from '../../config/edit/arguments.js';
import { FailureError, InputError, NoAnswerError } from '../../core/errors.js';
import { positiveDuration } from '../../core/schema/values.js';
import { keepComment } from '../ci/comment.js';
import { github } from '../ci/github.js';
import { gitlab } from '../ci/gitlab.js';
import type { Host } from '../ci/host.js';
import { mergeSubmissions } from '../ci/merge.js';
import { archiveRuns, retireArchivedRuns } from '../ci/retire.js';
import { review } from '../ci/review.js';
import { submit, type SubmitOptions } from '../ci/submit.js';
import { configOption, examples } from '../options.js';

export function define(ci: Command): void {
  ci.addHelpText('after', examples('paddock ci review --base origin/main'));

  ci.command('review')
    .description('Run check and diff for each cluster, and write the report. Fails if a Job would run again.')
    .requiredOption('--base <ref>', 'the commit into which the checkout has merged the change')
    .addHelpText('after', examples('paddock ci review --base origin/main'))
    .action(({ base }: { base: string }) => inJob((host) => review(host, base)));

  ci.command('comment')
    .description("Keep the report of ci review in one comment on GitLab's merge request.")
    .argument('<file>', 'the report; if it is missing, the comment says that the review did not run')
    .addHelpText('after', examples('paddock ci comment paddock-review-$CI_COMMIT_SHA.md'))
    .action((file: string) => inJob(() => keepComment(file)));

  ci.command('archive')
    .description('Save the runs that are due in each cluster, and note which they are. They stay in git.')
    .argument('<dir>', 'the folder for that note, and for the folder archive')
    .addHelpText('after', examples('paddock ci archive ../retired'))
    .action((folder: string) => inJob((host) => archiveRuns(host, folder)));

  ci.command('retire')
    .description('Push the removal of the runs that ci archive has saved.')
    .argument('<dir>', 'the folder that ci archive has written')
    .addHelpText('after', examples('paddock ci retire ../retired'))
    .action((folder: string) => inJob((host) => retireArchivedRuns(host, folder)));

  ci.command('submit')
    .description('Open a pull request or merge request that adds one run, and wait until it is merged.')
    .argument('<caller/run>', 'the caller, and an id that it has never used')
    .requiredOption('--repository <path>', "the checkout's repository on the server, such as acme/gitops")
    .requiredOption('--file <file>', "the run's file")
    .option('--ref <ref>', 'the branch, tag or commit for the checkouts, as for run add')
    .option('--env <lines>', 'variables for every task, as NAME=VALUE, one a line')
    .option('--timeout <duration>', 'stop waiting after this long; the request stays open', '35m')
    .addOption(configOption())
    .addHelpText('after', examples('paddock ci submit ana/build-7 --repository acme/gitops --file ../build.yaml'))
    .action((run: string, options: SubmitOptions & { timeout: string }) =>
      inJob((host) => submit(host, run, options, parseArgument(positiveDuration, '--timeout', options.timeout))),
    );

  ci.command('merge')
    .description('Merge what ci submit has opened, if its author may add those runs. Then delete its branch.')
    .addHelpText('after', examples('paddock ci merge'))
    .action(() => inJob(mergeSubmissions));
}

async function inJob(work: (host: Host) => void | Promise<void>): Promise<void> {
  const host = hostOfJob();
  try {
    await work(host);
  } catch (error) {
    if (error instanceof FailureError || error instanceof InputError || error instanceof NoAnswerError)
      host.annotate?.(error.message);
    throw error;
  }
}

/** Some of these commands reset the checkout, which nobody wants on a workstation. */
function hostOfJob(): Host {
  // gitlab-ci-local sets GITLAB_CI to false.
  if (process.env.GITLAB_CI) return gitlab();
  if (process.env.GITHUB_ACTIONS) return github();
  throw InputError.at(
    'paddock ci',
    'runs only in a job of GitHub or GitLab; elsewhere use check, diff, retire and scripts/paddock-push',
  );
}
