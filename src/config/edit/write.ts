import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { FailureError, messageOf } from '../../core/errors.js';
import { writeWhole } from '../../output/temporary.js';
import type { Overlay } from '../read/folder.js';

/** Puts an overlay on disk in its order, each file whole. A folder that it empties goes too, as it would in git. */
export function writeOverlay(overlay: Overlay): void {
  for (const [file, text] of overlay) {
    try {
      if (text === null) remove(file);
      else write(file, text);
    } catch (error) {
      throw new FailureError(
        `${file} could not be changed (${messageOf(error)}); git status shows which files were changed`,
      );
    }
  }
}

function remove(file: string): void {
  rmSync(file);
  if (readdirSync(dirname(file)).length === 0) rmdirSync(dirname(file));
}

function write(file: string, text: string): void {
  if (existsSync(file)) {
    const hasCrLf = /\r\0?\n/.test(readFileSync(file, 'latin1'));
    writeWhole(realpathSync(file), hasCrLf ? text.replaceAll('\n', '\r\n') : text);
  } else {
    mkdirSync(dirname(file), { recursive: true });
    writeWhole(file, text);
  }
}
