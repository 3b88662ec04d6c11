import type { Command } from 'commander';
import { count, printable } from '../../core/text.js';
import { readManifests } from '../../manifests/manifest.js';
import { readFolder } from '../../manifests/tree.js';
import { reach as evaluate } from '../../review/network/reach.js';
import { connectionLine, connectionsJson } from '../../review/report/connections.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { examples, formatOption, type FormatOptions } from '../options.js';
import { print, printJson, printWarning } from '../print.js';

export function define(command: Command): void {
  command
    .argument('<dir>', 'a folder of YAML or JSON manifests; its subfolders are read too')
    .addOption(formatOption())
    .addHelpText('after', examples('paddock reach dist', 'paddock reach ../shop/manifests --format json'))
    .action(exitWith(reach));
}

function reach(folder: string, { format }: FormatOptions): ExitCode {
  const files = readFolder(folder);
  const { connections, warnings } = evaluate(readManifests(files));
  for (const { place } of files.filter(({ regular }) => !regular)) {
    warnings.push(`${place} is no regular file, and was not read`);
  }
  for (const warning of warnings) printWarning(warning);
  if (format === 'json') printJson({ ...connectionsJson(connections), warnings });
  else print([...connections.map(connectionLine).map(printable), count(connections.length, 'connection')].join('\n'));
  return EXIT.fine;
}
