// Runs and schedules are not inherited. In a base that is no cluster's own config, nothing would ever read them.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError, orNothing } from '../../core/errors.js';
import { BOOTSTRAP_FILE } from '../../core/folders.js';
import { repositoryOf } from '../../core/git.js';
import { Problems } from '../../core/problems.js';
import { loadInstallation, type FolderConfig } from '../load.js';
import { ConfigFolder } from './folder.js';

export function refuseWorkInBases({ folders: [root, ...bases], installation }: FolderConfig): void {
  const hasOwnOutput = (base: string): boolean => {
    const [own, top] = [orNothing(() => loadInstallation(base))?.argocd, repositoryOf(base)];
    if (!own) return false;
    const { repoURL, revision, path } = installation.argocd;
    // Only an output in this checkout can be looked for.
    if (own.repoURL !== repoURL || own.revision !== revision) return true;
    return own.path !== path && (top === undefined || existsSync(join(top, own.path, BOOTSTRAP_FILE)));
  };
  for (const base of bases) {
    const folder = new ConfigFolder(base, new Problems());
    const [first] = [...folder.scheduleFiles(), ...folder.runFiles()];
    if (!first || hasOwnOutput(base)) continue;
    throw InputError.at(
      `${first.file}:1:1`,
      `this file would not be read, since runs and schedules are not inherited; move it to ${root}, or synthesize ${base} first if that is a cluster's own config`,
    );
  }
}
