// Plans a new run at the cost of its caller. No caller's output depends on another's runs, so this gives the bytes of a
// whole synth wherever the output was in step with the config. Any sign that it was not leaves the work to a whole one.
import { BOOTSTRAP_FILE, FOLDERS, folderNamed } from '../core/folders.js';
import { synthesize } from '../charts/synthesize.js';
import type { RunAddress } from '../config/edit/arguments.js';
import { loadConfig } from '../config/load.js';
import type { Overlay } from '../config/read/folder.js';
import { codeOf, InputError } from '../core/errors.js';
import { type OutputFile, planFiles } from '../output/plan.js';
import { scanOutput } from '../output/scan.js';
import { findChanges } from './changes.js';
import type { FolderOptions } from './options.js';
import type { Rendered } from './output-plan.js';

/** With fewer callers and runs than this, a whole synth costs next to nothing more. */
const FEW = 50;

/** `overlay` adds the run. Undefined where a whole synth must decide, as it must word every refusal. */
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
  if (foldersIn(FOLDERS.callers) + changes.runs < FEW) return undefined;

  // What all callers share may depend on those that were not read. The two files that are compared show another
  // installation's output, and most other releases'.
  const isCompared = ({ path }: OutputFile): boolean =>
    Boolean(folderNamed(path.split('/')[0])?.levels.length) ||
    [BOOTSTRAP_FILE, `${FOLDERS.platform.name}/pruner-program.yaml`].includes(path);
  const files = synthesize(config).filter(isCompared);
  const planned = planFiles(files, existing);

  const namespace = own.callers[0]?.namespace;
  const expected = [`${FOLDERS.runs.name}/${namespace}/${run.id}/`, `${FOLDERS.shared.name}/${namespace}/`];
  const isExpected = ({ path }: OutputFile): boolean => expected.some((folder) => path.startsWith(folder));
  const isInStep = [...planned.added, ...planned.changed].every(isExpected) && !planned.removed.some(isCompared);
  return isInStep ? { config, files, existing, plan: { ...planned, removed: [] } } : undefined;
}
