import { isFields } from '../../core/fields.js';
import { LIMITS } from '../../core/limits.js';
import { cronJobName, isClaimName, jobName, MAX_NAME, OBJECT_DIGITS, workspaceClaimName } from '../../core/names.js';
import { withDefaults } from '../../core/schema/keys.js';
import { dnsLabel } from '../../core/schema/names.js';
import { runOutlineSchema, scheduleSchema, type RunInput, type ScheduleInput } from '../../core/schema/run.js';
import { suggest } from '../../core/suggest.js';
import { compareText, count, sortedEntries } from '../../core/text.js';
import type { Caller, Installation, Run, Schedule, Task } from '../model.js';
import { parse, parseFields, valueAt } from '../parse.js';
import type { Place } from '../place.js';
import { definitionDigest } from './definition.js';
import { flowOf, followsFailure } from './flow.js';
import { readTask, type NamedTask } from './matrix.js';
import { refuseClashes } from './process.js';
import { checkVolumeSize, resolveTask } from './task.js';
import { checkCheckouts, withInherited } from './workspace.js';

export interface ReadRun extends Omit<RunInput, 'tasks'> {
  readonly id: string;
  /** By the names as written. */
  readonly tasks: ReadonlyMap<string, readonly NamedTask[]>;
  readonly definition: string;
  readonly depths: ReadonlyMap<string, number>;
}

/** Checks all that can be checked without the run's caller. */
export function readRun(id: string, written: unknown, place: Place): ReadRun | undefined {
  const badName = dnsLabel.safeParse(id).error?.issues[0];
  if (badName) place.report(`the file's name is the run's id, and ${badName.message}`);
  const { value } = parseFields(runOutlineSchema, written, place);
  const declared = valueAt(written, ['tasks']);
  const named = isFields(declared) ? declared : {};
  if (Object.keys(named).length > LIMITS.tasksInRun) return undefined;
  const tasks = readTasks(named, place.at('tasks'));
  // In the order written, so that a cycle is reported in that order.
  const needs = new Map([...Object.keys(named).map((name): [string, string[]] => [name, []]), ...needsOf(tasks)]);
  return { ...value, tasks, id, definition: definitionDigest(written), depths: depthsOf(needs, place.at('tasks')) };
}

/** The tasks of a matrix start in one wave, so each has the depth that the needs of all of them give. */
function needsOf(tasks: ReadRun['tasks']): Map<string, string[]> {
  return new Map([...tasks].map(([name, own]) => [name, [...new Set(own.flatMap(([, { needs = [] }]) => needs))]]));
}

export function resolveRun(input: ReadRun, installation: Installation, caller: Caller, place: Place): Run {
  const {
    id,
    definition,
    startBy,
    volumeScope,
    workspace,
    depths,
    tasks: expanded,
  } = withDefaults(runOutlineSchema, input);
  if (workspace && isClaimName(workspace.claim)) {
    place
      .at('workspace', 'claim')
      .report('is named like a claim that Paddock makes and deletes; use keep, or a claim of your own');
  }
  // Only tasks that `needs` links mount the run's claim. The others can then run on any node.
  const linked = new Set([...needsOf(expanded)].flatMap(([name, needs]) => (needs.length > 0 ? [name, ...needs] : [])));
  const all = [...expanded].flatMap(([written, own]) =>
    own.map(([name, task]) => ({ written, name, task, depth: depths.get(written) ?? 0 })),
  );
  const lastWave = Math.max(-1, ...all.filter(({ task }) => followsFailure(task)).map(({ depth }) => depth));
  const needsClaim = linked.size > 0 || all.some(({ task }) => task.if !== undefined);
  const claim = !workspace && needsClaim ? workspaceClaimName(id) : undefined;
  if (claim) checkVolumeSize(caller.volumeSize, caller, place.at('tasks'));

  const namesOf = (written: string): string[] => expanded.get(written)?.map(([name]) => name) ?? [];
  const resolved = all.map(({ written, name, task, depth }) => {
    const here = place.at('tasks', written);
    const flow = flowOf(task, depth, lastWave, here);
    checkJobName(id, name, flow !== undefined, installation, here);
    // A task that is not linked has the claim only to record its outcome, so its files stay its own.
    const subPath = linked.has(written) ? 'workspace' : flow && `workspace-${name}`;
    return {
      ...resolveTask(
        name,
        { ...task, needs: task.needs?.flatMap(namesOf) },
        { installation, caller },
        volumeScope,
        here,
      ),
      matrixOf: name === written ? undefined : written,
      depth,
      flow,
      workspace: workspace ?? (claim && subPath ? { claim, subPath } : undefined),
    };
  });
  const placeOf = ({ name, matrixOf }: Pick<Task, 'name' | 'matrixOf'>): Place => place.at('tasks', matrixOf ?? name);
  checkCheckouts(resolved, placeOf);
  const { tasks, size } = withInherited(resolved, caller);
  tasks.sort((a, b) => compareText(a.name, b.name));
  const ownClaim = claim ? { name: claim, size } : undefined;
  return { caller, id, file: place.source.file, definition, startBy, volumeScope, tasks, ownClaim };
}

