// What has been touched in a config since a time, by the times of its files, as make does it.
import { readdirSync, statSync } from 'node:fs';
import { parse } from 'node:path';
import { LIMITS } from '../limits.js';

export interface ConfigChanges {
  /** Those whose own file, runs or schedules were touched. */
  readonly callers: ReadonlySet<string>;
  /** Both of the whole config. */
  readonly callersWithRuns: number;
  readonly runs: number;
}

/**
 * `roots` are the config folder and then those that it extends. Undefined where any caller may be affected, or where
 * one more run might pass a limit. The removal of a caller's folder of runs shows only in `callersWithRuns`.
 */
export function changesSince(time: number, roots: readonly string[]): ConfigChanges | undefined {
  const callers = new Set<string>();
  let [callersWithRuns, runs, bytes] = [0, 0, 0];
  const isTouched = (path: string): boolean => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isFile()) bytes += stats.size;
    // Unlike mtime, no copy or archive can set this time back.
    return stats !== undefined && stats.ctimeMs >= time;
  };

  for (const root of roots) {
    const main = namesIn(root).filter((name) => name.startsWith('paddock.'));
    if (['.', 'callers', 'schedules', ...main].some((name) => isTouched(`${root}/${name}`))) return undefined;
    for (const name of namesIn(`${root}/callers`))
      if (isTouched(`${root}/callers/${name}`)) callers.add(parse(name).name);
  }
  for (const kind of ['runs', 'schedules']) {
    for (const caller of namesIn(`${roots[0]}/${kind}`)) {
      const folder = `${roots[0]}/${kind}/${caller}`;
      const files = namesIn(folder);
      if (['.', ...files].filter((name) => isTouched(`${folder}/${name}`)).length > 0) callers.add(caller);
      if (kind === 'runs' && files.length > 0) [callersWithRuns, runs] = [callersWithRuns + 1, runs + files.length];
    }
  }
  const isNearLimit = runs >= LIMITS.runs || bytes + LIMITS.fileBytes > LIMITS.configBytes;
  return isNearLimit ? undefined : { callers, callersWithRuns, runs };
}

/** Without hidden ones. */
function namesIn(folder: string): string[] {
  const isFolder = statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  return isFolder ? readdirSync(folder).filter((name) => !name.startsWith('.')) : [];
}
