// Compares what synth has rendered with what is on disk.
import { join } from 'node:path';
import { ALL_FOLDERS, isWrittenBySynth } from '../core/folders.js';
import { InputError } from '../core/errors.js';
import { isGenerated } from './header.js';
import type { OutputFolder } from './scan.js';
import { isTemporary } from './temporary.js';

export interface OutputFile {
  /** From the output folder, with forward slashes. */
  readonly path: string;
  readonly text: string;
}

export interface FilePlan {
  /** Of all files that are wanted. */
  readonly paths: readonly string[];
  readonly added: readonly OutputFile[];
  readonly changed: readonly OutputFile[];
  /** With the text that they have now. */
  readonly removed: readonly OutputFile[];
  readonly unchanged: number;
  /** Not generated, yet Argo CD would act on them. Synth leaves them, and check fails on them. */
  readonly strays: readonly string[];
  /** Temporary files and folders of a synth that was killed. */
  readonly temporaries: readonly string[];
}

/** How many parts the path of a generated file has, by its first. */
const DEPTH = new Map<string, number>(ALL_FOLDERS.map(({ name, levels }) => [name, levels.length + 2]));
/** Manifests, and what makes Argo CD treat a folder in another way. */
const READ_BY_ARGOCD = /\.(ya?ml|json|jsonnet)$|\/Kustomization$/;

/** Keeps no text of a file that is unchanged, since a large output is hundreds of megabytes. */
export function planFiles(wanted: Iterable<OutputFile>, existing: OutputFolder): FilePlan {
  const [added, changed]: [OutputFile[], OutputFile[]] = [[], []];
  const overwritten: string[] = [];
  const paths = new Set<string>();
  let generated = 0;
  for (const file of wanted) {
    paths.add(file.path);
    const text = existing.entries.get(file.path) === 'file' ? existing.read(file.path) : undefined;
    if (text !== file.text) (text === undefined ? added : changed).push(file);
    if (text !== undefined && isGenerated(text)) generated++;
    else if (text) overwritten.push(file.path);
  }
  const rest = planRest(paths, existing);
  // Beside generated files, one without the header is a hand edit to undo. With none, this is someone else's folder.
  refuseObstacles(added, generated + rest.removed.length > 0 ? [] : overwritten, existing);
  return { paths: [...paths], added, changed, unchanged: paths.size - added.length - changed.length, ...rest };
}

function planRest(
  wanted: ReadonlySet<string>,
  existing: OutputFolder,
): Pick<FilePlan, 'removed' | 'strays' | 'temporaries'> {
  const [removed, strays, temporaries]: [OutputFile[], string[], string[]] = [[], [], []];
  for (const [path, kind] of existing.entries) {
    if (wanted.has(path)) continue;
    const parts = path.split('/');
    const depth = DEPTH.get(parts[0] ?? '');
    if (isTemporary(parts.at(-1) ?? '')) {
      temporaries.push(path);
    } else if (depth !== undefined && kind !== 'folder') {
      const text = kind === 'file' && parts.length === depth && isWrittenBySynth(path) ? existing.read(path) : '';
      if (isGenerated(text)) removed.push({ path, text });
      else if (kind === 'link' || READ_BY_ARGOCD.test(path) || keepsApplication(parts, depth, wanted))
        strays.push(path);
    }
  }
  return { removed, strays: strays.sort(), temporaries };
}

/** Any file keeps its folder in git, and an ApplicationSet makes an Application of each folder. */
function keepsApplication(parts: readonly string[], depth: number, wanted: ReadonlySet<string>): boolean {
  if (depth < 3 || parts.length < depth || parts.at(-1) === '.DS_Store') return false;
  const folder = `${parts.slice(0, depth - 1).join('/')}/`;
  return ![...wanted].some((path) => path.startsWith(folder));
}

function refuseObstacles(
  added: readonly OutputFile[],
  foreign: readonly string[],
  { root, entries }: OutputFolder,
): void {
  const problems = new Map<string, string>();
  const refuse = (path: string, message: string): void => void problems.set(join(root, path), message);
  for (const path of foreign) {
    refuse(path, 'would be overwritten, and nothing in this folder is from Paddock; check --out, or move it away');
  }
  for (const { path } of entries.size > 0 ? added : []) {
    if (entries.has(path)) refuse(path, 'is a link or a folder, where synth writes a file; remove it');
    for (let end = path.indexOf('/'); end > 0; end = path.indexOf('/', end + 1)) {
      const kind = entries.get(path.slice(0, end)) ?? 'folder';
      if (kind !== 'folder')
        refuse(path.slice(0, end), `is a ${kind}, where synth needs a folder of its own; remove it`);
    }
  }
  if (problems.size > 0) throw new InputError([...problems].map(([place, message]) => ({ place, message })));
}
