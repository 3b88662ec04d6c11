import { type Command, Option } from 'commander';
import { printable } from '../../core/text.js';
import { explain as answer } from '../../review/explain/explain.js';
import { readOutput } from '../../manifests/output.js';
import { readFolder } from '../../manifests/tree.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { examples, formatOption, type FormatOptions, outOption } from '../options.js';
import { paint, print, printJson, printWarning } from '../print.js';

interface ExplainOptions extends FormatOptions {
  readonly out: string;
  readonly pod?: 'open' | 'limited' | 'proxy';
}

export function define(command: Command): void {
  command
    .argument('<source>', 'CALLER, CALLER/RUN/TASK, or CALLER/NAME for a schedule or a service')
    .argument('<destination>', 'an IP address, a service of the caller, or for a limited task a host name')
    .argument('<port>', '443, or 53/udp')
    .addOption(
      new Option('--pod <kind>', "which of the caller's pods (default: open)").choices(['open', 'limited', 'proxy']),
    )
    .addOption(outOption())
    .addOption(formatOption())
    .addHelpText(
      'after',
      examples(
        'paddock explain shop-ci 10.20.0.7 443',
        'paddock explain shop-ci/build-1842/install git.example.com 443',
      ),
    )
    .action(exitWith(explain));
}

function explain(source: string, destination: string, port: string, { pod, out, format }: ExplainOptions): ExitCode {
  const explanation = answer(readOutput(readFolder(out), out), { source, destination, port, pod });
  const { allowed, summary, reasons, warnings } = explanation;
  for (const warning of warnings) printWarning(warning);
  if (format === 'json') {
    printJson(explanation);
    return EXIT.fine;
  }
  print(`${allowed ? paint('green', 'allowed') : paint('red', 'denied')}: ${printable(summary)}`);
  for (const { text, place, rule, setting } of reasons) {
    print(`  ${printable(setting ? `${text} (${setting})` : text)}`);
    if (place) print(paint('dim', `    ${place}, ${rule}`));
  }
  return EXIT.fine;
}
