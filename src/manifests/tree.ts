import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, InputError, messageOf } from '../core/errors.js';
import { compareText } from '../core/text.js';

export interface TreeFile {
  /** From the top of the tree, with `/` between folders. */
  readonly path: string;
  /** As it is shown in messages. */
  readonly place: string;
  /** False for a link, a submodule or a device. Those are never followed, and `bytes` only tells them apart. */
  readonly regular: boolean;
  /** May be read anew each time that it is asked for. */
  readonly bytes: Buffer;
  /** A file of another tree that is known to have the same bytes. */
  readonly twin?: TreeFile;
}

/** The files below a folder or a git tree, in the order of their paths. */
export type Tree = readonly TreeFile[];

class DiskFile implements TreeFile {
  constructor(
    private readonly top: string,
    readonly path: string,
    readonly regular: boolean,
    private readonly isLink: boolean,
  ) {}

  get place(): string {
    return this.top + this.path;
  }

  get bytes(): Buffer {
    try {
      return this.regular ? readFileSync(this.place) : Buffer.from(this.isLink ? readlinkSync(this.place) : '');
    } catch (error) {
      throw InputError.at(this.place, `cannot be read: ${messageOf(error)}`);
    }
  }
}

/** The same file, with its bytes in memory. */
export function loaded({ path, place, regular, bytes }: TreeFile): TreeFile {
  return { path, place, regular, bytes };
}

export function readFolder(folder: string): Tree {
  return listFolder(folder).map(loaded);
}

/** Leaves the bytes on the disk, since the output for 10,000 callers is some 400 MB. */
export function listFolder(folder: string): Tree {
  const files: TreeFile[] = [];
  // Joined once, since `join` takes a tenth as long as to read a file.
  const top = join(folder, '*').slice(0, -1);
  const visit = (prefix: string): void => {
    for (const entry of readdirSync(top + prefix || '.', { withFileTypes: true })) {
      const path = prefix + entry.name;
      if (!entry.isDirectory()) files.push(new DiskFile(top, path, entry.isFile(), entry.isSymbolicLink()));
      else if (path !== '.git') visit(`${path}/`);
    }
  };
  try {
    visit('');
  } catch (error) {
    const missing = ['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '');
    throw InputError.at(
      folder,
      missing ? 'is no folder; name a folder of manifests' : `cannot be read: ${messageOf(error)}`,
    );
  }
  return files.sort((a, b) => compareText(a.path, b.path));
}
