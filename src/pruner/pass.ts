// One pass: take the Lease, look, plan, wait until the view is proved fresh, act.
import pMap from 'p-map';
import { watchedSets } from '../core/argocd-names.js';
import { messageOf } from '../core/errors.js';
import { APPLICATION_SETS, APPLICATIONS, LEASES, NAMESPACES } from '../core/kinds.js';
import type { PassSettings } from '../core/pruner-settings.js';
import { ApplicationReader, type ArgoView, withoutApplications } from '../kube/argocd/applications.js';
import type { ArgoHealth, ArgoProblem } from '../kube/argocd/health.js';
import { requestReconcile, untilReconciled } from '../kube/argocd/reconcile.js';
import type { Client, ObjectAddress } from '../kube/client.js';
import { type Decision, keep } from './decision.js';
import { declaredIn } from './declared.js';
import { type Action, actionOf, execute, type Report, Writer } from './execute.js';
import { PrunerLease } from './lease.js';
import { deletionsBeyond, planNamespace } from './plan.js';
import { readCaller, readCallers, readSnapshot, withQuotas } from './read-cluster.js';
import { contextOf, type NamespaceItem, type PassContext, type Snapshot } from './snapshot.js';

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
  /** Called when the pass begins to wait for the ApplicationSet controller, which can take minutes. */
  readonly onWait?: () => void;
}

/** What one reading of Argo CD says, and what follows from it in each namespace. */
interface Plans {
  readonly health: ArgoHealth;
  readonly plans: readonly Plan[];
}

interface Plan {
  readonly snapshot: Snapshot;
  readonly view: ArgoView;
  readonly decisions: readonly Decision[];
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

/** Whether the decision is right only if git lacks the object. */
function dependsOnGit(decision: Decision): boolean {
  return decision.action === 'delete' || (decision.action === 'mark' && Boolean(decision.marks.unwantedSince));
}

/** Stuck tasks do not wait for a fresh view of git: git does not matter to them, and other tasks need their quota. */
function isUrgent(decision: Decision): boolean {
  return decision.action === 'cancel' || (decision.action === 'mark' && !dependsOnGit(decision));
}

class Pass {
  private readonly cluster: Client;
  private readonly argocd: Client | Error;
  private readonly reader: ApplicationReader | Error;
  private readonly onWait?: () => void;
  /** What concerns a whole namespace, or the whole pass. */
  private readonly notes: Action[] = [];
  /** Why the view cannot be proved fresh. */
  private requestFailure?: ArgoProblem;

  constructor(
    { cluster, argocd, onWait }: PassOptions,
    private readonly context: PassContext,
    private readonly signal: AbortSignal,
    private readonly lease?: PrunerLease,
  ) {
    this.cluster = cluster.until(signal);
    this.argocd = argocd instanceof Error ? argocd : argocd.until(signal);
    this.reader = this.argocd instanceof Error ? this.argocd : new ApplicationReader(this.argocd, context);
    this.onWait = onWait;
  }

