import { type Command, Option } from 'commander';
import { callerNamed } from '../../config/edit/arguments.js';
import { loadConfig } from '../../config/load.js';
import type { Config } from '../../config/model.js';
import { count, printable } from '../../core/text.js';
import { connect } from '../../kube/kubeconfig.js';
import { concernsOf, findForAdoption, handOver } from '../../operations/adopt/adopt.js';
import type { Concern } from '../../operations/adopt/concern.js';
import { toYaml } from '../../output/yaml.js';
import { confirm } from '../confirm.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { type ClusterOptions, configOption, contextOption, examples } from '../options.js';
import { paint, print, withProgress } from '../print.js';

interface AdoptOptions extends Pick<ClusterOptions, 'context'> {
  readonly config: string;
  readonly yes?: boolean;
  readonly dryRun?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<name>', "the caller's name in the config")
    .addOption(
      new Option('--dry-run', 'only report, and exit with 1 if the fence would break anything').conflicts('yes'),
    )
    .option('--yes', 'hand the namespace over without asking you to type its name')
    .addOption(configOption())
    .addOption(contextOption())
    .addHelpText('after', examples('paddock caller adopt payments --dry-run', 'paddock caller adopt payments'))
    .action(exitWith(callerAdopt));
}

async function callerAdopt(name: string, options: AdoptOptions): Promise<ExitCode> {
  const config = loadConfig(options.config);
  const caller = callerNamed(config, name);
  const { cluster } = await connect(options);
  const namespace = await findForAdoption(cluster, config, caller);
  if (!namespace) {
    print(`${caller.namespace} is the namespace of ${name} already`);
    return EXIT.fine;
  }

  const concerns = await withProgress('asking the cluster', () => concernsOf(cluster, config, caller, namespace));
  for (const concern of concerns) show(concern, config);
  print(
    `${count(concerns.length, 'finding')} in ${caller.namespace}. Calls are found only where a pod's spec names their address.`,
  );
  if (options.dryRun) return concerns.length > 0 ? EXIT.finding : EXIT.fine;

  if (!options.yes)
    await confirm("Type the namespace's name to hand it over", caller.namespace, 'nothing was handed over');
  await handOver(cluster, config, caller, namespace);
  print(`${caller.namespace} is handed over. Argo CD fences it with the settings that git has at its next sync.`);
  return EXIT.fine;
}

function show({ problem, settings = {}, step }: Concern, config: Config): void {
  print(`- ${paint('bold', problem)}`);
  for (const [name, own] of Object.entries(settings)) {
    const text = `# for ${name}, in ${callerNamed(config, name).file}\n${toYaml(own).trimEnd()}`;
    for (const line of text.split('\n')) print(`    ${printable(line)}`);
  }
  print(step ? `  ${printable(step)}\n` : '');
}
