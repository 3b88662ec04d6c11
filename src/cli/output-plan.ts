// The steps that synth, check and the commands that edit the config have in common.
import { synthesize } from '../charts/synthesize.js';
import type { RunAddress } from '../config/edit/arguments.js';
import { type FolderConfig, loadConfig } from '../config/load.js';
import type { Overlay } from '../config/read/folder.js';
import type { Problem } from '../core/errors.js';
import { refuseOverlap } from '../output/location.js';
import { type FilePlan, planFiles } from '../output/plan.js';
import { type OutputFolder, scanOutput } from '../output/scan.js';
import { stamp } from '../output/stamp.js';
import { applyPlan } from '../output/write.js';
import type { FolderOptions } from './options.js';
import { planNewRun } from './partial-plan.js';
import { strayMessage } from './plan-report.js';
import { printWarning } from './print.js';
import { ofAnotherInstallation, unreadByArgocd } from './wrong-folder.js';

export interface Rendered {
  readonly config: FolderConfig;
  readonly existing: OutputFolder;
  readonly plan: FilePlan;
}

export interface OutputPlan extends Rendered {
  /** About the config and the folder. They are printed already. */
  readonly warnings: readonly Problem[];
  /** Before the config was read. */
  readonly startedAt: number;
}

/**
 * Loads the config, with the overlay's changes, and renders it. Writes nothing. Where the overlay only adds `newRun`,
 * the result may hold no more than that run's caller.
 */
export async function planOutput(options: FolderOptions, overlay?: Overlay, newRun?: RunAddress): Promise<OutputPlan> {
  const startedAt = Date.now();
  refuseOverlap(options.config, options.out, '--out');
  const { config, existing, plan } =
    (overlay && newRun && planNewRun(options, overlay, newRun)) ?? planWhole(options, overlay);
  const warnings = [
    ...config.warnings,
    ...unreadByArgocd(options.out, config.installation.argocd.path),
    ...ofAnotherInstallation(plan, existing),
  ];
  for (const { place, message } of warnings) printWarning(`${place} ${message}`);
  return { config, existing, plan, warnings, startedAt };
}

function planWhole(options: FolderOptions, overlay?: Overlay): Rendered {
  const config = loadConfig(options.config, overlay);
  for (const base of config.folders.slice(1)) refuseOverlap(base, options.out, '--out');
  const files = synthesize(config);
  const existing = scanOutput(options.out);
  return { config, existing, plan: planFiles(files, existing) };
}

export function writeOutput({ plan, existing, startedAt }: OutputPlan): void {
  applyPlan(plan, existing);
  stamp(existing.root, startedAt);
  for (const path of plan.strays) printWarning(strayMessage(existing.root, path));
}
