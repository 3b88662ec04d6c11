// Opens a request that adds one run, and waits for what becomes of it.
import { FailureError, InputError, NoAnswerError } from '../../core/errors.js';
import { git } from '../../core/git.js';
import { printable, quote } from '../../core/text.js';
import { print } from '../print.js';
import { BRANCH_PREFIX, type Host, REFUSAL } from './host.js';
import { currentBranch, fetchRef, gitText, isAncestor, runProgram, setCommitter } from './job.js';
import { orWarn, poll } from './poll.js';
import { folderFlags, foldersFile, readClusters } from './tables.js';

export interface SubmitOptions {
  readonly repository: string;
  readonly file: string;
  readonly config: string;
  readonly ref?: string;
  /** NAME=VALUE, one a line. */
  readonly env?: string;
}

const MERGED = Symbol('merged');

export async function submit(host: Host, run: string, options: SubmitOptions, timeoutSeconds: number): Promise<void> {
  const requests = host.requests(options.repository);
  const base = currentBranch();
  const commit = commitRun(host, run, options);
  // Other teams can push to this branch too, so the author vouches for the commit by naming it, here and in the text.
  const branch = `${BRANCH_PREFIX}${run}-${commit}`;
  git('.', ['push', '--quiet', 'origin', `HEAD:refs/heads/${branch}`]);
  const draft = { branch, base, title: `Run ${run}`, text: `Submits ${commit}` };
  const { number, url } = await requests.open(draft).catch(async (error: unknown) => {
    await orWarn(() => git('.', ['push', '--quiet', 'origin', `:refs/heads/${branch}`]));
    throw error;
  });
  host.publishRequest?.(url);
  print(`Waiting for the merge of ${printable(url)}`);

  const outcome = await poll(timeoutSeconds, async () => {
    const state = await orWarn(() => requests.stateOf(number));
    const refusal = await orWarn(() => requests.refusalOf(number));
    // The merge is a push, of which the request learns a moment later.
    if (state === 'merged' || (await orWarn(() => isAncestor(commit, fetchRef('.', `refs/heads/${base}`)))))
      return MERGED;
    return (
      refusal?.split('\n')[0] ?? (state === 'closed' ? `${REFUSAL}the ${host.requestName} was closed.` : undefined)
    );
  });
  if (outcome === undefined) {
    throw new NoAnswerError(
      `Not merged in time; see whether Paddock's merge job ran. The ${host.requestName} is still open. ${url}`,
    );
  }
  if (outcome !== MERGED) throw new FailureError(`${outcome} ${url}`);
  print(`Merged: ${printable(url)}`);
}

function commitRun(host: Host, run: string, { config, file, ref, env = '' }: SubmitOptions): string {
  const cluster = readClusters(host).find((each) => each.config === config);
  if (!cluster)
    throw InputError.at('--config', `${quote(config)} is no folder of ${foldersFile(host)}; name one that is`);
  const flags = [
    ...folderFlags(cluster),
    '--file',
    file,
    ...(ref ? ['--ref', ref] : []),
    ...env.split(/\r?\n/).flatMap((line) => (line ? ['--env', line] : [])),
  ];
  if (!runProgram('paddock', ['run', 'add', ...flags, '--', run]).ok)
    throw new FailureError('Nothing was submitted, since paddock run add failed. The log says why.');
  setCommitter(host);
  git('.', ['add', '--all', '--', cluster.config, cluster.out]);
  git('.', ['commit', '--quiet', '--message', `Run ${run}`]);
  return gitText('.', 'rev-parse', 'HEAD');
}
