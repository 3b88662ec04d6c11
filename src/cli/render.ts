// Renders a config for a command, with the user's module if the config names one.
import { synthesize } from '../charts/synthesize.js';
import type { FolderConfig } from '../config/load.js';
import { type FilePlan, planFiles } from '../output/plan.js';
import { MARK_FILE, refuseProgramOutput } from '../output/program-mark.js';
import { type OutputFolder, scanOutput } from '../output/scan.js';

export interface Rendered {
  readonly config: FolderConfig;
  readonly existing: OutputFolder;
  readonly plan: FilePlan;
}

/** Renders all of the config, and compares the result with the output folder. Writes nothing. */
export async function planConfig(config: FolderConfig, out: string): Promise<Rendered> {
  const files =
    config.app === undefined
      ? synthesize(config)
      : await (await import('../library/app-module.js')).synthesizeWithModule(config, config.app);
  const existing = scanOutput(out);
  const plan = planFiles(files, existing);
  // The module takes the place of the program that wrote this folder.
  const replacesProgram = config.app !== undefined && existing.entries.has(MARK_FILE.path);
  return { config, existing, plan: replacesProgram ? { ...plan, removed: [...plan.removed, MARK_FILE] } : plan };
}

/** For a command that is about to write. */
export function refuseToUndoProgram({ config, existing }: Rendered): void {
  if (config.app === undefined) refuseProgramOutput(existing);
}
