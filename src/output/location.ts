// Where the output folder lies: beside the config, and in its repository.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { InputError } from '../core/errors.js';

/** `place` is what the user calls the output folder, such as `--out`. */
export function refuseOverlap(config: string, out: string, place: string): void {
  if (out === '') throw InputError.at(place, 'is empty; name a folder such as dist');
  const fromConfig = relative(real(config), real(out));
  if (!isAbsolute(fromConfig) && /^($|(callers|runs|schedules)($|[/\\]))/.test(fromConfig)) {
    throw InputError.at(place, `${out} is where the config is read from; name a folder of its own, such as dist`);
  }
}

/** The top of the git repository that holds `path`. */
export function repositoryOf(path: string): string | undefined {
  for (let folder = resolve(path); ; folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}

/** With forward slashes, as git and Argo CD write it. */
export function pathFrom(start: string, path: string): string {
  return relative(start, path).replaceAll(sep, '/') || '.';
}

function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : resolve(path);
}
