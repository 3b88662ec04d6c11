// Flags that several commands share.
import { Option, type Command } from 'commander';

export interface FolderOptions {
  readonly config: string;
  readonly out: string;
}

export interface FormatOptions<Format extends string = 'text' | 'json'> {
  readonly format: Format;
}

export interface ClusterOptions {
  readonly context?: string;
  readonly argocdContext?: string;
}

export const configOption = (): Option =>
  new Option('--config <dir>', 'the folder that holds paddock.yaml').default('config');

export const outOption = (): Option =>
  new Option('--out <dir>', 'the folder of manifests that Argo CD syncs').default('dist');

export const formatOption = (...more: string[]): Option =>
  new Option('--format <format>', 'how to print the report').choices(['text', 'json', ...more]).default('text');

export const contextOption = (): Option =>
  new Option(
    '--context <name>',
    'the kubeconfig context of the cluster where tasks run (default: the current context)',
  );

export const argocdContextOption = (): Option =>
  new Option(
    '--argocd-context <name>',
    'the kubeconfig context of the cluster where Argo CD runs (default: the same as --context)',
  );

/** Of the commands that ask both clusters and report what they find. */
export interface ReportOptions extends ClusterOptions, FormatOptions {
  readonly config: string;
}

export function withReportOptions(command: Command): Command {
  return command
    .addOption(configOption())
    .addOption(contextOption())
    .addOption(argocdContextOption())
    .addOption(formatOption());
}

/** Collects a flag that may be given several times. */
export const repeated = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

/** For `addHelpText('after', …)`. */
export function examples(...lines: string[]): string {
  return `\n${lines.length === 1 ? 'Example' : 'Examples'}:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}
