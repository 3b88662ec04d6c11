import { type Command, Option } from 'commander';
import { printable } from '../../core/text.js';
import { explain as answer } from '../../review/explain.js';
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
    .argument(
      '<source>',
      'the pod that connects: CALLER for any of its pods, CALLER/RUN/TASK for a task, or CALLER/NAME for a schedule or a shared service',
    )
    .argument(
      '<destination>',
      "an IP address, one of the caller's shared services, another caller or its task in the form of the source, a namespace that allowedEgress names, or a host name if the pod's network is limited",
    )
    .argument('<port>', 'a TCP port such as 443, or a port and its protocol such as 53/udp')
    .addOption(
      new Option('--pod <kind>', 'the kind of pod, where the source is only a caller (default: open)').choices([
        'open',
        'limited',
        'proxy',
      ]),
    )
    .addOption(outOption())
    .addOption(formatOption())
    .addHelpText(
      'after',
      examples(
        'paddock explain shop-ci 10.20.0.7 443',
        'paddock explain search payments 8080',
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
