// The gate for merging without review. It names what may change, and refuses everything else.
import { existsSync, lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import { groupBy } from '../../core/collections.js';
import { InputError, type Problem } from '../../core/errors.js';
import { canonical } from '../../core/fields.js';
import { FOLDERS, isWrittenBySynth } from '../../core/folders.js';
import type { LabelKeys } from '../../core/labels.js';
import { compareText, quote } from '../../core/text.js';
import { labelOf, type Manifest, readManifests, TYPES } from '../../manifests/manifest.js';
import { findCaller, inPart, locate, readOutput, runsOf } from '../../manifests/output.js';
import { readFolder, type Tree } from '../../manifests/tree.js';
import { podsIn, tasksIn } from '../../manifests/workloads.js';
import { runHistory } from './base.js';
import { MODES, type PathChange, Repository } from './repository.js';

export interface GateOptions {
  readonly base: string;
  readonly caller: string;
  readonly config: string;
  readonly out: string;
}

const RUN_FILE = /^([a-z0-9][^/]*)\.(?:ya?ml|json)$/i;

/**
 * What the working tree changes since `base`, beyond adding and removing runs of the caller. It relies on `check` to
 * show that the output is what the config gives.
 */
export function changesBeyondRuns({ base, caller, config, out }: GateOptions): Problem[] {
  const repository = Repository.around(out);
  if (!(repository instanceof Repository)) throw InputError.at('--base', `needs a git repository: ${repository.cause}`);
  const commit = repository.commit(base);
  const outPath = repository.pathOf(out);
  const runsPath = posix.join(repository.pathOf(config), 'runs', caller);
  const outputBefore = repository.tree(commit, outPath, base);
  const output = outputBefore.length > 0 ? readOutput(outputBefore, `${base}:${outPath}`) : undefined;
  const before = output && findCaller(output, caller);
  if (!before)
    return [
      { place: '--only-runs-of', message: `${quote(caller)} is no caller in ${base}, and adding one needs review` },
    ];

  const { changes, problems } = changesSince(repository, commit);
  const runs = runChanges(changes, runsPath, repository.tree(commit, runsPath, base));
  const [{ namespace }, { keys }] = [before, output.installation];
  const existingRuns = runsOf(before);
  // What the history cannot show does not pass.
  const wasInGit = runHistory(repository, commit, outPath, (warning) => problems.push(warning));
  const renamed = renamedRuns(
    [...existingRuns].filter(([id]) => runs.removed.has(id)),
    [...runs.added].map((id) => [id, manifestsIn(join(out, FOLDERS.runs.name, namespace, id))]),
    keys,
  );
  const protectedFiles = filesOfSchedulesAndServices(
    [...inPart(before.manifests, 'shared'), ...manifestsIn(join(out, FOLDERS.shared.name, namespace))],
    keys,
  );

  const refusalOf = ({ path, modeBefore, modeAfter }: PathChange): string | undefined => {
    const [added, removed] = [modeBefore === MODES.absent, modeAfter === MODES.absent];
    if (!removed && modeAfter !== MODES.plain) return 'is a link, a submodule or an executable';
    if (!added && modeBefore !== MODES.plain) return 'was a link, a submodule or an executable';
    const id = runIdOf(path, runsPath);
    if (id !== undefined) {
      if (renamed.includes(id)) return 'is a renamed run, which would run again';
      if (runs.added.has(id) && wasInGit(namespace, id)) return 'was in git before, and would run again';
      return (removed ? runs.removed : runs.added).has(id) ? undefined : 'changes an existing run';
    }
    const location = path.startsWith(`${outPath}/`) ? locate(path.slice(outPath.length + 1)) : undefined;
    if (location?.namespace !== namespace || !isWrittenBySynth(path)) return `is no run of ${caller}`;
    if (location.part === 'shared' && protectedFiles.has(posix.basename(path)))
      return 'belongs to a schedule or a service';
    if (location.part === 'shared') return runs.added.size + runs.removed.size > 0 ? undefined : 'changes with no run';
    if (location.run === undefined) return `belongs to ${caller} itself, not to a run`;
    const isNew = added && runs.added.has(location.run) && !existingRuns.has(location.run);
    return isNew || (removed && runs.removed.has(location.run)) ? undefined : 'changes an existing run';
  };
  const refusals = changes.flatMap((change) => {
    const message = refusalOf(change);
    return message ? [{ place: change.path, message }] : [];
  });
  return [...problems, ...refusals];
}

function manifestsIn(folder: string): Manifest[] {
  return existsSync(folder) ? readManifests(readFolder(folder)) : [];
}

/** The names of the files that hold a schedule or a service, or a claim or a proxy that one of those uses. */
function filesOfSchedulesAndServices(shared: readonly Manifest[], keys: LabelKeys): Set<string> {
  const isScheduleOrService = (manifest: Manifest): boolean =>
    manifest.type === TYPES.cronJob || labelOf(manifest, keys.service) !== undefined;
  const used = new Set(
    podsIn(shared.filter(isScheduleOrService)).flatMap(({ labels, volumes }) => [
      labels.get(keys.proxy),
      ...volumes.map(({ claimName }) => claimName),
    ]),
  );
  return new Set(
    shared
      .filter((each) => isScheduleOrService(each) || used.has(each.name))
      .map(({ file }) => posix.basename(file.path)),
  );
}

/** `check` reads the working tree, and a merge takes the commit. The gate can speak for both only if they agree. */
function changesSince(repository: Repository, commit: string): { changes: PathChange[]; problems: Problem[] } {
  const untracked = repository.untracked().map((path): PathChange => {
    const stats = lstatSync(join(repository.root, path));
    const isPlain = stats.isFile() && (stats.mode & 0o100) === 0;
    return { path, modeBefore: MODES.absent, modeAfter: isPlain ? MODES.plain : MODES.executable };
  });
  const committed = repository.changes(commit, 'HEAD');
  const staged = repository.changes('--cached', 'HEAD');
  const unstaged = [...repository.changes(), ...untracked];
  const layers = [committed, staged, unstaged].filter((layer) => layer.length > 0);
  const message = 'is not committed as the rest of the change is; commit all of it, or none';
  const problems = layers.slice(1).flatMap((layer) => layer.map(({ path }) => ({ place: path, message })));
  return { changes: layers[0] ?? [], problems };
}

function runIdOf(path: string, runsPath: string): string | undefined {
  return path.startsWith(`${runsPath}/`) ? RUN_FILE.exec(path.slice(runsPath.length + 1))?.[1] : undefined;
}

function runChanges(
  changes: readonly PathChange[],
  runsPath: string,
  filesBefore: Tree,
): Record<'added' | 'removed', Set<string>> {
  const before = new Set(filesBefore.map(({ path }) => RUN_FILE.exec(path)?.[1]));
  const own = changes.flatMap((change) => {
    const id = runIdOf(change.path, runsPath);
    return id === undefined ? [] : [{ ...change, id }];
  });
  const written = own.filter(({ modeAfter }) => modeAfter === MODES.plain);
  const added = written.filter(({ id }) => !before.has(id));
  const removed = new Set(own.filter(({ modeAfter }) => modeAfter === MODES.absent).map(({ id }) => id));
  for (const { id } of written) removed.delete(id);
  return { added: new Set(added.map(({ id }) => id)), removed };
}

type Runs = readonly (readonly [id: string, objects: readonly Manifest[]])[];

interface Work {
  readonly id: string;
  /** The tasks' names, order and start. */
  readonly outline: string;
  /** The digest of the run's file, which knows nothing of its id. */
  readonly definition?: string;
  /** As JSON, without the names of the run's own objects. */
  readonly pods: string;
}

/**
 * The ids of the added runs that do just what a removed one did. Where their files differ, their Jobs are compared,
 * since a file can say the same in many ways.
 */
function renamedRuns(removed: Runs, added: Runs, keys: LabelKeys): string[] {
  const [gone = [], come = []] = [removed, added].map((runs) => runs.map(([id, objects]) => workOf(id, objects, keys)));
  const alike = groupBy(gone, ({ outline }) => outline);
  return come.filter((run) => alike.get(run.outline)?.some((old) => isSameWork(old, run))).map(({ id }) => id);
}

function isSameWork(a: Work, b: Work): boolean {
  if (a.definition !== undefined && a.definition === b.definition) return true;
  // An id is a whole value, or a folder in a path. Both go from both, since a task may mention either by chance.
  const withoutIds = ({ pods }: Work): string =>
    pods.replace(/(?<=["/])[^"/]+(?=["/])/g, (part) => (part === a.id || part === b.id ? '' : part));
  return withoutIds(a) === withoutIds(b);
}

function workOf(id: string, objects: readonly Manifest[], keys: LabelKeys): Work {
  const tasks = tasksIn(objects, keys).toSorted((a, b) => compareText(a.task, b.task));
  // The affinities select on labels that are made from the id.
  const pods = tasks.map(({ hasLimitedNetwork, pod }) => [hasLimitedNetwork, { ...pod.spec, affinity: undefined }]);
  return {
    id,
    outline: canonical(tasks.map(({ task, syncWave, startBy }) => [task, syncWave, startBy])),
    definition: tasks[0]?.definition,
    pods: objects.reduce((text, { name }) => text.replaceAll(name, ''), canonical(pods)),
  };
}
