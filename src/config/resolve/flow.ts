// What `if` and `when` ask of a run's tasks.
import { INDEX_VARIABLE } from '../../core/containers.js';
import type { TaskInput } from '../../core/schema/run.js';
import type { Flow, Step, Task } from '../model.js';
import type { Place } from '../place.js';

/** The `if` needs the same resources and secrets as any step. */
export function stepsAndIf({ steps, condition }: Pick<Task, 'steps' | 'condition'>): readonly Step[] {
  return condition ? [...steps, condition] : steps;
}

export function followsFailure({ when = 'success' }: Pick<TaskInput, 'when'>): boolean {
  return when !== 'success';
}

/**
 * `lastWave` is the depth of the last task with `when`, or -1. Any failed Job before it would stop Argo CD, also one
 * that the task does not need.
 */
export function flowOf(task: TaskInput, depth: number, lastWave: number, place: Place): Flow | undefined {
  if (followsFailure(task) && !task.needs?.length)
    place.at('when').report('is about earlier tasks, and this task has no needs; add needs, or put when on a step');
  if (task.if === undefined && depth > lastWave) return undefined;

  for (const { env = {}, secrets = [] } of [task, ...task.cmds]) {
    if (INDEX_VARIABLE in env || secrets.some((secret) => secret.env === INDEX_VARIABLE))
      place.report(`Kubernetes sets ${INDEX_VARIABLE} where a run has if or when; choose another name`);
  }
  return { outlivesFailure: depth < lastWave, carriesVerdict: depth === lastWave && followsFailure(task) };
}
