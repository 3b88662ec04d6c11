import { type Command, Option } from 'commander';
import { hasStarted } from '../../kube/tasks.js';
import { readJob } from '../../manifests/job.js';
import { hostsAskedFor } from '../../operations/runs/hosts.js';
import { RunLogs } from '../../operations/runs/logs.js';
import { reasonText } from '../../operations/runs/reason.js';
import { differs, type RunStatus, type TaskStatus } from '../../operations/runs/state.js';
import { readRunStatus } from '../../operations/runs/watch.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { chosenTasks, followRun } from '../follow-run.js';
import { LogPrinter } from '../log-printer.js';
import { configOption, contextOption, examples } from '../options.js';
import { print, printWarning } from '../print.js';
import { allowListsText, denialLine } from '../run-report.js';
import { findRun, type NamedRun, ofAnyDefinition, type RunOptions } from '../run-target.js';

interface LogsOptions extends RunOptions {
  readonly follow?: boolean;
  readonly task?: string;
  readonly denied?: boolean;
  readonly hosts?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<caller/run>', 'the run, or a schedule to see its latest Job')
    .option('-f, --follow', 'keep printing until the run or the task has ended')
    .option('--task <task>', 'print only the logs of this task')
    .addOption(
      new Option('--denied', "list the hosts that the run's egress proxy has refused, instead of the logs").conflicts(
        'follow',
      ),
    )
    .addOption(
      new Option(
        '--hosts',
        "print the hosts that the run's tasks used or were refused, as allow lists, instead of the logs",
      ).conflicts(['follow', 'denied']),
    )
    .addOption(configOption())
    .addOption(contextOption())
    .addHelpText('after', examples('paddock logs ana/hello', 'paddock logs shop-ci/build-1842 --task test --follow'))
    .action(exitWith(logs));
}

async function logs(address: string, options: LogsOptions): Promise<ExitCode> {
  const { follow, task } = options;
  const run = await findRun(address, options, { orLastTick: true });
  const target = ofAnyDefinition(run);
  if (options.denied || options.hosts) {
    print(await hostsText(run, chosenTasks(await readKnownRun(target), task), options));
    return EXIT.fine;
  }
  const printer = new LogPrinter(process.stdout);
  const status = await (follow ? followRun(target, { until: 'end', task, printer }) : readKnownRun(target));
  if (!follow) await RunLogs.soFar(run.cluster, printer, chosenTasks(status, task, printer));

  for (const { name, reason, objects } of chosenTasks(status, task)) {
    if (objects && differs(objects.job, run.declared, run.installation.keys)) {
      printWarning(`the task ${name} was made from another version of the run's file`);
    }
    if (objects?.pods.some(hasStarted)) continue;
    const why = reason ? reasonText(reason) : 'its pod is gone';
    printWarning(`no step of the task ${name} has a log - ${why}`);
  }
  return printer.isIncomplete ? EXIT.finding : EXIT.fine;
}

async function hostsText(run: NamedRun, tasks: readonly TaskStatus[], { task, hosts }: LogsOptions): Promise<string> {
  const hasProxy = ({ name, objects }: TaskStatus): boolean =>
    objects
      ? readJob(objects.job, run.installation.keys).proxy !== undefined
      : typeof run.declared?.tasks.find((each) => each.name === name)?.network === 'object';
  if (!tasks.some(hasProxy)) {
    const who = task === undefined ? 'No task of the run has a proxy' : `The task ${task} has no proxy`;
    return `${who}, so no hosts are recorded. To record them, set network: learn.`;
  }
  const asked = await hostsAskedFor(run, tasks);
  const text = hosts
    ? allowListsText(asked)
    : asked
        .filter(({ isRefused }) => isRefused)
        .map(denialLine)
        .join('\n');
  return text || `The proxy's log shows no ${hosts ? '' : 'refused '}host for the pods that the run still has.`;
}

async function readKnownRun(run: NamedRun): Promise<RunStatus> {
  const status = await readRunStatus(run);
  if (status.tasks.length === 0) throw run.unknown;
  return status;
}
