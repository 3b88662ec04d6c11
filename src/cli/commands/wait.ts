import type { Command } from 'commander';
import { parseArgument } from '../../config/edit/arguments.js';
import { positiveDuration } from '../../core/schema/values.js';
import { messageOf } from '../../core/errors.js';
import { ifAny } from '../../core/collections.js';
import { printable } from '../../core/text.js';
import { hostsAskedFor } from '../../operations/runs/hosts.js';
import { runJson } from '../../operations/runs/json.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { followRun } from '../follow-run.js';
import { LogPrinter } from '../log-printer.js';
import { examples, withReportOptions, type ReportOptions } from '../options.js';
import { print, printJson, printWarning } from '../print.js';
import { denialLine, outcomeLine, workNotes } from '../run-report.js';
import { findRun } from '../run-target.js';

interface WaitOptions extends ReportOptions {
  readonly timeout?: string;
  readonly logs?: boolean;
}

export function define(command: Command): void {
  withReportOptions(command)
    .argument('<caller/run>', "the caller's name, a slash, and the run's id")
    .option('--timeout <duration>', 'stop waiting after this long, such as 30m; the run itself goes on')
    .option('--logs', "print the run's logs while waiting")
    .addHelpText('after', examples('paddock wait shop-ci/build-1842 --timeout 30m --logs'))
    .action(exitWith(wait));
}

async function wait(address: string, options: WaitOptions): Promise<ExitCode> {
  const isJson = options.format === 'json';
  const timeout =
    options.timeout === undefined ? undefined : parseArgument(positiveDuration, '--timeout', options.timeout);
  const run = await findRun(address, options);
  const printer = options.logs ? new LogPrinter(isJson ? process.stderr : process.stdout) : undefined;
  const status = await followRun(run, { until: 'result', timeout, printer });

  const failed = status.tasks.filter(
    ({ state, reason }) => state === 'failed' && reason?.code !== 'definition-differs',
  );
  // The verdict stands without them.
  const asked = await hostsAskedFor(run, failed).catch((error: unknown) => {
    printWarning(`the proxy's log could not be read: ${messageOf(error)}`);
    return [];
  });
  const denied = asked.filter(({ isRefused }) => isRefused);
  const skipped = status.tasks.flatMap(({ name, state, reason }) =>
    state === 'skipped' && reason?.code === 'condition-not-met' ? `${name}: skipped, since ${reason.detail}` : [],
  );

  if (isJson)
    printJson({
      ...runJson(run.caller, run.id, status),
      denied: ifAny(denied.map(({ task, host, requests }) => ({ task, host, requests }))),
    });
  else
    print(
      [
        ...[...skipped, ...workNotes(status)].map(printable),
        ...denied.map(denialLine),
        outcomeLine(address, status),
      ].join('\n'),
    );
  return status.state === 'succeeded' ? EXIT.fine : EXIT.finding;
}
