// The output folder's own time says when its config was read. Git keeps no times: a checkout sets it to its own.
import { statSync, utimesSync } from 'node:fs';

/** In milliseconds; 0 where there is no output. */
export function synthesizedAt(root: string): number {
  return statSync(root, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

export function stamp(root: string, time: number): void {
  try {
    utimesSync(root, time / 1000, time / 1000);
  } catch {
    // Only a folder's owner may. Under an older time, the next run add merely renders more.
  }
}
