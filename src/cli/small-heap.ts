import { setFlagsFromString } from 'node:v8';

/**
 * For a command that reads one caller at a time. On a large machine, V8 lets the heap grow to four times what is in use
 * before it collects, which would be most of the command's memory.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=50');
}
