import { chmodSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { BOOTSTRAP_FILE } from '../../core/folders.js';
import { LIST_FILES, PUSH_SCRIPT, starterConfig, starterFiles } from '../../config/edit/starter.js';
import { writeOverlay } from '../../config/edit/write.js';
import { PLATFORMS } from '../../config/resolve/cluster.js';
import { readText } from '../../config/read/folder.js';
import { InputError } from '../../core/errors.js';
import { repositoryOf } from '../../core/git.js';
import { printable } from '../../core/text.js';
import { withLinkTargets, refuseIgnored } from '../../output/ignored.js';
import { pathFrom } from '../../output/location.js';
import { applyEdit, holdLock } from '../edit.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { configOption, examples, type FolderOptions, outOption } from '../options.js';
import { type OutputPlan, planOutput } from '../output-plan.js';
import { paint, print, printWarning } from '../print.js';

interface InitOptions extends FolderOptions {
  readonly repoUrl: string;
  readonly name: string;
  readonly revision: string;
  readonly platform?: string;
  readonly submit?: boolean;
}

const FLAGS = {
  'argocd.repoURL': '--repo-url',
  'argocd.revision': '--revision',
  'argocd.path': '--out',
  name: '--name',
};

export function define(command: Command): void {
  command
    .requiredOption('--repo-url <url>', 'the URL from which Argo CD fetches this repository')
    .option('--revision <branch>', 'the branch that Argo CD follows', 'main')
    .option('--name <name>', "the installation's name, which starts the names of its namespaces and objects", 'paddock')
    .addOption(
      new Option(
        '--platform <name>',
        'the kind of cluster, so that Paddock fills in the settings that it needs',
      ).choices(Object.keys(PLATFORMS)),
    )
    .option('--submit', 'also write the workflows that let teams submit runs as pull requests')
    .addOption(configOption())
    .addOption(outOption())
    .addHelpText('after', examples('paddock init --repo-url https://git.example.com/platform/gitops.git'))
    .action(exitWith(init));
}

async function init(options: InitOptions): Promise<ExitCode> {
  holdLock(options);
  const { config, out, name, revision, platform, repoUrl: repoURL } = options;
  const top = repositoryOf('.') ?? '.';
  const path = pathFrom(top, out);
  const mainFile = ['yml', 'json'].map((ending) => join(config, `paddock.${ending}`)).find(isTaken);
  const files = new Map([
    [mainFile ?? join(config, 'paddock.yaml'), starterConfig({ name, platform, repoURL, revision, path })],
    ...starterFiles(pathFrom('.', config), pathFrom('.', out), revision, options.submit),
  ]);
  const missing = new Map([...files].filter(([file]) => !isTaken(file)));

  if (missing.has(join(config, 'paddock.yaml'))) {
    for (const line of applyEdit(missing, await planFirstOutput(options, missing))) print(line);
  } else {
    if (platform) printWarning(`the config is kept as it is; set platform: ${platform} there`);
    refuseIgnored(withLinkTargets(missing.keys()));
    writeOverlay(missing);
    for (const file of missing.keys()) print(paint('green', 'added   ') + printable(file));
  }
  if (missing.has(PUSH_SCRIPT)) chmodSync(PUSH_SCRIPT, 0o755);
  for (const file of files.keys()) if (!missing.has(file)) print(paint('dim', 'kept    ') + printable(file));

  for (const file of LIST_FILES) warnOfMissingLines(file, files.get(file) ?? '');
  if (pathFrom(top, '.') !== '.')
    printWarning('GitHub reads .github/ only at the top of the repository; run init there');
  print(nextSteps(options));
  return EXIT.fine;
}

async function planFirstOutput(options: InitOptions, files: ReadonlyMap<string, string>): Promise<OutputPlan> {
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

function warnOfMissingLines(file: string, wanted: string): void {
  const lines = readText(file).split('\n');
  for (const line of wanted.match(/^[^#\n].*/gm) ?? []) {
    if (!lines.some((each) => `${each},`.startsWith(`${line},`))) printWarning(`add this line to ${file}: ${line}`);
  }
}

function nextSteps({ config, out }: InitOptions): string {
  const steps = [
    'paddock doctor',
    'paddock caller add ana --issuer https://login.example.com --subject ana',
    'paddock run add ana/hello --image busybox:1.37.0 -- echo hello',
    "git add -A && git commit -m 'Set up Paddock' && git push",
    `kubectl apply -f ${join(out, BOOTSTRAP_FILE)}`,
    'paddock wait ana/hello --logs',
  ];
  const flags = config === 'config' && out === 'dist' ? '' : ', with the same --config and --out';
  return [
    `\nNext${flags}:`,
    ...steps.map((step) => `  ${printable(step)}`),
    'If nothing happens, paddock status says why.',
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
