import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import { loadConfig } from '../../config/load.js';
import type { Config } from '../../config/model.js';
import { FailureError, InputError } from '../../core/errors.js';
import type { LabelKeys } from '../../core/labels.js';
import { isCallerNamespace } from '../../core/names.js';
import { printable, quote } from '../../core/text.js';
import { connect } from '../../kube/kubeconfig.js';
import { inspectForPurge, type Inventory, purge } from '../../operations/purge.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { argocdContextOption, type ClusterOptions, configOption, contextOption, examples } from '../options.js';
import { print, table, withProgress } from '../print.js';

interface PurgeOptions extends ClusterOptions {
  readonly config: string;
  readonly yes?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<namespace>', 'the namespace to delete, which paddock status lists as caller-left')
    .option('--yes', 'delete without asking you to type the name')
    .addOption(configOption())
    .addOption(contextOption())
    .addOption(argocdContextOption())
    .addHelpText('after', examples('paddock caller purge paddock-56e87625cc5d403e'))
    .action(exitWith(callerPurge));
}

async function callerPurge(namespace: string, options: PurgeOptions): Promise<ExitCode> {
  const config = loadConfig(options.config);
  const { installation } = config;
  refuseUnlessLeft(namespace, config);
  const clusters = await connect(options);
  const inventory = await inspectForPurge(clusters, installation, namespace);
  if (inventory.namespace.deletionTimestamp) {
    print(`${namespace} is being deleted already`);
    return EXIT.fine;
  }

  show(inventory, installation.keys);
  if (!options.yes) await confirm(namespace);
  await withProgress('waiting for Argo CD to read git, which takes up to three minutes', () =>
    purge(clusters, installation, inventory),
  );
  print(`${namespace} is being deleted, with all that it holds`);
  return EXIT.fine;
}

function refuseUnlessLeft(namespace: string, { installation: { namespacePrefix }, callers }: Config): void {
  const caller = callers.find((each) => each.namespace === namespace || each.name === namespace);
  if (caller) {
    throw InputError.at(
      caller.file,
      `still declares ${caller.name}; run paddock caller remove ${caller.name} and push, before you purge ${caller.namespace}`,
    );
  }
  if (!isCallerNamespace(namespacePrefix, namespace)) {
    throw InputError.at(
      quote(namespace),
      `is no caller's namespace; those are ${namespacePrefix} and 16 hex digits, as paddock status lists them`,
    );
  }
}

function show({ namespace: { name, annotations = {} }, objects }: Inventory, keys: LabelKeys): void {
  const [caller, issuer, subject] = [keys.callerName, keys.issuer, keys.subject].map(
    (key) => annotations[key] ?? 'unknown',
  );
  print(printable(`${name} was the namespace of ${caller} (subject ${subject} at ${issuer}). Its objects include:`));
  print(
    table(
      ['KIND', 'NAME', ''],
      objects.map(({ kind, metadata, note = '' }) => [kind, metadata.name, note]),
    ),
  );
}

async function confirm(namespace: string): Promise<void> {
  if (!process.stdin.isTTY)
    throw InputError.at('--yes', 'is needed, as there is no terminal to ask on; nothing was deleted');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D close the interface, and are a no.
  const answer = await new Promise<string>((resolve) => {
    terminal.once('close', () => resolve(''));
    terminal
      .question("This cannot be undone. Type the namespace's name to delete it: ")
      .then(resolve, () => resolve(''));
  });
  terminal.close();
  if (answer.trim() !== namespace) throw new FailureError('nothing was deleted');
}
