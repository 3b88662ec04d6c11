import { mkdirSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf, FailureError, messageOf } from '../core/errors.js';
import { groupBy } from '../core/collections.js';
import type { FilePlan, OutputFile } from './plan.js';
import type { OutputFolder } from './scan.js';
import { writeWhole, writeWholeFolder } from './temporary.js';

/**
 * For the holder of the lock. Writes before it removes, so that a synth that is stopped has lost nothing. The next one
 * does the rest.
 */
export function applyPlan(plan: FilePlan, { root, entries }: OutputFolder): void {
  try {
    for (const path of plan.temporaries) rmSync(join(root, path), { recursive: true, force: true });
    mkdirSync(root, { recursive: true });
    const groups = groupBy([...plan.added, ...plan.changed], ({ path }) => newFolderOf(path, entries));
    for (const [folder, files] of groups) writeFiles(root, folder, files);
    for (const { path } of plan.removed) rmSync(join(root, path), { force: true });
    removeEmptied(root, entries, [...plan.removed.map(({ path }) => path), ...plan.temporaries]);
  } catch (error) {
    throw new FailureError(
      `${root} is incomplete (${messageOf(error)}); no file is half written, so mend that and run synth again`,
    );
  }
}

/** The topmost of a file's folders that does not exist yet, or the empty text. */
function newFolderOf(path: string, entries: OutputFolder['entries']): string {
  let end = path.indexOf('/');
  while (end > 0 && entries.has(path.slice(0, end))) end = path.indexOf('/', end + 1);
  return path.slice(0, Math.max(end, 0));
}

/** A new folder appears at once, so that no caller is ever on disk without its policies. */
function writeFiles(root: string, newFolder: string, files: readonly OutputFile[]): void {
  const inside = ({ path, text }: OutputFile): [string, string] => [path.slice(newFolder.length + 1), text];
  if (newFolder !== '') return writeWholeFolder(join(root, newFolder), files.map(inside));
  for (const { path, text } of files) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeWhole(join(root, path), text);
  }
}

function removeEmptied(root: string, entries: OutputFolder['entries'], gone: readonly string[]): void {
  const folders = new Set<string>();
  for (const path of gone) for (let up = dirname(path); entries.has(up); up = dirname(up)) folders.add(up);
  for (const folder of [...folders].sort().reverse()) {
    try {
      rmdirSync(join(root, folder));
    } catch (error) {
      if (codeOf(error) !== 'ENOTEMPTY' && codeOf(error) !== 'ENOENT') throw error;
    }
  }
}
