// Which runs were in git before. One that returns starts again, since nothing on the cluster remembers it.
import { posix } from 'node:path';
import { FOLDERS } from '../../core/folders.js';
import type { Problem } from '../../core/errors.js';
import type { Repository } from './repository.js';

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
