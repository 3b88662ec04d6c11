// Whether the admission policies are on the cluster, and which of Paddock's own pods the cluster refuses.
import { admissionObjects } from '../../core/admission/policies.js';
import { ADMISSION_BINDINGS, ADMISSION_POLICIES } from '../../core/kinds.js';
import { platformRunSettings } from '../../core/run-settings.js';
import { someOf } from '../../core/text.js';
import type { Reason } from '../runs/reason.js';
import { isOver } from '../runs/state.js';
import type { Blocker, StatusContext } from './check.js';
import type { ScheduleStatus } from './schedules.js';
import type { ServiceStatus } from './helpers.js';

export async function admissionBlockers({
  cluster,
  installation,
  argoNames,
  commands,
}: StatusContext): Promise<Blocker[]> {
  if (!installation.admission) return [];
  const labelSelector = `${installation.keys.managed}=true`;
  const lists = await Promise.all(
    [ADMISSION_POLICIES, ADMISSION_BINDINGS].map(async (kind) =>
      (await cluster.listMetadata(kind, { labelSelector })).map(({ metadata }) => `${kind.kind} ${metadata.name}`),
    ),
  );
  const missing = admissionObjects({ ...installation, argoNames }, platformRunSettings(installation))
    .map(({ kind, name }) => `${kind.kind} ${name}`)
    .filter((each) => !lists.flat().includes(each));
  if (missing.length === 0) return [];
  const message = `the cluster lacks ${someOf(missing)}, so it does not refuse what would break a guarantee; let Argo CD create them, or set admission: false`;
  const platform = installation.argocd.names.of('platform');
  return [{ code: 'admission-missing', message, next: `${commands.argocdKubectl} describe application ${platform}` }];
}

export function refusalBlockers(
  { runs, callers, commands }: StatusContext,
  schedules: readonly ScheduleStatus[],
  services: readonly ServiceStatus[],
): Blocker[] {
  const blocker = (what: string, reason: Reason | undefined, next: string): Blocker[] =>
    // A new caller's account is synced last, on purpose.
    reason?.code === 'pod-refused' && !/serviceaccount "[^"]+" not found/.test(reason.detail)
      ? [{ code: 'refused', message: `the cluster refuses the pod of ${what}: ${reason.detail}`, next }]
      : [];
  const eventsOf = (caller: string): string =>
    `${commands.kubectl} -n ${callers.find(({ name }) => name === caller)?.namespace} get events --field-selector reason=FailedCreate`;
  return [
    // Its Jobs keep the settings that they were synced with, so only a new run can get past a lower ceiling.
    ...runs.flatMap(({ caller, id, status }) =>
      status.tasks
        .filter((task) => !isOver(task))
        .flatMap(({ name, reason }) =>
          blocker(
            `${caller.name}/${id} (task ${name})`,
            reason,
            commands.paddock('run', 'cancel', `${caller.name}/${id}`),
          ),
        ),
    ),
    ...schedules.flatMap(({ caller, name, activeTick }) =>
      blocker(`the schedule ${caller}/${name}`, activeTick?.reason, eventsOf(caller)),
    ),
    ...services.flatMap(({ caller, name, reason }) =>
      blocker(`the service ${caller}/${name}`, reason, eventsOf(caller)),
    ),
  ];
}
