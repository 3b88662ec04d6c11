// What the git checkout knows of the output's folders. With it, status tells a sync that is due from one that is stuck.
import { spawnSync } from 'node:child_process';
import { posix } from 'node:path';

/** With Argo CD's default polling and caching, a push can take six minutes to arrive. */
export const SYNC_SECONDS = 7 * 60;

/** Folders are given from the output's top, such as `runs/<namespace>/<id>`. */
export class WorkingCopy {
  /** Every Application asks the same questions, so each git command runs once. */
  private readonly answers = new Map<string, ReadonlySet<string> | undefined>();

  constructor(private readonly output: string) {}

  /** Whether a remote has the folder as it is here. False outside a repository. */
  isPushed(folder: string): boolean {
    return [
      this.folders('ls-files', '--others'),
      this.folders('diff', '--name-only', '--relative', 'HEAD'),
      this.changedBy('HEAD', '--not', '--remotes'),
    ].every((unpushed) => unpushed?.has(folder) === false);
  }

  /** Git records no time for a push, so this goes by the time of the commit. */
  isJustPushed(folder: string): boolean {
    const recent = this.changedBy('--first-parent', '-m', `--since=${SYNC_SECONDS} seconds ago`);
    return recent?.has(folder) === true && this.isPushed(folder);
  }

  /** Whether a commit has the folder otherwise than it is here. Undefined if this clone lacks the commit. */
  differsIn(commit: string | undefined, folder: string): boolean | undefined {
    // The commit's name comes from the cluster, and must not pass for an option.
    if (!commit || !/^[0-9a-f]+$/.test(commit)) return undefined;
    return this.folders('diff', '--name-only', '--no-renames', '--relative', commit)?.has(folder);
  }

  private changedBy(...commits: readonly string[]): ReadonlySet<string> | undefined {
    return this.folders('log', '--name-only', '--no-renames', '--relative', '--format=', ...commits);
  }

  /** The folders of the files that a git command lists, or undefined if it fails. */
  private folders(...args: readonly string[]): ReadonlySet<string> | undefined {
    const key = args.join(' ');
    if (!this.answers.has(key)) {
      const options = { cwd: this.output, encoding: 'utf8', maxBuffer: Infinity } as const;
      const { status, stdout } = spawnSync('git', [...args, '--', '.'], options);
      this.answers.set(key, status === 0 ? new Set(stdout.split('\n').map((path) => posix.dirname(path))) : undefined);
    }
    return this.answers.get(key);
  }
}
