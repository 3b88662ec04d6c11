// The flags of the commands that ask both clusters and report what they find.
import type { Command } from 'commander';
import {
  argocdContextOption,
  type ClusterOptions,
  configOption,
  contextOption,
  formatOption,
  type FormatOptions,
} from './options.js';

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
