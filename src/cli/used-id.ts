// A retired run's Jobs stay until the pruner deletes them, and would stand in for the tasks of a new run with its id.
import { join } from 'node:path';
import { FOLDERS } from '../core/folders.js';
import { callerNamed, type RunAddress } from '../config/edit/arguments.js';
import { InputError } from '../core/errors.js';
import { checkoutOf, git, realPath, repositoryOf, runGit } from '../core/git.js';
import { pathFrom } from '../output/location.js';
import type { OutputPlan } from './output-plan.js';

/** Asks for the run's file and for its output, since a caller can be renamed and either folder moved. */
export function refuseUsedId({ caller, id }: RunAddress, { config, existing }: OutputPlan): void {
  const checkout = checkoutOf(existing.root);
  if (!checkout || runGit(checkout.top, ['rev-parse', '--verify', 'HEAD']).status !== 0) return;
  const folder = join(realPath(existing.root), FOLDERS.runs.name, callerNamed(config, caller).namespace, id);
  const file = join(realPath(config.folders[0] ?? ''), 'runs', caller, id);
  const paths = [folder, ...['yaml', 'yml', 'json'].map((ending) => `${file}.${ending}`)]
    .filter((path) => repositoryOf(path) === checkout.top)
    .map((path) => pathFrom(checkout.top, path));
  // Without --full-history, git passes over a merged branch on which the run came and went.
  const search = ['rev-list', '-1', '--full-history', '--abbrev-commit', 'HEAD', '--', ...paths];
  const commit = git(checkout.top, search).toString().trim();
  if (commit) {
    throw InputError.at('', `${caller}/${id} was in git before, as the commit ${commit} shows; choose a new id`);
  }
  if (checkout.isShallow) {
    throw InputError.at(
      '',
      `this shallow clone cannot tell whether ${caller}/${id} was in git before; run git fetch --unshallow, or give actions/checkout fetch-depth: 0`,
    );
  }
}
