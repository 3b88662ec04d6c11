// What differs, by content, from the last commit that changed the output. That commit is taken to be in step with its
// config, which `check` sees to.
import { execFile } from 'node:child_process';
import { lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import { promisify } from 'node:util';
import { folderNamed } from '../core/folders.js';
import { LIMITS } from '../core/limits.js';
import { checkoutOf, git, realPath, recordsOf, repositoryOf, runGit } from '../core/git.js';
import { pathFrom } from '../output/location.js';
import { isTemporary } from '../output/temporary.js';

export interface Changes {
  /** Those whose runs or schedules differ. */
  readonly callers: ReadonlySet<string>;
  /** Those whose output differs. */
  readonly namespaces: ReadonlySet<string>;
  /** Both of the whole config. */
  readonly callersWithRuns: number;
  readonly runs: number;
}

/** In `git ls-files -v --stage`: a file that is no link and no submodule, and that git is not told to overlook. */
const PLAIN_FILE = /^H 100/;

/**
 * `roots` are the config folder and then those that it extends. Undefined where git cannot tell, where any caller may
 * be affected, or where one more run might pass a limit.
 */
export async function findChanges(roots: readonly string[], out: string): Promise<Changes | undefined> {
  const top = checkoutOf(out)?.top;
  if (top === undefined || roots.some((root) => repositoryOf(realPath(root)) !== top)) return undefined;
  const [outPath = '', ...rootPaths] = [out, ...roots].map((folder) => pathFrom(top, realPath(folder)));
  const [configPath = ''] = rootPaths;
  const lastOfOutput = runGit(top, ['--literal-pathspecs', 'rev-list', '-1', 'HEAD', '--', outPath]);
  const commit = lastOfOutput.output.toString().trim();
  if (!commit) return undefined;

  // Each looks at every file, so they run side by side. The second lists ignored files too.
  const listings = [
    ['diff', '--name-only', '--no-renames', '--no-ext-diff', '-z', commit],
    ['ls-files', '--others', '-z'],
  ].map((args) => listing(top, [...args, '--', outPath, ...rootPaths]));
  const tracked = recordsOf(git(top, ['ls-files', '-v', '--stage', '-z', '--', ...rootPaths]));
  const trackedPaths = tracked.map((record) => record.slice(record.indexOf('\t') + 1));
  const sizes = new Map(trackedPaths.map((path) => [path, sizeOf(join(top, path))]));
  const [differing, untracked] = await Promise.all(listings);
  if (!differing || !untracked || !tracked.every((record) => PLAIN_FILE.test(record))) return undefined;

  const [callers, namespaces] = [new Set<string>(), new Set<string>()];
  for (const path of [...differing, ...untracked].filter((each) => !isHidden(each))) {
    const [part = '', namespace, ...below] = partsBelow(outPath, path) ?? [];
    const caller = callerOf(partsBelow(configPath, path));
    if (namespace && below.length > 0 && folderNamed(part)?.levels.length) namespaces.add(namespace);
    else if (caller) callers.add(caller);
    else return undefined;
    if (caller) sizes.set(path, sizeOf(join(top, path)));
  }

  const present = [...sizes].filter(([path, size]) => size !== undefined && !isHidden(path));
  const runs = present.flatMap(([path]) => partsBelow(posix.join(configPath, 'runs'), path)?.[0] ?? []);
  const bytes = present.reduce((sum, [, size = 0]) => sum + size, LIMITS.fileBytes);
  if (runs.length >= LIMITS.runs || bytes > LIMITS.configBytes) return undefined;
  return { callers, namespaces, callersWithRuns: new Set(runs).size, runs: runs.length };
}

function listing(top: string, args: readonly string[]): Promise<string[] | undefined> {
  const options = { cwd: top, encoding: 'buffer', maxBuffer: Infinity } as const;
  return promisify(execFile)('git', ['--literal-pathspecs', ...args], options).then(
    ({ stdout }) => recordsOf(stdout),
    () => undefined,
  );
}

function sizeOf(file: string): number | undefined {
  return lstatSync(file, { throwIfNoEntry: false })?.size;
}

/** Such as .DS_Store, which neither Paddock nor Argo CD reads. */
function isHidden(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  return name.startsWith('.') && !isTemporary(name);
}

function partsBelow(folder: string, path: string): string[] | undefined {
  if (folder === '.') return path.split('/');
  return path.startsWith(`${folder}/`) ? path.slice(folder.length + 1).split('/') : undefined;
}

/** A caller's own file does not count, since it is checked against all others and can move its namespace. */
function callerOf([folder, name, file]: readonly string[] = []): string | undefined {
  return (folder === 'runs' || folder === 'schedules') && file ? name : undefined;
}
