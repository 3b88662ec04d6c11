import { existsSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { BOOTSTRAP_FILE, FOLDERS } from '../../core/folders.js';
import { InputError } from '../../core/errors.js';
import { quote } from '../../core/text.js';
import { readFolder, type Tree } from '../../manifests/tree.js';
import { runHistory, type Warn, type WasInGit } from './history.js';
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
  if (inner) return readFolder(inner);
  return isOutput ? readFolder(base) : [];
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}
