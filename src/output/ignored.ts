// A file that git ignores is on disk and passes every check, yet `git add` leaves it out, and Argo CD never sees it.
import { lstatSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, posix } from 'node:path';
import { FailureError, InputError, type Problem } from '../core/errors.js';
import { checkoutOf, git, realPath, recordsOf, repositoryOf, runGit } from '../core/git.js';
import { groupBy } from '../core/collections.js';
import { count } from '../core/text.js';
import { pathFrom } from './location.js';

interface Match {
  /** From the top of the repository, as is `source`. */
  readonly path: string;
  readonly source: string;
  readonly line: string;
  readonly pattern: string;
}

export interface Files {
  readonly folder: string;
  /** From that folder, with forward slashes. They need not exist yet. */
  readonly paths: readonly string[];
}

/** Config files as git sees them: in their real folders, and each link with the file that it leads to. */
export function withLinkTargets(files: Iterable<string>): Files[] {
  const all = [...files].flatMap((file) =>
    lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() ? [file, realPath(file)] : file,
  );
  return [...groupBy(all, dirname)].map(([folder, own]) => ({ folder, paths: own.map((file) => basename(file)) }));
}

/** Throws where git would pass over one of the files. Those outside a repository pass. */
export function refuseIgnored(files: readonly Files[]): void {
  const real = files.map(({ folder, paths }) => ({ folder: realPath(folder), paths }));
  const problems = [...groupBy(real, ({ folder }) => repositoryOf(folder))].flatMap(([top, own]) => {
    if (top === undefined || !checkoutOf(top)) return [];
    // The dot keeps git from taking a name that starts with a colon for a pattern.
    const wanted = own.flatMap(({ folder, paths }) => {
      const start = pathFrom(top, folder);
      return paths.map((path) => `./${start}/${path}`);
    });
    const matches = matchesIn(top, wanted);
    // No rule applies to a file that git has already.
    const tracked = new Set(matches.length > 0 ? recordsOf(git(top, ['ls-files', '-z'])) : []);
    const untracked = matches.filter(({ path }) => !tracked.has(path));
    return [...groupBy(untracked, ({ source, line }) => `${source}:${line}`).values()].map((some) =>
      problemOf(top, some),
    );
  });
  if (problems.length > 0) throw new InputError(problems);
}

function matchesIn(top: string, paths: readonly string[]): Match[] {
  // With the index, git would search all of it once for each path.
  const flags = ['--no-index', '--verbose', '--stdin', '-z'];
  const { status, output, error } = runGit(top, ['check-ignore', ...flags], paths.map((path) => `${path}\0`).join(''));
  if (status !== 0 && status !== 1) throw new FailureError(`git check-ignore failed: ${error}`);
  const records = recordsOf(output);
  return Array.from({ length: records.length / 4 }, (_, index) => {
    const [source = '', line = '', pattern = '', path = ''] = records.slice(index * 4, index * 4 + 4);
    return { source, line, pattern, path: posix.normalize(path) };
  }).filter(({ pattern }) => !pattern.startsWith('!'));
}

function problemOf(top: string, matches: readonly Match[]): Problem {
  const { path, source, line, pattern } = matches[0] as Match;
  const more = matches.length > 1 ? ` and ${count(matches.length - 1, 'more file')}` : '';
  const first = path.replace(/\/.*/s, '');
  // The .gitignore at the top overrides all rules but those of a deeper one.
  const exception = /^(?!\/).+\/\.gitignore$/.test(source)
    ? ''
    : `, or end the .gitignore at the top of the repository with the lines !/${first} and !/${first}/**`;
  return {
    place: `${isAbsolute(source) ? source : pathFrom('.', join(top, source))}:${line}`,
    message: `the rule ${pattern} keeps ${path}${more} out of git, and so from the cluster; remove or narrow it${exception}`,
  };
}
