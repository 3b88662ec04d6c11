// Retires runs in two halves, between which the CI system uploads the archive. So no run leaves git unsaved.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { PUSH_SCRIPT } from '../../config/edit/starter.js';
import { FailureError, InputError } from '../../core/errors.js';
import { git } from '../../core/git.js';
import type { Host } from './host.js';
import { currentBranch, runProgram, setCommitter } from './job.js';
import { type Cluster, folderFlags, readClusters } from './tables.js';

const REMOVALS_FILE = 'removals.json';

/** `patch` deletes the files of the runs that were saved. It is in base64, since a run's file may be UTF-16. */
const Removal = z.object({ config: z.string(), out: z.string(), patch: z.string(), ok: z.boolean() });
type Removal = z.infer<typeof Removal>;

/** One cluster that fails does not hold up the others. The second half fails for it. */
export function archiveRuns(host: Host, folder: string): void {
  const clusters = readClusters(host);
  const removals = withKubeconfig((kubeconfig) => clusters.map((cluster) => archive(cluster, folder, kubeconfig)));
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, REMOVALS_FILE), JSON.stringify(removals));
}

export function retireArchivedRuns(host: Host, folder: string): void {
  const file = resolve(folder, REMOVALS_FILE);
  if (!existsSync(file)) throw InputError.at(file, 'is missing; run paddock ci archive with this folder first');
  const removals = z.array(Removal).parse(JSON.parse(readFileSync(file, 'utf8')));
  const branch = currentBranch();
  setCommitter(host);

  const failed: string[] = [];
  for (const removal of removals) {
    const isPushed = removal.patch === '' || push(removal, resolve(folder, 'removal.patch'), branch);
    if (!isPushed || !removal.ok) failed.push(removal.config);
  }
  if (failed.length > 0) {
    throw new FailureError(
      `Not all that was due is retired in ${failed.join(', ')}. This log, or that of paddock ci archive, says why.`,
    );
  }
}

function archive(cluster: Cluster, folder: string, kubeconfig: string): Removal {
  const { config, out, context, argocdContext } = cluster;
  const flags = [
    ...folderFlags(cluster),
    '--archive',
    join(folder, 'archive', config),
    ...(context ? ['--context', context] : []),
    ...(argocdContext ? ['--argocd-context', argocdContext] : []),
  ];
  const { ok } = runProgram('paddock', ['retire', ...flags], { env: { ...process.env, KUBECONFIG: kubeconfig } });
  const patch = git('.', ['diff', '--binary', '--diff-filter=D', '--', `${config}/runs`]).toString('base64');
  git('.', ['reset', '--quiet', '--hard']);
  git('.', ['clean', '--quiet', '--force', '-d', '--', out]);
  return { config, out, patch, ok };
}

function push({ config, out, patch }: Removal, patchFile: string, branch: string): boolean {
  writeFileSync(patchFile, patch, 'base64');
  const env = { ...process.env, PADDOCK_BRANCH: branch, PADDOCK_CONFIG: config, PADDOCK_OUT: out };
  const { ok } = runProgram('bash', [PUSH_SCRIPT, 'Retire finished runs', 'git', 'apply', patchFile], { env });
  git('.', ['reset', '--quiet', '--hard']);
  return ok;
}

/** The variable holds the text, or a path where it is one of GitLab's of the type File. */
function withKubeconfig<Result>(work: (file: string) => Result): Result {
  const value = process.env.PADDOCK_KUBECONFIG;
  if (!value) {
    throw new FailureError(
      'PADDOCK_KUBECONFIG is not set; store a kubeconfig that can read the runs under that name, for the default branch',
    );
  }
  if (existsSync(value)) return work(value);
  const folder = mkdtempSync(join(tmpdir(), 'paddock-'));
  try {
    writeFileSync(join(folder, 'kubeconfig'), `${value}\n`, { mode: 0o600 });
    return work(join(folder, 'kubeconfig'));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
