// Whether git has dropped a run, so that Argo CD will make no more of its Jobs. How long a Job is missing proves
// nothing: Argo CD may be slow, down, or held back by a quota.
import { readArgoHealth } from '../../kube/argocd/health.js';
import { APPLICATIONS } from '../../core/kinds.js';
import { NoAnswerError } from '../../core/errors.js';
import { ApiError, hasStatus } from '../../kube/api-error.js';
import type { Client } from '../../kube/client.js';
import type { Reason } from './reason.js';
import type { RunStatus } from './state.js';
import type { RunTarget } from './watch.js';

/** An ApplicationSet takes a moment to make an Application again that was deleted by hand. */
const SETTLING_SECONDS = 15;

/** Asks Argo CD where it may, and otherwise goes by the pruner's marks on the run's Jobs. */
export class GitPresence {
  private mayAskArgo = true;
  private wasSynced = false;
  private absentSince?: number;

  constructor(private readonly target: RunTarget) {}

  async whyLeft({ tasks }: RunStatus, signal: AbortSignal): Promise<Reason | undefined> {
    const { argocd, installation } = this.target;
    const jobs = tasks.flatMap(({ objects }) => objects?.job ?? []);
    if (jobs.length > 0) this.wasSynced = true;

    const application = this.mayAskArgo ? await this.ask(argocd.until(signal)) : 'unknown';
    if (application === 'present') this.wasSynced = true;
    this.absentSince = application === 'absent' && this.wasSynced ? (this.absentSince ?? argocd.now()) : undefined;
    if (this.absentSince !== undefined && argocd.now() - this.absentSince >= SETTLING_SECONDS) {
      return { code: 'left-git', detail: "it has no Job, and the run's Application has gone with its folder" };
    }
    // A mark stays until the next pass after a run has come back, so Argo CD's word counts for more.
    const since = jobs.map(({ metadata }) => metadata.annotations?.[installation.keys.unwantedSince]).find(Boolean);
    if (since === undefined || application === 'present') return undefined;
    return {
      code: 'left-git',
      detail: `it has no Job, and at ${since} the pruner found that git no longer has the others`,
    };
  }

  private async ask(argocd: Client): Promise<'present' | 'absent' | 'unknown'> {
    const { installation, namespace: caller, id } = this.target;
    const { namespace, names } = installation.argocd;
    const name = names.runApplication(caller, id);
    try {
      if (await argocd.get(APPLICATIONS, { namespace, name })) return 'present';
      if (!this.wasSynced) return 'absent';
      const { troubles, generated } = await readArgoHealth(argocd, namespace, names);
      return troubles.length > 0 || generated.has(name) ? 'unknown' : 'absent';
    } catch (error) {
      // The run's own objects can be followed without Argo CD.
      if (!(error instanceof ApiError || error instanceof NoAnswerError)) throw error;
      this.mayAskArgo = !hasStatus(error, 403);
      return 'unknown';
    }
  }
}
