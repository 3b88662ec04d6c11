// From configs to the entries of their diff, without starting the command.
import { synthesize } from '../../../src/charts/synthesize.js';
import { loadConfig } from '../../../src/config/load.js';
import { diff } from '../../../src/review/diff/diff.js';
import { changesJson } from '../../../src/review/report/changes.js';
import { workspace } from '../../support/workspace.js';
import { fileOf } from '../support/manifests.js';

export const outputOf = (folder) => [...synthesize(loadConfig(folder))].map(({ path, text }) => fileOf(path, text));

/** Each entry on one line, the gravest first. */
export function changesBetween(before, after) {
  const [base, head] = [before, after].map((tree) => ({ tree, folder: 'dist' }));
  return changesJson(diff(base, head)).changes.map(
    ({ area, effect, callers, summary }) => `${effect} ${area} [${callers.join()}] ${summary}`,
  );
}

/** Each config is a map from the paths of its files to their content. */
export function changesBetweenConfigs(before, after) {
  return changesBetween(outputOf(workspace(before).root), outputOf(workspace(after).root));
}
