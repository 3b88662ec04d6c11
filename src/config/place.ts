import type { Problems } from '../core/problems.js';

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
