import { chmodSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { quote } from 'shlex';
import { BOOTSTRAP_FILE } from '../../core/folders.js';
import { schemaComment } from '../../config/edit/json-schemas.js';
import {
  FOLDERS_FILES,
  GITLAB_JOBS,
  GITLAB_PIPELINE,
  LIST_FILES,
  PUSH_SCRIPT,
  starterConfig,
  starterFiles,
} from '../../config/edit/starter.js';
import { writeOverlay } from '../../config/edit/write.js';
import { PLATFORMS } from '../../config/resolve/cluster.js';
import { loadConfig } from '../../config/load.js';
import { readText } from '../../config/read/folder.js';
import { InputError, orNothing } from '../../core/errors.js';
import { repositoryOf, runGit } from '../../core/git.js';
import { CI_SYSTEMS, type CiSystem, ciSystemOf } from '../../core/repositories.js';
import { printable } from '../../core/text.js';
import { withLinkTargets, refuseIgnored } from '../../output/ignored.js';
import { pathFrom } from '../../output/location.js';
import { applyEdit, describeEdit, holdLock } from '../edit.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { configOption, examples, type FolderOptions, outOption } from '../options.js';
import { type OutputPlan, planOutput } from '../output-plan.js';
import { paint, print, printWarning } from '../print.js';

interface InitOptions extends FolderOptions {
  readonly repoUrl?: string;
  readonly name: string;
  readonly revision?: string;
  readonly platform?: string;
  readonly ci?: CiSystem;
  readonly submit?: boolean;
}

type InitChoices = InitOptions & { readonly ci: CiSystem };

/** Texts by their paths. */
type Files = ReadonlyMap<string, string>;

const DEFAULT_BRANCH = 'main';

const FLAGS = {
  'argocd.repoURL': '--repo-url',
  'argocd.revision': '--revision',
  'argocd.path': '--out',
  name: '--name',
};

export function define(command: Command): void {
  command
    .option(
      '--repo-url <url>',
      "the URL from which Argo CD fetches this repository (default: that of git's remote origin)",
    )
    .option(
      '--revision <branch>',
      `the branch that Argo CD follows (default: ${DEFAULT_BRANCH}, or that of an existing config)`,
    )
    .option('--name <name>', "the installation's name, which starts the names of its namespaces and objects", 'paddock')
    .addOption(
      new Option(
        '--platform <name>',
        'the kind of cluster, so that Paddock fills in the settings that it needs',
      ).choices(Object.keys(PLATFORMS)),
    )
    .addOption(
      new Option(
        '--ci <system>',
        "the CI system to write jobs for (default: the one that has Paddock's jobs, or a guess from the repository's URL, or github)",
      ).choices(CI_SYSTEMS),
    )
    .option('--submit', 'also write the jobs that let teams submit runs as pull requests or merge requests')
    .addOption(configOption())
    .addOption(outOption())
    .addHelpText(
      'after',
      examples('paddock init', 'paddock init --repo-url https://git.example.com/platform/gitops.git --ci gitlab'),
    )
    .action(exitWith(init));
}

async function init(options: InitOptions): Promise<ExitCode> {
  holdLock(options);
  const { config } = options;
  const hasConfig = ['yaml', 'yml', 'json'].some((ending) => isTaken(join(config, `paddock.${ending}`)));
  const known = options.ci ?? guessCiSystem(options, hasConfig);
  const ci = known ?? 'github';
  if (ci === 'none' && options.submit)
    throw InputError.at('--submit', 'needs the jobs of GitHub or GitLab; name one with --ci');

  await (hasConfig ? completeRepository({ ...options, ci }) : startRepository({ ...options, ci }));
  if (!known) {
    print("\nThe repository's URL names no CI system, so the workflows are GitHub's.");
    print('For GitLab, delete them from .github/, and run init again with --ci gitlab.');
  }
  if (ci === 'gitlab') explainGitLab();
  if (ci !== 'none' && pathFrom(repositoryOf('.') ?? '.', '.') !== '.')
    printWarning(`the files in .${ci}/ work only at the top of the repository; run init there`);
  return EXIT.fine;
}

/** An earlier choice wins over the URLs, and origin over Argo CD's, which may be a mirror's. */
function guessCiSystem({ repoUrl, config }: InitOptions, hasConfig: boolean): CiSystem | undefined {
  const urlOfConfig = (): string | undefined =>
    hasConfig ? orNothing(() => loadConfig(config).installation.argocd.repoURL) : undefined;
  return (
    (['gitlab', 'github'] as const).find((ci) => isTaken(FOLDERS_FILES[ci])) ??
    ciSystemOf(orNothing(originUrl) ?? '') ??
    ciSystemOf(repoUrl ?? urlOfConfig() ?? '') ??
    (isTaken(GITLAB_PIPELINE) ? 'gitlab' : undefined)
  );
}

function explainGitLab(): void {
  print(
    "\nGitLab's jobs need tokens and a schedule. node_modules/cdk8s-paddock/docs/how-to/use-gitlab.md has the steps.",
  );
  if (
    orNothing(() => readText(GITLAB_PIPELINE))
      ?.replace(/(^|\s)#.*/g, '')
      .includes(GITLAB_JOBS)
  )
    return;
  printWarning(
    `${GITLAB_PIPELINE} is kept as it is, so Paddock's jobs do not run yet; add "- local: ${GITLAB_JOBS}" to its include list`,
  );
}

async function startRepository(options: InitChoices): Promise<void> {
  const { name, platform, revision = DEFAULT_BRANCH, repoUrl: repoURL = originUrl() } = options;
  const path = pathFrom(repositoryOf('.') ?? '.', options.out);
  const mainFile = join(options.config, 'paddock.yaml');
  const mainText = schemaComment('paddock', mainFile) + starterConfig({ name, platform, repoURL, revision, path });
  const files = filesFor(options, revision);
  const changes = new Map([[mainFile, mainText], ...lacking(files)]);

  for (const line of applyEdit(changes, await planFirstOutput(options, changes))) print(line);
  finish(files, changes);
  print(nextSteps(options, repoURL, revision));
}

/** Writes what has been deleted, as for an upgrade, or what `--submit` adds. */
function completeRepository(options: InitChoices): void {
  if (options.platform) printWarning(`the config is kept as it is; set platform: ${options.platform} there`);
  // Only the push script names the branch.
  const branchOfConfig = (): string => loadConfig(options.config).installation.argocd.revision;
  const files = filesFor(options, options.revision ?? (isTaken(PUSH_SCRIPT) ? DEFAULT_BRANCH : branchOfConfig()));
  const changes = lacking(files);

  refuseIgnored(withLinkTargets(changes.keys()));
  const lines = describeEdit(changes);
  writeOverlay(changes);
  for (const line of lines) print(line);
  finish(files, changes);
}

function originUrl(): string {
  const { status, output } = runGit('.', ['config', '--get', 'remote.origin.url']);
  if (status === 0) return output.toString().trim();
  throw InputError.at('--repo-url', 'is needed, since git has no remote named origin here');
}

function filesFor({ config, out, ci, submit }: InitChoices, branch: string): Files {
  return starterFiles({ config: pathFrom('.', config), out: pathFrom('.', out), branch, ci, submit });
}

/** The files that do not exist, and the lists that lack a line, with that line at their end. */
function lacking(files: Files): Files {
  const changes = new Map<string, string>();
  for (const [file, wanted] of files) {
    if (!isTaken(file)) changes.set(file, wanted);
    else if (LIST_FILES.includes(file)) {
      const text = readText(file).replace(/(?<=[^\n])$/, '\n');
      const lines = (wanted.match(/^[^#\n].*/gm) ?? []).filter((line) => !hasLine(text, line));
      if (lines.length > 0) changes.set(file, `${text}${lines.join('\n')}\n`);
    }
  }
  return changes;
}

/** A line of paddock-folders may go on with contexts, and a folder is ignored with or without its slashes. */
function hasLine(text: string, wanted: string): boolean {
  const bare = (line: string): string => `${line.replace(/^\/|\/$/g, '')},`;
  return text.split('\n').some((line) => bare(line).startsWith(bare(wanted)));
}

function finish(files: Files, changes: Files): void {
  if (changes.has(PUSH_SCRIPT)) chmodSync(PUSH_SCRIPT, 0o755);
  for (const file of files.keys()) if (!changes.has(file)) print(paint('dim', 'kept    ') + printable(file));
}

async function planFirstOutput(options: InitOptions, files: Files): Promise<OutputPlan> {
  const output = await planOutput(options, files).catch(blameFlags);
  if (output.plan.changed.length + output.plan.removed.length === 0) return output;
  throw InputError.at(options.out, 'holds the output of another config; name a folder of its own with --out');
}

/** The file that these problems are in does not exist. */
function blameFlags(error: unknown): never {
  if (!(error instanceof InputError)) throw error;
  throw new InputError(
    error.problems.map(({ place, message }) => {
      const [key, flag] = Object.entries(FLAGS).find(([each]) => message.startsWith(`${each}: `)) ?? [];
      return key && flag ? { place: flag, message: message.slice(key.length + 2) } : { place, message };
    }),
  );
}

function nextSteps({ config, out }: InitOptions, repoURL: string, branch: string): string {
  const folders = config === 'config' && out === 'dist' ? [] : ['--config', config, '--out', out];
  const configOnly = folders.slice(0, 2);
  const command = (...words: string[]): string => `  ${printable(words.map(quote).join(' '))}`;
  return [
    `\nArgo CD will follow the branch ${printable(branch)} of ${printable(repoURL)}.`,
    '\nNext, check that the config fits your cluster:',
    command('paddock', 'doctor', ...configOnly),
    'Add a caller and a run, and push them:',
    command(...'paddock caller add ana --issuer https://login.example.com --subject 00417'.split(' '), ...folders),
    command(...'paddock run add ana/hello --image busybox:1.37.0'.split(' '), ...folders, '--', 'echo', 'hello'),
    "  git add -A && git commit -m 'Set up Paddock'",
    command('git', 'push', '-u', 'origin', `HEAD:${branch}`),
    'If the repository is private, give Argo CD its credentials. Then start the sync, and wait for the run:',
    command('kubectl', 'apply', '-f', join(out, BOOTSTRAP_FILE)),
    command('paddock', 'wait', 'ana/hello', '--logs', ...configOnly),
    '\nIf nothing happens, paddock status says why. node_modules/cdk8s-paddock/docs/tutorial.md explains each step.',
  ].join('\n');
}

/** A link that leads nowhere takes its place too. */
function isTaken(file: string): boolean {
  try {
    lstatSync(file);
    return true;
  } catch {
    return false;
  }
}
