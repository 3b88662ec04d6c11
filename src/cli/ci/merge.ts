// Merges submitted runs without review. The tables and Paddock come from the default branch: a request's files are
// read in a folder apart, and never run. `check --only-runs-of` runs the config's module only if it is unchanged.
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FailureError } from '../../core/errors.js';
import { git, runGit } from '../../core/git.js';
import { printable } from '../../core/text.js';
import { print, printWarning } from '../print.js';
import { type Host, REFUSAL, type Requests, type Submission } from './host.js';
import { currentBranch, fetchRef, gitText, isAncestor, runProgram, setCommitter } from './job.js';
import { orWarn, poll } from './poll.js';
import { folderFlags, foldersFile, readClusters, readSubmitters, submittersFile } from './tables.js';

const MOST_PUSHES = 20;
const NOTICE_SECONDS = 30;

export async function mergeSubmissions(host: Host): Promise<void> {
  const requests = host.requests();
  const target = currentBranch();
  const submissions = await requests.submissions(target);
  if (submissions.length === 0) print(`No ${host.requestName} is waiting.`);
  setCommitter(host);

  const merged: Submission[] = [];
  const failures: string[] = [];
  for (const submission of submissions) {
    const name = `${host.requestName} ${submission.number}`;
    // A failure of git or the API says nothing about the request, and must not hold up the others.
    const outcome = await orWarn(async () => {
      const reason = submission.doubt ?? (await inWorktree((folder) => merge(host, submission, target, folder)));
      if (reason) await orWarn(() => requests.comment(submission.number, `${REFUSAL}${reason}.`));
      return { reason };
    });
    if (!outcome) failures.push(`The ${name} could not be looked at; run this job again.`);
    else if (outcome.reason) failures.push(`The ${name} is not merged: ${outcome.reason}.`);
    else {
      print(`Merged the ${name}.`);
      merged.push(submission);
    }
  }
  for (const submission of merged) await orWarn(() => deleteBranch(requests, submission));
  if (failures.length > 0) throw new FailureError(failures.join(' '));
}

/** Gives the reason for a refusal, or nothing once the commit is on the branch `target`. */
async function merge(host: Host, submission: Submission, target: string, folder: string): Promise<string | undefined> {
  fetchRef(folder, submission.ref);
  for (let pushes = 0; ; pushes++) {
    const base = fetchRef(folder, `refs/heads/${target}`);
    // A push can arrive although its answer is lost.
    if (isAncestor(submission.commit, base)) return undefined;
    if (pushes === MOST_PUSHES)
      return `the branch took none of ${MOST_PUSHES} pushes; the log of the merge job says why`;
    const reason = mergeAndCheck(host, submission, base, folder);
    if (reason) return reason;
    // The server's own merge could land on a newer commit than the one that was checked. A push cannot.
    const { status, error } = runGit(folder, ['push', '--quiet', 'origin', `HEAD:refs/heads/${target}`]);
    if (status === 0) return undefined;
    printWarning(`git push failed: ${error.replace(/\s+/g, ' ')}`);
    await sleep(Math.random() * pushes * 1000);
  }
}

/** Leaves the merge checked out in `folder`, or gives the reason against it. */
function mergeAndCheck(
  host: Host,
  { number, authorId, commit }: Submission,
  base: string,
  folder: string,
): string | undefined {
  // What one commit adds and the next removes would enter the history unchecked.
  if (gitText(folder, 'rev-list', '--count', `${base}..${commit}`) !== '1') return 'it has more than one commit';
  if (runGit(folder, ['merge-base', base, commit]).status !== 0) return 'it shares no history with the branch';
  const changes = (...paths: string[]): string =>
    gitText(folder, 'diff', '--raw', '--no-renames', `${base}...${commit}`, '--', ...paths);
  // Paddock would follow a link to this runner's files, and might quote them in the log.
  if (/^:\d+ 120000 /m.test(changes())) return 'it has a symbolic link';

  const submitter = readSubmitters(host, base).find(
    ({ id, caller, config }) => id === `${authorId}` && changes(`${config}/runs/${caller}`) !== '',
  );
  if (!submitter) return `${submittersFile(host)} gives none of its runs to the author ${authorId}`;
  const cluster = readClusters(host, base).find(({ config }) => config === submitter.config);
  if (!cluster) return `${foldersFile(host)} lacks ${submitter.config}`;

  git(folder, ['checkout', '--quiet', '--detach', base]);
  // Runs look alike, so git could take one caller's folder as renamed to another's.
  const merging = ['-c', 'merge.directoryRenames=false', 'merge', '--quiet', '--no-ff'];
  if (runGit(folder, [...merging, '--message', host.mergeMessage(number), commit]).status !== 0)
    return 'it conflicts with the branch; submit the run again';
  const flags = [...folderFlags(cluster), '--base', base, '--only-runs-of', submitter.caller];
  const { ok } = runProgram('paddock', ['check', ...flags], { cwd: folder });
  return ok ? undefined : 'paddock check fails on the result of the merge; the log of the merge job says why';
}

async function inWorktree<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const parent = mkdtempSync(join(tmpdir(), 'paddock-'));
  try {
    // Above the worktree, so that the module finds the packages that it imports, and git does not see them.
    symlinkSync(resolve('node_modules'), join(parent, 'node_modules'));
    git('.', ['worktree', 'add', '--quiet', '--detach', join(parent, 'merge')]);
    return await work(join(parent, 'merge'));
  } finally {
    rmSync(parent, { recursive: true });
    git('.', ['worktree', 'prune']);
  }
}

/** Leaves a branch that has moved on, and so also one that only has the name of a fork's. */
async function deleteBranch(requests: Requests, { number, branch, commit }: Submission): Promise<void> {
  // A request that loses its branch before the server has noticed the merge shows as closed, and not as merged.
  await poll(NOTICE_SECONDS, async () => (await orWarn(() => requests.stateOf(number))) === 'merged' || undefined);
  const ref = `refs/heads/${branch}`;
  if (gitText('.', 'ls-remote', 'origin', ref) !== `${commit}\t${ref}`) return;
  git('.', ['push', '--quiet', `--force-with-lease=${ref}:${commit}`, 'origin', `:${ref}`]);
  print(`Deleted the branch ${printable(branch)}.`);
}
