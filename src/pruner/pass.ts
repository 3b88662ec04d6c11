// One pass: take the Lease, look, plan, act.
import pMap from 'p-map';
import { ApplicationReader, type ArgoView, withoutApplications } from '../argocd/reader.js';
import { APPLICATIONS, LEASES, NAMESPACES } from '../catalog/kinds.js';
import type { PassSettings } from '../catalog/pruner.js';
import { messageOf } from '../core/errors.js';
import type { Client } from '../kube/client.js';
import { type Decision, keep } from './decision.js';
import { declaredIn } from './declared.js';
import { execute } from './execute.js';
import { PrunerLease } from './lease.js';
import { deletionsBeyond, planNamespace } from './plan.js';
import { readCaller, readCallers, readSnapshot, withQuotas } from './read-cluster.js';
import { type Action, actionOf, type Report } from './report.js';
import { type PassContext, contextOf } from './context.js';
import type { NamespaceItem, Snapshot } from './snapshot.js';
import { Writer } from './write.js';

export interface PassOptions {
  readonly cluster: Client;
  /** Or why there is no way to Argo CD. */
  readonly argocd: Client | Error;
  readonly settings: PassSettings;
  /** Who holds the Lease. No two passes may share it. */
  readonly holder: string;
  /** Ends the pass early. */
  readonly signal: AbortSignal;
  readonly leaseSeconds?: number;
}

/**
 * How many namespaces are worked on at once. A busy API server delays each list by up to 100 ms, so with fewer a pass
 * would mostly wait.
 */
const CONCURRENCY = 16;

export async function runPass(options: PassOptions): Promise<Report> {
  const context = contextOf(options.settings);
  if (context.dryRun) return new Pass(options, context, options.signal).run();

  const address = { namespace: context.names.systemNamespace, name: context.names.pruner };
  const lease = new PrunerLease(options.cluster, address, options.holder, options.leaseSeconds);
  const other = await lease.acquire();
  if (other !== undefined) {
    const reason = `${other} is pruning, so this pass did nothing`;
    return {
      dryRun: false,
      namespaces: 0,
      left: 0,
      actions: [{ action: 'keep', kind: LEASES.kind, ...address, reason }],
    };
  }
  try {
    return await new Pass(options, context, AbortSignal.any([options.signal, lease.signal]), lease).run();
  } finally {
    // A Lease that cannot be released runs out, and the report of what was deleted matters more.
    await lease.release().catch(() => undefined);
  }
}

class Pass {
  private readonly cluster: Client;
  private readonly reader: ApplicationReader | Error;
  /** What concerns a whole namespace, or the whole pass. */
  private readonly notes: Action[] = [];

  constructor(
    { cluster, argocd }: PassOptions,
    private readonly context: PassContext,
    private readonly signal: AbortSignal,
    private readonly lease?: PrunerLease,
  ) {
    this.cluster = cluster.until(signal);
    this.reader = argocd instanceof Error ? argocd : new ApplicationReader(argocd.until(signal), context);
  }

  async run(): Promise<Report> {
    const { maxDeletes, dryRun } = this.context;
    const callers = (await readCallers(this.cluster, this.context)).filter((caller) => this.isOfThisCluster(caller));
    const snapshots = await this.eachOf(callers, (caller) => readSnapshot(this.cluster, this.context, caller));
    // Applications are read last, so that no object of a snapshot is newer than their list.
    const viewOf = await this.readApplications();
    const plans = await this.eachOf(
      snapshots.map((snapshot) => ({ namespace: snapshot.caller.namespace, snapshot })),
      async ({ namespace, snapshot }) => ({ namespace, decisions: await this.plan(snapshot, viewOf(namespace)) }),
    );

    const beyond = deletionsBeyond(
      maxDeletes,
      plans.flatMap(({ decisions }) => decisions),
    );
    const done = await pMap(
      plans,
      ({ namespace, decisions }) => {
        const allowed = decisions.map((decision) =>
          beyond.has(decision) ? keep(decision.item, `it is due, but maxDeletes is ${maxDeletes}`) : decision,
        );
        return this.act(allowed, namespace, viewOf(namespace));
      },
      { concurrency: CONCURRENCY },
    );
    if (this.signal.aborted) {
      const { systemNamespace: namespace, pruner: name } = this.context.names;
      this.notes.push({ action: 'fail', kind: LEASES.kind, namespace, name, reason: messageOf(this.signal.reason) });
    }
    return { dryRun, namespaces: callers.length, left: beyond.size, actions: [...done.flat(), ...this.notes] };
  }

