import { diff } from '../../../src/review/diff/diff.js';
import { readOutput } from '../../../src/manifests/output.js';
import { readFolder } from '../../../src/manifests/tree.js';
import { changesJson } from '../../../src/review/report/changes.js';
import { guaranteesJson } from '../../../src/review/report/guarantees.js';
import { verify } from '../../../src/review/verify/verify.js';
import { installation } from './repository.js';

export const sideOf = (repo) => ({
  folder: 'dist',
  tree: readFolder(repo.path('dist')).map((file) => ({ ...file, place: `dist/${file.path}` })),
});

export const verified = (repo) => guaranteesJson(verify(readOutput(sideOf(repo).tree, 'dist')));

/** Each broken guarantee on one line, after a change to the output of the usual installation. */
export function brokenAfter(change) {
  const repo = installation();
  change(repo);
  return verified(repo).broken.map(
    ({ guarantee, witness, place, rule }) => `${guarantee}: ${witness} @ ${place} ${rule}`,
  );
}

/** Each entry of the diff on one line. `prepare` makes the base. */
export function changesAfter(change, prepare = (_repo) => {}) {
  const repo = installation();
  prepare(repo);
  const base = sideOf(repo);
  change(repo);
  return changesJson(diff(base, sideOf(repo))).changes.map(
    ({ area, effect, callers, summary }) => `${effect} ${area} [${callers.join()}] ${summary}`,
  );
}
