// The two tables beside the workflows: which clusters they work on, and who may submit runs.
import { existsSync, readFileSync } from 'node:fs';
import { InputError } from '../../core/errors.js';
import { runGit } from '../../core/git.js';
import type { FolderOptions } from '../options.js';
import type { Host } from './host.js';

export interface Cluster extends FolderOptions {
  readonly context?: string;
  readonly argocdContext?: string;
}

export interface Submitter {
  readonly id: string;
  readonly caller: string;
  readonly config: string;
}

export const foldersFile = ({ folder }: Host): string => `${folder}/paddock-folders`;
export const submittersFile = ({ folder }: Host): string => `${folder}/paddock-submitters`;

export const folderFlags = ({ config, out }: FolderOptions): string[] => ['--config', config, '--out', out];

/** From the checkout, unless a commit is named. */
export function readClusters(host: Host, commit?: string): Cluster[] {
  const file = foldersFile(host);
  const rows = rowsOf(file, textOf(file, commit) ?? 'config,dist', ['CONFIG FOLDER', 'OUTPUT FOLDER']);
  // A review of nothing would pass.
  if (rows.length === 0) throw InputError.at(file, 'names no folders; add a line such as config,dist');
  return rows.map(([config = '', out = '', context, argocdContext]) => ({ config, out, context, argocdContext }));
}

export function readSubmitters(host: Host, commit: string): Submitter[] {
  const file = submittersFile(host);
  const rows = rowsOf(file, textOf(file, commit) ?? '', ['ID', 'CALLER', 'CONFIG FOLDER']);
  return rows.map(([id = '', caller = '', config = '']) => ({ id, caller, config }));
}

function textOf(file: string, commit?: string): string | undefined {
  if (commit === undefined) return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
  const { status, output } = runGit('.', ['show', `${commit}:${file}`]);
  return status === 0 ? output.toString() : undefined;
}

function rowsOf(file: string, text: string, needed: readonly string[]): string[][] {
  return text.split(/\r?\n/).flatMap((line, index) => {
    if (/^\s*(#|$)/.test(line)) return [];
    const cells = line.split(',').map((cell) => cell.trim());
    const lacking = needed.find((_name, column) => !cells[column]);
    if (lacking) throw InputError.at(`${file}:${index + 1}:1`, `has no ${lacking}; write ${needed.join(',')}`);
    return [cells];
  });
}
