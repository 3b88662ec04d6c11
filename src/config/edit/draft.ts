// A run or a schedule on its way into the config.
import { join } from 'node:path';
import { InputError } from '../../core/errors.js';
import { Problems } from '../../core/problems.js';
import { loadCaller } from '../load.js';
import type { Config } from '../model.js';
import { ConfigFolder, type Overlay } from '../read/folder.js';
import type { RunAddress } from './arguments.js';
import { schemaComment } from './json-schemas.js';
import { changeRunText, type TaskChanges } from './run-text.js';

type Kind = 'run' | 'schedule';

export interface DraftProps extends RunAddress, TaskChanges {
  readonly text: string;
  /** The file that the text was read from. */
  readonly origin?: string;
}

const TAKEN = { run: 'a run never changes, so choose a new id', schedule: 'edit it, or choose another name' };

/** The files of a caller's runs or schedules, by their ids. None is read, so they need not be valid. */
export function filesOf(root: string, kind: Kind, caller: string): Map<string, string> {
  const folder = new ConfigFolder(root, new Problems(), undefined, new Set([caller]));
  return new Map((kind === 'run' ? folder.runFiles() : folder.scheduleFiles()).map(({ name, file }) => [name, file]));
}

export class Draft {
  readonly file: string;
  /** Where to look for a mistake in the text. */
  readonly origin: string;

  constructor(
    private readonly root: string,
    private readonly kind: Kind,
    private readonly props: DraftProps,
  ) {
    const { caller, id } = props;
    const duplicate = filesOf(root, kind, caller).get(id);
    if (duplicate) throw InputError.at(duplicate, `declares the ${kind} ${caller}/${id} already; ${TAKEN[kind]}`);
    this.file = join(root, `${kind}s`, caller, `${id}.yaml`);
    this.origin = props.origin ?? this.file;
  }

  /** Checks the text as it was given, so that positions are those of the user's own file. */
  load(): Config {
    const { root, file, origin, props } = this;
    try {
      return loadCaller(root, props.caller, new Map([[file, props.text]]));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const atOrigin = (place: string): string =>
        place.startsWith(`${file}:`) ? origin + place.slice(file.length) : place;
      throw new InputError(error.problems.map(({ place, message }) => ({ place: atOrigin(place), message })));
    }
  }

  /** For a text that `load` has checked. `keys` are set at its top. */
  overlay(keys: Readonly<Record<string, string | undefined>>): Overlay {
    const { variables, ref } = this.props;
    const text = changeRunText(this.origin, this.props.text, { keys, variables, ref });
    // The origin's own comment names the schema from another folder.
    const comment = schemaComment(this.kind, this.file);
    return new Map([[this.file, comment + (comment ? text.replace(/^# yaml-language-server: .*\n/, '') : text)]]);
  }
}
