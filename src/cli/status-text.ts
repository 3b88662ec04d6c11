// The blockers come last, where the eye is when the command ends.
import { clockOf } from '../config/next-tick.js';
import { count, printable, someOf } from '../core/text.js';
import { reasonText } from '../operations/runs/reason.js';
import type { RunStatus, TaskStatus } from '../operations/runs/state.js';
import type { Blocker } from '../operations/status/check.js';
import type { LeftObject } from '../operations/status/left-behind.js';
import type { StatusReport } from '../operations/status/report.js';
import type { ScheduleStatus } from '../operations/status/schedules.js';
import type { ServiceStatus } from '../operations/status/helpers.js';
import type { CallerUsage } from '../operations/status/usage.js';
import { type Cell, paint, table } from './print.js';
import { STATE_COLOURS, timesText, workNotes } from './run-report.js';
import type { ListedLink } from './status-links.js';
import { waitsText } from './status-waits.js';

const MAX_BLOCKERS = 25;

export function statusText(report: StatusReport, verifyLive: string, links: readonly ListedLink[]): string {
  const { callers, runs, schedules, services, blockers, syncing, strayPolicies, leftBehind, prunerSuccess } = report;
  const claimRows = callers.flatMap(({ name, claims }) =>
    claims.map((claim) => [name, claim.name, claim.size ?? '-', claim.expires ?? '-']),
  );
  const runRows: Cell[][] = [
    ...runs.flatMap(({ caller, id, status }): Cell[][] => [
      [
        `${caller.name}/${id}`,
        [STATE_COLOURS[status.state], status.state],
        status.reason ? reasonText(status.reason) : '',
      ],
      ...[...status.tasks.map((task) => `${task.name}: ${taskText(task, status)}`), ...workNotes(status)].map(
        (note): Cell[] => ['', '', ['dim', note]],
      ),
    ]),
    ...callers.flatMap(({ name, undeclaredRuns }) =>
      undeclaredRuns.map((id): Cell[] => [
        `${name}/${id}`,
        '-',
        ['dim', 'not in the config: the run was retired, or your checkout is behind'],
      ]),
    ),
  ];
  return [
    callers.length > 0 ? table(['CALLER', 'NAMESPACE', 'TASKS', 'QUOTA USED'], callers.map(callerRow)) : 'No callers.',
    links.length > 0 && table(['LINK FROM', 'TO', 'PORTS'], links.map(linkRow)),
    claimRows.length > 0 && table(['CALLER', 'CLAIM', 'SIZE', 'EXPIRES'], claimRows),
    services.length > 0 && table(['SERVICE', 'STATE', 'REASON'], services.map(serviceRow)),
    schedules.length > 0 && table(['SCHEDULE', 'NEXT', 'LAST JOB', ''], schedules.flatMap(scheduleRows)),
    runRows.length > 0 ? table(['RUN', 'STATE', 'REASON'], runRows) : 'No runs.',
    report.waits.length > 0 && waitsText(report.waits),
    leftBehind.objects.length > 0 && leftText(leftBehind.objects),
    leftBehind.unlistedKinds.length > 0 &&
      printable(
        `These kinds could not be listed, so objects that are no longer in git may remain among them: ${someOf(leftBehind.unlistedKinds)}.`,
      ),
    prunerSuccess !== undefined && `The pruner last succeeded at ${printable(prunerSuccess)}.`,
    syncing.length > 0 && `Argo CD is still syncing ${printable(someOf(syncing))}.`,
    strayPolicies.length > 0 &&
      printable(
        `These NetworkPolicies are not in git, and may open a fence: ${someOf(strayPolicies)}. To find out, run ${verifyLive}`,
      ),
    report.networkPolicy === 'unenforced' &&
      paint('yellow', 'The network guarantees are not enforced, since paddock.yaml has networkPolicy: unenforced.'),
    blockerText(blockers),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function taskText(task: TaskStatus, run: RunStatus): string {
  const times = timesText(task);
  // The run's own row has said the rest.
  if (run.tasks.length === 1 && task.state === run.state) return times || task.state;
  return [task.reason ? `${task.state} - ${reasonText(task.reason)}` : task.state, times].filter(Boolean).join('; ');
}

function callerRow({ name, namespace, quota: { tasks, ...amounts } }: CallerUsage): string[] {
  const used = Object.entries(amounts).map(
    ([resource, amount]) => `${shortName(resource)} ${amount.used}/${amount.hard}`,
  );
  return [name, namespace, tasks ? `${tasks.used}/${tasks.hard}` : '-', used.join(', ') || '-'];
}

function linkRow({ from, to, ports }: ListedLink): string[] {
  return [from, to, ports.join(', ')];
}

function serviceRow({ caller, name, state, reason }: ServiceStatus): Cell[] {
  return [`${caller}/${name}`, [state === 'ready' ? 'green' : 'yellow', state], reason ? reasonText(reason) : ''];
}

/** The tick that is under way comes below the last result. */
function scheduleRows({ caller, name, state, timeZone, nextAt, lastTick, activeTick }: ScheduleStatus): Cell[][] {
  const local = (time: number): string => clockOf(timeZone)(time).toISOString().slice(0, 16).replace('T', ' ');
  const next = nextAt === undefined ? '-' : `${local(nextAt)} ${timeZone}`;
  const cellsOf = (tick: TaskStatus): Cell[] => {
    const notes = [local(tick.createdAt ?? 0), timesText(tick), tick.reason && reasonText(tick.reason)];
    return [[STATE_COLOURS[tick.state], tick.state], notes.filter(Boolean).join('; ')];
  };
  const [first = ['-', ''], second] = [lastTick, activeTick].flatMap((tick) => (tick ? [cellsOf(tick)] : []));
  return [
    [`${caller}/${name}`, state === 'scheduled' ? next : ['yellow', state], ...first],
    ...(second ? [['', '', ...second]] : []),
  ];
}

function leftText(objects: readonly LeftObject[]): string {
  return [
    paint(
      'bold',
      'These objects are no longer in git. They stay on the cluster, with their data, until you delete them:',
    ),
    ...objects.map(({ caller, kind, name, service, next }) => {
      const what = service === null ? `the ${kind} ${name}` : `the claim of the service ${service}`;
      return `- ${printable(`${caller}: ${what}`)}\n  ${paint('cyan', `$ ${next}`)}`;
    }),
  ].join('\n');
}

function shortName(resource: string): string {
  return resource === 'persistentvolumeclaims' ? 'claims' : resource.replace(/^(\w+\/)?requests\./, '$1');
}

function blockerText(blockers: readonly Blocker[]): string {
  if (blockers.length === 0) return paint('green', 'No blockers.');
  const more = blockers.length - MAX_BLOCKERS;
  return [
    paint(
      'bold',
      `${count(blockers.length, 'blocker')}${blockers.length > 1 ? ', in the order in which to mend them' : ''}:`,
    ),
    ...blockers
      .slice(0, MAX_BLOCKERS)
      .map(
        ({ code, message, next }, index) =>
          `${index + 1}. ${paint('red', code)}: ${printable(message)}\n   ${paint('cyan', `$ ${next}`)}`,
      ),
    ...(more > 0 ? [`and ${more} more, which --format json lists`] : []),
  ].join('\n');
}