  async run(): Promise<Report> {
    const { maxDeletes, dryRun } = this.context;
    const callers = (await readCallers(this.cluster, this.context)).filter((caller) => this.isOfThisCluster(caller));
    // Every pass makes the request, so that `status` and later passes can tell how long the controller has been silent.
    if (!dryRun) await this.withSets(watchedSets(this.context.argoNames), requestReconcile);
    const snapshots = await this.eachOf(callers, (caller) => readSnapshot(this.cluster, this.context, caller));
    let { health, plans } = await this.planAll(snapshots);

    const done: Action[] = [];
    if (!dryRun && health.unreconciled.length > 0 && plans.some(({ decisions }) => decisions.some(dependsOnGit))) {
      const early = new Set(plans.flatMap(({ decisions }) => decisions.filter(isUrgent).map(({ item }) => item.uid)));
      done.push(...(await this.actOn(plans, (decision) => (isUrgent(decision) ? decision : undefined))));
      this.onWait?.();
      await this.withSets(health.unreconciled, (argocd, address) => untilReconciled(argocd, address, this.signal));
      ({ health, plans } = await this.planAll(plans.map(({ snapshot }) => snapshot)));
      plans = plans.map((plan) => ({ ...plan, decisions: plan.decisions.filter(({ item }) => !early.has(item.uid)) }));
    }
    for (const { kind, name, problem } of health.problems) {
      const reason = `it ${problem}, so nothing is deleted`;
      this.notes.push({ action: 'fail', kind, namespace: this.context.argocdNamespace, name, reason });
    }

    const beyond = deletionsBeyond(
      maxDeletes,
      plans.flatMap(({ decisions }) => decisions),
    );
    const capped = (decision: Decision): Decision =>
      beyond.has(decision) ? keep(decision.item, `it is due, but maxDeletes is ${maxDeletes}`) : decision;
    done.push(...(await this.actOn(plans, capped)));
    if (this.signal.aborted) {
      const { systemNamespace: namespace, pruner: name } = this.context.names;
      this.notes.push({ action: 'fail', kind: LEASES.kind, namespace, name, reason: messageOf(this.signal.reason) });
    }
    const names = new Map(callers.map(({ namespace, name }) => [namespace, name]));
    return { dryRun, namespaces: callers.length, callers: names, left: beyond.size, actions: [...done, ...this.notes] };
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

  /** A failure counts as an unhealthy Argo CD: the pass deletes nothing, but still clears the marks. */
  private async withSets(
    names: readonly string[],
    work: (argocd: Client, address: ObjectAddress) => Promise<void>,
  ): Promise<void> {
    const { argocd } = this;
    if (argocd instanceof Error) return;
    for (const name of names) {
      try {
        await work(argocd, { namespace: this.context.argocdNamespace, name });
      } catch (error) {
        this.signal.throwIfAborted();
        const problem = `cannot be asked whether it is up to date (${messageOf(error)})`;
        this.requestFailure = { kind: APPLICATION_SETS.kind, name, problem };
        return;
      }
    }
  }

  /** Applications are read after the snapshots, so that no object of a snapshot is newer than their list. */
  private async planAll(snapshots: readonly Snapshot[]): Promise<Plans> {
    const { health, viewOf } = await this.readApplications();
    const plans = await this.eachOf(
      snapshots.map((snapshot) => ({ namespace: snapshot.caller.namespace, snapshot })),
      async ({ namespace, snapshot }) => {
        const view = viewOf(namespace);
        return { snapshot, view, decisions: await this.plan(snapshot, view) };
      },
    );
    return { health, plans };
  }

  private async readApplications(): ReturnType<ApplicationReader['readAll']> {
    const unhealthy = (trouble: ArgoProblem): ReturnType<typeof withoutApplications> =>
      withoutApplications({ problems: [trouble], generated: new Set(), unreconciled: [] });
    if (this.requestFailure) return unhealthy(this.requestFailure);
    const read = this.reader instanceof Error ? Promise.reject(this.reader) : this.reader.readAll();
    return read.catch((error: unknown) => {
      this.signal.throwIfAborted();
      const problem = `cannot be read (${messageOf(error)})`;
      return unhealthy({ kind: APPLICATIONS.kind, name: this.context.argoNames.root, problem });
    });
  }

  private async plan(seen: Snapshot, view: ArgoView): Promise<Decision[]> {
    const now = this.cluster.now();
    let declared = declaredIn(seen.caller.namespace, view, this.context, now);
    if (seen.secretsRefusal) {
      // A caller that left git before it had the binding for Secrets never gets it, and must not fail every pass.
      if (!declared.callerHasLeft) throw seen.secretsRefusal;
      declared = { ...declared, doubt: declared.doubt ?? 'its caller has left git, and its Secrets cannot be listed' };
    }
    const snapshot = declared.refusals.length > 0 ? await withQuotas(this.cluster, seen) : seen;
    return planNamespace({ snapshot, declared, graceSeconds: this.context.graceSeconds, now });
  }

  /** `choose` may replace a decision, or leave it out. */
  private async actOn(plans: readonly Plan[], choose: (decision: Decision) => Decision | undefined): Promise<Action[]> {
    const done = await pMap(
      plans,
      ({ snapshot, view, decisions }) =>
        this.act(
          decisions.flatMap((decision) => choose(decision) ?? []),
          snapshot.caller.namespace,
          view,
        ),
      { concurrency: CONCURRENCY },
    );
    return done.flat();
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
      const [trouble] = fresh.health.problems;
      if (trouble) throw new Error(`the ${trouble.kind} ${trouble.name} ${trouble.problem}`);
      return this.plan(snapshot, fresh);
    });
  }
}
