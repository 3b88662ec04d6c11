import { join } from 'node:path';
import type { Command } from 'commander';
import { callerNamed, shellLine } from '../../config/edit/arguments.js';
import { groupBy } from '../../core/collections.js';
import { FailureError, messageOf } from '../../core/errors.js';
import { BOOTSTRAP_FILE, FOLDERS } from '../../core/folders.js';
import { hasStatus } from '../../kube/api-error.js';
import { connect } from '../../kube/kubeconfig.js';
import { parseDocuments } from '../../manifests/yaml.js';
import { reasonJson, runJson, tickJson, timeJson } from '../../operations/runs/json.js';
import type { Blocker, StatusQuery } from '../../operations/status/check.js';
import type { FenceObject, WantedFence } from '../../operations/status/fence.js';
import { readStatus } from '../../operations/status/report.js';
import { WorkingCopy } from '../../operations/status/working-copy.js';
import { EXIT, type ExitCode, exitWith } from '../exit-codes.js';
import { examples, type FolderOptions, outOption, type ReportOptions, withReportOptions } from '../options.js';
import { type OutputPlan, planOutput } from '../output-plan.js';
import { isStale, planCounts } from '../plan-report.js';
import { print, printJson, withProgress } from '../print.js';
import { linksOf } from '../status-links.js';
import { statusText } from '../status-text.js';
import { waitJson } from '../status-waits.js';

type StatusOptions = FolderOptions & ReportOptions;

export function define(command: Command): void {
  withReportOptions(command)
    .argument('[caller]', 'show only this caller; the role view is enough for that')
    .addOption(outOption())
    .addHelpText('after', examples('paddock status', 'paddock status shop-ci --format json'))
    .action(exitWith(status));
}

async function status(caller: string | undefined, options: StatusOptions): Promise<ExitCode> {
  const output = await planOutput(options);
  const { config } = output;
  const only = caller === undefined ? undefined : callerNamed(config, caller);
  const commands = nextCommands(options, config.installation.argocd.namespace);
  const query = { ...(await connect(options)), config, only, checkout: new WorkingCopy(options.out), commands };
  const report = await withProgress('asking the cluster', () =>
    readStatus(query, wantedFence(output)).catch((error: unknown) => {
      if (only || !hasStatus(error, 403)) throw error;
      throw new FailureError(`${messageOf(error)}; with the view role, name your caller: paddock status CALLER`);
    }),
  );
  const blockers = [...staleOutput(output, options), ...report.blockers];
  const links = linksOf(only ? [only] : config.callers);

  if (options.format === 'json') {
    const runs = report.runs.map((run) => runJson(run.caller.name, run.id, run.status));
    printJson({
      blockers,
      networkPolicy: report.networkPolicy,
      syncing: report.syncing,
      strayPolicies: report.strayPolicies,
      runs,
      waiting: report.waits.map(waitJson),
      schedules: report.schedules.map(({ nextAt, lastTick, activeTick, lostNode: _node, blockers: _own, ...rest }) => ({
        ...rest,
        nextAt: timeJson(nextAt),
        lastTick: tickJson(lastTick),
        activeTick: tickJson(activeTick),
      })),
      services: report.services.map(({ reason, ...rest }) => ({ ...rest, ...reasonJson(reason) })),
      callers: report.callers,
      links,
      leftBehind: report.leftBehind.objects,
      unlistedKinds: report.leftBehind.unlistedKinds,
      pruner: { lastSuccess: report.prunerSuccess ?? null },
    });
  } else {
    print(statusText({ ...report, blockers }, commands.verifyLive, links));
  }
  return blockers.length > 0 ? EXIT.finding : EXIT.fine;
}

function staleOutput({ plan }: OutputPlan, { config, out }: FolderOptions): Blocker[] {
  const message = `${out} is stale: it lacks changes to the config, so Argo CD cannot see them (${planCounts(plan)})`;
  const next = shellLine(['paddock', 'synth', ...flag('--config', config, 'config'), ...flag('--out', out, 'dist')]);
  return isStale(plan) ? [{ code: 'output-stale', message, next }] : [];
}

/** What synth would write, so that a hand edit of the output counts as drift too. */
function wantedFence({ existing, plan }: OutputPlan): WantedFence {
  const rewritten = new Map([...plan.added, ...plan.changed].map(({ path, text }) => [path, text]));
  const unwanted = new Set([...plan.removed.map(({ path }) => path), ...plan.strays]);
  const paths = [...new Set([...existing.entries.keys(), ...rewritten.keys()])];
  const folders = groupBy(
    paths.filter((path) => path.endsWith('.yaml') && !unwanted.has(path)),
    (path) => path.slice(0, path.lastIndexOf('/')),
  );
  return ({ namespace }) =>
    (folders.get(`${FOLDERS.callers.name}/${namespace}`) ?? [])
      .flatMap((path) => parseDocuments(Buffer.from(rewritten.get(path) ?? existing.read(path)), path))
      .map(({ value }) => value as FenceObject);
}

function nextCommands(
  { config, out, context, argocdContext }: StatusOptions,
  argocdNamespace: string,
): StatusQuery['commands'] {
  const ofContext = flag('--context', context);
  const kubectl = ['kubectl', ...ofContext];
  const argocdKubectl = ['kubectl', ...flag('--context', argocdContext ?? context)];
  const flags = [...flag('--config', config, 'config'), ...ofContext];
  return {
    kubectl: shellLine(kubectl),
    argocdKubectl: shellLine([...argocdKubectl, '-n', argocdNamespace]),
    bootstrap: shellLine([...argocdKubectl, 'apply', '-f', join(out, BOOTSTRAP_FILE)]),
    purge: shellLine(['paddock', 'caller', 'purge', ...flags, ...flag('--argocd-context', argocdContext)]),
    verifyLive: shellLine(['paddock', 'verify', '--live', ...flag('--out', out, 'dist'), ...ofContext]),
    paddock: (...words) => shellLine(['paddock', ...words, ...flags]),
    diff: ({ namespace }) => shellLine([...kubectl, 'diff', '-f', join(out, FOLDERS.callers.name, namespace)]),
  };
}

function flag(name: string, value: string | undefined, usual?: string): string[] {
  return value === undefined || value === usual ? [] : [name, value];
}
