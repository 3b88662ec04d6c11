import { join } from 'node:path';
import type { Command } from 'commander';
import { loadConfig } from '../../config/load.js';
import type { Config } from '../../config/model.js';
import { count, printable } from '../../core/text.js';
import { connect } from '../../kube/kubeconfig.js';
import { examine, type Result } from '../../operations/doctor/examine.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { examples, type ReportOptions, withReportOptions } from '../options.js';
import { paint, print, printJson, withProgress } from '../print.js';

const COLOURS = { ok: 'green', finding: 'red', unchecked: 'yellow' } as const;
const STATE_WIDTH = 'unchecked  '.length;

export function define(command: Command): void {
  withReportOptions(command)
    .addHelpText('after', examples('paddock doctor', 'paddock doctor --context production --format json'))
    .action(exitWith(doctor));
}

async function doctor(options: ReportOptions): Promise<ExitCode> {
  const config = withCaller(options.config);
  const clusters = await connect(options);
  const checks = await withProgress('asking the cluster', () => examine(config, clusters));
  const ok = checks.every(({ state }) => state !== 'finding');
  if (options.format === 'json') printJson({ ok, checks });
  else print(reportText(checks));
  return ok ? EXIT.fine : EXIT.finding;
}

/** Before the first caller, one that has only the defaults stands in. */
function withCaller(root: string): Config {
  const config = loadConfig(root);
  if (config.callers.length > 0) return config;
  const standIn = 'issuer: https://login.example.com\nsubject: any-caller\n';
  return loadConfig(root, new Map([[join(root, 'callers', 'any-caller.yaml'), standIn]]));
}

function reportText(checks: readonly Result[]): string {
  const indent = ' '.repeat(STATE_WIDTH + 2);
  const lines = checks.flatMap(({ check, state, summary, findings }) => [
    `${paint(COLOURS[state], state.padEnd(STATE_WIDTH))}${paint('bold', check)}: ${printable(summary)}`,
    ...findings.flatMap(({ problem, mend }) => [indent + printable(problem), indent + paint('cyan', `mend: ${mend}`)]),
  ]);
  const found = checks.flatMap(({ findings }) => findings).length;
  const unchecked = checks.filter(({ state }) => state === 'unchecked').length;
  const verdict =
    count(found, 'finding') + (unchecked > 0 ? `; ${unchecked} of ${checks.length} checks could not be made` : '');
  return [...lines, paint('bold', verdict)].join('\n');
}
