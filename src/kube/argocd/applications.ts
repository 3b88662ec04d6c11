// Reads an installation's Applications, together with whether they can be believed.
import type { ArgoNames } from '../../core/argocd-names.js';
import type { Application, ApplicationResource } from '../../core/argocd-objects.js';
import { groupBy } from '../../core/collections.js';
import { APPLICATIONS, CLAIMS, JOBS } from '../../core/kinds.js';
import type { TextMap } from '../../core/text.js';
import { parseTime } from '../../core/time.js';
import type { Client } from '../client.js';
import { applicationProblem, type ArgoHealth, readArgoHealth } from './health.js';

export interface ArgoView {
  readonly health: ArgoHealth;
  /** The Applications of one namespace, by name. */
  readonly applications: ReadonlyMap<string, ApplicationSummary>;
}

/** The ApplicationSets list all their Applications, which makes them too big to read again for every deletion. */
const HEALTH_MS = 2000;

export class ApplicationReader {
  private recent?: { readonly at: number; readonly health: Promise<ArgoHealth> };

  constructor(
    private readonly argocd: Client,
    private readonly context: { argocdNamespace: string; argoNames: ArgoNames; keys: { caller: string } },
  ) {}

  /**
   * Health is read before and after the list. An ApplicationSet that is deleted or created again during the list
   * leaves Applications out of it, and looks healthy in only one of the two readings.
   */
  async readAll(): Promise<{ health: ArgoHealth; viewOf: (namespace: string) => ArgoView }> {
    const { argocdNamespace: namespace, argoNames } = this.context;
    const before = await this.readHealth();
    if (before.problems.length > 0) return withoutApplications(before);

    const starts = (['callers', 'shared', 'runs'] as const).map((folder) => argoNames.start(folder));
    const listed = await this.argocd.listAs(APPLICATIONS, { namespace }, (application) =>
      starts.some((start) => application.metadata.name.startsWith(start))
        ? [summarize(application, this.argocd.now())]
        : [],
    );
    const after = await this.readHealth();
    const generated = new Set([...before.generated, ...after.generated]);
    // If a set was reconciled only during the list, the list's first pages may be older than that.
    const health = { problems: after.problems, generated, unreconciled: before.unreconciled };
    const byNamespace = groupBy(listed.flat(), ({ destination }) => destination);
    // An Application with a wrong destination must count as missing, not as one that has left git.
    for (const { name } of listed.flat()) generated.add(name);
    return { health, viewOf: (name) => ({ health, applications: byName(byNamespace.get(name) ?? []) }) };
  }

  /** The view as it is now, for the caller's own Applications and those of some runs. */
  async refresh(view: ArgoView, namespace: string, runs: readonly string[]): Promise<ArgoView> {
    const { argocdNamespace, argoNames } = this.context;
    const names = [
      argoNames.application('callers', namespace),
      argoNames.application('shared', namespace),
      ...runs.map((run) => argoNames.runApplication(namespace, run)),
    ];
    const found = await Promise.all(
      names.map((name) => this.argocd.get(APPLICATIONS, { namespace: argocdNamespace, name })),
    );
    const fresh = found.flatMap((application) => (application ? [summarize(application, this.argocd.now())] : []));
    const others = [...view.applications.values()].filter(({ name }) => !names.includes(name));
    const isRecent = this.recent && Date.now() - this.recent.at < HEALTH_MS;
    const health = await ((isRecent && this.recent?.health) || this.readHealth());
    return { health, applications: byName([...others, ...fresh]) };
  }

  /** Adds the runs that have arrived since. This is costly: the API server reads all Applications to answer. */
  async withNewRuns(view: ArgoView, namespace: string): Promise<ArgoView> {
    const { argocdNamespace, keys } = this.context;
    const options = { namespace: argocdNamespace, labelSelector: `${keys.caller}=${namespace}` };
    const listed = await this.argocd.listAs(APPLICATIONS, options, (each) => summarize(each, this.argocd.now()));
    // A team's own Application can have any label.
    const runs = listed.filter(({ name }) => name.startsWith(this.context.argoNames.prefix));
    return { ...view, applications: byName([...view.applications.values(), ...runs]) };
  }

  private readHealth(): Promise<ArgoHealth> {
    const health = readArgoHealth(this.argocd, this.context.argocdNamespace, this.context.argoNames);
    this.recent = { at: Date.now(), health };
    return health;
  }
}

export function withoutApplications(health: ArgoHealth): { health: ArgoHealth; viewOf: () => ArgoView } {
  return { health, viewOf: () => ({ health, applications: new Map() }) };
}

function byName(applications: readonly ApplicationSummary[]): Map<string, ApplicationSummary> {
  return new Map(applications.map((application) => [application.name, application]));
}

/** An Application, cut down to what it says about git. */
export interface ApplicationSummary {
  readonly name: string;
  readonly destination?: string;
  readonly created: number;
  readonly reconciled: number;
  readonly synced: boolean;
  readonly problem?: string;
  /** Each as `Kind/name`. */
  readonly declares: readonly string[];
  /** The Jobs that have left git while the Application stays, in the same form. */
  readonly droppedJobs: readonly string[];
  readonly refusals: readonly RefusedClaim[];
}

/** A claim that a quota has refused. */
export interface RefusedClaim {
  readonly claim: string;
  /** What the claim needs of each resource that was short, such as `requests.storage`. */
  readonly requested: TextMap;
}

const REFUSAL = /persistentvolumeclaims "([^"]+)" is forbidden: exceeded quota: [^,]+, requested: (\S+), used:/g;

export function summarize(application: Application, now: number): ApplicationSummary {
  const { metadata, spec, status } = application;
  const problem = applicationProblem(application, now);
  // With git unreachable, Argo CD says of every resource that it requires pruning.
  const isDropped = ({ requiresPruning }: ApplicationResource): boolean => !problem && requiresPruning === true;
  const keyOf = ({ kind, name }: ApplicationResource): string => `${kind}/${name}`;
  const resources = status?.resources ?? [];
  return {
    name: metadata.name,
    destination: spec?.destination?.namespace,
    created: parseTime(metadata.creationTimestamp) ?? now,
    reconciled: parseTime(status?.reconciledAt ?? '') ?? 0,
    synced: status?.sync?.status === 'Synced',
    problem,
    declares: resources.filter((each) => !isDropped(each)).map(keyOf),
    droppedJobs: resources.filter((each) => each.kind === JOBS.kind && isDropped(each)).map(keyOf),
    refusals: problem ? [] : refusalsIn(application),
  };
}

/** A refused claim never exists, so its only trace is the API server's message in the Application's status. */
function refusalsIn({ status }: Application): RefusedClaim[] {
  const operation = status?.operationState;
  const reports = [operation, ...(operation?.syncResult?.resources ?? []), ...(status?.conditions ?? [])];
  const declared = (status?.resources ?? []).filter((entry) => entry.kind === CLAIMS.kind && !entry.requiresPruning);
  const refusals = new Map<string, RefusedClaim>();
  for (const report of reports) {
    for (const [, claim = '', amounts = ''] of report?.message?.matchAll(REFUSAL) ?? []) {
      const requested = Object.fromEntries(amounts.split(',').map((pair) => pair.split('=') as [string, string]));
      if (declared.some(({ name }) => name === claim)) refusals.set(claim, { claim, requested });
    }
  }
  return [...refusals.values()];
}
