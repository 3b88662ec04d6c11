// An Application, cut down to what it says about git.
import { CLAIMS, JOBS } from '../../core/kinds.js';
import type { TextMap } from '../../core/text.js';
import { parseTime } from '../../core/time.js';
import { applicationProblem } from './health.js';
import type { Application, ApplicationResource } from '../../core/argocd-objects.js';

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
