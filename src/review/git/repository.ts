import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { InputError } from '../../core/errors.js';
import { git, realPath, recordsOf, runGit } from '../../core/git.js';
import { detached } from '../../core/recent.js';
import { compareText, quote } from '../../core/text.js';
import type { Tree, TreeFile } from '../../manifests/tree.js';
import { Blobs, CommittedFile } from './blobs.js';

/** A path that differs between two states. A mode of `000000` means that it is not there. */
export interface PathChange {
  readonly path: string;
  readonly modeBefore: string;
  readonly modeAfter: string;
}

export const MODES = { absent: '000000', plain: '100644', executable: '100755', submodule: '160000' } as const;

export class Repository {
  private constructor(readonly root: string) {}

  /** The repository around a path, which need not exist, or why there is none. */
  static around(path: string): Repository | { readonly cause: string } {
    let folder = dirname(resolve(path));
    while (!existsSync(folder)) folder = dirname(folder);
    const { status, output, error } = runGit(folder, ['rev-parse', '--show-toplevel']);
    return status === 0 ? new Repository(realpathSync(output.toString().replace(/\n$/, ''))) : { cause: error };
  }

  /** A path as git names it. Its last part is taken as it is, though it be a link. */
  pathOf(path: string): string {
    const absolute = resolve(path);
    return relative(this.root, join(realPath(dirname(absolute)), basename(absolute))).replaceAll(sep, '/');
  }

  findCommit(ref: string): string | undefined {
    const verify = ['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`];
    const { status, output, error } = runGit(this.root, ['-c', 'core.warnAmbiguousRefs=true', ...verify]);
    // Git prefers a tag, so whoever may push one called origin/main would choose the base of their own change.
    if (status === 0 && error.includes('is ambiguous')) {
      throw InputError.at(
        '--base',
        `${quote(ref)} names more than one ref; write it in full, such as refs/remotes/origin/main`,
      );
    }
    return status === 0 ? output.toString().trim() : undefined;
  }

  commit(ref: string): string {
    const commit = this.findCommit(ref);
    if (commit) return commit;
    const cause = this.isShallow()
      ? 'is not in this shallow clone; fetch it, or all history with git fetch --unshallow'
      : 'is no commit, branch or tag of this repository; check the name, or fetch it';
    throw InputError.at('--base', `${quote(ref)} ${cause}`);
  }

  isShallow(): boolean {
    return git(this.root, ['rev-parse', '--is-shallow-repository']).toString().trim() === 'true';
  }

  /** The paths below a folder that a commit, or any of its ancestors, added, changed or removed. */
  pathsEverIn(commit: string, folder: string): string[] {
    // Without --full-history, git passes over a merged branch on which a file came and went.
    const commits = git(this.root, ['rev-list', '--full-history', commit, '--', `${folder}/`]).toString();
    const flags = ['--stdin', '-r', '-z', '--root', '--name-only', '--no-commit-id', '--no-renames'];
    return this.records(['diff-tree', ...flags, '--', `${folder}/`], commits).map((path) =>
      path.slice(folder.length + 1),
    );
  }

  /**
   * The files below a folder of a commit, which has none without that folder. Git is asked only for content that is not
   * `local`, since to hash a file is cheaper than to have it unpacked.
   */
  tree(commit: string, folder: string, shownAs: string, local: Tree = []): Tree {
    const algorithm = commit.length === 40 ? 'sha1' : 'sha256';
    const idOf = ({ bytes }: TreeFile): string =>
      createHash(algorithm).update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
    const byPath = new Map(local.map((file) => [file.path, file]));
    const blobs = new Blobs(this.root);
    const top = `${shownAs}:${folder}/`;
    return this.records(['ls-tree', '-r', '-z', commit, '--', `${folder}/`])
      .map((record): TreeFile => {
        const tab = record.indexOf('\t');
        const [mode = '', , id = ''] = record.slice(0, tab).split(' ');
        const name = record.slice(tab + folder.length + 2);
        const here = byPath.get(name);
        const path = here?.path ?? detached(name);
        if (mode === MODES.submodule) return { path, place: top + path, regular: false, bytes: Buffer.from(id) };
        const source = here && idOf(here) === id ? here : blobs.add(path, detached(id));
        return new CommittedFile(top, path, mode === MODES.plain || mode === MODES.executable, source);
      })
      .sort((a, b) => compareText(a.path, b.path));
  }

  /** The arguments name two states as `git diff` takes them. A rename is a removal and an addition. */
  changes(...states: readonly string[]): PathChange[] {
    const flags = ['--raw', '-z', '--no-renames', '--no-ext-diff', '--ignore-submodules=none'];
    const records = this.records(['diff', ...flags, ...states, '--']);
    return records.flatMap((record, index) => {
      const [modeBefore = '', modeAfter = ''] = record.slice(1).split(' ');
      return index % 2 === 0 ? [{ path: records[index + 1] ?? '', modeBefore, modeAfter }] : [];
    });
  }

  untracked(): string[] {
    return this.records(['ls-files', '-z', '--others', '--exclude-standard']);
  }

  private records(args: readonly string[], input?: string): string[] {
    return recordsOf(git(this.root, args, input));
  }
}
