// What one Application needs: nothing, time, or a person.
import { refusalIn } from '../../core/admission/refusal.js';
import type { Application } from '../../core/argocd-objects.js';
import { FOLDERS } from '../../core/folders.js';
import { someOf } from '../../core/text.js';
import { parseTime } from '../../core/time.js';
import { applicationProblem } from '../../kube/argocd/health.js';
import { isOver, type RunStatus } from '../runs/state.js';
import type { Blocker, StatusContext } from './check.js';
import { SYNC_SECONDS } from './working-copy.js';

/** An Application that the config calls for. */
export interface Expected {
  readonly name: string;
  /** What it is for, such as `caller ana`. */
  readonly of: string;
  /** From the output's top. */
  readonly folder: string;
  /** The ApplicationSet that makes it. */
  readonly set?: string;
  readonly run?: RunStatus;
}

/** `syncing`: it is not yet as in git, and Argo CD is on its way there. Undefined: all is well. */
export type SyncState = Blocker | 'syncing' | undefined;

/** Applications sync in no order, so one fails until another has made its namespace. */
const BEFORE_ITS_NAMESPACE = /namespaces "[^"]+" not found/;

const UNKNOWN_KIND = /no matches for kind|could not find the requested resource|Make sure the .* CRD is installed/;

/** Argo CD can heal once or twice right after a sync, from a stale view. More means that something changes objects. */
const ORDINARY_HEALS = 2;

export function isRecent(time: string | undefined, now: number, seconds = SYNC_SECONDS): boolean {
  return now - (parseTime(time ?? '') ?? -Infinity) < seconds;
}

export function findingOf(application: Application, expected: Expected, context: StatusContext): SyncState {
  const { name, of, folder, run } = expected;
  const { conditions = [], operationState, resources = [], sync, reconciledAt } = application.status ?? {};
  const blocker = (code: Blocker['code'], problem: string): Blocker => ({
    code,
    message: `the Application ${name} (${of}) ${withoutPasswords(problem)}`,
    next: `${context.commands.argocdKubectl} describe application ${name}`,
  });
  // `deletionBlockers` reports a deletion that hangs.
  if (application.metadata.deletionTimestamp) return 'syncing';

  // A run that has failed leaves its sync failed for good, which nobody needs to mend.
  // But a task with `when` may still need its Job.
  const awaitsJob = run && !isOver(run) && run.tasks.some(({ state }) => state === 'unsynced');
  const hasFailed = !awaitsJob && run?.tasks.some(({ state }) => state === 'failed' || state === 'cancelled');
  const error = conditions.find(({ type }) => type.endsWith('Error'));
  const problem =
    hasFailed && error?.type === 'SyncError' ? undefined : applicationProblem(application, context.argocd.now());
  if (problem && (error || reconciledAt)) {
    return blocker('application-error', error?.message ? `${problem}: ${error.message}` : problem);
  }
  const unlessDue = (found: Blocker): SyncState => (isSyncDue(application, folder, context) ? 'syncing' : found);
  if (problem) return unlessDue(blocker('application-out-of-sync', problem));
  if (run && (hasFailed || isOver(run))) return undefined;
  if (sync?.status === 'Synced') {
    const { checkout } = context;
    return checkout.isJustPushed(folder) && checkout.differsIn(sync.revision, folder) ? 'syncing' : undefined;
  }

  const refused = operationState?.syncResult?.resources?.find(({ status }) => status === 'SyncFailed');
  if (refused && UNKNOWN_KIND.test(refused.message ?? '')) {
    const isAlerts = folder === FOLDERS.platform.name && refused.name === context.installation.names.alerts;
    const mend = isAlerts ? 'the Prometheus Operator, or remove alerts' : 'its CustomResourceDefinition';
    const problem = `cannot sync the ${refused.kind} ${refused.name}, since the cluster lacks that kind or its version; install ${mend}`;
    return { ...blocker('definition-missing', problem), next: `${context.commands.kubectl} api-resources` };
  }
  const ceiling = refusalIn(refused?.message, context.installation.name);
  // `namespaceBlockers` reports a namespace that has not been handed over. After that, the next retry passes.
  if (ceiling?.includes('has not been handed over')) return 'syncing';
  if (ceiling)
    return blocker(
      'refused',
      `cannot sync the ${refused?.kind} ${refused?.name}, which the cluster refuses: ${ceiling}`,
    );
  const failure = refused?.message ?? (isRetrying(application) ? operationState?.message : undefined);
  if (failure) {
    const found = blocker('application-error', `cannot sync: ${failure}`);
    return BEFORE_ITS_NAMESPACE.test(failure) ? unlessDue(found) : found;
  }
  // Between a run's waves its later Jobs are out of sync by design.
  if (run && run.state !== 'unsynced') return undefined;
  const differing = resources.filter(({ status }) => status === 'OutOfSync').map(({ kind, name }) => `${kind} ${name}`);
  return unlessDue(
    blocker('application-out-of-sync', `is out of sync${differing.length > 0 ? `: ${someOf(differing)}` : ''}`),
  );
}

/** Whether something has just happened that Argo CD answers with a sync. */
function isSyncDue(
  { metadata, spec, status }: Application,
  folder: string,
  { argocd, checkout }: StatusContext,
): boolean {
  const { phase, startedAt, operation } = status?.operationState ?? {};
  if (!spec?.syncPolicy?.automated || (operation?.sync?.autoHealAttemptsCount ?? 0) > ORDINARY_HEALS) return false;
  return (
    isRecent(metadata.creationTimestamp, argocd.now()) ||
    (phase === 'Running' && isRecent(startedAt, argocd.now())) ||
    checkout.isJustPushed(folder)
  );
}

function isRetrying({ status }: Application): boolean {
  return /Retrying attempt/.test(status?.operationState?.message ?? '');
}

/** Argo CD deletes an Application only after its sync has ended, and a failing sync is retried for ever. */
export function deletionBlockers(applications: readonly Application[], { argocd, commands }: StatusContext): Blocker[] {
  return applications.flatMap(({ metadata: { name, deletionTimestamp }, operation, status }): Blocker[] => {
    const blocker = (problem: string, next: string): Blocker[] => [
      {
        code: 'application-error',
        message: `the Application ${name} is being deleted, ${problem}`,
        next: `${commands.argocdKubectl} ${next}`,
      },
    ];
    if (!deletionTimestamp) return [];
    if (operation && status?.operationState?.retryCount) {
      const endSync = `patch application ${name} --type merge -p '{"operation":null}'`;
      return blocker('but the deletion waits for a sync that keeps failing; end that sync', endSync);
    }
    const isUnderWay = operation !== undefined || isRecent(deletionTimestamp, argocd.now());
    return isUnderWay ? [] : blocker('but Argo CD has not finished the deletion', `describe application ${name}`);
  });
}

/** Argo CD's messages can quote a repository's URL. */
function withoutPasswords(message: string): string {
  return message
    .replace(/:\/\/[^\s/]*@/g, '://')
    .replace(/\s+/g, ' ')
    .slice(0, 500);
}
