// Plans a new run by rendering only its caller. No caller's output depends on another's runs, so this gives the bytes of
// a whole synth if the output was up to date. At any sign that it was not, the command makes a whole synth instead.
import { execFile } from 'node:child_process';
import { lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import { promisify } from 'node:util';
import { synthesize } from '../charts/synthesize.js';
import type { RunAddress } from '../config/edit/arguments.js';
import { loadConfig } from '../config/load.js';
import type { Overlay } from '../config/read/folder.js';
import { codeOf, InputError } from '../core/errors.js';
import { BOOTSTRAP_FILE, folderNamed, FOLDERS } from '../core/folders.js';
import { checkoutOf, git, realPath, recordsOf, repositoryOf, runGit } from '../core/git.js';
import { LIMITS } from '../core/limits.js';
import { pathFrom } from '../output/location.js';
import { type OutputFile, planFiles } from '../output/plan.js';
import { scanOutput } from '../output/scan.js';
import { isTemporary } from '../output/temporary.js';
import type { FolderOptions } from './options.js';
import type { Rendered } from './render.js';

/** With fewer callers and runs than this, a whole synth costs next to nothing more. */
const MIN_CALLERS_AND_RUNS = 50;

/** `overlay` adds the run. Undefined where a whole synth is needed, also for an error, whose text may name any caller. */
export async function planNewRun(
  options: FolderOptions,
  overlay: Overlay,
  run: RunAddress,
): Promise<Rendered | undefined> {
  try {
    return await plan(options, overlay, run);
  } catch (error) {
    if (error instanceof InputError || codeOf(error)) return undefined;
    throw error;
  }
}

async function plan(
  { config: root, out }: FolderOptions,
  overlay: Overlay,
  run: RunAddress,
): Promise<Rendered | undefined> {
  const own = loadConfig(root, overlay, new Set([run.caller]));
  // A module may make any file depend on any run.
  if (own.app !== undefined) return undefined;
  const changes = await findChanges(own.folders, out);
  if (!changes) return undefined;
  // The callers that were touched since the output's last commit are rendered too, to see that their output is in step.
  const names = new Set([run.caller, ...changes.callers]);
  const config = names.size === 1 ? own : loadConfig(root, overlay, names);
  if (config.callers.length !== names.size) return undefined;

  const namespaces = new Set(config.callers.map(({ namespace }) => namespace));
  if (![...changes.namespaces].every((namespace) => namespaces.has(namespace))) return undefined;
  const existing = scanOutput(out, namespaces);
  const foldersIn = ({ name }: { name: string }): number =>
    [...existing.entries.keys()].filter((path) => path.startsWith(`${name}/`) && path.split('/').length === 2).length;
  if (foldersIn(FOLDERS.runs) !== changes.callersWithRuns) return undefined;
  if (foldersIn(FOLDERS.callers) + changes.runs < MIN_CALLERS_AND_RUNS) return undefined;

  // The platform's and Argo CD's files may depend on callers that were not read, so only two of them are compared.
  // Those two differ if the output is from another installation, and for most other releases.
  const isCompared = ({ path }: OutputFile): boolean =>
    Boolean(folderNamed(path.split('/')[0])?.levels.length) ||
    [BOOTSTRAP_FILE, `${FOLDERS.platform.name}/pruner-program.yaml`].includes(path);
  const files = [...synthesize(config)].filter(isCompared);
  const planned = planFiles(files, existing);

  const namespace = own.callers[0]?.namespace;
  const expected = [`${FOLDERS.runs.name}/${namespace}/${run.id}/`, `${FOLDERS.shared.name}/${namespace}/`];
  const isExpected = ({ path }: OutputFile): boolean => expected.some((folder) => path.startsWith(folder));
  const isUpToDate = [...planned.added, ...planned.changed].every(isExpected) && !planned.removed.some(isCompared);
  return isUpToDate ? { config, existing, plan: { ...planned, removed: [] } } : undefined;
}

interface Changes {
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
 * What differs from the last commit that changed the output. `check` ensures that such a commit is up to date.
 * `roots` are the config folder and then those that it extends. Undefined where git cannot tell, where any caller may
 * be affected, or where one more run might pass a limit.
 */
async function findChanges(roots: readonly string[], out: string): Promise<Changes | undefined> {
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
