// The steps that synth, check and the commands that edit the config have in common.
import { synthesize } from '../charts/synthesize.js';
import type { RunAddress } from '../config/edit/arguments.js';
import { type FolderConfig, loadConfig } from '../config/load.js';
import { refuseWorkInBases } from '../config/read/base-work.js';
import type { Overlay } from '../config/read/folder.js';
import { InputError, type Problem } from '../core/errors.js';
import { repositoryOf } from '../core/git.js';
import { withLinkTargets, refuseIgnored } from '../output/ignored.js';
import { refuseAnotherInstallation, refuseOverlap, argocdPathMismatch } from '../output/location.js';
import { type FilePlan, type OutputFile, planFiles } from '../output/plan.js';
import { MARK_FILE, refuseProgramOutput } from '../output/program-mark.js';
import { type OutputFolder, scanOutput } from '../output/scan.js';
import { applyPlan } from '../output/write.js';
import type { FolderOptions } from './options.js';
import { planNewRun } from './partial-plan.js';
import { strayMessage } from './plan-report.js';
import { printWarning } from './print.js';

export interface Rendered {
  readonly config: FolderConfig;
  readonly files: readonly OutputFile[];
  readonly existing: OutputFolder;
  readonly plan: FilePlan;
}

export interface OutputPlan extends Rendered {
  /** About the config and the folder. They are printed already. */
  readonly warnings: readonly Problem[];
}

/**
 * Loads the config, with the overlay's changes, and renders it. Writes nothing. Where the overlay only adds `newRun`,
 * the result may hold no more than that run's caller.
 */
export async function planOutput(options: FolderOptions, overlay?: Overlay, newRun?: RunAddress): Promise<OutputPlan> {
  refuseOverlap(options.config, options.out, '--out');
  const rendered =
    (overlay && newRun && (await planNewRun(options, overlay, newRun))) ?? (await planWhole(options, overlay));
  const { config, files, existing, plan } = rendered;
  if (overlay) refuseToUndoProgram(rendered);
  const unread = argocdPathMismatch(options.out, config.installation.argocd.path);
  refuseAnotherInstallation(plan, existing, unread.length > 0 ? config.installation.argocd.path : undefined);
  // Outside a repository the folder is a preview. An edit needs more, since the true output would stay behind.
  if (unread.length > 0 && (overlay || repositoryOf(options.out))) throw new InputError(unread);
  const written = [...(overlay ?? [])].flatMap(([file, text]) => (text === null ? [] : file));
  refuseIgnored([
    ...withLinkTargets(new Set([...config.files, ...written, ...(config.app ? [config.app] : [])])),
    { folder: options.out, paths: files.map(({ path }) => path) },
  ]);

  const warnings = [...config.warnings, ...unread];
  for (const { place, message } of warnings) printWarning(`${place} ${message}`);
  return { ...rendered, warnings };
}

async function planWhole(options: FolderOptions, overlay?: Overlay): Promise<Rendered> {
  const config = loadConfig(options.config, overlay);
  for (const base of config.folders.slice(1)) refuseOverlap(base, options.out, '--out');
  refuseWorkInBases(config);
  return planConfig(config, options.out);
}

/** Renders a whole config, with the user's module if it names one, and compares that with the output folder. */
export async function planConfig(config: FolderConfig, out: string): Promise<Rendered> {
  const files =
    config.app === undefined
      ? synthesize(config)
      : await (await import('../library/app-module.js')).synthesizeWithModule(config, config.app);
  const existing = scanOutput(out);
  const plan = planFiles(files, existing);
  // The module takes the place of the program that wrote this folder.
  const replacesProgram = config.app !== undefined && existing.entries.has(MARK_FILE.path);
  return { config, files, existing, plan: replacesProgram ? { ...plan, removed: [...plan.removed, MARK_FILE] } : plan };
}

/** For a command that is about to write. */
export function refuseToUndoProgram({ config, existing }: Rendered): void {
  if (config.app === undefined) refuseProgramOutput(existing);
}

export function writeOutput({ plan, existing }: OutputPlan): void {
  applyPlan(plan, existing);
  for (const path of plan.strays) printWarning(strayMessage(existing.root, path));
}
