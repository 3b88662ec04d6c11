import { InputError, type Problem } from '../core/errors.js';
import { compareNumbered } from '../core/text.js';
import { LIMITS } from '../core/limits.js';

export type Path = readonly (string | number)[];

/** Something that was read as config: a file, or a construct's props. */
export interface Source {
  readonly file: string;
  /** `file:line:column` of the key or item at `path`, or of the nearest above it that exists. */
  locate(path: Path): string;
}

/** A value as it was read, before any schema has seen it. */
export interface Written {
  readonly value: unknown;
  readonly place: Place;
}

/** Collects what is wrong, so that all of it is reported at once. Past a screenful it throws what it has. */
export class Problems {
  // By text, since a mistake in a profile is found again for each caller that uses it.
  private readonly found = new Map<string, Problem>();
  readonly warnings = new Map<string, Problem>();
  /** Counts repeats too: where it has grown, a check has failed. */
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

/** A spot in a source, at which problems can be reported. */
export class Place {
  /** Where `extends` has merged a map: each folder's part of it as written, the base's first. */
  declare readonly parts?: readonly Written[];

  constructor(
    readonly source: Source,
    readonly problems: Problems,
    readonly path: Path = [],
  ) {}

  at(...path: Path): Place {
    return new Place(this.source, this.problems, [...this.path, ...path]);
  }

  get position(): string {
    return this.source.locate(this.path);
  }

  report(message: string): void {
    this.problems.add(this.position, this.about(message));
  }

  /** For what is allowed, but seldom meant. */
  warn(message: string): void {
    this.problems.warn(this.position, this.about(message));
  }

  private about(message: string): string {
    const keys = this.path.map((key, index) => (typeof key === 'number' ? `[${key}]` : index ? `.${key}` : key));
    return keys.length > 0 ? `${keys.join('').slice(0, 200)}: ${message}` : message;
  }
}
