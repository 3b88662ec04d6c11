// Runs every check. One that is refused becomes a blocker of its own, and the others go on.
import { FOLDERS } from '../../core/folders.js';
import { hasStatus } from '../../kube/api-error.js';
import type { ObservedRun } from '../runs/state.js';
import { admissionBlockers, refusalBlockers } from './admission.js';
import { argocdFindings } from './argocd.js';
import { type Blocker, readStatusContext, sortBlockers, type StatusQuery } from './check.js';
import { fenceBlockers, namespaceBlockers, strayPolicies, type WantedFence } from './fence.js';
import { readHelpers, type ServiceStatus } from './helpers.js';
import { type LeftBehind, readLeftBehind } from './left-behind.js';
import { secretBlockers, storageBlockers, versionBlockers } from './prerequisites.js';
import { prunerHealth, prunerRightBlockers } from './pruner.js';
import { readSchedules, type ScheduleStatus } from './schedules.js';
import { gateBlockers, nodeBlockers, proxyBlockers } from './tasks.js';
import { type CallerUsage, readUsage } from './usage.js';
import { longWaitBlockers, readOpenTasks, stuckBlockers, type Wait, waitsOf } from './waits.js';

export interface StatusReport {
  readonly blockers: readonly Blocker[];
  /** What an ordinary sync has yet to bring up to date, such as `caller ana`. */
  readonly syncing: readonly string[];
  /** Policies in callers' namespaces that git lacks, each as `caller/policy`. */
  readonly strayPolicies: readonly string[];
  readonly callers: readonly CallerUsage[];
  readonly runs: readonly ObservedRun[];
  readonly waits: readonly Wait[];
  readonly schedules: readonly ScheduleStatus[];
  readonly services: readonly ServiceStatus[];
  readonly leftBehind: LeftBehind;
  readonly prunerSuccess?: string;
  readonly networkPolicy: 'enforced' | 'unenforced';
}

export async function readStatus(query: StatusQuery, fence: WantedFence): Promise<StatusReport> {
  const context = await readStatusContext(query);
  const refusals: Blocker[] = [];
  const unchecked =
    (what: string) =>
    (error: unknown): undefined => {
      if (!hasStatus(error, 403)) throw error;
      const message = `${what} could not be checked: ${(error as Error).message}`;
      refusals.push({ code: 'unchecked', message, next: `${context.commands.kubectl} auth can-i --list` });
      return undefined;
    };

  const argo = await argocdFindings(context).catch(unchecked('Argo CD'));
  // What Argo CD is still syncing is not compared with the output.
  const syncing = new Set(argo?.syncing.map(({ folder }) => folder));
  const present = context.present.filter(({ namespace }) => !syncing.has(`${FOLDERS.callers.name}/${namespace}`));
  const settled = { ...context, present };
  // Before the first sync the platform's Application is the blocker, and not each thing that it would bring.
  const hasPlatform =
    !syncing.has(FOLDERS.platform.name) &&
    (context.present.length > 0 || context.namespaces.has(context.installation.names.systemNamespace));
  const [callers, schedules = [], helpers, leftBehind, strays, pruner, ...found] = await Promise.all([
    readUsage(context),
    readSchedules(context).catch(unchecked('schedules')),
    readHelpers(context).catch(unchecked('proxies and shared services')),
    readLeftBehind(context, argo !== undefined).catch(unchecked('objects that are no longer in git')),
    strayPolicies(settled, fence).catch(unchecked('a part of the fence')),
    hasPlatform ? prunerHealth(context).catch(unchecked("the pruner's Jobs")) : undefined,
    hasPlatform ? prunerRightBlockers(settled).catch(unchecked("the pruner's rights")) : undefined,
    hasPlatform ? admissionBlockers(context).catch(unchecked('the admission policies')) : undefined,
    fenceBlockers(settled, fence, unchecked('a part of the fence')),
    proxyBlockers(context).catch(unchecked('proxies')),
    secretBlockers(context).catch(unchecked('Secrets')),
    storageBlockers(context).catch(unchecked('storage classes')),
    versionBlockers(context).catch(unchecked("the cluster's version")),
  ]);
  const services = helpers?.services ?? [];
  const open = await readOpenTasks(context, schedules);
  const waits = waitsOf(open, context.installation.keys);
  const blockers = [
    argo?.blockers,
    ...found,
    pruner?.blockers,
    gateBlockers(context),
    refusalBlockers(context, schedules, services),
    nodeBlockers(context, schedules),
    helpers?.blockers,
    stuckBlockers(open, context),
    longWaitBlockers(waits, context),
    ...schedules.map((schedule) => schedule.blockers),
    namespaceBlockers(context),
    refusals,
  ].flatMap((some) => some ?? []);
  return {
    blockers: sortBlockers(blockers),
    syncing: argo?.syncing.map(({ of }) => of) ?? [],
    strayPolicies: strays ?? [],
    callers,
    runs: context.runs,
    waits,
    schedules,
    services,
    leftBehind: leftBehind ?? { objects: [], unlistedKinds: [] },
    prunerSuccess: pruner?.lastSuccess,
    networkPolicy: context.installation.enforced ? 'enforced' : 'unenforced',
  };
}
