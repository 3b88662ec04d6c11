import { resolve } from 'node:path';
import type { Command } from 'commander';
import pMap from 'p-map';
import { loadConfig } from '../../config/load.js';
import type { Run } from '../../config/model.js';
import { FailureError, InputError, messageOf } from '../../core/errors.js';
import { FOLDERS } from '../../core/folders.js';
import { count } from '../../core/text.js';
import { type Client, REQUESTS_AT_ONCE } from '../../kube/client.js';
import { connect } from '../../kube/kubeconfig.js';
import { archiveOf, archiveRun } from '../../operations/archive.js';
import { observeRuns, planRetirement } from '../../operations/retire.js';
import type { ObservedRun } from '../../operations/runs/state.js';
import { pathFrom } from '../../output/location.js';
import { applyEdit, holdLock } from '../edit.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { examples, type FolderOptions, outOption, type ReportOptions, withReportOptions } from '../options.js';
import { planOutput } from '../output-plan.js';
import { print, printError, printJson, withProgress } from '../print.js';

interface RetireOptions extends FolderOptions, ReportOptions {
  readonly dryRun?: boolean;
  readonly archive?: string;
}

export function define(command: Command): void {
  withReportOptions(command)
    .addOption(outOption())
    .option('--dry-run', 'list the runs that are due, and change nothing')
    .option(
      '--archive <dir>',
      "first save each run's file, result and logs in this folder; a run that cannot be saved is not retired",
    )
    .addHelpText(
      'after',
      examples('paddock retire --dry-run', "scripts/paddock-push 'Retire runs' paddock retire --archive ../archive"),
    )
    .action(exitWith(retire));
}

async function retire(options: RetireOptions): Promise<ExitCode> {
  const { archive, dryRun = false } = options;
  if (archive !== undefined) refuseMisplaced(archive, options);
  if (!dryRun) holdLock(options);
  const config = loadConfig(options.config);
  const clusters = await connect(options);
  const observed = await withProgress('reading the runs', () => observeRuns(clusters, config));
  const plans = [...observed].map(([caller, runs]) => ({
    caller,
    ...planRetirement(runs, caller.retention, clusters.cluster.now()),
  }));
  const due = plans.flatMap(({ retired }) => retired);

  // Planned first, so that nothing is saved from a config that is ahead of the output.
  const removeAll = await planRemoval(due, options);
  const errors = archive === undefined || dryRun ? new Map<Run, string>() : await save(due, archive, clusters.cluster);
  const going = due.filter(({ run }) => !errors.has(run));
  const remove = errors.size === 0 ? removeAll : await planRemoval(going, options);
  if (!dryRun) remove();

  const retired = going.map(({ run, reason }) => ({
    caller: run.caller.name,
    id: run.id,
    state: run.status.state,
    reason,
    archive: archive && archiveOf(archive, run),
  }));
  const unsaved = [...errors].map(([{ caller, id }, error]) => ({ caller: caller.name, id, error }));
  const overCap = plans
    .map(({ caller, open }) => ({ caller: caller.name, runs: open, maxRuns: caller.retention.maxRuns }))
    .filter(({ runs, maxRuns }) => runs > maxRuns);
  const kept = config.runs.length - retired.length;

  if (options.format === 'json') {
    printJson({ retired, kept, overCap, dryRun, unsaved: archive && unsaved });
  } else {
    const verb = dryRun ? 'would retire' : 'retired';
    for (const { caller, id, state, reason } of retired) print(`${verb} ${caller}/${id} (${state}): ${reason}`);
    print(`${verb} ${count(retired.length, 'run')}, leaving ${kept}`);
    for (const { caller, left, open } of plans) {
      if (left > Math.max(open, caller.retention.maxRuns))
        print(
          `${caller.name} keeps ${count(left - open, 'run')} that failed within the last hour, although that exceeds its maxRuns`,
        );
    }
  }
  // Users' copies of paddock-push know these findings by their words, in the last line.
  for (const { caller, id, error } of unsaved) printError(`${caller}/${id} stays, as it could not be saved: ${error}`);
  for (const { caller, runs, maxRuns } of overCap) {
    printError(
      `${caller} stays over its maxRuns of ${maxRuns}, with ${count(runs, 'run')} running or still able to start; see paddock status ${caller}`,
    );
  }
  return overCap.length + unsaved.length > 0 ? EXIT.finding : EXIT.fine;
}

function refuseMisplaced(archive: string, { config, out }: FolderOptions): void {
  if (archive === '') throw InputError.at('--archive', 'is empty; name a folder such as ../archive');
  const holder = [config, out].find((folder) => !/^(\.\.(\/|$)|\w:)/.test(pathFrom(resolve(folder), resolve(archive))));
  if (holder)
    throw InputError.at('--archive', `${archive} is in ${holder}, which is committed; name a folder outside it`);
}

/** Gives the function that takes the runs out of the config and the output. */
async function planRemoval(going: readonly { run: Run }[], options: FolderOptions): Promise<() => unknown> {
  if (going.length === 0) return () => undefined;
  const overlay = new Map(going.map(({ run }) => [run.file, null]));
  const output = await planOutput(options, overlay);
  // A config that is ahead of the output may have renamed Jobs, which would then run again.
  const unsynthesized = output.plan.added.find(({ path }) => path.startsWith(`${FOLDERS.runs.name}/`));
  if (unsynthesized) {
    throw new FailureError(
      `nothing was retired: ${options.out} lacks ${unsynthesized.path}; run paddock synth first, and review the change`,
    );
  }
  return () => applyEdit(overlay, output);
}

/** Gives the runs that could not be saved, and why. */
async function save(due: readonly { run: ObservedRun }[], root: string, cluster: Client): Promise<Map<Run, string>> {
  const failure = ({ run }: { run: ObservedRun }): Promise<[Run, string][]> =>
    archiveRun(cluster, run, archiveOf(root, run)).then(
      () => [],
      (error: unknown) => [[run, messageOf(error)]],
    );
  return new Map((await withProgress('saving the runs', () => pMap(due, failure, REQUESTS_AT_ONCE))).flat());
}