  /** A caller's namespace has the same name in every cluster, so a wrong `--context` would make all runs orphans. */
  private isOfThisCluster({ namespace, syncedBy }: NamespaceItem): boolean {
    const expected = this.context.argoNames.application('callers', namespace);
    if (syncedBy === undefined || syncedBy === expected) return true;
    const reason = `Argo CD syncs it as ${syncedBy}, not as ${expected}; is this the config of another cluster?`;
    this.notes.push({ action: 'keep', kind: NAMESPACES.kind, namespace, name: namespace, reason });
    return false;
  }

  /** Leaves out the namespaces for which `work` fails. */
  private async eachOf<Input extends { namespace: string }, Result>(
    inputs: readonly Input[],
    work: (input: Input) => Promise<Result>,
  ): Promise<Result[]> {
    const results = await pMap(
      inputs,
      async (input) => {
        try {
          return [await work(input)];
        } catch (error) {
          this.signal.throwIfAborted();
          const { namespace } = input;
          const reason = `nothing was done here: ${messageOf(error)}`;
          this.notes.push({ action: 'fail', kind: NAMESPACES.kind, namespace, name: namespace, reason });
          return [];
        }
      },
      { concurrency: CONCURRENCY },
    );
    return results.flatMap((result) => result);
  }

  private async readApplications(): Promise<(namespace: string) => ArgoView> {
    const { argocdNamespace: namespace, argoNames } = this.context;
    const read = this.reader instanceof Error ? Promise.reject(this.reader) : this.reader.readAll();
    const { health, viewOf } = await read.catch((error: unknown) => {
      this.signal.throwIfAborted();
      const problem = `cannot be read (${messageOf(error)})`;
      return withoutApplications({
        troubles: [{ kind: APPLICATIONS.kind, name: argoNames.root, problem }],
        generated: new Set(),
      });
    });
    for (const { kind, name, problem } of health.troubles) {
      this.notes.push({ action: 'fail', kind, namespace, name, reason: `it ${problem}, so nothing is deleted` });
    }
    return viewOf;
  }

  private async plan(seen: Snapshot, view: ArgoView): Promise<Decision[]> {
    const now = this.cluster.now();
    const declared = declaredIn(seen.caller.namespace, view, this.context, now);
    const snapshot = declared.refusals.length > 0 ? await withQuotas(this.cluster, seen) : seen;
    return planNamespace({ snapshot, declared, graceSeconds: this.context.graceSeconds, now });
  }

  private async act(decisions: readonly Decision[], namespace: string, view: ArgoView): Promise<Action[]> {
    const { cluster, context, reader, lease } = this;
    if (!lease) return decisions.map(actionOf);
    const takesKeptClaim = decisions.some(({ action, item }) => action === 'delete' && 'kept' in item && item.kept);
    return execute(decisions, new Writer(cluster, context, () => lease.assertHeld()), async (runs) => {
      if (reader instanceof Error) throw reader;
      const caller = await readCaller(cluster, context, namespace);
      if (!caller) return [];
      const snapshot = await readSnapshot(cluster, context, caller);
      const fresh = await reader.refresh(
        takesKeptClaim ? await reader.withNewRuns(view, namespace) : view,
        namespace,
        runs,
      );
      const [trouble] = fresh.health.troubles;
      if (trouble) throw new Error(`the ${trouble.kind} ${trouble.name} ${trouble.problem}`);
      return this.plan(snapshot, fresh);
    });
  }
}
