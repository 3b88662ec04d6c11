// A CI job's surroundings: its variables, its checkout, and the programs that it starts.
import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { FailureError, InputError } from '../../core/errors.js';
import { git, runGit } from '../../core/git.js';
import type { Host } from './host.js';

export interface Ended {
  readonly ok: boolean;
  /** Empty unless `stdio` makes it a pipe. */
  readonly stdout: string;
  readonly stderr: string;
}

export function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw InputError.at(name, 'is not set; run this command from the job that paddock init writes for it');
  return value;
}

/** `paddock` is started from the PATH too, so that it is the one that paddock-push finds. */
export function runProgram(program: string, args: readonly string[], options: SpawnSyncOptions = {}): Ended {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    stdio: ['ignore', 'inherit', 'inherit'],
    maxBuffer: 2 ** 31 - 1,
    ...options,
  });
  if (error) throw new FailureError(`${program} could not be run: ${error.message}; put it on the job's PATH`);
  return { ok: status === 0, stdout: stdout?.toString() ?? '', stderr: stderr?.toString() ?? '' };
}

export function gitText(folder: string, ...args: string[]): string {
  return git(folder, args).toString().trim();
}

export function currentBranch(): string {
  const branch = gitText('.', 'branch', '--show-current');
  if (!branch) throw new FailureError('the checkout is on no branch; run this job on the default branch');
  return branch;
}

/** Gives the newest commit of a ref of origin. */
export function fetchRef(folder: string, ref: string): string {
  git(folder, ['fetch', '--quiet', 'origin', ref]);
  return gitText(folder, 'rev-parse', 'FETCH_HEAD');
}

export function isAncestor(commit: string, tip: string): boolean {
  return runGit('.', ['merge-base', '--is-ancestor', commit, tip]).status === 0;
}

/** Variables such as GIT_AUTHOR_EMAIL still win over this. */
export function setCommitter({ committer }: Host): void {
  git('.', ['config', 'user.name', committer.name]);
  git('.', ['config', 'user.email', committer.email]);
}
