// The commands of `paddock`, each with the line that lists it in the help.
import { Command } from 'commander';
import { examples } from './options.js';

type Load = () => Promise<{ define: (command: Command) => void }>;

const { version } = require('../../package.json') as { version: string };

const INTRODUCTION = `Paddock turns a config folder into Kubernetes manifests, which you commit and Argo CD syncs.

A caller is a person or a pipeline. Each caller gets a namespace that is fenced by NetworkPolicies, quotas and RBAC. \
A run is a caller's piece of work, and each of its tasks becomes a Job.`;

/** Loads only the commands whose words are all needed, so that `--help` starts neither cdk8s nor zod. */
export async function createProgram(isNeeded: (word: string) => boolean): Promise<Command> {
  const program = new Command('paddock')
    .description(INTRODUCTION)
    .version(version, '-V, --version', "print Paddock's version")
    .helpOption('-h, --help', 'print this help')
    .exitOverride()
    .showHelpAfterError('(add --help for the usage)')
    .addHelpText(
      'after',
      examples(
        'paddock run add ana/hello --image busybox:1.37.0 -- echo hello',
        "git add config dist && git commit -m 'Say hello' && git push",
        'paddock wait ana/hello --logs',
      ),
    );

  const loading: Promise<void>[] = [];

  function add(parent: Command, name: string, load: Load): Command {
    const command = parent.command(name);
    if (isNeeded(name) && (parent === program || isNeeded(parent.name()))) {
      loading.push(load().then(({ define }) => define(command)));
    }
    return command;
  }

  program.commandsGroup('Set up:');
  add(program, 'init', () => import('./commands/init.js')).description(
    'Set up a repository with a config, its manifests and workflows. Overwrites nothing.',
  );
  add(program, 'doctor', () => import('./commands/doctor.js')).description(
    'Check that the config fits the cluster, and name the settings to change. Only reads.',
  );

  program.commandsGroup('Manage callers and their work:');
  add(program, 'synth', () => import('./commands/synth.js')).description(
    'Write the manifests for the config into the output folder.',
  );

  const caller = program
    .command('caller')
    .description('Add or remove a caller, or delete its namespace.')
    .addHelpText('after', examples('paddock caller add ana --issuer https://login.example.com --subject 00417'));
  add(caller, 'add', () => import('./commands/caller-add.js')).description(
    'Add a caller to the config, and write the manifests of its namespace.',
  );
  add(caller, 'adopt', () => import('./commands/caller-adopt.js')).description(
    "Report what the fence would break in a caller's live namespace, and hand that namespace over.",
  );
  add(caller, 'remove', () => import('./commands/caller-remove.js')).description(
    'Remove a caller, its runs and its schedules from the config and the output. Its namespace stays on the cluster.',
  );
  add(caller, 'purge', () => import('./commands/caller-purge.js')).description(
    'Delete the namespace of a caller that is no longer in git, with all its volumes and Secrets.',
  );

  const run = program
    .command('run')
    .description('Add, repeat or cancel a run.')
    .addHelpText('after', examples('paddock run add ana/hello --image busybox:1.37.0 -- echo hello'));
  add(run, 'add', () => import('./commands/run-add.js')).description(
    'Add a run to the config, and write its Jobs. The run starts once you push.',
  );
  add(run, 'rerun', () => import('./commands/run-rerun.js')).description(
    'Copy a run to a new id, so that it runs again once you push.',
  );
  add(run, 'cancel', () => import('./commands/run-cancel.js')).description(
    'Stop a run on the cluster. Its later tasks never start, and its logs stay.',
  );

  const schedule = program
    .command('schedule')
    .description('Add or remove a schedule.')
    .addHelpText(
      'after',
      examples("paddock schedule add ana/hourly --schedule '0 * * * *' --image busybox:1.37.0 -- date"),
    );
  add(schedule, 'add', () => import('./commands/schedule-add.js')).description(
    'Add a schedule to the config, and write its CronJob.',
  );
  add(schedule, 'remove', () => import('./commands/schedule-remove.js')).description(
    'Remove a schedule from the config and the output.',
  );

  add(program, 'retire', () => import('./commands/retire.js')).description(
    "Remove ended runs from the config and the output, as each caller's retention says.",
  );

  program.commandsGroup('Review:');
  add(program, 'check', () => import('./commands/check.js')).description(
    'Check that the output folder is up to date and keeps every guarantee. Writes nothing.',
  );
  add(program, 'diff', () => import('./commands/diff.js')).description(
    'Report what a change widens, narrows, destroys or runs again, for each caller.',
  );
  add(program, 'verify', () => import('./commands/verify.js')).description(
    'Prove from the manifests that every caller is fenced.',
  );
  add(program, 'explain', () => import('./commands/explain.js')).description(
    'Say whether a pod may connect to an address and port, and which rule decides.',
  );
  add(program, 'reach', () => import('./commands/reach.js')).description(
    'List the connections that NetworkPolicies allow, in any folder of manifests.',
  );

  program.commandsGroup('Look after the cluster:');
  add(program, 'status', () => import('./commands/status.js')).description(
    'Show callers and runs on the cluster, what blocks them, and how to mend that.',
  );
  add(program, 'wait', () => import('./commands/wait.js')).description(
    'Wait until a run has ended. Exits with 0 if it succeeded, 1 if it failed, and 3 if there is no result yet.',
  );
  add(program, 'logs', () => import('./commands/logs.js')).description(
    "Print the logs of a run, or of a schedule's latest Job.",
  );
  add(program, 'prune', () => import('./commands/prune.js')).description(
    'Run the pruner once: delete expired caches and runs that have left git, and fail stuck tasks.',
  );

  program.commandsGroup('Run in CI:');
  add(program, 'ci', () => import('./commands/ci.js')).description(
    'Do the work of the GitHub workflows and GitLab jobs that init writes.',
  );

  program.commandsGroup('Help:').helpCommand('help [command]', "Print a command's flags, with examples.");

  await Promise.all(loading);
  return program;
}
