// One writer at a time. The system drops this lock when its process ends, however that ends, so no clock has to judge
// whether a holder is still alive.
import { execFileSync } from 'node:child_process';
import { closeSync, constants, fstatSync, openSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf, FailureError, messageOf } from '../core/errors.js';
import { checkoutOf, realPath } from '../core/git.js';
import { digest } from '../core/names.js';

/** fs-native-extensions, pinned since 1.6.0 crashes Node 20. */
interface Locks {
  tryLock(descriptor: number): boolean;
  waitForLockSync(descriptor: number): void;
}

/** Waits for the lock of the checkout that holds the output folder, and gives the function that releases it. */
export function lockOutput(out: string, onWait?: () => void): () => void {
  const gitFolder = checkoutOf(out)?.gitFolder;
  // Neither place is ever committed.
  const file = gitFolder
    ? join(gitFolder, 'paddock.lock')
    : join(tmpdir(), `paddock-${digest([realPath(out)], 32)}.lock`);
  try {
    for (let notify = onWait; ; notify = undefined) {
      const descriptor = openSync(file, constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW);
      lock(descriptor, notify);
      // The holder before may have removed this file, and another process may hold a new one.
      if (fstatSync(descriptor).ino === statSync(file, { throwIfNoEntry: false })?.ino) {
        return () => {
          rmSync(file, { force: true });
          closeSync(descriptor);
        };
      }
      closeSync(descriptor);
    }
  } catch (error) {
    throw new FailureError(`nothing was written, since ${file} cannot be locked (${messageOf(error)})`);
  }
}

function lock(descriptor: number, onWait?: () => void): void {
  let locks: Locks;
  try {
    locks = require('fs-native-extensions') as Locks;
  } catch (error) {
    if (codeOf(error) !== 'ADDON_NOT_FOUND') throw error;
    // The library has no build for Alpine. The lock that this program takes stays with the open file.
    return void execFileSync('flock', ['3'], { stdio: ['ignore', 'ignore', 'pipe', descriptor] });
  }
  if (locks.tryLock(descriptor)) return;
  onWait?.();
  locks.waitForLockSync(descriptor);
}