function readTasks(tasks: Record<string, unknown>, place: Place): ReadRun['tasks'] {
  const expanded = new Map<string, NamedTask[]>();
  const owners = new Map<string, string>();
  for (const [written, task] of sortedEntries(tasks)) {
    // A bad name is reported already.
    const own = dnsLabel.safeParse(written).success ? readTask(written, task, place.at(written)) : [];
    for (const [name] of own) {
      if (owners.has(name))
        place.at(written).report(`makes a task named ${name}, and so does ${owners.get(name)}; rename one`);
      owners.set(name, written);
    }
    if (owners.size > LIMITS.jobsInRun) {
      place.report(`with their matrices expanded, the tasks are over the limit of ${LIMITS.jobsInRun}; split the run`);
      return new Map();
    }
    expanded.set(written, own);
  }
  return expanded;
}

/** A Job's name cannot change, so one that the cluster would confuse with another's is refused. */
function checkJobName(
  id: string,
  task: string,
  isIndexed: boolean,
  { cluster: { maxJobNameLength } }: Installation,
  place: Place,
): void {
  // An Indexed Job's pods have its name and their index as their host name.
  const most = Math.min(maxJobNameLength, isIndexed ? MAX_NAME - '-0'.length : MAX_NAME);
  if (jobName(id, task).length <= most) return;
  const excess = `${id}-${task}-`.length + OBJECT_DIGITS - most;
  const why =
    most === maxJobNameLength
      ? `maxJobNameLength, ${most}, so its pod could get the NetworkPolicies of another Job`
      : `${most} characters, which is the limit where a run has if or when`;
  place.report(
    `its Job's name is over ${why}; shorten the run's id or the task's name by ${count(excess, 'character')}`,
  );
}

/** Each task's depth: one more than that of the deepest task that it needs. Reports unknown tasks and cycles. */
function depthsOf(needs: ReadonlyMap<string, readonly string[]>, place: Place): Map<string, number> {
  const depths = new Map<string, number>();

  const visit = (name: string, chain: readonly string[]): number => {
    const known = depths.get(name);
    if (known !== undefined) return known;
    let depth = 0;
    for (const [index, needed] of (needs.get(name) ?? []).entries()) {
      const here = place.at(name, 'needs', index);
      if (!needs.has(needed)) {
        here.report(`this run has no task ${needed}; ${suggest(needed, needs.keys())}`);
      } else if (chain.includes(needed)) {
        const cycle = [...chain.slice(chain.indexOf(needed)), needed];
        here.report(`a cycle, so none of these would start: ${cycle.join(' needs ')}; remove one of the needs`);
      } else {
        depth = Math.max(depth, visit(needed, [...chain, needed]) + 1);
      }
    }
    depths.set(name, depth);
    return depth;
  };

  for (const name of needs.keys()) visit(name, [name]);
  return depths;
}

/** The CronJob controller adds this many characters to the CronJob's name to name a Job. */
const TICK_DIGITS = 11;

export interface ReadSchedule extends ScheduleInput {
  readonly id: string;
  readonly definition: string;
}

/** Checks all that can be checked without the schedule's caller. */
export function readSchedule(id: string, written: unknown, place: Place): ReadSchedule | undefined {
  const badName = dnsLabel.safeParse(id).error?.issues[0];
  if (badName) place.report(`the file's name is the schedule's name, and ${badName.message}`);
  const input = parse(scheduleSchema, written === '' ? {} : written, place);
  if (!input) return undefined;
  refuseClashes(input.task, place.at('task'));
  return { ...input, id, definition: definitionDigest({ tasks: { [id]: valueAt(written, ['task']) } }) };
}

export function resolveSchedule(
  input: ReadSchedule,
  installation: Installation,
  caller: Caller,
  place: Place,
): Schedule {
  const { id, definition, schedule, timeZone, suspend, history, volumeScope } = withDefaults(scheduleSchema, input);
  const excess = cronJobName(id).length + TICK_DIGITS - Math.min(63, installation.cluster.maxJobNameLength);
  if (excess > 0)
    place.report(`the names of its Jobs would be too long; shorten the file's name by ${count(excess, 'character')}`);
  const task = resolveTask(id, input.task, { installation, caller }, volumeScope, place.at('task'));
  return {
    caller,
    id,
    file: place.source.file,
    definition,
    volumeScope,
    tasks: [{ ...task, depth: 0, inherited: [], handedOn: [] }],
    timing: { schedule, timeZone, suspend, history },
  };
}
