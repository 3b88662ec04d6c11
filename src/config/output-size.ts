// Each step repeats its task's variables, and a matrix repeats its task, so a small run can stand for a vast output.
// Such a run would use up the memory while it is resolved, long before the output can be counted as it is written.
import { fieldsAt, listAt } from '../core/fields.js';
import { LIMITS } from '../core/limits.js';
import type { Written } from './place.js';

/** Less than any Job, and than any entry of a list or a map, takes in the output. */
const LEAST_BYTES = { job: 6000, entry: 20 };

const sum = (amounts: readonly number[]): number => amounts.reduce((total, amount) => total + amount, 0);
const megabytes = (bytes: number): string => `${Number((bytes / 1e6).toPrecision(3))} MB`;

/** `runs` include the schedules. */
export function refuseVastRuns(runs: readonly Written[]): void {
  let total = 0;
  for (const { value, place } of runs) {
    const { tasks, task } = fieldsAt(value);
    const bytes = sum(Object.values(fieldsAt(tasks ?? { task })).map(leastBytesOf));
    total += bytes;
    if (bytes > LIMITS.folderBytes) {
      place.report(
        `this run would take over ${megabytes(bytes)}, since each step repeats its task's variables, and one ` +
          `Application takes ${megabytes(LIMITS.folderBytes)}; shorten or split it`,
      );
    } else if (total > LIMITS.outputBytes) {
      place.report(
        `here the output grows over the limit of ${megabytes(LIMITS.outputBytes)}; shorten what repeats, or split it`,
      );
    } else continue;
    place.problems.throwIfAny();
  }
}

function leastBytesOf(task: unknown): number {
  const { cmds, env, secrets, keep, scratch, matrix } = fieldsAt(task);
  const combinations = Object.values(fieldsAt(matrix)).reduce<number>((all, values) => all * listAt(values).length, 1);
  // A matrix that is over its limit is refused for that.
  const jobs = combinations <= LIMITS.combinations ? combinations : 1;
  return jobs * (LEAST_BYTES.job + listAt(cmds).length * sizeOf([env, secrets, keep, scratch]));
}

function sizeOf(value: unknown): number {
  if (typeof value === 'string') return LEAST_BYTES.entry + value.length;
  return typeof value === 'object' && value !== null ? sum(Object.values(value).map(sizeOf)) : 0;
}
