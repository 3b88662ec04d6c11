// The output before a change, and which runs were ever in git before it.
import { existsSync, statSync } from 'node:fs';
import { basename, join, posix, resolve } from 'node:path';
import { InputError, type Problem } from '../../core/errors.js';
import { BOOTSTRAP_FILE, FOLDERS } from '../../core/folders.js';
import { quote } from '../../core/text.js';
import { listFolder, type Tree } from '../../manifests/tree.js';
import { Repository } from './repository.js';

/** The output folder as it is in a commit, or in another folder, which has no history. */
export function readBase(base: string, out: string, current: Tree, warn: Warn): { tree: Tree; wasInGit?: WasInGit } {
  const repository = Repository.around(out);
  if (isFolder(base)) {
    // A pull request could add a folder named like the ref, and so choose what it is compared with.
    if (repository instanceof Repository && repository.findCommit(base)) {
      const mend = `write ./${base} for the folder, or the commit's id`;
      throw InputError.at('--base', `${quote(base)} is both a folder and a git ref; ${mend}`);
    }
    return { tree: readBaseFolder(base, out) };
  }
  if (!(repository instanceof Repository))
    throw InputError.at('--base', `${quote(base)} is no folder, and git cannot look it up: ${repository.cause}`);
  const [commit, outPath] = [repository.commit(base), repository.pathOf(out)];
  return {
    tree: repository.tree(commit, outPath, base, current),
    wasInGit: runHistory(repository, commit, outPath, warn),
  };
}

/** It may be an output folder, or a checkout with one in it. A checkout without one has no output yet. */
function readBaseFolder(base: string, out: string): Tree {
  const inner = [join(base, out), join(base, basename(resolve(out)))].find(
    (folder) => isFolder(folder) && resolve(folder) !== resolve(out),
  );
  const isOutput = [BOOTSTRAP_FILE, ...Object.keys(FOLDERS)].some((name) => existsSync(join(base, name)));
  if (inner) return listFolder(inner);
  return isOutput ? listFolder(base) : [];
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** A run that returns to git starts again, since nothing on the cluster remembers it. */
export type WasInGit = (namespace: string, run: string) => boolean;

export type Warn = (warning: Problem) => void;

const TOO_SHALLOW: Problem = {
  place: '--base',
  message:
    'has too little history in this shallow clone to tell whether the added runs were in git before, and would run again; fetch all of it with git fetch --unshallow',
};

/** Reads the history of `commit` at the first question, and warns once if a "no" rests on only a part of it. */
export function runHistory(repository: Repository, commit: string, outPath: string, warn: Warn): WasInGit {
  let runs: ReadonlySet<string> | undefined;
  let hasAnsweredNo = false;
  return (namespace, run) => {
    runs ??= new Set(
      repository.pathsEverIn(commit, posix.join(outPath, FOLDERS.runs.name)).map((path) => posix.dirname(path)),
    );
    if (runs.has(`${namespace}/${run}`)) return true;
    if (!hasAnsweredNo && repository.isShallow()) warn(TOO_SHALLOW);
    hasAnsweredNo = true;
    return false;
  };
}
