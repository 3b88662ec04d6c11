import type { Command } from 'commander';
import { InputError } from '../../core/errors.js';
import { type Output, readOutput, refuseOtherRelease } from '../../manifests/output.js';
import { listFolder } from '../../manifests/tree.js';
import { readFences } from '../../operations/read-fences.js';
import { isUnmodelledPolicy } from '../../review/network/policy.js';
import { guaranteesJson, guaranteesText } from '../../review/report/guarantees.js';
import { type Finding, isBreach } from '../../review/verify/findings.js';
import { verifyLive } from '../../review/verify/live.js';
import { verify as prove } from '../../review/verify/verify.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import {
  type ClusterOptions,
  contextOption,
  examples,
  type FolderOptions,
  formatOption,
  type FormatOptions,
  outOption,
} from '../options.js';
import { paint, print, printJson, withProgress } from '../print.js';
import { keepHeapSmall } from '../small-heap.js';

interface VerifyOptions extends Pick<FolderOptions, 'out'>, Pick<ClusterOptions, 'context'>, FormatOptions {
  readonly live?: boolean;
}

export function define(command: Command): void {
  command
    .argument('[dir]', 'the output folder to prove (default: the same as --out)')
    .option('--live', 'also prove the guarantees from the namespaces, policies and bindings that are on the cluster')
    .addOption(contextOption())
    .addOption(outOption())
    .addOption(formatOption())
    .addHelpText('after', examples('paddock verify', 'paddock verify --live --context production'))
    .action(exitWith(verify));
}

async function verify(named: string | undefined, { out, format, live, context }: VerifyOptions): Promise<ExitCode> {
  if (context !== undefined && !live) throw InputError.at('--context', 'names a cluster to ask; add --live');
  keepHeapSmall();
  const folder = named ?? out;
  const output = readOutput(listFolder(folder), folder);
  const findings = live ? await proveLive(output, context) : prove(output);
  const ok = !findings.some(isBreach);
  if (format === 'json') printJson({ ok, ...guaranteesJson(findings) });
  else print(guaranteesText(findings, paint));
  return ok ? EXIT.fine : EXIT.finding;
}

async function proveLive(output: Output, context: string | undefined): Promise<Finding[]> {
  refuseOtherRelease(output);
  const { connect } = await import('../../kube/kubeconfig.js');
  const { cluster } = await connect({ context });
  return verifyLive(output, await withProgress('asking the cluster', () => readFences(cluster, isUnmodelledPolicy)));
}
