// What is in the output folder now. Only the places that synth writes to are looked at, and no link is followed.
import { type Dirent, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderNamed } from '../core/folders.js';
import { codeOf, InputError, messageOf } from '../core/errors.js';
import { isTemporary } from './temporary.js';

export type EntryKind = 'file' | 'folder' | 'link';

export interface OutputFolder {
  readonly root: string;
  /** By their paths from the root, with forward slashes; a folder before what is in it. */
  readonly entries: ReadonlyMap<string, EntryKind>;
  /** A file's text as git holds it, even in a checkout with CRLF. */
  read(path: string): string;
}

/** With `namespaces`, the folders of other namespaces are listed, and not looked into. */
export function scanOutput(root: string, namespaces?: ReadonlySet<string>): OutputFolder {
  const entries = new Map<string, EntryKind>();
  const walk = (folder: string, depth: number): void => {
    for (const entry of listing(join(root, folder))) {
      const path = folder + entry.name;
      entries.set(path, entry.isDirectory() ? 'folder' : entry.isFile() ? 'file' : 'link');
      const isOwn = depth === 0 ? folderNamed(entry.name) !== undefined : !isTemporary(entry.name);
      const isWanted = depth !== 1 || (namespaces?.has(entry.name) ?? true);
      if (entry.isDirectory() && isOwn && isWanted) walk(`${path}/`, depth + 1);
    }
  };
  walk('', 0);
  return { root, entries, read: (path) => textOf(join(root, path)) };
}

// Another synth may remove a file or a folder at any moment, so one that has gone counts as empty.
function listing(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return [];
    throw InputError.at(folder, `cannot be read as a folder (${messageOf(error)}); name another with --out`);
  }
}

function textOf(file: string): string {
  try {
    return readFileSync(file, 'utf8')
      .replace(/^\ufeff/, '')
      .replaceAll('\r\n', '\n');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return '';
    throw InputError.at(file, `cannot be read (${messageOf(error)})`);
  }
}
