// Finds the files of a config folder and reads them.
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { decode } from '../../core/decode.js';
import { codeOf, InputError, messageOf } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import type { Problems } from '../../core/problems.js';
import { folderKeys } from '../../core/schema/installation.js';
import { compareText } from '../../core/text.js';
import { parse, valueAt } from '../parse.js';
import { Place, type Written } from '../place.js';
import { YamlSource } from './source.js';
import { CONFIG_FILE, LEFTOVER, unreadFile, unreadFolder } from './unread.js';

/** Names that are probably meant as config. Skipping such a file would let a typo remove a caller or a run. */
const MISNAMED = /\.(ya?ml|json)\.txt$|\.(yam|ymal|yalm|yamll|jsn)$|[^.](ya?ml|json)$|^[a-z][-\w]*$/;

type EntryKind = 'file' | 'folder' | 'broken link';

export interface ConfigFile {
  /** The file's name without its ending. */
  readonly name: string;
  readonly file: string;
}

/** The file of a run or a schedule. */
export interface OwnedFile extends ConfigFile {
  readonly caller: string;
  /** Not on disk yet. */
  readonly isNew?: boolean;
}

/** Changes that are not on disk yet, by file: new text, or `null` for a file that goes. */
export type Overlay = ReadonlyMap<string, string | null>;

/** A config folder, or what stands in for one. */
export type ConfigSource = Pick<
  ConfigFolder,
  'mainFile' | 'callerFiles' | 'runFiles' | 'scheduleFiles' | 'read' | 'report'
> &
  Partial<Pick<ConfigFolder, 'baseOf' | 'only'>>;

/** `run add` loads its caller twice, and parsing a paddock.yaml with thousands of callers is most of that work. */
const mainValues = new Map<string, unknown>();

export class ConfigFolder {
  private copiedValues = 0;
  private listedBytes = 0;
  private main?: string;

  constructor(
    private readonly root: string,
    private readonly problems: Problems,
    private readonly overlay: Overlay = new Map(),
    /** The callers to read, with their runs and schedules. Unset: all. */
    readonly only?: ReadonlySet<string>,
    /** The folder that was asked for, and each that `baseOf` has found from there. */
    readonly roots: string[] = [root],
    /** The files that were read, in any of these folders. */
    readonly files = new Set<string>(),
  ) {}

  mainFile(): string {
    const { files, folders } = this.list(this.root);
    const main = files.find(({ name }) => name === 'paddock');
    if (!main)
      throw InputError.at(this.root, 'holds no paddock.yaml; name the folder with --config, or run paddock init');
    const unread = [
      ...folders.map((name) => [join(this.root, name), unreadFolder(this.root, name)] as const),
      ...files.map(({ name, file }) => [file, unreadFile(basename(file), name)] as const),
    ];
    for (const [path, why] of unread) if (why) this.report(path, why);
    this.main = main.file;
    return main.file;
  }

  /** The folder that this one's paddock.yaml extends. If it is wrong this throws, since further errors would be false. */
  baseOf(main: Written): ConfigFolder | undefined {
    const [written, place] = [valueAt(main.value, ['extends']), main.place.at('extends')];
    if (written === undefined) return undefined;
    const path = parse(folderKeys.extends, written, place);
    if (path !== undefined) {
      const root = join(this.root, path);
      if (/paddock\.(ya?ml|json)$/.test(root) || !this.list(root).files.some(({ name }) => name === 'paddock')) {
        place.report(`${root} is no folder with a paddock.yaml; write a path from this folder, such as ../base`);
      } else if (this.roots.some((earlier) => realpathSync(earlier) === realpathSync(root))) {
        place.report(`the folders extend each other in a circle: ${[...this.roots, root].join(', ')}; remove this key`);
      } else {
        this.roots.push(root);
        return new ConfigFolder(root, this.problems, this.overlay, this.only, this.roots, this.files);
      }
    }
    throw new InputError(this.problems.list());
  }

  callerFiles(): ConfigFile[] {
    return this.flatFiles(join(this.root, 'callers'), 'callers/<name>.yaml', this.only);
  }

  runFiles(): OwnedFile[] {
    return this.ownedFiles('run', '<id>');
  }

  scheduleFiles(): OwnedFile[] {
    return this.ownedFiles('schedule', '<name>');
  }

