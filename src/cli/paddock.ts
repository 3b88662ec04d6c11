#!/usr/bin/env node
// The `paddock` command, which scripts/build.mjs bundles as lib/cli/main.js.
import { Command } from 'commander';
import { codeOf } from '../core/errors.js';
import { reportFailure } from './failure.js';
import { examples } from './options.js';

type Load = () => Promise<{ define: (command: Command) => void }>;

const { version } = require('../../package.json') as { version: string };

const program = new Command('paddock')
  .description('Fenced Kubernetes namespaces and run Jobs for many callers, as YAML that Argo CD syncs')
  .version(version)
  .exitOverride()
  .showHelpAfterError('(add --help for the usage)')
  .addHelpText('after', examples('paddock synth && git add config dist'));

const loading: Promise<void>[] = [];

/** Loads a command's file only if the command line names it, so that `--help` starts neither cdk8s nor zod. */
function add(parent: Command, name: string, description: string, load: Load): void {
  const command = parent.command(name).description(description);
  const isNamed = process.argv.includes(name) && (parent === program || process.argv.includes(parent.name()));
  if (isNamed) loading.push(load().then(({ define }) => define(command)));
}

add(program, 'synth', 'write the manifests of every caller and run', () => import('./commands/synth.js'));
add(
  program,
  'check',
  'fail where the output is not what synth would write, or breaks a guarantee',
  () => import('./commands/check.js'),
);
add(program, 'diff', 'say what a change to the output means for each caller', () => import('./commands/diff.js'));
add(program, 'verify', 'prove the guarantees of the fence from the manifests', () => import('./commands/verify.js'));
add(
  program,
  'explain',
  'say whether a pod may reach an address and port, and by which rule',
  () => import('./commands/explain.js'),
);
add(
  program,
  'reach',
  'list the connections that the NetworkPolicies in any folder of manifests allow',
  () => import('./commands/reach.js'),
);
add(
  program,
  'init',
  'set up a repository: config, schemas and workflows; overwrites nothing',
  () => import('./commands/init.js'),
);
add(
  program,
  'doctor',
  'compare the config with the cluster, and name the settings to mend; only reads',
  () => import('./commands/doctor.js'),
);

const caller = program
  .command('caller')
  .description('add, remove or purge a caller')
  .addHelpText('after', examples('paddock caller add ana --issuer https://login.example.com --subject 00417'));
add(caller, 'add', 'add a caller to the config and the output', () => import('./commands/caller-add.js'));
add(
  caller,
  'remove',
  'take a caller, its runs and schedules out of the config and the output; its namespace stays',
  () => import('./commands/caller-remove.js'),
);
add(
  caller,
  'purge',
  'delete the namespace of a caller that has left git, with its volumes',
  () => import('./commands/caller-purge.js'),
);

const run = program
  .command('run')
  .description('add, repeat or cancel a run')
  .addHelpText('after', examples('paddock run add ana/hello --image busybox:1.37.0 -- echo hello'));
add(run, 'add', 'add a run to the config and the output', () => import('./commands/run-add.js'));
add(run, 'rerun', 'add a run of the config again, under a new id', () => import('./commands/run-rerun.js'));
add(
  run,
  'cancel',
  'stop a run at once, its later tasks too, and keep its logs',
  () => import('./commands/run-cancel.js'),
);

const schedule = program
  .command('schedule')
  .description('add or remove a schedule')
  .addHelpText(
    'after',
    examples("paddock schedule add ana/hourly --schedule '0 * * * *' --image busybox:1.37.0 -- date"),
  );
add(schedule, 'add', 'add a schedule to the config and the output', () => import('./commands/schedule-add.js'));
add(
  schedule,
  'remove',
  'take a schedule out of the config and the output',
  () => import('./commands/schedule-remove.js'),
);

add(
  program,
  'retire',
  "take runs that have ended out of the config and the output, by their callers' retention",
  () => import('./commands/retire.js'),
);
add(
  program,
  'status',
  'show callers and runs, and what blocks them, in the order in which to mend it',
  () => import('./commands/status.js'),
);
add(
  program,
  'wait',
  'wait until a run has ended; exit 0 if it succeeded, 1 if not, 3 after the timeout',
  () => import('./commands/wait.js'),
);
add(program, 'logs', "print what a run's tasks have written", () => import('./commands/logs.js'));
add(
  program,
  'prune',
  'do one pass of the pruner now: expired claims, orphans and stuck tasks',
  () => import('./commands/prune.js'),
);

// A reader such as `head` may leave early. The command still finishes, so that its exit code holds.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') throw error;
});

Promise.all(loading)
  .then(() => program.parseAsync())
  .catch((error: unknown) => {
    process.exitCode = reportFailure(error);
  });
