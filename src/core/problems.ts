import { InputError, type Problem } from './errors.js';
import { LIMITS } from './limits.js';
import { compareNumbered } from './text.js';

/** Collects what is wrong with the input, so that all of it is reported at once. At the limit it throws what it has. */
export class Problems {
  // By text, since a mistake in a profile is found again for each caller that uses it.
  private readonly found = new Map<string, Problem>();
  readonly warnings = new Map<string, Problem>();
  /** Counts repeated problems too, so that comparing it before and after a check tells whether the check failed. */
  reports = 0;

  add(place: string, message: string): void {
    this.reports++;
    const key = `${place} ${message}`;
    if (this.found.size >= LIMITS.problems && !this.found.has(key)) {
      throw new InputError([
        ...this.list(),
        { place: '', message: `there are more problems than these ${LIMITS.problems}` },
      ]);
    }
    this.found.set(key, { place, message });
  }

  warn(place: string, message: string): void {
    this.warnings.set(`${place} ${message}`, { place, message });
  }

  list(): Problem[] {
    return [...this.found.values()].sort((a, b) => compareNumbered(a.place, b.place));
  }

  throwIfAny(): void {
    if (this.found.size > 0) throw new InputError(this.list());
  }
}
