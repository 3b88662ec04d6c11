// A file or a new folder is written under a temporary name and then renamed, so that no reader ever sees half of it.
// write-file-atomic makes no folders, follows links, and takes a short write on a full disk for a whole one.
import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const TEMPORARY = /^\.paddock-\d+\.tmp$/;

export function isTemporary(name: string): boolean {
  return TEMPORARY.test(name);
}

function temporaryBeside(path: string): string {
  return join(dirname(path), `.paddock-${process.pid}.tmp`);
}

export function writeWhole(file: string, text: string): void {
  const temporary = temporaryBeside(file);
  try {
    // `wx` follows no link that someone has left under that name.
    writeFileSync(temporary, text, { flag: 'wx' });
    renameSync(temporary, file);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** Makes a folder with its files, by their paths inside it. */
export function writeWholeFolder(folder: string, files: Iterable<readonly [path: string, text: string]>): void {
  const temporary = temporaryBeside(folder);
  try {
    mkdirSync(temporary);
    let made = '.';
    for (const [path, text] of files) {
      if (dirname(path) !== made) mkdirSync(join(temporary, (made = dirname(path))), { recursive: true });
      writeFileSync(`${temporary}/${path}`, text);
    }
    renameSync(temporary, folder);
  } catch (error) {
    rmSync(temporary, { recursive: true, force: true });
    throw error;
  }
}
