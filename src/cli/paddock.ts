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
function add(parent: Command, name: string, load: Load): Command {
  const command = parent.command(name);
  const isNamed = process.argv.includes(name) && (parent === program || process.argv.includes(parent.name()));
  if (isNamed) loading.push(load().then(({ define }) => define(command)));
  return command;
}

add(program, 'synth', () => import('./commands/synth.js')).description('write the manifests of every caller and run');
add(program, 'check', () => import('./commands/check.js')).description(
  'fail where the output is not what synth would write, or breaks a guarantee',
);
add(program, 'diff', () => import('./commands/diff.js')).description(
  'say what a change to the output means for each caller',
);
add(program, 'verify', () => import('./commands/verify.js')).description(
  'prove the guarantees of the fence from the manifests',
);
add(program, 'explain', () => import('./commands/explain.js')).description(
  'say whether a pod may reach an address and port, and by which rule',
);
add(program, 'reach', () => import('./commands/reach.js')).description(
  'list the connections that the NetworkPolicies in any folder of manifests allow',
);
add(program, 'init', () => import('./commands/init.js')).description(
  'set up a repository: config, schemas and workflows; overwrites nothing',
);
add(program, 'doctor', () => import('./commands/doctor.js')).description(
  'compare the config with the cluster, and name the settings to mend; only reads',
);

const caller = program
  .command('caller')
  .description('add, remove or purge a caller')
  .addHelpText('after', examples('paddock caller add ana --issuer https://login.example.com --subject 00417'));
add(caller, 'add', () => import('./commands/caller-add.js')).description('add a caller to the config and the output');
add(caller, 'remove', () => import('./commands/caller-remove.js')).description(
  'take a caller, its runs and schedules out of the config and the output; its namespace stays',
);
add(caller, 'purge', () => import('./commands/caller-purge.js')).description(
  'delete the namespace of a caller that has left git, with its volumes',
);

const run = program
  .command('run')
  .description('add, repeat or cancel a run')
  .addHelpText('after', examples('paddock run add ana/hello --image busybox:1.37.0 -- echo hello'));
add(run, 'add', () => import('./commands/run-add.js')).description('add a run to the config and the output');
add(run, 'rerun', () => import('./commands/run-rerun.js')).description('add a run of the config again, under a new id');
add(run, 'cancel', () => import('./commands/run-cancel.js')).description(
  'stop a run at once, its later tasks too, and keep its logs',
);

const schedule = program
  .command('schedule')
  .description('add or remove a schedule')
  .addHelpText(
    'after',
    examples("paddock schedule add ana/hourly --schedule '0 * * * *' --image busybox:1.37.0 -- date"),
  );
add(schedule, 'add', () => import('./commands/schedule-add.js')).description(
  'add a schedule to the config and the output',
);
add(schedule, 'remove', () => import('./commands/schedule-remove.js')).description(
  'take a schedule out of the config and the output',
);

add(program, 'retire', () => import('./commands/retire.js')).description(
  "take runs that have ended out of the config and the output, by their callers' retention",
);
add(program, 'status', () => import('./commands/status.js')).description(
  'show callers and runs, and what blocks them, in the order in which to mend it',
);
add(program, 'wait', () => import('./commands/wait.js')).description(
  'wait until a run has ended; exit 0 if it succeeded, 1 if not, 3 after the timeout',
);
add(program, 'logs', () => import('./commands/logs.js')).description("print what a run's tasks have written");
add(program, 'prune', () => import('./commands/prune.js')).description(
  'do one pass of the pruner now: expired claims, orphans and stuck tasks',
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
