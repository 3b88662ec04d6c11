import { onTestFinished } from 'vitest';
import { Repository } from '../review/support/repository.js';

/** A git repository that holds these files, and no commit yet. */
export function checkout(files = {}) {
  const made = new Repository().write(files);
  onTestFinished(() => made.remove());
  made.git('init', '-q', '--initial-branch', 'main');
  return made;
}
