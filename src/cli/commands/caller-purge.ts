import type { Command } from 'commander';
import { loadConfig } from '../../config/load.js';
import type { Config } from '../../config/model.js';
import { InputError } from '../../core/errors.js';
import type { LabelKeys } from '../../core/labels.js';
import { dnsLabel } from '../../core/schema/names.js';
import { printable, quote } from '../../core/text.js';
import { connect } from '../../kube/kubeconfig.js';
import { inspectForPurge, type Inventory, purge } from '../../operations/purge.js';
import { confirm } from '../confirm.js';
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
  const what = inventory.isAdopted ? 'delete these objects' : 'delete it';
  if (!options.yes)
    await confirm(`This cannot be undone. Type the namespace's name to ${what}`, namespace, 'nothing was deleted');
  await withProgress('waiting for Argo CD to read git, which takes up to three minutes', () =>
    purge(clusters, installation, inventory),
  );
  print(
    inventory.isAdopted
      ? `${namespace} stays, without Paddock's objects and without a fence`
      : `${namespace} is being deleted, with all that it holds`,
  );
  return EXIT.fine;
}

function refuseUnlessLeft(namespace: string, { callers }: Config): void {
  const caller = callers.find((each) => each.namespace === namespace || each.name === namespace);
  if (caller) {
    throw InputError.at(
      caller.file,
      `still declares ${caller.name}; run paddock caller remove ${caller.name} and push, before you purge ${caller.namespace}`,
    );
  }
  if (!dnsLabel.safeParse(namespace).success)
    throw InputError.at(quote(namespace), "is no namespace's name; give one that paddock status lists as caller-left");
}

function show({ namespace: { name, annotations = {} }, isAdopted, objects }: Inventory, keys: LabelKeys): void {
  const [caller = 'unknown', issuer, subject] = [keys.callerName, keys.issuer, keys.subject].map(
    (key) => annotations[key],
  );
  const identity = subject === undefined ? '' : ` (subject ${subject}${issuer === undefined ? '' : ` at ${issuer}`})`;
  const fate = isAdopted ? "It was adopted, so it stays. Only Paddock's objects are deleted" : 'Its objects include';
  print(printable(`${name} was the namespace of ${caller}${identity}. ${fate}:`));
  print(
    table(
      ['KIND', 'NAME', ''],
      objects.map(({ kind, metadata, note = '' }) => [kind, metadata.name, note]),
    ),
  );
}
