// What `paddock prune` and the CronJob share: one pass, its report and its exit code.
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { FailureError } from '../core/errors.js';
import { groupBy } from '../core/collections.js';
import { count, printable } from '../core/text.js';
import { type PassOptions, runPass } from '../pruner/pass.js';
import { type ActionWord, countsOf, type Report } from '../pruner/execute.js';
import { EXIT, type ExitCode } from './exit-codes.js';
import { type Colour, paint, print, printError, printJson } from './print.js';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;
const COLOURS: Record<ActionWord, Colour> = {
  mark: 'yellow',
  unmark: 'green',
  delete: 'red',
  cancel: 'red',
  keep: 'dim',
  fail: 'bold',
};

export async function prunePass(
  options: Pick<PassOptions, 'cluster' | 'argocd' | 'settings'>,
  format: 'text' | 'json',
): Promise<ExitCode> {
  // The first signal lets the pass give back the Lease and say what it did. The second ends the process.
  const interrupted = new AbortController();
  const interrupt = (signal: string): void => interrupted.abort(new FailureError(`${signal} stopped this pass`));
  for (const signal of SIGNALS) process.once(signal, interrupt);

  const holder = `${hostname()}-${randomBytes(4).toString('hex')}`;
  const onWait = (): void =>
    printError('Waiting for the ApplicationSet controller, which reads git every three minutes.');
  const report = await runPass({ ...options, holder, signal: interrupted.signal, onWait });
  if (format === 'json') printJson(jsonOf(report));
  else printText(report);
  return countsOf(report).fail > 0 ? EXIT.finding : EXIT.fine;
}

function jsonOf(report: Report): object {
  const { dryRun, namespaces, left } = report;
  const actions = report.actions.map(({ action, kind, namespace, name, reason }) => {
    return { action, kind, namespace, name, reason, caller: report.callers?.get(namespace) ?? null };
  });
  return { actions, counts: { ...countsOf(report), left, namespaces }, dryRun };
}

function printText(report: Report): void {
  const line = (word: ActionWord, text: string): void =>
    print(`${paint(COLOURS[word], word.padEnd(6))} ${printable(text)}`);
  const routine = report.actions.filter((action) => action.routine);
  for (const [reason, { length }] of groupBy(routine, (action) => action.reason)) {
    line('keep', `${count(length, 'object')}: ${reason}`);
  }
  for (const { action, kind, namespace, name, reason } of report.actions.filter((each) => !each.routine)) {
    const caller = report.callers?.get(namespace);
    const whose = caller === undefined || caller === namespace ? '' : ` (caller ${caller})`;
    line(action, `${kind} ${kind === 'Namespace' ? name : `${namespace}/${name}`}: ${reason}${whose}`);
  }

  const { mark, unmark, delete: deleted, cancel, keep, fail } = countsOf(report);
  const sums = `${deleted} deleted, ${cancel} cancelled, ${mark} marked, ${unmark} unmarked, ${keep} kept, ${fail} failed`;
  print(`${report.dryRun ? 'Dry run, nothing was written. ' : ''}${count(report.namespaces, 'namespace')}: ${sums}`);
  if (report.left > 0) print(`Deletions left for the next pass, because of maxDeletes: ${report.left}`);
}
