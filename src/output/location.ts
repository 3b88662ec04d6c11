// Where the output folder lies: beside the config, and in its repository.
import { isAbsolute, relative, sep } from 'node:path';
import { InputError } from '../core/errors.js';
import { realPath } from '../core/git.js';

/** `place` is what the user calls the output folder, such as `--out`. */
export function refuseOverlap(config: string, out: string, place: string): void {
  if (out === '') throw InputError.at(place, 'is empty; name a folder such as dist');
  const fromConfig = relative(realPath(config), realPath(out));
  if (!isAbsolute(fromConfig) && /^($|(callers|runs|schedules)($|[/\\]))/.test(fromConfig)) {
    throw InputError.at(place, `${out} is where the config is read from; name a folder of its own, such as dist`);
  }
}

/** With forward slashes, as git and Argo CD write it. */
export function pathFrom(start: string, path: string): string {
  return relative(start, path).replaceAll(sep, '/') || '.';
}
