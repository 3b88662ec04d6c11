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
  readonly bytes: Buffer;
}

/** The files below a folder or a git tree, in the order of their paths. */
export type Tree = readonly TreeFile[];

export function readFolder(folder: string): Tree {
  const files: TreeFile[] = [];
  // Joined once, since `join` takes a tenth as long as to read a file.
  const top = join(folder, '*').slice(0, -1);
  const visit = (prefix: string): void => {
    for (const entry of readdirSync(top + prefix || '.', { withFileTypes: true })) {
      const path = prefix + entry.name;
      const place = top + path;
      if (entry.isDirectory()) {
        if (path !== '.git') visit(`${path}/`);
      } else if (entry.isFile()) {
        files.push({ path, place, regular: true, bytes: readFileSync(place) });
      } else {
        const target = entry.isSymbolicLink() ? readlinkSync(place) : '';
        files.push({ path, place, regular: false, bytes: Buffer.from(target) });
      }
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
