// The steps that synth, check and the commands that edit the config have in common.
import type { RunAddress } from '../config/edit/arguments.js';
import { loadConfig } from '../config/load.js';
import { refuseWorkInBases } from '../config/read/base-work.js';
import type { Overlay } from '../config/read/folder.js';
import { InputError, type Problem } from '../core/errors.js';
import { repositoryOf } from '../core/git.js';
import { refuseIgnored, withLinkTargets } from '../output/ignored.js';
import { argocdPathMismatch, refuseAnotherInstallation, refuseOverlap } from '../output/location.js';
import { applyPlan } from '../output/write.js';
import type { FolderOptions } from './options.js';
import { planNewRun } from './partial-plan.js';
import { strayMessage } from './plan-report.js';
import { printWarning } from './print.js';
import { planConfig, refuseToUndoProgram, type Rendered } from './render.js';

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
  const { config, existing, plan } = rendered;
  if (overlay) refuseToUndoProgram(rendered);
  const mismatch = argocdPathMismatch(options.out, config.installation.argocd.path);
  refuseAnotherInstallation(plan, existing, mismatch.length > 0 ? config.installation.argocd.path : undefined);
  // Outside a repository, synth may write a preview anywhere. An edit may not, since the real output would become stale.
  if (mismatch.length > 0 && (overlay || repositoryOf(options.out))) throw new InputError(mismatch);
  const written = [...(overlay ?? [])].flatMap(([file, text]) => (text === null ? [] : file));
  refuseIgnored([
    ...withLinkTargets(new Set([...config.files, ...written, ...(config.app ? [config.app] : [])])),
    { folder: options.out, paths: plan.paths },
  ]);

  const warnings = [...config.warnings, ...mismatch];
  for (const { place, message } of warnings) printWarning(`${place} ${message}`);
  return { ...rendered, warnings };
}

async function planWhole(options: FolderOptions, overlay?: Overlay): Promise<Rendered> {
  const config = loadConfig(options.config, overlay);
  for (const base of config.folders.slice(1)) refuseOverlap(base, options.out, '--out');
  refuseWorkInBases(config);
  return planConfig(config, options.out);
}

export function writeOutput({ plan, existing }: OutputPlan): void {
  applyPlan(plan, existing);
  for (const path of plan.strays) printWarning(strayMessage(existing.root, path));
}
