import { type Command, Option } from 'commander';
import { callerNamed, parseArgument, parseRunAddress } from '../../config/edit/arguments.js';
import { refuseCheckoutWithoutRef } from '../../config/edit/run-text.js';
import { addRun } from '../../config/edit/runs.js';
import { loadCaller } from '../../config/load.js';
import { image, positiveDuration } from '../../core/schema/values.js';
import { InputError } from '../../core/errors.js';
import { formatTime } from '../../core/time.js';
import { selfTestRun } from '../../operations/self-test.js';
import { applyEdit, holdLock } from '../edit.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { examples } from '../options.js';
import { planOutput } from '../output-plan.js';
import { print, printWarning } from '../print.js';
import { addTaskOptions, changesOf, type TaskOptions, textOf } from '../task-options.js';
import { refuseUsedId } from '../used-id.js';

interface RunAddOptions extends TaskOptions {
  readonly selfTest?: boolean;
  readonly host?: string;
  readonly startWithin?: string;
}

export function define(command: Command): void {
  command.argument('<caller/run>', "the caller's name, a slash, and a run id that the caller has never used");
  addTaskOptions(command, 'run')
    .addOption(
      new Option(
        '--self-test',
        "add a built-in run that tests the caller's network fence with real connections; needs --host",
      ).conflicts('file'),
    )
    .option(
      '--host <host[:port]>',
      'a host outside the cluster that the self-test may connect to; the port is 443 unless you name another',
    )
    .option(
      '--start-within <duration>',
      'no task starts later than this from now, such as 30m (default: long enough for each task to wait for maxPending)',
    )
    .addHelpText(
      'after',
      examples(
        'paddock run add ana/hello --image busybox:1.37.0 -- echo hello',
        "paddock run add ana/count --image busybox:1.37.0 -- 'ls /bin | wc -l'",
        'paddock run add shop-ci/build-1843 --file build.yaml --ref 4f2a9c1 --env CI=true',
        'paddock run add ana/fence --self-test --host example.com',
      ),
    )
    .action(exitWith(runAdd));
}

async function runAdd(address: string, command: readonly string[], options: RunAddOptions): Promise<ExitCode> {
  holdLock(options);
  const { caller, id } = parseRunAddress(address);
  const run = {
    caller,
    id,
    text: options.selfTest ? selfTestText(caller, command, options) : runText(command, options),
    origin: options.file,
    ...changesOf(options),
    startWithin: parseArgument(positiveDuration.optional(), '--start-within', options.startWithin),
  };
  const overlay = addRun(options.config, run, Date.now() / 1000);
  if (run.ref === undefined) refuseCheckoutWithoutRef(run.origin ?? '', run.text);
  const output = await planOutput(options, overlay, run);
  refuseUsedId(run, output);
  for (const line of applyEdit(overlay, output)) print(line);
  const startBy = output.config.runs.find((added) => overlay.has(added.file))?.startBy ?? 0;
  print(`${address} runs once this is pushed. No task of it starts after ${formatTime(startBy)}.`);
  return EXIT.fine;
}

function runText(command: readonly string[], options: RunAddOptions): string {
  if (options.host !== undefined) throw InputError.at('--host', 'is for the self-test; add --self-test');
  return textOf(command, options, (main) => ({ tasks: { main } }));
}

function selfTestText(caller: string, command: readonly string[], options: RunAddOptions): string {
  const { host } = options;
  if (command.length > 0) throw InputError.at('--self-test', 'takes no command');
  if (host === undefined) throw InputError.at('--self-test', 'needs a host to connect to; name one with --host');
  const config = loadCaller(options.config, caller);
  const run = selfTestRun({
    installation: config.installation,
    caller: callerNamed(config, caller),
    host,
    image: parseArgument(image.optional(), '--image', options.image),
  });
  for (const line of run.leftOut) printWarning(line);
  return run.text;
}
