// Runs git, which alone knows what a checkout tracks, ignores and has had.
import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { FailureError, InputError } from './errors.js';

export interface GitResult {
  readonly status: number | null;
  readonly output: Buffer;
  readonly error: string;
}

export interface Checkout {
  /** Its top folder, without links. */
  readonly top: string;
  readonly gitFolder: string;
  readonly isShallow: boolean;
}

export function runGit(folder: string, args: readonly string[], input = ''): GitResult {
  const options = { cwd: folder, input, env: { ...process.env, LC_ALL: 'C' }, maxBuffer: 2 ** 31 - 1 };
  const { status, stdout, stderr, error } = spawnSync('git', args, options);
  return { status, output: stdout, error: stderr?.toString().trim() || (error?.message ?? '') };
}

/** What a command prints that must succeed. Its paths are no patterns. */
export function git(folder: string, args: readonly string[], input?: string): Buffer {
  const { status, output, error } = runGit(folder, ['--literal-pathspecs', ...args], input);
  if (status !== 0) throw new FailureError(`git ${args[0]} failed: ${error}`);
  return output;
}

/** Of a command with `-z`. */
export function recordsOf(output: Buffer): string[] {
  return output.toString().split('\0').slice(0, -1);
}

/** Resolves the links of a path, which need not exist, as git does for the top of a repository. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPath(dirname(resolve(path))), basename(path));
}

/** The top of the git repository that holds `path`. */
export function repositoryOf(path: string): string | undefined {
  for (let folder = resolve(path); ; folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}

/** Undefined outside a repository. One that git cannot read is refused, since its ignore rules and history count. */
export function checkoutOf(path: string): Checkout | undefined {
  const top = repositoryOf(realPath(path));
  if (top === undefined) return undefined;
  const { status, output, error } = runGit(top, ['rev-parse', '--is-shallow-repository', '--absolute-git-dir']);
  if (error.includes('not a git repository')) return undefined;
  if (status !== 0) {
    const cause = status === null && error.endsWith('ENOENT') ? 'install git' : error.replace(/\s+/g, ' ');
    throw InputError.at(path, `is in a git repository, and git cannot say what that ignores: ${cause}`);
  }
  const [shallow, ...gitFolder] = output.toString().slice(0, -1).split('\n');
  return { top, gitFolder: gitFolder.join('\n'), isShallow: shallow === 'true' };
}