  /** Undefined where the file cannot be read or parsed, which is then reported. */
  read(file: string): Written | undefined {
    this.files.add(file);
    try {
      const text = this.overlay.get(file) ?? readText(file);
      const source = new YamlSource(file, text);
      const only = file === this.main ? this.only : undefined;
      const key = only && `${[...only].join()}\n${text}`;
      const value = (key && mainValues.get(key)) ?? source.value((copies) => this.allowCopies(file, copies), only);
      if (key) mainValues.set(key, value);
      return { value, place: new Place(source, this.problems) };
    } catch (error) {
      if (!(error instanceof InputError) || this.copiedValues > LIMITS.copiedValues) throw error;
      for (const { place, message } of error.problems) this.problems.add(place, message);
      return undefined;
    }
  }

  /** For a problem with a file as a whole, such as its name. */
  report(file: string, message: string): void {
    this.problems.add(`${file}:1:1`, message);
  }

  private ownedFiles(kind: 'run' | 'schedule', name: string): OwnedFile[] {
    const [top, form] = [join(this.root, `${kind}s`), `${kind}s/<caller>/${name}.yaml`];
    const { files, folders } = this.list(top, this.only);
    for (const { file } of files) this.report(file, `a ${kind} belongs to a caller; move it to ${form}`);
    return folders.flatMap((caller) =>
      this.flatFiles(join(top, caller), form).map((each) => ({ ...each, caller, isNew: this.overlay.has(each.file) })),
    );
  }

  private allowCopies(file: string, copies: number): void {
    if ((this.copiedValues += copies) <= LIMITS.copiedValues) return;
    throw InputError.at(
      `${file}:1:1`,
      `with this file the config's aliases stand for more than ${LIMITS.copiedValues} values; share settings through profiles, or split it by cluster`,
    );
  }

  private flatFiles(folder: string, form: string, only?: ReadonlySet<string>): ConfigFile[] {
    const { files, folders } = this.list(folder, only);
    for (const nested of folders)
      this.report(join(folder, nested), `a folder here is not read; move its files to ${form}`);
    // Checked before any file is parsed, since parsing takes a second for every few megabytes.
    for (const { file } of files) this.listedBytes += statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (this.listedBytes > LIMITS.configBytes) {
      throw InputError.at(this.root, `holds more than the limit of ${LIMITS.configBytes} bytes; split it by cluster`);
    }
    return files;
  }

  private list(folder: string, only?: ReadonlySet<string>): { files: ConfigFile[]; folders: string[] } {
    const files = new Map<string, ConfigFile>();
    const folders: string[] = [];
    const wanted = [...this.entries(folder)].filter(
      ([entry]) => only?.has(CONFIG_FILE.exec(entry)?.[1] ?? entry) ?? true,
    );
    for (const [entry, kind] of wanted.sort(([a], [b]) => compareText(a, b))) {
      if (kind === 'folder' ? entry.startsWith('.') : LEFTOVER.test(entry)) continue;
      const [file, name] = [join(folder, entry), CONFIG_FILE.exec(entry)?.[1]];
      const duplicate = name === undefined ? undefined : files.get(name);
      if (kind === 'folder') folders.push(entry);
      else if (kind === 'broken link') this.report(file, 'this link leads nowhere; repair it, or remove it');
      else if (duplicate) this.report(file, `${duplicate.file} has the same name; keep one of them`);
      else if (name !== undefined) files.set(name, { name, file });
      else if (folder !== this.root && MISNAMED.test(entry))
        this.report(file, 'this file would not be read; end its name in .yaml');
    }
    return { files: [...files.values()], folders };
  }

  private entries(folder: string): Map<string, EntryKind> {
    const entries = new Map<string, EntryKind>();
    try {
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        const target = entry.isSymbolicLink() ? statSync(join(folder, entry.name), { throwIfNoEntry: false }) : entry;
        entries.set(entry.name, !target ? 'broken link' : target.isDirectory() ? 'folder' : 'file');
      }
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw InputError.at(folder, `cannot be read as a folder (${messageOf(error)})`);
    }
    const prefix = join(folder, 'x').slice(0, -1);
    for (const [file, text] of this.overlay) {
      const [name = '', ...below] = file.startsWith(prefix) ? file.slice(prefix.length).split(/[/\\]/) : [];
      if (name && text !== null) entries.set(name, below.length > 0 ? 'folder' : 'file');
      else if (name && below.length === 0) entries.delete(name);
    }
    return entries;
  }
}

/** With LF line ends. */
export function readText(file: string): string {
  const refusal = (message: string): InputError => InputError.at(`${file}:1:1`, message);
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw refusal('this is no regular file; replace it with one');
    if (stats.size > LIMITS.fileBytes)
      throw refusal(`${stats.size} bytes are over the limit of ${LIMITS.fileBytes}; split it`);
    return decode(file, readFileSync(file)).replace(/\r\n?/g, '\n');
  } catch (error) {
    throw error instanceof InputError ? error : refusal(`cannot be read (${messageOf(error)})`);
  }
}
