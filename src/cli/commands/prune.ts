import type { Command } from 'commander';
import { APPLICATIONS } from '../../core/kinds.js';
import { settingsOf } from '../../config/pass-settings.js';
import { loadInstallation } from '../../config/load.js';
import type { Installation } from '../../config/model.js';
import { InputError } from '../../core/errors.js';
import { ApiError } from '../../kube/api-error.js';
import type { Client } from '../../kube/client.js';
import { connect } from '../../kube/kubeconfig.js';
import { rootMismatch } from '../../operations/right-cluster.js';
import { type ExitCode, exitWith } from '../exit-codes.js';
import { examples, withReportOptions, type ReportOptions } from '../options.js';
import { printWarning } from '../print.js';
import { prunePass } from '../prune-pass.js';

interface PruneOptions extends ReportOptions {
  readonly dryRun?: boolean;
}

export function define(command: Command): void {
  withReportOptions(command)
    .option('--dry-run', 'report what the pruner would do, and change nothing')
    .addHelpText('after', examples('paddock prune --dry-run', 'paddock prune --context edge --argocd-context hub'))
    .action(exitWith(prune));
}

async function prune(options: PruneOptions): Promise<ExitCode> {
  const installation = loadInstallation(options.config);
  const settings = settingsOf(installation);
  const { cluster, argocd } = await connect(options);

  await refuseWrongCluster(argocd, installation, options).catch((error: unknown) => {
    // The pass meets the same refusal, and reports it.
    if (!(error instanceof ApiError)) throw error;
  });

  if (settings.dryRun && !options.dryRun) printWarning('pruner.dryRun is set in paddock.yaml, so this is a dry run');
  const dryRun = settings.dryRun || options.dryRun === true;
  return prunePass({ cluster, argocd, settings: { ...settings, dryRun } }, options.format);
}

async function refuseWrongCluster(argocd: Client, installation: Installation, options: PruneOptions): Promise<void> {
  const { namespace, names, inCluster } = installation.argocd;
  const root = await argocd.get(APPLICATIONS, { namespace, name: names.root });
  // A forgotten flag must not look like an unhealthy Argo CD, for which the pass would restart every claim's keep time.
  if (!root && !inCluster && options.argocdContext === undefined) {
    throw InputError.at('--argocd-context', `is needed: the Application ${names.root} is not in this cluster`);
  }
  // Another cluster's config would bring its own dryRun, grace and maxDeletes.
  const mismatch = root?.spec?.source?.path && rootMismatch(root, installation);
  if (mismatch) throw InputError.at('--context', `does not fit ${options.config}: ${mismatch}`);
}
