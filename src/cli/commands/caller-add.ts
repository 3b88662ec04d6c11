import type { Command } from 'commander';
import { callerNamed } from '../../config/edit/arguments.js';
import { addCaller, type NewCaller } from '../../config/edit/callers.js';
import { loadConfig } from '../../config/load.js';
import { applyEdit, holdLock } from '../edit.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { configOption, examples, type FolderOptions, outOption, repeated } from '../options.js';
import { planOutput } from '../output-plan.js';
import { print } from '../print.js';

export function define(command: Command): void {
  command
    .argument('<name>', "the caller's name in the config")
    .option(
      '--namespace <name>',
      "the name of the caller's namespace (default: a name made from the issuer and the subject)",
    )
    .option('--issuer <issuer>', "the caller's OIDC issuer (default: the issuer that its profiles or the defaults set)")
    .option('--subject <subject>', "the caller's OIDC subject, exactly as it stands in the token")
    .option(
      '--profile <profile>',
      'a profile of paddock.yaml to apply to the caller; repeat the flag for more',
      repeated,
    )
    .addOption(configOption())
    .addOption(outOption())
    .addHelpText(
      'after',
      examples(
        'paddock caller add ana --issuer https://login.example.com --subject 00417',
        'paddock caller add payments --namespace payments',
        'paddock caller add shop-ci --profile ci --subject repo:acme/shop:ref:refs/heads/main',
      ),
    )
    .action(exitWith(callerAdd));
}

async function callerAdd(name: string, options: FolderOptions & NewCaller): Promise<ExitCode> {
  holdLock(options);
  const overlay = addCaller(options.config, loadConfig(options.config), name, options);
  const output = await planOutput(options, overlay);
  for (const line of applyEdit(overlay, output)) print(line);
  print(`${name} gets the namespace ${callerNamed(output.config, name).namespace} once this is pushed`);
  if (options.namespace !== undefined)
    print(`If that namespace exists, hand it over with: paddock caller adopt ${name}`);
  return EXIT.fine;
}
