// Runs every check. One that is refused becomes a blocker of its own, and the others go on.
import { FOLDERS } from '../../core/folders.js';
import { hasStatus } from '../../kube/api-error.js';
import type { ObservedRun } from '../runs/state.js';
import { argocdFindings } from './argocd.js';
import { type Blocker, inMendingOrder } from './blocker.js';
import { fenceBlockers, namespaceBlockers, strayPolicies, type WantedFence } from './fence.js';
import { type LeftBehind, readLeftBehind } from './left-behind.js';
import { secretBlockers, storageBlockers, versionBlockers } from './prerequisites.js';
import { prunerHealth, prunerRightBlockers } from './pruner.js';
import { readSchedules, type ScheduleStatus } from './schedules.js';
import { readServices, type ServiceStatus } from './shared-services.js';
import { type StatusQuery, takeSurvey } from './survey.js';
import { enforcementBlockers, nodeBlockers, proxyBlockers } from './tasks.js';
import { type CallerUsage, readUsage } from './usage.js';

export interface StatusReport {
  readonly blockers: readonly Blocker[];
  /** What an ordinary sync has yet to bring up to date, such as `caller ana`. */
  readonly syncing: readonly string[];
  /** Policies in callers' namespaces that git lacks, each as `caller/policy`. */
  readonly strayPolicies: readonly string[];
  readonly callers: readonly CallerUsage[];
  readonly runs: readonly ObservedRun[];
  readonly schedules: readonly ScheduleStatus[];
  readonly services: readonly ServiceStatus[];
  readonly leftBehind: LeftBehind;
  readonly prunerSuccess?: string;
  readonly networkPolicy: 'enforced' | 'unenforced';
}

export async function readStatus(question: StatusQuery, fence: WantedFence): Promise<StatusReport> {
  const survey = await takeSurvey(question);
  const refusals: Blocker[] = [];
  const unchecked =
    (what: string) =>
    (error: unknown): undefined => {
      if (!hasStatus(error, 403)) throw error;
      const message = `${what} could not be checked: ${(error as Error).message}`;
      refusals.push({ code: 'unchecked', message, next: `${survey.commands.kubectl} auth can-i --list` });
      return undefined;
    };

  const argo = await argocdFindings(survey).catch(unchecked('Argo CD'));
  // What Argo CD is still syncing is not compared with the output.
  const syncing = new Set(argo?.syncing.map(({ folder }) => folder));
  const present = survey.present.filter(({ namespace }) => !syncing.has(`${FOLDERS.callers.name}/${namespace}`));
  const settled = { ...survey, present };
  // Before the first sync the platform's Application is the blocker, and not each thing that it would bring.
  const hasPlatform =
    !syncing.has(FOLDERS.platform.name) &&
    (survey.present.length > 0 || survey.namespaces.has(survey.installation.names.systemNamespace));
  const [callers, schedules, services, leftBehind, strays, pruner, ...found] = await Promise.all([
    readUsage(survey),
    readSchedules(survey).catch(unchecked('schedules')),
    readServices(survey).catch(unchecked('shared services')),
    readLeftBehind(survey, argo !== undefined).catch(unchecked('objects that are no longer in git')),
    strayPolicies(settled, fence).catch(unchecked('a part of the fence')),
    hasPlatform ? prunerHealth(survey).catch(unchecked("the pruner's Jobs")) : undefined,
    hasPlatform ? prunerRightBlockers(settled).catch(unchecked("the pruner's rights")) : undefined,
    fenceBlockers(settled, fence, unchecked('a part of the fence')),
    proxyBlockers(survey).catch(unchecked('proxies')),
    secretBlockers(survey).catch(unchecked('Secrets')),
    storageBlockers(survey).catch(unchecked('storage classes')),
    versionBlockers(survey).catch(unchecked("the cluster's version")),
  ]);
  const blockers = [
    argo?.blockers,
    ...found,
    pruner?.blockers,
    enforcementBlockers(survey),
    nodeBlockers(survey, schedules ?? []),
    namespaceBlockers(survey),
    refusals,
  ].flatMap((some) => some ?? []);
  return {
    blockers: inMendingOrder(blockers),
    syncing: argo?.syncing.map(({ of }) => of) ?? [],
    strayPolicies: strays ?? [],
    callers,
    runs: survey.runs,
    schedules: schedules ?? [],
    services: services ?? [],
    leftBehind: leftBehind ?? { objects: [], unlistedKinds: [] },
    prunerSuccess: pruner?.lastSuccess,
    networkPolicy: survey.installation.enforced ? 'enforced' : 'unenforced',
  };
}
