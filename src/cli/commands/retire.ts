import type { Command } from 'commander';
import { FOLDERS } from '../../catalog/folders.js';
import { loadConfig } from '../../config/load.js';
import { FailureError } from '../../core/errors.js';
import { count } from '../../core/text.js';
import { connect } from '../../kube/kubeconfig.js';
import { planRetirement } from '../../operations/retention/plan.js';
import { observeRuns } from '../../operations/retention/read.js';
import { type ReportOptions, withReportOptions } from '../cluster-options.js';
import { applyEdit } from '../edit.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { examples, type FolderOptions, outOption } from '../options.js';
import { planOutput } from '../output-plan.js';
import { print, printError, printJson } from '../print.js';
import { withProgress } from '../progress.js';

interface RetireOptions extends FolderOptions, ReportOptions {
  readonly dryRun?: boolean;
}

export function define(command: Command): void {
  withReportOptions(command)
    .option('--dry-run', 'only say which')
    .addOption(outOption())
    .addHelpText('after', examples('paddock retire --dry-run', "scripts/paddock-push 'Retire runs' paddock retire"))
    .action(exitWith(retire));
}

async function retire(options: RetireOptions): Promise<ExitCode> {
  const config = loadConfig(options.config);
  const clusters = await connect(options);
  const observed = await withProgress('reading the runs', () => observeRuns(clusters, config));
  const plans = [...observed].map(([caller, runs]) => ({
    caller,
    ...planRetirement(runs, caller.retention, clusters.cluster.now()),
  }));
  const going = plans.flatMap(({ retired }) => retired);

  if (going.length > 0) {
    const overlay = new Map(going.map(({ run }) => [run.file, null]));
    const output = await planOutput(options, overlay);
    // A config that is ahead of the output may have renamed Jobs, which would then run again.
    const unsynthesized = output.plan.added.find(({ path }) => path.startsWith(`${FOLDERS.runs.name}/`));
    if (unsynthesized) {
      throw new FailureError(
        `nothing was retired: ${options.out} lacks ${unsynthesized.path}; run paddock synth first, and review the change`,
      );
    }
    if (!options.dryRun) applyEdit(overlay, output);
  }

  const dryRun = options.dryRun === true;
  const retired = going.map(({ run, reason }) => ({
    caller: run.caller.name,
    id: run.id,
    state: run.status.state,
    reason,
  }));
  const overCap = plans
    .map(({ caller, left }) => ({ caller: caller.name, runs: left, maxRuns: caller.retention.maxRuns }))
    .filter(({ runs, maxRuns }) => runs > maxRuns);
  const kept = config.runs.length - retired.length;

  if (options.format === 'json') {
    printJson({ retired, kept, overCap, dryRun });
  } else {
    const verb = dryRun ? 'would retire' : 'retired';
    for (const { caller, id, state, reason } of retired) print(`${verb} ${caller}/${id} (${state}): ${reason}`);
    print(`${verb} ${count(retired.length, 'run')}, leaving ${kept}`);
  }
  // Users' copies of paddock-push know this finding by its words, in the last line.
  for (const { caller, runs, maxRuns } of overCap) {
    printError(
      `${caller} stays over its maxRuns of ${maxRuns}, with ${count(runs, 'run')} running or still able to start; see paddock status ${caller}`,
    );
  }
  return overCap.length > 0 ? EXIT.finding : EXIT.fine;
}
