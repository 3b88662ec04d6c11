// The arguments that say what to run, which `run add` and `schedule add` share.
import { type Command, Option } from 'commander';
import { parseArgument, parseVariables, shellLine } from '../config/edit/arguments.js';
import type { TaskChanges } from '../config/edit/run-text.js';
import { readText } from '../config/read/folder.js';
import { text } from '../core/schema/names.js';
import { gitRef } from '../core/schema/transfers.js';
import { image } from '../core/schema/values.js';
import { InputError } from '../core/errors.js';
import { toYaml } from '../output/yaml.js';
import { configOption, type FolderOptions, outOption, repeated } from './options.js';

export interface TaskOptions extends FolderOptions {
  readonly image?: string;
  readonly file?: string;
  readonly env?: readonly string[];
  readonly ref?: string;
}

export function addTaskOptions(command: Command, what: 'run' | 'schedule'): Command {
  return command
    .argument(
      '[command...]',
      'what to run in --image, written after --; one word is a shell line, and several are a program and its arguments',
    )
    .addOption(new Option('--image <image>', 'run the command in this image').conflicts('file'))
    .option('--file <file>', `copy the ${what} from this file, instead of using --image`)
    .option(
      '--env <name=value>',
      'set a variable in every task; repeat the flag for more; the value goes into git, so pass no secret',
      repeated,
    )
    .option(
      '--ref <ref>',
      'the branch, tag or commit to check out; if the file names several repositories, a checkout that has a ref keeps it',
    )
    .addOption(configOption())
    .addOption(outOption());
}

/** The text of `--file`, or that of the file which `around` makes of the one task. */
export function textOf(command: readonly string[], options: TaskOptions, around: (task: object) => object): string {
  if (options.file !== undefined) {
    if (command.length > 0) throw InputError.at('--file', 'takes no command; put the command into the file');
    return readText(options.file);
  }
  if (options.image === undefined || command.length === 0) {
    throw InputError.at('', 'say what to run: --image IMAGE -- COMMAND, or --file FILE');
  }
  const line = parseArgument(text, 'the command', shellLine(command));
  return toYaml(around({ image: parseArgument(image, '--image', options.image), cmds: [line] }));
}

export function changesOf({ env = [], ref }: TaskOptions): TaskChanges {
  return { variables: parseVariables(env), ref: parseArgument(gitRef.optional(), '--ref', ref) };
}
