// Checks that the output folder is the right one: apart from the config, where Argo CD reads, and this installation's.
import { isAbsolute, join, relative, sep } from 'node:path';
import { quote } from 'shlex';
import { parseAllDocuments } from 'yaml';
import { InputError, type Problem } from '../core/errors.js';
import { BOOTSTRAP_FILE, FOLDERS } from '../core/folders.js';
import { realPath, repositoryOf } from '../core/git.js';
import type { FilePlan } from './plan.js';
import type { OutputFolder } from './scan.js';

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

/** The fields of an Application that tell one installation's output from another's. */
const IDENTITY = [
  'metadata.name',
  'spec.destination.name',
  'spec.destination.server',
  'spec.source.repoURL',
  'spec.source.targetRevision',
  'spec.source.path',
];

export function argocdPathMismatch(out: string, argocdPath: string): Problem[] {
  const top = repositoryOf(out);
  // Outside a repository, only the end of the path can be compared.
  const isRead = top
    ? pathFrom(top, out) === argocdPath
    : argocdPath === '.' || `/${pathFrom('/', out)}`.endsWith(`/${argocdPath}`);
  const message = `is not where Argo CD reads this config's output, since argocd.path is ${argocdPath}; name that folder with --out, or change argocd.path`;
  return isRead ? [] : [{ place: out, message }];
}

/** `ownPath` is the config's `argocd.path`, where that is known to be another folder. */
export function refuseAnotherInstallation({ changed }: FilePlan, existing: OutputFolder, ownPath?: string): void {
  for (const { path, text } of changed) {
    if (path !== BOOTSTRAP_FILE && !path.startsWith(`${FOLDERS.argocd.name}/`)) continue;
    const [before, after] = [existing.read(path), text].map(identityIn);
    const index = before && after ? before.findIndex((value, at) => value !== after[at]) : -1;
    if (index < 0) continue;
    const marks = [BOOTSTRAP_FILE, FOLDERS.argocd.name].map((name) => quote(join(existing.root, name)));
    throw InputError.at(
      existing.root,
      `holds another installation's output: ${path} has ${before?.[index]} as ${IDENTITY[index]}, and this config gives ` +
        `${after?.[index]}; ${ownPath ? `name its own folder, ${ownPath}, with --out` : 'check --config and --out'}. ` +
        "To change this installation's name, repository, branch, path or destination on purpose, " +
        `run rm -r ${marks.join(' ')}, and synthesize again`,
    );
  }
}

function identityIn(text: string): string[] | undefined {
  const application = parseAllDocuments(text).find((document) => document.get('kind') === 'Application');
  if (!application || application.errors.length > 0) return undefined;
  return IDENTITY.map((field) => JSON.stringify(application.getIn(field.split('.'))) ?? 'nothing');
}
