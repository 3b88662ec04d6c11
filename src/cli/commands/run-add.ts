import { type Command, Option } from 'commander';
import { callerNamed, parseArgument, parseRunAddress, parseVariables, shellLine } from '../../config/edit/arguments.js';
import { addRun, singleTaskText } from '../../config/edit/runs.js';
import { loadCaller } from '../../config/load.js';
import { readText } from '../../config/read/folder.js';
import { text } from '../../config/schema/names.js';
import { gitRef } from '../../config/schema/transfers.js';
import { image, positiveDuration } from '../../config/schema/values.js';
import { InputError } from '../../core/errors.js';
import { formatTime } from '../../core/time.js';
import { selfTestRun } from '../../operations/self-test/run.js';
import { applyEdit } from '../edit.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { configOption, examples, type FolderOptions, outOption, repeated } from '../options.js';
import { planOutput } from '../output-plan.js';
import { print, printWarning } from '../print.js';

interface RunAddOptions extends FolderOptions {
  readonly image?: string;
  readonly file?: string;
  readonly selfTest?: boolean;
  readonly host?: string;
  readonly env?: readonly string[];
  readonly ref?: string;
  readonly startWithin?: string;
}

export function define(command: Command): void {
  command
    .argument('<caller/run>', "the caller's name, and an id that it has not used")
    .argument('[command...]', 'with --image, after --: a program and its arguments, or one shell line')
    .addOption(new Option('--image <image>', 'run the command in this image').conflicts('file'))
    .option('--file <file>', 'take the tasks from this file')
    .addOption(new Option('--self-test', "try the caller's fence with real packets; needs --host").conflicts('file'))
    .option('--host <host[:port]>', 'the one host outside the cluster that the self-test connects to (port: 443)')
    .option('--env <name=value>', 'set a variable in every task; may be repeated; it is written to git', repeated)
    .option('--ref <ref>', 'the branch, tag or commit of every checkout')
    .option('--start-within <duration>', 'start no task later (default: time for each to wait for maxPending)')
    .addOption(configOption())
    .addOption(outOption())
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
  const { file, env = [], ref, startWithin } = options;
  const { caller, id } = parseRunAddress(address);
  const run = {
    caller,
    id,
    text: options.selfTest ? selfTestText(caller, command, options) : runText(command, options),
    origin: file,
    variables: parseVariables(env),
    ref: ref === undefined ? undefined : parseArgument(gitRef, '--ref', ref),
    startWithin: startWithin === undefined ? undefined : parseArgument(positiveDuration, '--start-within', startWithin),
  };
  const overlay = addRun(options.config, run, Date.now() / 1000);
  const output = await planOutput(options, overlay, run);
  for (const line of applyEdit(overlay, output)) print(line);
  const startBy = output.config.runs.find((added) => overlay.has(added.file))?.startBy ?? 0;
  print(`${address} runs once this is pushed. No task of it starts after ${formatTime(startBy)}.`);
  return EXIT.fine;
}

function runText(command: readonly string[], options: RunAddOptions): string {
  if (options.host !== undefined) throw InputError.at('--host', 'is for the self-test; add --self-test');
  if (options.file !== undefined) {
    if (command.length > 0) throw InputError.at('--file', 'takes no command; put the command into the file');
    return readText(options.file);
  }
  if (options.image === undefined || command.length === 0) {
    throw InputError.at('', 'say what to run: --image IMAGE -- COMMAND, or --file FILE');
  }
  return singleTaskText(
    parseArgument(image, '--image', options.image),
    parseArgument(text, 'the command', shellLine(command)),
  );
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
    image: options.image === undefined ? undefined : parseArgument(image, '--image', options.image),
  });
  for (const line of run.leftOut) printWarning(line);
  return run.text;
}
