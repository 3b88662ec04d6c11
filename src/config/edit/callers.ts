// Adding and removing a caller, as overlays: nothing here writes.
import { join } from 'node:path';
import { InputError } from '../../core/errors.js';
import { Problems } from '../../core/problems.js';
import { callerName, dnsLabel, entryName, text } from '../../core/schema/names.js';
import { toYaml } from '../../output/yaml.js';
import type { FolderConfig } from '../load.js';
import type { Caller } from '../model.js';
import { readCallers, readLevels } from '../read/extends.js';
import { ConfigFolder, readText, type Overlay } from '../read/folder.js';
import { parseArgument } from './arguments.js';
import { schemaComment } from './json-schemas.js';
import { withoutEntry } from './without-entry.js';

export interface NewCaller {
  readonly issuer?: string;
  readonly subject?: string;
  readonly namespace?: string;
  readonly profile?: readonly string[];
}

export function addCaller(root: string, { callers, folders }: FolderConfig, name: string, caller: NewCaller): Overlay {
  const file = join(root, 'callers', `${parseArgument(callerName, 'the name', name)}.yaml`);
  const duplicate = callers.find((each) => each.name === name);
  if (duplicate) {
    const inherited = inheritedAt(folders, name);
    throw inherited
      ? InputError.at(
          inherited,
          `${root} inherits the caller ${name} from here; override its settings in ${file}, or choose another name`,
        )
      : InputError.at(duplicate.file, `declares the caller ${name} already; edit it, or choose another name`);
  }
  if (caller.subject === undefined && caller.namespace === undefined)
    throw InputError.at('--subject', 'is missing; give it, or name a namespace with --namespace');
  const settings = {
    namespace: parseArgument(dnsLabel.optional(), '--namespace', caller.namespace),
    issuer: parseArgument(text.optional(), '--issuer', caller.issuer),
    subject: parseArgument(text.optional(), '--subject', caller.subject),
    profiles: caller.profile?.map((profile) => parseArgument(entryName, '--profile', profile)),
  };
  return new Map([[file, schemaComment('caller', file) + toYaml(settings)]]);
}

/** Its runs and schedules go with it. */
export function removeCaller(root: string, { runs, schedules, folders }: FolderConfig, caller: Caller): Overlay {
  const { file, name } = caller;
  const [mainFile, inherited] = [new ConfigFolder(root, new Problems()).mainFile(), inheritedAt(folders, name)];
  if (inherited) {
    throw InputError.at(
      inherited,
      `${root} inherits the caller ${name} from here; remove it here for every cluster, or for this one alone delete its ` +
        `files in ${root} and write "${name}: null" under callers in ${mainFile}`,
    );
  }
  return new Map([
    ...[...runs, ...schedules].filter((run) => run.caller === caller).map((run) => [run.file, null] as const),
    [file, file === mainFile ? withoutEntry(file, readText(file), 'callers', name) : null],
  ]);
}

/** Where a folder that the first one extends declares the caller, if the first has it from there. */
function inheritedAt([root = '', ...bases]: readonly string[], name: string): string | undefined {
  if (bases.length === 0) return undefined;
  const problems = new Problems();
  const levels = readLevels(new ConfigFolder(root, problems), problems);
  const [base, own] = [levels.slice(0, -1), levels].map((some) => {
    const place = readCallers(some).find((caller) => caller.name === name)?.read?.place;
    return (place?.parts?.[0]?.place ?? place)?.position;
  });
  return base === own ? base : undefined;
}
